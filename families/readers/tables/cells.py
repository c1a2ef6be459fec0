"""What every format of table is read into."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal

from families.readers import limits
from families.readers.notation import settled
from families.readers.text import unix_lines
from judges.directions import read_from_a_cell

NO_VALUE = "its formula has no stored value. Open the file in a spreadsheet program and save it again."
SOME_ERROR = "#ERROR!"

_ERROR = re.compile(
    r"#(?:N/[ADV]|NV|[¡¿]?(?:DIV/0|REF|BEZUG|RIF|VALUE|VALOR|VALEUR|VALORE|WERT|NUM|NÚM|ZAHL|NULL|NULO|NUL|SPILL|CALC"
    r"|DESBORDAMIENTO|ERROR|NAME|NOMBRE|NOME|NOM)[!?])|Err:5\d\d"
)
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|[_*].|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]')
# Left by exports and copies. Unseen in an expected answer, one would fail every reply.
_INVISIBLE = re.compile(r"[\0\u200b\ufeff]|\x1b\[[0-9;]*m")
_EXACT_DIGITS = 15
_SPOT = re.compile(r", (line \d+|cell [A-Z]+\d+)")
_MOST_NAMED = 100

Value = Decimal | date | bool
Span = tuple[int, int, int]
"""The first row, last row and first column of a merged cell, from 0."""


@dataclass(frozen=True, slots=True)
class Cell:
    text: str = ""
    value: Value | None = None
    """Where the format stores a type. A percentage is the number before its sign."""
    unit: str = ""
    shown: Decimal | None = None
    """The number on screen, where the cell's format rounds it."""
    is_code: bool = False
    other_spellings: tuple[str, ...] = ()
    fault: str = ""
    """Why it cannot be used, with the remedy."""
    with_scripts: str = field(default="", compare=False)
    """Its text as a document shows it, such as `m^2`, if some of it is raised or lowered."""
    is_continued: bool = field(default=False, compare=False)
    """Whether it is a lower row of a merged cell."""


EMPTY = Cell()


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    cells: list[Cell]

    @property
    def is_empty(self) -> bool:
        return not any(cell.text or cell.fault for cell in self.cells)

    def at(self, column: int) -> Cell:
        return self.cells[column] if column < len(self.cells) else EMPTY


@dataclass(frozen=True, slots=True)
class Sheet:
    file: str
    name: str
    rows: list[Row]
    is_hidden: bool = False
    notes: list[str] = field(default_factory=list)
    separator: str = ""
    """Of a text file."""
    fault: str = ""
    """Why the rows of a text file end early."""

    def place(self, row: Row, column: int | None = None) -> str:
        return f"{self.file}, {self.spot(row, column)}" + (f" of {self.name!r}" if self.name else "")

    def spot(self, row: Row, column: int | None = None) -> str:
        if self.separator:
            return f"line {row.number}"
        return f"row {row.number}" if column is None else f"cell {column_letters(column)}{row.number}"


def listing(cells: Sequence[tuple[str, str]]) -> str:
    """Name cells of one column, each given with its place and its text, so that one round mends them all."""
    named = [f"{_SPOT.findall(place)[-1]} ({text[:30]!r})" for place, text in cells[:_MOST_NAMED]]
    rest = f", and {len(cells) - _MOST_NAMED:,} more" if len(cells) > _MOST_NAMED else ""
    return ", ".join(named) + rest


def others_too(cells: Sequence[tuple[str, str]]) -> str:
    return f" Also in that column: {listing(cells)}." if cells else ""


def sheet_of(
    file: str, name: str, cells: dict[tuple[int, int], Cell], merged: Iterable[Span], *, is_hidden: bool = False
) -> Sheet:
    """A cell that is merged downwards holds for each of its rows."""
    rows: dict[int, list[Cell]] = {}
    last = max((row for row, _ in cells), default=0)
    require_within_limits(file, name, (last, max((column for _, column in cells), default=0)))
    for top, bottom, column in merged:
        if (top, column) in cells:
            for row in range(top + 1, min(bottom, last) + 1):
                cells[row, column] = replace(cells[top, column], is_continued=True)
    for (row, column), cell in sorted(cells.items()):
        if cell.text or cell.fault:
            filled = rows.setdefault(row, [])
            filled += [*[EMPTY] * (column - len(filled)), cell]
    limits.require(file, len(rows) - 1, limits.ROWS, "rows")
    return Sheet(file, name, [Row(row + 1, filled) for row, filled in rows.items()], is_hidden)


def require_within_limits(file: str, name: str, far_corner: tuple[int, int]) -> None:
    """The empty cells before the last one take memory too."""
    row, column = far_corner
    reach = f"Its sheet {name} reaches to {column_letters(column)}{row + 1}."
    remedy = f"{reach} Delete any stray cells, or copy the table to a new workbook."
    limits.require(file, (row + 1) * (column + 1), limits.CELLS, "cells", remedy)


def struck_cell(rest: str) -> Cell:
    return Cell(rest.strip() or "[struck out]", fault="it has struck-out text. Delete that, or take the line off it.")


