"""Read the user's folder of documents."""

from collections.abc import Callable
from pathlib import Path

from families.family import FamilyError
from families.generators.long_context.document import Document, Measure
from families.readers.attachments import read_attachment

_SUFFIXES = (".txt", ".text", ".md", ".markdown", ".pdf", ".docx", ".pptx", ".eml", ".msg")
_MOST_NAMED = 10


def read_documents(
    folder: Path,
    measure: Measure,
    tell: Callable[[str], None],
    apart_from: Path | None = None,
    encoding: str | None = None,
) -> list[Document]:
    """Subfolders included. Whatever is passed over is told, since a missing document changes what is measured."""
    if not folder.is_dir():
        raise FamilyError(f"{folder} is not a folder. Name the one that holds the documents.")
    documents: dict[str, Document] = {}
    other_kinds = []
    for name, path in sorted((path.relative_to(folder).as_posix(), path) for path in folder.rglob("*")):
        is_hidden = any(part.startswith((".", "~$")) for part in name.split("/"))
        if is_hidden or not path.is_file() or (apart_from and path.resolve() == apart_from.resolve()):
            continue
        if path.suffix.lower() not in _SUFFIXES:
            other_kinds.append(name)
            continue
        try:
            text = _whole_text(path, tell, encoding or "")
        except FamilyError as error:
            tell(f"Passed over {name}: {error}")
            continue
        document = Document(name, text, measure(text))
        if not document.bare:
            tell(f"Passed over {name}: it has no words.")
        elif (first := documents.setdefault(document.bare, document)) is not document:
            tell(f"Passed over {name}: it has the same words as {first.name}.")
    if other_kinds:
        more = f" and {len(other_kinds) - _MOST_NAMED:,} more" if len(other_kinds) > _MOST_NAMED else ""
        tell(f"Passed over files of other kinds: {', '.join(other_kinds[:_MOST_NAMED])}{more}.")
    if not documents:
        raise FamilyError(f"{folder} holds no document that can be read. Add files ending in {', '.join(_SUFFIXES)}.")
    return list(documents.values())


def _whole_text(path: Path, tell: Callable[[str], None], encoding: str) -> str:
    remarks: list[str] = []
    parts = read_attachment(path, remarks, encoding)
    texts = [part for part in parts if isinstance(part, str)]
    if len(texts) < len(parts):
        raise FamilyError("it comes, wholly or partly, as images. Give it a text layer to use it.")
    for remark in remarks:
        tell(remark)
    return "\n\n".join(texts).strip()
