"""Open a table of any length: its first rows tell its layout, and the rest is read as it is needed."""

import codecs
import csv
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import date
from decimal import Decimal
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile

from families.family import FamilyError
from families.readers import limits
from families.readers.archives import Archive
from families.readers.files import read_bytes
from families.readers.tables.cells import Cell, Row, Sheet, text_cell
from families.readers.tables.delimited import Delimited, is_markdown_rule, split_lines
from families.readers.tables.formats import open_table
from families.readers.tables.layout import Layout, layout_of
from families.readers.tables.marks import workbook_member
from families.readers.tables.options import TableOptions
from families.readers.tables.sheet_stream import DAY_ZERO, OwnCell, OwnRow, Workbook
from families.readers.text import codec_named, decode

_FIRST_ROWS = 300
_FIRST_CHARACTERS = 200_000
_DAMAGE = (BadZipFile, zlib.error, SyntaxError, LookupError, ValueError, EOFError, NotImplementedError, RuntimeError)


@contextmanager
def open_rows(path: Path, options: TableOptions) -> Iterator[tuple[Layout, Iterator[OwnRow]]]:
    """Give the layout, and the rows under the header. Only CSV and .xlsx are read piece by piece."""
    limits.require_bytes(path, path.stat().st_size, limits.FILE_BYTES)
    with tempfile.TemporaryFile() as scratch:
        if archive := _as_xlsx(path):
            with _damage_explained(path):
                book = Workbook(archive, str(path), scratch)
                sheets = [
                    Sheet(
                        str(path), part.name, [row for row, _ in islice(book.rows(part), _FIRST_ROWS)], part.is_hidden
                    )
                    for part in book.sheets
                ]
            layout = layout_of(sheets, path, options)
            rows = _of_workbook(book, layout.sheet.name, path)
        elif encoding := _encoding_of_long_text(path, options.encoding):
            with path.open(encoding=encoding) as file:
                start = Delimited(file.read(_FIRST_CHARACTERS).rpartition("\n")[0], str(path), is_whole=False)
            layout = layout_of(start, path, options)
            rows = _of_text(_lines_in(path, encoding), layout.sheet.separator, path)
        else:
            opened = open_table(read_bytes(path), str(path), options.encoding)
            layout = layout_of(opened, path, options)
            rows = (OwnRow(row, list(map(own_cell, row.cells))) for row in layout.sheet.rows)
            if isinstance(opened, Delimited):
                rows = _of_text(opened.lines(), layout.sheet.separator, path)
        if layout.question:
            raise layout.question
        layout = replace(layout, notes=[note for note in layout.notes if not note.startswith("separated by")])
        yield layout, (own for own in rows if own.row.number > layout.header.number and not own.row.is_empty)


def _as_xlsx(path: Path) -> Archive | None:
    with path.open("rb") as file:
        if file.read(4) != b"PK\x03\x04":
            return None
    with _damage_explained(path):
        archive = Archive(read_bytes(path), str(path))
        member = workbook_member(archive)
    return archive if member in archive and member.endswith(".xml") else None


@contextmanager
def _damage_explained(path: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE:
        raise FamilyError(f"{path} is damaged, has a password or is not a workbook. Save it again.") from None


def _of_workbook(book: Workbook, name: str, path: Path) -> Iterator[OwnRow]:
    with _damage_explained(path):
        yield from book.rows(next(part for part in book.sheets if part.name == name))


def _encoding_of_long_text(path: Path, named: str | None) -> str | None:
    """Give None for a file that is short, or no plain text."""
    if path.stat().st_size <= 4 * _FIRST_CHARACTERS or path.suffix.lower() not in (".csv", ".tsv", ".tab", ".txt"):
        return None
    with path.open("rb") as file:
        start = file.read(4)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"<")):
        return None
    likely = "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    with suppress(LookupError):
        for encoding in [likely, codec_named(named)] if named else [likely]:
            with suppress(UnicodeError), path.open(encoding=encoding) as text:
                if "\0" not in text.read(2) and all(True for _ in text):
                    return encoding
    decode(read_bytes(path), path, named or "")  # which says what is wrong, and where
    return None


def _lines_in(path: Path, encoding: str) -> Iterator[str]:
    with path.open(encoding=encoding) as file:
        yield from (line.removesuffix("\x1a") for line in file)


def _of_text(lines: Iterable[str], separator: str, path: Path) -> Iterator[OwnRow]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))
    reader, line = split_lines(lines, separator), 1
    try:
        for cells in reader:
            if not (separator == "|" and is_markdown_rule(cells)):
                yield OwnRow(Row(line, list(map(text_cell, cells))), cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise FamilyError(f"{path}, line {line}: {error}. Check the quotes in that row.") from None


def own_cell(cell: Cell) -> OwnCell:
    if isinstance(cell.value, bool):
        return cell.value
    if isinstance(cell.value, date):
        return cell.text, (cell.value - DAY_ZERO.date()).days, "yyyy-mm-dd"
    if isinstance(cell.value, Decimal) and cell.unit == "%":
        return f"{cell.text}%", float(cell.value / 100), "0.0#%"
    if isinstance(cell.value, Decimal):
        return cell.text, float(cell.value), f'#,##0.00 "{cell.unit}"' if cell.unit else 0
    return cell.text
