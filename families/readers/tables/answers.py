"""From the cells of the answer columns to expected values. A column is read as a whole."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from itertools import combinations
from typing import Any

from families.family import FamilyError
from families.readers.tables.cells import Cell, listing, others_too
from families.readers.tables.conventions import Convention, Spelling
from families.readers.tables.options import TableOptions
from families.remedies import Option
from judges import exact_json
from judges.checks.currencies import currency_codes, is_same_currency
from judges.checks.dates import date_readings
from judges.checks.numbers import written_number
from judges.repair.wording import is_blank

TRUTH = dict.fromkeys(("true", "verdadero", "verdadeiro", "wahr", "vrai", "vero"), True) | dict.fromkeys(
    ("false", "falso", "falsch", "faux"), False
)
_MARKS = {"point": "decimal points", "comma": "decimal commas"}
_ORDERS = {"dmy": "the day first", "mdy": "the month first", "ymd": "the year first"}
_ANY_CONVENTION = ""
_NOT_A_NUMBER = re.compile(r"[-+]?(?:nan|inf|infinity|∞)", re.IGNORECASE)
_SHORTENED = re.compile(r"\d[.,]\d{3,5}E\+(?:1[1-9]|[2-9]\d)")
_LETTERED = re.compile(r"(?P<unit>[^\W\d_]{1,3}) ?(?P<digits>[0-9][0-9., ]*)")
_CENTS = re.compile(r"[.,][0-9]{2}$")
_CODE = re.compile(r"0[0-9]+")
_DATE_TITLE = re.compile(
    r"(?<![a-z])(?:dat[ea]|dob|fecha|deadline|vencimiento|échéance|scadenza|birthday|expir[ey]s?)(?![a-z])|datum|(?:^|\.)(?:due|fällig|vence)$|(?-i:[a-z]Date)|_(?:on|at)$",
    re.IGNORECASE,
)
_SURE_DATE = re.compile(r"\d{4}|[^\W\d]{3}")
_TEXTS_PER_STRAY_DATE = 5
_DAY_COUNTS = range(25_569, 73_051)
"""The years 1970 to 2099, as a spreadsheet stores them."""


@dataclass(frozen=True, slots=True)
class Expected:
    value: Any
    accept: list[Any] = field(default_factory=list)
    is_date: bool = False


@dataclass(slots=True)
class Column:
    title: str
    cells: list[tuple[str, Cell]]
    """Each with its place."""
    is_text: bool = False
    has_tolerance: bool = False
    numbers: dict[int, Spelling[Decimal]] = field(default_factory=dict)
    dates: dict[int, Spelling[date]] = field(default_factory=dict)
    units: dict[int, str] = field(default_factory=dict)

    def is_mostly(self, kind: Iterable[int]) -> bool:
        return len(list(kind)) * 2 > sum(bool(cell.text) for _, cell in self.cells)


class AnswerReader:
    def __init__(self, columns: list[Column], options: TableOptions, separator: str) -> None:
        # A semicolon usually goes with decimal commas, so a 4.2 elsewhere may be a clause and settles nothing.
        unlikely = {";": "point", ",": "comma"}.get(separator, "")
        self._marks = Convention[Decimal]("decimal", _MARKS, options.decimal, unlikely=unlikely)
        self._orders = Convention[date]("dates", _ORDERS, options.dates)
        self._notes: list[str] = []
        for column in (column for column in columns if not column.is_text):
            self._survey(column)

    @property
    def date_order(self) -> str | None:
        shown = list(self._orders.witnesses)
        return self._orders.declared or (shown[0] if len(shown) == 1 else None)

    @property
    def notes(self) -> list[str]:
        marks = self._marks.notes
        is_plain = list(marks) == ["point"] and not self._marks.declared and self._marks.unlikely == "comma"
        return [*(() if is_plain else marks.values()), *self._orders.notes.values(), *self._notes]

    def read(self, column: Column) -> list[Expected]:
        """Text in a cell has no type of its own, so both that text and the value that it spells are accepted."""
        numbers = dict(zip(column.numbers, self._marks.settle([*column.numbers.values()]), strict=True))
        dates = dict(zip(column.dates, self._orders.settle([*column.dates.values()]), strict=True))
        filled = {index: cell for index, (_, cell) in enumerate(column.cells) if cell.text}
        others = {} if column.is_text else {index: _spelled(cell) for index, cell in filled.items()}
        others = {index: value for index, value in others.items() if value is not None}
        # One 00317 makes it a column of codes.
        has_codes = any(cell.is_code or _CODE.fullmatch(cell.text) for cell in filled.values())
        is_typed = not (column.is_text or has_codes) and column.is_mostly([*numbers, *others])
        if numbers:
            _check_finite(column)
            _check_serials(column, numbers)
        if is_typed and numbers:
            self._check_numbers(column, numbers)
        typed = dates if column.is_mostly(dates) else numbers | others if is_typed else filled
        if odd := [(column.cells[index][0], cell.text) for index, cell in filled.items() if index not in typed]:
            self._notes.append(f"{column.title} also holds text, which is expected as written: {listing(odd)}")
        if column.cells and not filled:
            self._notes.append(f"{column.title} is empty, so every case expects null there")
        read = []
        for index, (_, cell) in enumerate(column.cells):
            if not cell.text:
                read.append(Expected(None, [""]))
            elif index in dates:
                read.append(Expected(dates[index].isoformat(), is_date=True))
            elif index in numbers:
                read.append(_number(column, index, numbers[index], self.decimal, is_typed=is_typed))
            elif index in others:
                value = others[index]
                read.append(Expected(value, [cell.text]) if is_typed else Expected(cell.text, [value]))
            else:
                whole = [exact_json.Number(cell.text)] if re.fullmatch(r"0|[1-9][0-9]*", cell.text) else []
                # Among amounts or dates, n/a means that there is none.
                none = [None] if index not in typed and is_blank(cell.text) else []
                read.append(Expected(cell.text, [*cell.other_spellings, *whole, *none]))
        return read

    @property
    def decimal(self) -> str:
        """The table's decimal mark, by which a model's ambiguous number is read too."""
        return self._marks.declared or ("comma" if set(self._marks.witnesses) == {"comma"} else "point")

    def read_others(self, column: Column | None, place: str, cells: list[Cell]) -> list[Any]:
        """A row's other right answers, as values of the kind that its column of answers has."""
        others: list[Any] = []
        for cell in cells:
            if column and column.is_mostly(column.dates) and (days := self._date_readings(cell.text)):
                others += [
                    day.isoformat() for day in self._orders.settle([Spelling(place, column.title, cell.text, days)])
                ]
            elif column and column.is_mostly(column.numbers) and (written := written_number(cell.text)):
                number = cell.value if isinstance(cell.value, Decimal) else written.value(self.decimal)
                others.append(exact_json.Number(f"{number:f}"))
            else:
                others.append(cell.text)
        return others

    def _survey(self, column: Column) -> None:
        _check_shortened(column)
        for index, (place, cell) in enumerate(column.cells):
            if isinstance(cell.value, Decimal):
                column.numbers[index] = Spelling(place, column.title, cell.text, {_ANY_CONVENTION: cell.value})
                column.units[index] = cell.unit
            elif isinstance(cell.value, date):
                column.dates[index] = Spelling(place, column.title, cell.text, {_ANY_CONVENTION: cell.value})
            elif cell.is_code:
                continue
            elif written := written_number(cell.text):
                column.numbers[index] = Spelling(place, column.title, cell.text, written.readings)
                column.units[index] = written.unit
            elif readings := self._date_readings(cell.text):
                column.dates[index] = Spelling(place, column.title, cell.text, readings)
        _add_lettered_amounts(column)
        written_units = {unit for index, unit in column.units.items() if column.cells[index][1].value is None}
        if not all(is_same_currency(*pair) for pair in combinations(written_units - {"", "%"}, 2)):
            # Among several currencies, the currency is part of the answer.
            column.numbers = {index: each for index, each in column.numbers.items() if not column.units[index]}
        if column.is_mostly(column.numbers):
            self._marks.observe([*column.numbers.values()])
        if column.is_mostly(column.dates):
            self._orders.observe([*column.dates.values()])
            self._check_dates(column)
        else:
            # Among other text, 10-20-30 is a code that happens to be a possible date.
            column.dates = {index: each for index, each in column.dates.items() if _SURE_DATE.search(each.text)}
            if len(column.dates) * _TEXTS_PER_STRAY_DATE < sum(bool(cell.text) for _, cell in column.cells):
                self._keep_as_written(column)

    def _keep_as_written(self, column: Column) -> None:
        """Among passages such as "next week", one that is a date is to be copied too, and changes no case's form."""
        for index, spelling in list(column.dates.items()):
            place, cell = column.cells[index]
            if cell.value is None:
                days = {day for order, day in spelling.readings.items() if order == self._orders.declared}
                days = days or set(spelling.readings.values())
                spellings = (days.pop().isoformat(),) if len(days) == 1 else ()
                column.cells[index] = place, replace(cell, other_spellings=spellings)
                del column.dates[index]

    def _date_readings(self, text: str) -> dict[str, date]:
        readings: dict[str, date] = {str(order): day for order, day in date_readings(text).items()}
        if len(readings) == 1 and re.search(r"^\d{4}|[^\W\d]{3}", text):
            return {_ANY_CONVENTION: next(iter(readings.values()))}
        # Hardly anyone puts a year of two digits first, so that has to be declared.
        if len(readings) > 1 and self._orders.declared != "ymd":
            readings.pop("ymd", None)
        return readings

    def _check_dates(self, column: Column) -> None:
        stored = [cell.value for _, cell in column.cells if isinstance(cell.value, date)]
        left = [each for each in column.dates.values() if _ANY_CONVENTION not in each.readings]
        if left and stored and all(day.day <= 12 for day in stored) and not self._orders.declared:
            raise FamilyError(
                f"{left[0].place}: {column.title} is the text {left[0].text!r}, among date cells such as {stored[0]}. "
                "A spreadsheet that expects the other order leaves such text, and swaps day and month in the rest. "
                "Check the date cells, then give their order.",
                Option("dates", "dmy"),
                Option("dates", "mdy"),
            )

    def _check_numbers(self, column: Column, numbers: dict[int, Decimal]) -> None:
        if "%" in column.units.values():
            fraction = "" if column.has_tolerance else " or 0.19"
            self._notes.append(f"{column.title} holds percentages, where 19% matches 19{fraction}")
        if rounded := next((cell for _, cell in column.cells if cell.shown is not None), None):
            self._notes.append(f"{column.title} shows {rounded.text} as {rounded.shown}, and either matches")


