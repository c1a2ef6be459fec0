"""Find the vision projector that lies beside a model's weights."""

from collections.abc import Callable
from pathlib import Path

from labbench.base.errors import BadInputError
from labbench.models.file_names import is_projector, projectors_for, words_of
from labbench.models.gguf_header import read_header


def _name_in_header(path: Path) -> str:
    return read_header(path).name


def projector_beside(
    weights: Path, locate: Callable[[str], Path], name_in: Callable[[Path], str] = _name_in_header
) -> Path | None:
    if is_projector(weights.name):
        return None
    names = [path.name for path in weights.parent.glob("*.[gG][gG][uU][fF]") if not path.name.startswith(".")]
    for name in projectors_for(weights.name, names):
        try:
            path = locate(str(weights.with_name(name)))
        except BadInputError:
            continue  # a link that leads out of the model folders
        # A file called mmproj-F16.gguf may be left over from another model. Its header knows.
        ours, theirs = words_of(name_in(weights)), words_of(name_in(path))
        if words_of(path.stem) or ours <= theirs or theirs <= ours:
            return path
    return None
