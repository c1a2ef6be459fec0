"""The model folders: what the API may name, what a fill schedule finds, and which weights a worker has."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from db.facts import Source
from db.models import Model
from labbench.base.errors import BadInputError, Step
from labbench.base.progress import Progress
from labbench.lab import Lab
from labbench.models.gguf_header import read_header
from labbench.models.identity import Locate, identify, is_fetched, relative_to
from labbench.models.settings import FILE_KEYS
from labbench.models.weights import part_names, read_weights

_QUIET_SECONDS = 3


def confined_to(folders: Sequence[Path]) -> Locate:
    """Relative paths start at a folder. One that leads outside, by a link too, is refused whether or not it exists."""

    def is_inside(path: Path) -> bool:
        parts = (path.with_name(name).resolve() for name in part_names(path.name))
        return all(any(part.is_relative_to(folder.resolve()) for folder in folders) for part in parts)

    def locate(written: str) -> Path:
        try:
            is_model_file = "://" not in written and written.lower().endswith((".gguf", ".toml"))
            paths = (relative_to(folder)(written) for folder in folders if is_model_file)
            if inside := list(filter(is_inside, paths)):
                return next((path for path in inside if path.exists()), inside[0])
        except (OSError, ValueError, RuntimeError):
            pass  # not a path that the system can name
        raise BadInputError(
            f"{written[:200]!r} is not a .gguf or .toml file in a model folder. Move it there, add its folder to "
            "LABBENCH_MODEL_DIRS, or register it on the machine.",
            Step("add_model"),
        )

    return locate


def gguf_files(folders: Iterable[Path]) -> list[Path]:
    """Of a split file, only the first part."""
    found = (path for folder in folders for path in sorted(folder.rglob("*.[gG][gG][uU][fF]")))
    return [path for path in found if path.name == part_names(path.name)[0] and not path.name.startswith(".")]


def new_weights(lab: Lab, registered: Iterable[Model], progress: Progress) -> tuple[list[Model], list[str]]:
    """The complete language models in the watched folders that no registered model uses, and remarks on the rest."""
    in_use = {model.settings.get(key) for model in registered for key in FILE_KEYS}
    folders = lab.settings.model_dirs if lab.settings.watch_dirs is None else lab.settings.watch_dirs
    found, remarks = [], []
    for path in gguf_files(folders):
        try:
            _require_quiet(path, progress)
            header = read_header(path)
            if header.draft_head or not header.context_tokens:
                continue  # a draft head, a projector or an adapter
            model = identify(lab, {"weights": str(path)}, path, progress, relative_to(Path()))
        except (BadInputError, OSError) as error:
            remarks.append(f"Passed over: {error}")
        else:
            found += [model] if model.weights_hash not in in_use else []
    return found, remarks


def found_here(lab: Lab, model: Model, progress: Progress) -> Source | None:
    """The model's source, with the paths that its files have on this machine. None if one cannot be had."""
    paths = {key: Path(place) for key, place in model.source.files.items() if not is_fetched(place)}
    found = {}
    for key, stated in paths.items():
        # The likeliest first, since each must be hashed.
        for path in (stated, *sorted(gguf_files(lab.settings.model_dirs), key=lambda each: each.name != stated.name)):
            with suppress(BadInputError, OSError):
                if read_weights(path, lab.settings.cache, progress).sha256 == model.settings[key]:
                    found[key] = str(path)
                    break
        else:
            return None
    return model.source.model_copy(update=found)


def _require_quiet(path: Path, progress: Progress) -> None:
    """Some downloaders reserve the whole size first, so a file of full length may still be filling."""
    parts = [part for name in part_names(path.name) if (part := path.with_name(name)).exists()]
    changed = max((part.stat().st_mtime for part in parts), default=0)
    progress.sleep(min(max(changed + _QUIET_SECONDS - time.time(), 0), _QUIET_SECONDS))
    if any(part.stat().st_mtime > changed or part.with_name(f"{part.name}.aria2").exists() for part in parts):
        raise BadInputError(f"{path} is still being written.")