def _add_lettered_amounts(column: Column) -> None:
    """Alone, R12.50 or RM3 may be a code. In a column, the other cells can show that it is an amount."""
    lettered = {
        index: (parts["unit"], parts["digits"])
        for index, (_, cell) in enumerate(column.cells)
        if index not in column.numbers and (parts := _LETTERED.fullmatch(cell.text)) and currency_codes(parts["unit"])
    }
    units = set(column.units.values())
    sums = [digits for _, digits in lettered.values()]
    # Codes such as R10.13 are all of one length.
    if (
        len({unit for unit, _ in lettered.values()}) == 1
        and all(map(_CENTS.search, sums))
        and len(set(map(len, sums))) > 1
    ):
        units |= {unit for unit, _ in lettered.values()}
    for index, (unit, digits) in lettered.items():
        if unit in units and (written := written_number(digits)):
            place, cell = column.cells[index]
            column.numbers[index] = Spelling(place, column.title, cell.text, written.readings)
            column.units[index] = unit


def _check_shortened(column: Column) -> None:
    shortened = [
        (place, cell.text) for place, cell in column.cells if _SHORTENED.fullmatch(cell.text) and not cell.is_code
    ]
    if shortened:
        place, text = shortened[0]
        raise FamilyError(
            f"{place}: {column.title} is {text!r}, a long number that lost digits when it was saved."
            f"{others_too(shortened[1:])} Format the column as text, type it again and save."
        )


