"""Write a new family's folder: from a template, or from an import."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from families.family import FamilyError
from families.files import read_tree, suggest

_TEMPLATES = Path(__file__).parent / "templates"


def template_files(kind: str) -> Iterator[tuple[str, str]]:
    kinds = [folder.name for folder in _TEMPLATES.iterdir()]
    if kind not in kinds:
        raise FamilyError(f"There is no template for the kind {kind!r}. {suggest(kind, kinds)}")
    return iter(read_tree(_TEMPLATES / kind).items())


def write_folder(target: Path, files: Iterable[tuple[str, str | bytes]]) -> list[str]:
    """Whole or not at all, and never over the user's files. Returns the paths written."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise FamilyError(f"{target} exists and is not an empty folder. Name a new one.")
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as scratch:
        draft, written = Path(scratch, "family"), []
        for path, content in files:
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / path).write_bytes(
                content.encode(errors="backslashreplace") if isinstance(content, str) else content
            )
            written.append(path)
        # Into a folder that exists, not over it: it may be the one that the user stands in.
        target.mkdir(exist_ok=True)
        for entry in draft.iterdir():
            shutil.move(entry, target)
    return written
