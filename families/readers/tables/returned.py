"""Find the rows of a table that `apply` wrote and a person has filled in, whatever was done to it in between."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from families.family import ITEM_NAME, FamilyError
from families.readers.practice_marks import meaning_of
from families.readers.tables.cells import Cell, Row, Sheet
from families.readers.tables.delimited import Delimited
from families.readers.tables.drafted import unguarded
from families.readers.tables.formats import open_table
from families.readers.tables.header import folded
from families.readers.text import decode

OLD_ENCODINGS = (
    *("windows-1252", "windows-1250", "windows-1251", "windows-1253", "windows-1254", "windows-1255", "windows-1256"),
    *("windows-1257", "windows-874", "macintosh", "cp850", "cp437", "cp852", "cp866", "shift_jis", "gbk", "big5"),
    *("euc-kr", "utf-16le", "utf-16be"),
)
"""Spreadsheets save text in these without saying so."""

_ALSO_YES = ("ok", "confirmed", "done", "checked", "✅", "☑")
_BATCH_TITLE = re.compile(r"(?:labbench )*batch")
_WORD = re.compile(r"\w*[^\x00-\x7f]\w*")


@dataclass(frozen=True, slots=True)
class Header:
    sheet: Sheet
    row: Row
    places: dict[str, int]
    """By folded title."""


class ReturnedRow(NamedTuple):
    batch: str
    number: int
    header: Header
    row: Row

    @property
    def place(self) -> str:
        return self.header.sheet.place(self.row)

    def has(self, title: str) -> bool:
        return folded(title) in self.header.places

    def says(self, title: str, *words: str) -> bool:
        """The column may have been deleted."""
        return self.has(title) and self.cell(title).text in words

    def cells_titled(self, word: str) -> list[Cell]:
        return [self.row.at(place) for title, place in self.header.places.items() if word in title]

    def cell(self, title: str) -> Cell:
        if not self.has(title):
            where = self.header.sheet.place(self.header.row)
            raise FamilyError(f"{where}: there is no column {title!r}. Give it the title that it was written with.")
        cell = self.row.at(self.header.places[folded(title)])
        return unguarded(cell) if self.header.sheet.separator else cell


class Returned(NamedTuple):
    rows: list[ReturnedRow]
    strays: list[str]
    """The places of rows that are confirmed, and do not say which item they are."""


def read_returned(data: bytes, file: str, encoding: str | None = None) -> Returned:
    opened = open_table(data, file, encoding)
    sheets = [_split(opened)] if isinstance(opened, Delimited) else opened
    returned = Returned([], [])
    for sheet in sheets:
        _add_rows(sheet, returned)
        if sheet.fault and returned.rows:
            raise FamilyError(sheet.fault)
    if not returned.rows:
        raise FamilyError(
            f"{file} has no row of a batch. Give the table that applying a run wrote, with its header and its column "
            "'batch'."
        )
    return returned


def is_confirmed(cell: Cell) -> bool | None:
    """Give None for a word that may mean either."""
    return True if folded(cell.text) in _ALSO_YES else meaning_of(cell.text.rstrip(".!"))


def encoding_that_shows(texts: Iterable[str], data: bytes) -> str | None:
    """Find the encoding in which the file has most of the words that it is known to hold."""
    words = {word for text in texts for word in _WORD.findall(text)}
    shown = Counter({name: len(words.intersection(_WORD.findall(text))) for name, text in _decodings(data)})
    return next((name for name, count in shown.most_common(1) if count), None)


def _decodings(data: bytes) -> Iterator[tuple[str, str]]:
    for name in OLD_ENCODINGS:
        with suppress(FamilyError):
            yield name, decode(data, "", name)


def _split(text: Delimited) -> Sheet:
    """The right separator leaves `batch` as a title of its own."""
    for beginning in text.beginnings():
        if any(_batch_columns(row) for row in beginning.rows):
            return text.sheet(beginning.separator)
    return replace(beginning, rows=[])


def _batch_columns(row: Row) -> list[int]:
    """A header has one, and the last is ours where the user has such a column too."""
    titles = [folded(cell.text) for cell in row.cells]
    if not any(title.endswith("confirmed") for title in titles):
        return []
    places = [place for place, title in enumerate(titles) if _BATCH_TITLE.fullmatch(title)]
    return sorted(places, key=lambda place: len(titles[place]))


def _add_rows(sheet: Sheet, returned: Returned) -> None:
    """Tables that were pasted under each other may each have a header, or share one."""
    header, column, marks = None, 0, 0
    for row in sheet.rows:
        if header and (named := ITEM_NAME.fullmatch(row.at(column).text)):
            returned.rows.append(ReturnedRow(named["batch"], int(named["number"]), header, row))
        elif columns := _batch_columns(row):
            places = {folded(cell.text): place for place, cell in reversed(list(enumerate(row.cells)))}
            header, column = Header(sheet, row, places), columns[-1]
            marks = places[max((title for title in places if title.endswith("confirmed")), key=_is_ours)]
        elif header and (is_confirmed(row.at(marks)) or any(ITEM_NAME.fullmatch(cell.text) for cell in row.cells)):
            returned.strays.append(sheet.place(row))


def _is_ours(title: str) -> tuple[int, bool]:
    return title.count("labbench "), title == "confirmed"
