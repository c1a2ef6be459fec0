"""Read the user's own questions, and check each answer against its document."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from families.family import FamilyError
from families.generators.long_context.document import Document
from families.generators.long_context.questions import OwnQuestion
from families.readers.files import read_json_lines, read_text
from families.readers.validation import suggest
from judges import exact_json

_COLUMNS = ("document", "question", "answer")


def read_own_questions(path: Path, documents: Sequence[Document], encoding: str | None = None) -> list[OwnQuestion]:
    if path.suffix.lower() not in (".csv", ".tsv", ".jsonl"):
        raise FamilyError(f"{path} is not a kind of file that holds questions. Save it as .csv, .tsv or .jsonl.")
    records = (
        read_json_lines(path, encoding or "")
        if path.suffix.lower() == ".jsonl"
        else _table_records(path, encoding or "")
    )
    questions = [_checked(place, record, documents) for place, record in records]
    if not questions:
        raise FamilyError(f"{path} has no questions. Add rows under the header {','.join(_COLUMNS)}.")
    return questions


def _table_records(path: Path, encoding: str) -> Iterator[tuple[str, dict[str, Any]]]:
    text = read_text(path, encoding)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=max(",;\t", key=text.partition("\n")[0].count))
    header = [cell.strip().lower() for cell in next(reader, [])]
    for cells in reader:
        place = f"{path}, line {reader.line_num}"
        if any(cells[len(header) :]):
            raise FamilyError(f"{place} has more cells than the header. Put quotes around one that holds a separator.")
        if any(cells):
            yield place, dict(zip(header, cells, strict=False))


def _checked(place: str, record: Mapping[str, Any], documents: Sequence[Document]) -> OwnQuestion:
    name, question, answer = (_text(place, record, column) for column in _COLUMNS)
    document = _named(place, name, documents)
    # Not as part of a longer word or figure: 30 is not given by 300, nor by 1,30.
    pattern = r"(?<!\w)(?<!\d[.,])" + r"\s+".join(map(re.escape, answer.split())) + r"(?!\w)(?![.,]\d)"
    found = re.search(pattern, document.text, re.IGNORECASE)
    if found is None:
        raise FamilyError(
            f"{place}: the answer {answer!r} does not occur in {document.name}. Write it as the document does."
        )
    return OwnQuestion(document, question, answer, found.start(), place)


def _text(place: str, record: Mapping[str, Any], column: str) -> str:
    value = record.get(column)
    if exact_json.is_number(value):
        return str(value)
    if not isinstance(value, str) or not value.strip():
        raise FamilyError(f"{place}: there is no text for {column!r}. Each question needs {', '.join(_COLUMNS)}.")
    return " ".join(value.split())


def _named(place: str, name: str, documents: Sequence[Document]) -> Document:
    """By its path in the folder, or by its file name if no other has that."""
    exact = [document for document in documents if document.name == name.replace("\\", "/")]
    found = exact or [document for document in documents if PurePosixPath(document.name).name == name]
    if not found:
        hint = suggest(name, (document.name for document in documents))
        raise FamilyError(f"{place}: {name!r} is not among the documents that were read. {hint}")
    if len(found) > 1:
        raise FamilyError(f"{place}: several documents are called {name!r}. Write its path, such as {found[0].name}.")
    return found[0]
