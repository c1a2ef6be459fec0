"""Find the vision projector and the draft head that lie beside a model's weights."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from labbench.base.errors import BadInputError
from labbench.models.file_names import draft_heads_for, is_projector, names_a_model, projectors_for, words_of
from labbench.models.gguf_header import Header, read_header

_GGUF = "*.[gG][gG][uU][fF]"


def companion_beside(weights: Path, key: str, locate: Callable[[str], Path]) -> Path | None:
    """Find the file for the setting `key`, which is `projector` or `draft`."""
    if is_projector(weights.name):
        return None
    folder = weights.parent
    if key == "projector":
        names = projectors_for(weights.name, _names_in(folder, _GGUF))
    else:
        names = draft_heads_for(weights.name, _names_in(folder, _GGUF, f"[mM][tT][pP]/{_GGUF}"))
    for path in _located(folder, names, locate):
        ours, theirs = read_header(weights), read_header(path)
        if key == "draft" and not theirs.draft_head:
            continue
        # A file called mmproj-F16.gguf may be left over from another model. Its header knows.
        if names_a_model(path.name) or _are_named_alike(ours, theirs):
            return path
    return None


def _names_in(folder: Path, *patterns: str) -> list[str]:
    paths = (path for pattern in patterns for path in folder.glob(pattern))
    return [str(path.relative_to(folder)) for path in paths if not path.name.startswith(".")]


def _located(folder: Path, names: Iterable[str], locate: Callable[[str], Path]) -> Iterator[Path]:
    for name in names:
        try:
            yield locate(str(folder / name))
        except BadInputError:
            continue  # a link that leads out of the model folders


def _are_named_alike(one: Header, other: Header) -> bool:
    ours, theirs = words_of(one.name), words_of(other.name)
    return ours <= theirs or theirs <= ours
