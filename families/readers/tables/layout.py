"""Find where a file keeps its cases: the sheet, the separator and the header."""

import re
from dataclasses import dataclass
from pathlib import Path

from families.family import FamilyError
from families.readers.files import read_bytes
from families.readers.tables.cells import Cell, Row, Sheet, column_letters
from families.readers.tables.delimited import SEPARATOR_NAMES, SEPARATORS, Delimited
from families.readers.tables.formats import open_table
from families.readers.tables.header import folded, names_a_role, sureness
from families.readers.tables.header_shape import has_values, likeliest_header
from families.readers.tables.options import TableOptions
from families.remedies import Option

_MOST_TITLE_ROWS = 100
_IN_PROSE = {",": r", |(?<=\d),(?=\d)", ";": "; "}


@dataclass(frozen=True, slots=True)
class Layout:
    sheet: Sheet
    header: Row
    sheet_names: list[str]
    notes: list[str]
    question: FamilyError | None = None
    """Where the file can be read in two ways, this asks which, and the rest is the likelier one."""


@dataclass(frozen=True, slots=True)
class _Headed:
    sheet: Sheet
    header: Row | None
    sureness: int = 0
    rival: Row | None = None


def find_layout(path: Path, options: TableOptions) -> Layout:
    return layout_of(open_table(read_bytes(path), str(path), options.encoding), path, options)


def layout_of(opened: list[Sheet] | Delimited, path: Path, options: TableOptions) -> Layout:
    names, notes, question = list[str](), list[str](), None
    if isinstance(opened, list):
        sheet = _among(opened, path, options)
        names = [other.name for other in opened if other.rows and other.name]
        others = [repr(name) for name in names if name != sheet.name]
        notes = [f"sheet {sheet.name!r}" + (f", not {', '.join(others)}" if others else "")] if sheet.name else []
    else:
        separator, *as_likely = likeliest_separators(opened, options)
        sheet = opened.sheet(separator)
        if as_likely:
            question = FamilyError(
                f"{path} can be split at its {SEPARATORS[separator]} or at its {SEPARATORS[as_likely[0]]}, and does "
                "not show which. Say what separates its columns.",
                *(Option("separator", SEPARATOR_NAMES[mark]) for mark in (separator, as_likely[0])),
            )
    if sheet.fault:
        raise FamilyError(sheet.fault)
    headed, unit = _headed(sheet, options), "line" if sheet.separator else "row"
    if (header := headed.header) is None and options.header_row and sheet.rows:
        raise FamilyError(
            f"{path} has no titles in {unit} {options.header_row}. Give the {unit} that has them.",
            Option("header_row", "N"),
        )
    if header is None:
        raise FamilyError(f"{path} is empty. Write a header, and a row for each case.")
    if any(row.number < header.number and not row.is_empty for row in sheet.rows):
        notes.append(f"header in {unit} {header.number}")
    if headed.rival and not question:
        question = _which_header(path, unit, sorted([header, headed.rival], key=lambda row: row.number))
    return Layout(sheet, header, names, sheet.notes + notes, question)


def sheet_names(path: Path, options: TableOptions) -> list[str]:
    opened = open_table(read_bytes(path), str(path), options.encoding)
    return [sheet.name for sheet in opened if sheet.rows and sheet.name] if isinstance(opened, list) else []


def read_sheets(data: bytes, file: str) -> list[Sheet]:
    """Read a table that is only shown, so that nobody can be asked about it."""
    opened = open_table(data, file)
    if isinstance(opened, list):
        return opened
    sheet = opened.sheet(likeliest_separators(opened, TableOptions())[0])
    if sheet.fault:
        raise FamilyError(sheet.fault)
    return [sheet]


def likeliest_separators(text: Delimited, options: TableOptions) -> list[str]:
    """Give one, unless the file splits as well at another. Counting would not do, since prose is full of commas."""
    if options.separator:
        return [options.separator]
    readings = [_headed(sheet, options) for sheet in text.beginnings()]
    fits = [_fit(reading, text.start) for reading in readings]
    best = [reading.sheet.separator for reading, fit in zip(readings, fits, strict=True) if fit == max(fits)]
    _, has_columns, _ = max(fits)
    if not has_columns:
        return best[:1]
    if "\t" in best:
        return ["\t"]  # nobody types one inside a cell
    return [separator for separator in best if not _is_punctuation(separator, text.start)] or best


