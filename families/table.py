"""A family from a table: the columns `id` (optional), `prompt`, and `expected` or one `expected.FIELD` per field."""

import csv
import difflib
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from families import fields
from families.family import Family, FamilyError
from families.files import read_text
from judges import exact_json

_FIELD_PREFIX = "expected."
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?")
_UNCLEAR_NUMBER = re.compile(r"-?[0-9][0-9.]*,[0-9][0-9.,]*")
_NOT_COLUMNS = ("accept", "tolerance", "unordered", "threshold")
_TRUTH = {"true": True, "false": False}


def read_table(path: Path, name: str) -> Family:
    lines = _lines(path)
    header_place, header = next(lines, (str(path), []))
    columns = _columns(header_place, header)
    records = []
    for place, cells in lines:
        if len(cells) != len(columns):
            raise FamilyError(
                f"{place}: {len(cells)} cells under {len(columns)} columns. Put quotes around a cell that has a comma."
            )
        records.append((place, dict(zip(columns, cells, strict=True))))
    answers = [column for column in columns if column == "expected" or column.startswith(_FIELD_PREFIX)]
    typed = {column: _is_typed(column, records) for column in answers}
    return fields.build(path, {"name": name}, ((place, _row(record, typed)) for place, record in records))


def _lines(path: Path) -> Iterator[tuple[str, list[str]]]:
    text = read_text(path)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter="\t" if path.suffix == ".tsv" else ",", strict=True)
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield f"{path}, line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise FamilyError(f"{path}, line {line}: {error}. Check the quotes in that row.") from None


def _columns(place: str, header: list[str]) -> list[str]:
    columns = []
    for title in header:
        head, dot, field = title.strip().partition(".")
        columns.append(head.lower() + dot + field)
    found = f"The header has: {', '.join(map(repr, columns)) or 'nothing'}."
    has_fields = any(column.startswith(_FIELD_PREFIX) for column in columns)
    if "prompt" not in columns:
        raise FamilyError(f"{place}: there is no column 'prompt'. {found} Columns are separated by commas.")
    if has_fields == ("expected" in columns):
        raise FamilyError(f"{place}: give either one column 'expected', or one 'expected.FIELD' per field. {found}")
    for column in columns:
        if column and columns.count(column) > 1:
            raise FamilyError(f"{place}: the column {column!r} appears twice. Rename or remove one.")
        # Other columns are the user's notes, but a misspelt one would leave a field unjudged.
        head = re.split(r"[._ ]", column)[0]
        if head in _NOT_COLUMNS:
            raise FamilyError(
                f"{place}: the column {column!r} would be ignored. To set {head}, use a folder with family.toml and "
                "cases.jsonl; if it is only a note, rename it."
            )
        is_read = column == "expected" or column.startswith(_FIELD_PREFIX)
        if not is_read and difflib.get_close_matches(head, ["expected"], cutoff=0.7):
            raise FamilyError(
                f"{place}: the column {column!r} would be ignored. Name it 'expected.FIELD' to have it judged, "
                "or 'note' if it is not an answer."
            )
    return columns


def _is_typed(column: str, records: list[tuple[str, dict[str, str]]]) -> bool:
    """Whether a column holds only numbers, truth values or JSON. One `00317` makes it a column of codes."""
    cells = [(place, cell) for place, record in records if (cell := record[column].strip())]
    if all(_NUMBER.fullmatch(cell) or _UNCLEAR_NUMBER.fullmatch(cell) for _, cell in cells):
        for place, cell in cells:
            if "," in cell:
                raise FamilyError(
                    f"{place}: {column} is {cell!r}, and its comma may mark decimals or thousands. "
                    "Write numbers with a decimal point and no grouping, as in 1234.5."
                )
    return all(_spelled(cell) is not None for _, cell in cells)


def _row(record: dict[str, str], typed: dict[str, bool]) -> dict[str, Any]:
    """A cell has no type of its own, so both its text and the value that it spells are accepted."""
    expected: dict[str, Any] = {}
    accept: dict[str, list[Any]] = {}
    for column, is_typed in typed.items():
        path, cell = column.removeprefix("expected").removeprefix("."), record[column].strip()
        spelled = _spelled(cell) if cell else None
        if not cell:
            expected[path], accept[path] = None, [""]
        elif spelled is None:
            expected[path] = cell
        else:
            expected[path], other = (spelled, cell) if is_typed else (cell, spelled)
            accept[path] = [other]
    row = {name: record[name] for name in ("id", "prompt", "weight") if record.get(name) or name == "prompt"}
    return row | {"expected": expected.get("", expected), "accept": accept}


def _spelled(cell: str) -> Any:
    if cell.startswith(("[", "{")):
        with suppress(ValueError):
            return exact_json.loads(cell)
    return exact_json.Number(cell) if _NUMBER.fullmatch(cell) else _TRUTH.get(cell.lower())
