"""Find the vision projector that lies beside a model's weights."""

from collections.abc import Callable
from pathlib import Path

from labbench.base.errors import BadInputError
from labbench.models.file_names import is_projector, projectors_for, words_of
from labbench.models.gguf_header import read_header


def projector_beside(weights: Path, locate: Callable[[str], Path]) -> Path | None:
    if is_projector(weights.name):
        return None
    names = [path.name for path in weights.parent.glob("*.[gG][gG][uU][fF]") if not path.name.startswith(".")]
    for name in projectors_for(weights.name, names):
        try:
            path = locate(str(weights.with_name(name)))
        except BadInputError:
            continue  # a link that leads out of the model folders
        # A file called mmproj-F16.gguf may be left over from another model. Its header knows.
        ours, theirs = words_of(read_header(weights).name), words_of(read_header(path).name)
        if words_of(path.stem) or ours <= theirs or theirs <= ours:
            return path
    return None