def column_letters(column: int) -> str:
    return (column_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def text_cell(written: str) -> Cell:
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", unix_lines(read_from_a_cell(written)))).strip()
    if text.startswith(("#", "Err:")) and _ERROR.fullmatch(text):
        return error_cell(text)
    if len(text) > 4 and not text.strip("#"):
        return Cell(text, fault=f"it holds {text[:10]}, where the value did not fit. Widen the column and save again.")
    # Exports write ="00317" to keep Excel from dropping the zeros.
    if text.startswith('="') and text.endswith('"') and text.count('"') == 2:
        return Cell(text[2:-1], is_code=True)
    return Cell(text)


def scripted_cell(plain: Cell, scripted: str) -> Cell:
    """`scripted` is its text with the raised and lowered pieces marked. Without them, 250 and a footnote are 2501."""
    text = text_cell(settled(scripted)).text
    if text == plain.text or plain.fault:
        return plain
    joins_a_number = re.findall(r"\d+", text) != re.findall(r"\d+", plain.text) or re.search(r"\d[\^_]", text)
    return Cell(text) if joins_a_number else replace(plain, with_scripts=text)


def error_cell(error: str) -> Cell:
    return Cell(error, fault=f"it holds the spreadsheet error {error}. Mend the formula, or type the value.")


def typed_cell(value: object, number_format: str = "") -> Cell:
    if isinstance(value, bool):
        return Cell(str(value).lower(), value)
    if isinstance(value, int | float):
        return _number_cell(value, number_format)
    if isinstance(value, datetime):
        moment = (value + timedelta(milliseconds=500)).replace(microsecond=0)
        hides_time = number_format and "h" not in _LITERAL.sub("", number_format).lower()
        if moment.time() == time() or hides_time:
            return typed_cell(moment.date())
        spellings = [f"{moment.date()}{gap}{clock}" for clock in _clocks(moment.time()) for gap in " T"]
        return Cell(spellings[0], other_spellings=tuple(spellings[1:]))
    if isinstance(value, date):
        return Cell(value.isoformat(), value)
    if isinstance(value, time):
        first, *others = _clocks(value)
        return Cell(first, other_spellings=tuple(others))
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        minus = "-" if value < timedelta() else ""
        clock = f"{minus}{minutes // 60}:{minutes % 60:02}"
        return Cell(f"{clock}:{seconds:02}", other_spellings=() if seconds else (clock,))
    return text_cell(str(value))


def _clocks(value: time) -> list[str]:
    full = value.isoformat("seconds")
    return [full] if value.second else [full[:5], full]


def _number_cell(value: float, number_format: str) -> Cell:
    # A spreadsheet keeps 15 digits. Those after them are binary noise, as in 0.1 + 0.2.
    number = Decimal(f"{value:.{_EXACT_DIGITS}g}")
    if not number.is_finite():
        return error_cell(str(value))
    if abs(number) >= 10**_EXACT_DIGITS:
        lost = f"{number:f} has more digits than a number cell keeps. Format the column as text and type it again."
        return Cell(f"{number:f}", fault=lost)
    section = number_format.split(";")[0]
    pattern = _LITERAL.sub("", section)
    if number >= 0 and number == int(number) and (code := _coded(int(number), number_format, pattern)):
        return Cell(code, is_code=True)
    unit = _unit_in(section)
    # The number is given whole and with its sign, so the M of 2.5M or the Dr of another section would change it.
    if number < 0 and any(_unit_in(negative) != unit for negative in number_format.split(";")[1:2]):
        unit = "%" if unit == "%" else ""
    if re.search(r"[0#],+(?![0#?,])", pattern):
        unit = "".join(char for char in unit if unicodedata.category(char) == "Sc")
    number = (number * 100).normalize() if "%" in pattern else number
    shown = None
    if (digits := re.search(r"0(?:\.([0#]*))?(?![0#,.?/Ee])", pattern)) and not re.search("[Ee/]", pattern):
        shown = round_to(number, len(digits[1] or ""))
    return Cell(f"{number:f}", number, unit, None if shown == number else shown)


def _unit_in(section: str) -> str:
    pattern = _LITERAL.sub("", section)
    literals = "".join("".join(filter(None, groups)) for groups in _LITERAL.findall(section))
    return "%" if "%" in pattern else (literals + "".join(re.findall("[$€£¥]", pattern))).strip(" ()-+\xa0")


def round_to(number: Decimal, places: int) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-min(places, 10)), ROUND_HALF_UP)


def _coded(number: int, number_format: str, pattern: str) -> str | None:
    """As a format such as 00000 or "INV-"0000 shows it. Such a number is a code and no amount."""
    if "00" not in pattern or not re.fullmatch(r"[0#\-/() ]+", pattern):
        return None
    sections = number_format.split(";")
    limit = re.match(r"\[<=(\d+)\]", sections[0])  # the built-in formats for telephone numbers have one
    section = sections[1] if limit and number > int(limit[1]) and len(sections) > 1 else sections[0]
    pieces = re.findall(r'"[^"]*"|[\\_*].|\[[^\]]*\]|.', section)
    places = [index for index, piece in enumerate(pieces) if piece in "0#"]
    digits = str(number).zfill(pieces.count("0")).rjust(len(places), "\0")
    surplus = len(digits) - len(places)
    filled = dict(zip(places, [digits[: surplus + 1], *digits[surplus + 1 :]], strict=False))
    shown = (filled.get(n) or _LITERAL.sub(r"\1\2\3", piece) for n, piece in enumerate(pieces))
    return "".join(shown).replace("\0", "").strip()