def _fit(reading: _Headed, start: str) -> tuple[int, bool, float]:
    """Rank by the roles that the header names, then by having columns at all, then by the rows that are as wide."""
    header, rows = reading.header, [row for row in reading.sheet.rows if not row.is_empty]
    if header is None:
        return 0, False, 0
    has_columns = len(header.cells) > 1
    if header.number > rows[0].number and not reading.sureness:
        # Split at the wrong mark, the real header is one cell, and the first case would take its place.
        is_case = has_values(header) or _is_punctuation(reading.sheet.separator, start)
        has_columns = has_columns and not is_case
    if reading.sheet.fault:
        return reading.sureness, has_columns, 0
    return reading.sureness, has_columns, sum(len(row.cells) == len(header.cells) for row in rows) / len(rows)


def _is_punctuation(separator: str, start: str) -> bool:
    return separator in _IN_PROSE and len(re.findall(_IN_PROSE[separator], start)) == start.count(separator)


def _headed(sheet: Sheet, options: TableOptions) -> _Headed:
    rows = [row for row in sheet.rows if not row.is_empty]
    if not rows:
        return _Headed(sheet, None)
    if options.header_row == 0:
        width = len(rows[0].cells) if sheet.separator else max(len(row.cells) for row in rows)
        return _Headed(sheet, Row(0, [Cell(column_letters(column)) for column in range(width)]))
    if options.header_row:
        stated = next((row for row in rows if row.number == options.header_row), None)
        return _Headed(sheet, stated, sureness(stated, options.column) if stated else 0)
    rows = rows[:_MOST_TITLE_ROWS]
    if named := [row for row in rows if names_a_role(row, options.column)]:
        best = max(named, key=lambda row: (sureness(row, options.column), _filled(row) > 1))
        return _Headed(sheet, best, sureness(best, options.column))
    likeliest = likeliest_header(rows)
    return _Headed(sheet, likeliest.row, sureness(likeliest.row, options.column), likeliest.rival)


def _filled(row: Row) -> int:
    return sum(bool(cell.text) for cell in row.cells)


def _which_header(path: Path, unit: str, rows: list[Row]) -> FamilyError:
    first, second = (
        f"{unit} {row.number} ({', '.join(repr(cell.text[:30]) for cell in row.cells[:4] if cell.text)})"
        for row in rows
    )
    return FamilyError(
        f"{path}: the header can be {first} or {second}. Say which, or name the columns.",
        *(Option("header_row", str(row.number)) for row in rows),
        Option("column", "prompt=TITLE"),
    )


def _among(sheets: list[Sheet], path: Path, options: TableOptions) -> Sheet:
    if options.sheet is not None:
        numbered = [sheet for number, sheet in enumerate(sheets, 1) if str(number) == options.sheet]
        for sheet in [sheet for sheet in sheets if folded(sheet.name) == folded(options.sheet)] + numbered:
            return sheet
        raise FamilyError(f"{path} has no sheet {options.sheet!r}. It has: {', '.join(repr(s.name) for s in sheets)}.")
    shown = [_headed(sheet, options) for sheet in sheets if sheet.rows and not sheet.is_hidden]
    if not shown:
        raise FamilyError(f"{path} is empty, or its sheets are hidden. Name a hidden one.", Option("sheet", "NAME"))
    surest = max(headed.sureness for headed in shown)
    likely = [headed.sheet for headed in shown if headed.sureness == surest]
    if surest and len(likely) > 1:
        names = ", ".join(repr(sheet.name) for sheet in likely)
        raise FamilyError(f"{path} has cases on several sheets: {names}. Choose one.", Option("sheet", "NAME"))
    return max(likely, key=lambda sheet: len(sheet.rows))
