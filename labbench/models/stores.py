"""Find the weights on this machine: in the model folders, and in the hub's, Ollama's and LM Studio's stores."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from huggingface_hub import constants

from db.models import Model
from labbench.base.errors import BadInputError
from labbench.base.settings import Settings
from labbench.models import hub, ollama_store, starter
from labbench.models.file_names import models_among
from labbench.models.folders import confined_to, gguf_files
from labbench.models.identity import Locate, is_fetched, relative_to
from labbench.models.networks import UnusableError, read_network
from labbench.models.ollama_store import OllamaModel
from labbench.models.projectors import projector_beside
from labbench.models.settings import LocalSettings, settings_of
from labbench.models.weights import joint_hash, known_hash, part_names, short_name

Store = Literal["registered", "folder", "hub", "ollama", "lmstudio"]

_BLOB_NAME = re.compile(r"(?:sha256-)?([0-9a-f]{64})")


@dataclass(frozen=True, slots=True)
class StoredModel:
    name: str
    reference: str
    """The MODEL that names it."""
    store: Store
    files: dict[str, Path]
    """By setting: `weights`, and perhaps `projector` and `draft`."""
    settings: LocalSettings = field(default_factory=lambda: LocalSettings(weights=""))
    in_ollama: OllamaModel | None = None


def registered_weights(model: Model, cache: Path) -> StoredModel:
    settings = settings_of(model)
    assert isinstance(settings, LocalSettings)
    files = {key: _place_of(reference, cache) for key, reference in model.source.files.items() if reference}
    return StoredModel(model.name, model.name, "registered", files, settings)


def unregistered_weights(settings: Settings, *, confined: bool) -> Iterator[StoredModel]:
    """With `confined`, give only those that the API may name, in the way that it may name them."""
    if confined:
        yield from _in_model_folders_for_api(settings.model_dirs, settings.cache)
        yield from _in_hub_cache_for_api(settings.cache)
        return
    yield from _in_folders([*settings.model_dirs, *(settings.watch_dirs or ())], "folder", settings.cache)
    # By its path, since `hf:` would ask the hub, and may download a newer file or a projector.
    yield from _in_folders(_hub_snapshots(), "hub", settings.cache)
    yield from _in_folders(_lm_studio_folders(), "lmstudio", settings.cache)
    for model in ollama_store.stored_models():
        yield StoredModel(model.name, ollama_store.PREFIX + model.name, "ollama", model.files, in_ollama=model)


def hash_without_reading(path: Path, cache: Path) -> str | None:
    """Give the SHA-256 of weights that were hashed before, or that their store names by it."""
    hashes = []
    for part in (path.with_name(name) for name in part_names(path.name)):
        blob = _BLOB_NAME.fullmatch(part.resolve().name)
        part_hash = known_hash(part, cache) or (blob[1] if blob else None)
        if part_hash is None:
            return None
        hashes.append(part_hash)
    return joint_hash(hashes)


def _place_of(reference: str, cache: Path) -> Path:
    if reference.startswith("hf:"):
        return hub.cached_path(reference)
    return starter.cached_path(reference, cache) if is_fetched(reference) else Path(reference)


def _models_in(folder: Path) -> list[Path]:
    try:
        names = [str(path.relative_to(folder)) for path in gguf_files([folder])]
    except OSError:
        return []
    return [folder / name for name in models_among(names)]


def _with_projector(weights: Path, cache: Path, locate: Locate | None = None) -> dict[str, Path]:
    def name_in(path: Path) -> str:
        try:
            return read_network(path, cache).name
        except UnusableError:
            return ""  # which matches any name, so the model is passed over for this file, as a run would be

    projector = projector_beside(weights, locate or relative_to(Path()), name_in)
    return {"weights": weights, "projector": projector} if projector else {"weights": weights}


def _in_folders(folders: Iterable[Path], store: Store, cache: Path) -> Iterator[StoredModel]:
    for folder in folders:
        for path in _models_in(folder):
            yield StoredModel(short_name(path.name), str(path), store, _with_projector(path, cache))


def _in_model_folders_for_api(folders: list[Path], cache: Path) -> Iterator[StoredModel]:
    locate = confined_to(folders)
    for folder in folders:
        for path in _models_in(folder):
            with suppress(BadInputError):  # a link that leads out of the folders
                locate(str(path))
                relative = str(path.relative_to(folder))
                # An earlier folder may have another file of that name.
                is_unambiguous = not is_fetched(relative) and not relative.startswith("~") and locate(relative) == path
                reference = relative if is_unambiguous else str(path)
                yield StoredModel(short_name(path.name), reference, "folder", _with_projector(path, cache, locate))


def _hub_snapshots() -> list[Path]:
    """Give the folder of each downloaded commit, the newest first."""
    try:
        snapshots = Path(constants.HF_HUB_CACHE).absolute().glob("models--*/snapshots/*/")
        return sorted(snapshots, key=lambda folder: -folder.stat().st_mtime)
    except OSError:
        return []


def _in_hub_cache_for_api(cache: Path) -> Iterator[StoredModel]:
    for snapshot in _hub_snapshots():
        repository = snapshot.parent.parent.name.removeprefix("models--").replace("--", "/")
        for path in _models_in(snapshot):
            reference = f"hf:{repository}:{path.relative_to(snapshot)}@{snapshot.name}"
            with suppress(BadInputError):  # a name that `hf:` cannot spell
                hub.repo_of(reference)
                yield StoredModel(short_name(path.name), reference, "hub", _with_projector(path, cache))


def _lm_studio_folders() -> list[Path]:
    homes = [Path.home() / ".lmstudio", Path.home() / ".cache/lm-studio"]
    with suppress(OSError, ValueError):
        homes.insert(0, Path((Path.home() / ".lmstudio-home-pointer").read_text().strip().strip('"')))
    folders = []
    for home in homes:
        with suppress(OSError, ValueError, KeyError, TypeError):
            folders.append(Path(json.loads((home / "settings.json").read_bytes())["downloadsFolder"]))
        folders.append(home / "models")
    return [folder for folder in dict.fromkeys(folders) if folder.is_absolute()]