def _check_serials(column: Column, numbers: dict[int, Decimal]) -> None:
    serials = [index for index, number in numbers.items() if int(number) in _DAY_COUNTS and not column.units[index]]
    are_dates = column.dates or (_DATE_TITLE.search(column.title) and len(serials) == len(numbers))
    if serials and are_dates:
        first, *others = (column.numbers[index] for index in serials)
        raise FamilyError(
            f"{first.place}: {column.title} is {first.text}, which looks like a date stored as a serial number."
            f"{others_too([(other.place, other.text) for other in others] if column.dates else [])} Format the column "
            "as dates and save again. If it is no date, rename the column, or keep it as text.",
            Option("as_text", column.title),
        )


def _check_finite(column: Column) -> None:
    if lacking := [(place, cell.text) for place, cell in column.cells if _NOT_A_NUMBER.fullmatch(cell.text)]:
        place, text = lacking[0]
        raise FamilyError(
            f"{place}: {column.title} is {text!r}, which JSON has no number for.{others_too(lacking[1:])} "
            "Type the value, or empty the cell to expect null."
        )


def _number(column: Column, index: int, number: Decimal, decimal: str, *, is_typed: bool) -> Expected:
    cell, unit = column.cells[index][1], column.units[index]
    values = [number] if cell.shown is None else [number, cell.shown]
    plain = [f"{each.normalize():f}" if len(cell.text) < 25 else f"{each:f}" for each in values]
    # Where the comma is the decimal mark, 1.234 is over a thousand.
    plain = [each for each in plain if not (written := written_number(each)) or written.value(decimal) == Decimal(each)]
    texts = [cell.text, *plain, *(f"{each}%" for each in plain if unit == "%")]
    # A tolerance that suits 19 would let nearly anything pass for 0.19.
    values += [each.scaleb(-2) for each in values if unit == "%" and not column.has_tolerance]
    first, *others = [exact_json.Number(f"{each:f}") for each in values]
    texts = list(dict.fromkeys(texts))
    return Expected(first, [*others, *texts]) if is_typed else Expected(texts[0], [first, *others, *texts[1:]])


def _spelled(cell: Cell) -> Any:
    if cell.text.startswith(("[", "{")):
        with suppress(ValueError):
            return exact_json.loads(cell.text)
    return TRUTH.get(cell.text.lower()) if len(cell.text) < 12 else None
