"""Read the answers that a person has typed for new items, as values of the types that the family's answers have."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from difflib import get_close_matches
from typing import Any, NamedTuple

from families.family import FamilyError
from families.kinds.answered import KeyMaker
from families.kinds.field_values import as_typed
from families.kinds.registry import kind_of
from families.kinds.schemas import Shape
from families.readers.practice_marks import meaning_of
from families.readers.several import items_of
from families.readers.tables.answers import TRUTH
from families.readers.tables.cells import Cell, text_cell
from families.remedies import Option
from judges import AnswerKey, exact_json
from judges.checks.dates import date_readings
from judges.checks.numbers import written_number
from judges.checks.spelling import letters_of
from judges.repair.wording import fold

_LIKE_A_SLIP = 0.85
_FEWEST_OF_A_NEW_LABEL = 2
_MOST_BLANKS_UNASKED = 2
"""With more, a column that a person has overlooked could raise an alarm."""
_SHORTENED = re.compile(r"\d[.,]\d{1,5}E\+[1-9]\d")


class Typed(NamedTuple):
    cells: Mapping[str, Cell]
    """By field. A plain answer has the empty name."""
    shown: Mapping[str, Any]
    """What the person was shown there, if anything."""


class Habits(NamedTuple):
    """These say how the family's own table wrote numbers and dates, and what separates the cells of this file."""

    decimal: str = "point"
    dates: str | None = None
    separator: str = ""
    other_rows: Iterable[Mapping[str, Cell]] = ()
    """Those that nobody confirmed. A spreadsheet has rewritten their dates too."""


class AnswerTypist:
    """All the rows of a table together show how it writes numbers and dates, and which labels are new."""

    def __init__(self, keys: KeyMaker, rows: Sequence[Typed], habits: Habits, new_labels: Collection[str] = ()) -> None:
        self._keys, self._habits, self._new_labels = keys, habits, {fold(label): label for label in new_labels}
        self._marks, self._orders = set[str](), set[str]()
        self._uses: Counter[str] = Counter()
        self._first_spelling: dict[str, str] = {}
        for row in rows:
            for field, cell in row.cells.items():
                # What labbench wrote itself shows nothing of how this person or spreadsheet writes.
                if cell.value is None and cell.text != self._written(row.shown.get(field)):
                    self._observe(cell.text, self._shape_of(field))
        dated = [field for field in rows[0].cells if "date" in self._shape_of(field).types] if rows else []
        for cells in habits.other_rows if dated else ():
            for field in dated:
                self._observe(cells[field].text, self._shape_of(field))
        blanks = Counter(field for row in rows for field, cell in row.cells.items() if not cell.text)
        mostly_blank = (field for field, count in blanks.items() if count > max(len(rows) / 2, _MOST_BLANKS_UNASKED))
        self._skipped = {field for field in mostly_blank if field and keys.is_always_filled(field)}
        self._labels = {path: self._spellings_of(path, labels) for path, labels in self._lists().items()}

    def values(self, row: Typed) -> dict[str, Any]:
        """Raise a FamilyError whose message is a clause about the row."""
        values = {
            field: self._value(field, cell, self._shape_of(field), row.shown.get(field))
            for field, cell in row.cells.items()
        }
        if all(value is None for value in values.values()) and not self._may_be_blank():
            raise FamilyError("it is confirmed, and has no answer. If none fits, type a new one, such as 'other'.")
        return values

    def _written(self, shown: Any) -> str:
        has_comma = exact_json.is_number(shown) and self._habits.decimal == "comma"
        return as_typed(shown).replace(".", ",") if has_comma else as_typed(shown)

    def _may_be_blank(self) -> bool:
        shape = self._keys.shape
        return all("null" in member.types for member in shape.members.values() or [shape])

    def _shape_of(self, field: str) -> Shape:
        return self._keys.shape.members.get(field, Shape()) if field else self._keys.shape

    def _observe(self, text: str, shape: Shape) -> None:
        for item in items_of(text) if shape.items else [text]:
            types = (shape.items or shape).types
            if "number" in types and (number := written_number(item)) and len(number.readings) == 1:
                self._marks |= number.readings.keys()
            elif "date" in types and len(days := _days_in(item)) == 1 and not re.search(r"^\d{4}|[^\W\d]{3}", item):
                self._orders |= days.keys()
            elif "string" in types:
                self._uses[letters_of(fold(item))] += 1
                self._first_spelling.setdefault(letters_of(fold(item)), item)

    def _lists(self) -> dict[str, list[str]]:
        """A plain answer from few that repeat is a label too, although nobody has declared it."""
        family, keys = self._keys.family, self._keys
        is_label = "" in keys.texts and "" in kind_of(family.terms.kind).fields.labelled(family.all_cases)
        return ({"": keys.texts[""]} if is_label else {}) | keys.labels

    def _spellings_of(self, path: str, labels: Sequence[str]) -> dict[str, str]:
        """Give the label for each way to write it that can mean no other."""
        meant = defaultdict(set)
        for label in labels:
            for text in (label, *map(as_typed, self._keys.aliases.get(path, {}).get(fold(label), ()))):
                meant[_loosely(text)].add(label)
        return {text: label for text, (label, *others) in meant.items() if not others} | {fold(x): x for x in labels}

    def _value(self, path: str, cell: Cell, shape: Shape, shown: Any) -> Any:
        name, text, types = path or "the answer", cell.text, shape.types
        if cell.fault:
            raise FamilyError(f"{name} cannot be read: {cell.fault}")
        if not text and path in self._skipped:
            raise FamilyError(f"{name} is empty in most rows, and in none of the family's. Fill it in, or write null.")
        if not text or text == "null":
            return [] if "array" in types and (shown == [] or "null" not in types) else None
        if types & {"array", "object"}:
            return self._nested(path, text, shape)
        if shown is not None and path not in self._labels and _is_rewriting(cell, self._written(shown)):
            return shown
        if "date" in types and (day := self._day(name, cell, shown, must="string" not in types)):
            return day.isoformat()
        truth = meaning_of(text) if types <= {"boolean", "null"} else TRUTH.get(text.lower())
        if "boolean" in types and truth is not None:
            return truth
        if _SHORTENED.fullmatch(text) and not cell.is_code:
            raise FamilyError(f"{name} is {text!r}, a long number that lost digits when it was saved. Type it as text.")
        if ("number" in types or types == {"null"}) and (number := self._number(name, cell)) is not None:
            return exact_json.Number(f"{number:f}")
        if "string" in types or types <= {"null"}:
            return self._label(path, text) if path in self._labels else self._padded(path, text)
        wanted = "yes or no" if "boolean" in types else "a number"
        raise FamilyError(f"{name} is {text[:60]!r}. Write {wanted}.")

    def _nested(self, path: str, text: str, shape: Shape) -> Any:
        has_rows = shape.items is None or bool(shape.items.types & {"array", "object"})
        if shape.items and not has_rows and not _is_json(text):
            return [self._value(path, text_cell(item), shape.items, None) for item in items_of(text)]
        if not _is_json(text):
            if "string" in shape.types:
                return text
            raise FamilyError(f"{path or 'the answer'} is {text[:60]!r}. Write it as JSON, as the other rows have it.")
        return self._checked(path, exact_json.loads(text), shape)

    def _checked(self, path: str, value: Any, shape: Shape) -> Any:
        if isinstance(value, list) and "array" in shape.types:
            return [self._checked(path, item, shape.items) if shape.items else item for item in value]
        if isinstance(value, dict) and "object" in shape.types:
            if unknown := sorted(value.keys() - shape.members.keys()):
                raise FamilyError(
                    f"{path or 'the answer'} has {unknown[0]!r}. Its fields are {', '.join(shape.members)}."
                )
            inner = {name: f"{path}.{name}".lstrip(".") for name in value}
            return {name: self._checked(inner[name], member, shape.members[name]) for name, member in value.items()}
        if isinstance(value, dict | list) or (value is not None and shape.types - {"null"} <= {"array", "object"}):
            raise FamilyError(
                f"{path or 'the answer'} has another form than the family's answers. Write it as they do."
            )
        if value is None:
            return None
        return self._value(
            path, Cell(as_typed(value), Decimal(value) if exact_json.is_number(value) else None), shape, None
        )

    def _day(self, name: str, cell: Cell, shown: Any, *, must: bool) -> date | None:
        if isinstance(cell.value, date):
            return cell.value
        days = _days_in(cell.text)
        if len(set(days.values())) == 1:
            return next(iter(days.values()))
        if not self._orders and shown in [day.isoformat() for day in days.values()]:
            return date.fromisoformat(shown)
        orders = self._orders or {self._habits.dates or ""}
        if len(orders) == 1 and (day := days.get(next(iter(orders)))):
            return day
        if days or must:
            if cell.text.isdecimal():
                raise FamilyError(f"{name} is {cell.text[:60]}, which is no date. Format the column as dates.")
            problem = "which could be two dates" if days else "which is no date"
            raise FamilyError(f"{name} is {cell.text[:60]!r}, {problem}. Write it as YYYY-MM-DD.")
        return None

    def _number(self, name: str, cell: Cell) -> Decimal | None:
        if isinstance(cell.value, Decimal):
            return cell.value
        if (written := written_number(cell.text)) is None:
            return None
        if len(set(written.readings.values())) == 1:
            return written.value("point")
        # A semicolon usually goes with decimal commas.
        marks = self._marks or {self._habits.decimal, *(["comma"] if self._habits.separator == ";" else [])}
        if len(marks) > 1:
            choices = " or ".join(f"{number:f}" for number in written.readings.values())
            raise FamilyError(
                f"{name} is {cell.text!r}, which can be {choices}. Write it without the mark, or add a 0."
            )
        return written.value(next(iter(marks)))

    def _padded(self, path: str, text: str) -> str:
        """A spreadsheet drops the zeros of a code such as 00317."""
        known = self._keys.texts.get(path, ())
        if text.isdecimal() and any(code.startswith("0") for code in known[:1000]):
            widths = {len(code) if code.isdecimal() else 0 for code in known}
            return text.zfill(widths.pop()) if len(widths) == 1 else text
        return text

    def _label(self, path: str, text: str) -> str:
        labels = self._labels[path]
        if label := labels.get(fold(text)) or self._new_labels.get(fold(text)) or labels.get(_loosely(text)):
            return label
        near = get_close_matches(fold(text), labels, n=1, cutoff=_LIKE_A_SLIP)
        is_meant = self._uses[letters_of(fold(text))] >= _FEWEST_OF_A_NEW_LABEL or path not in self._keys.labels
        if is_meant and not near:
            return self._first_spelling.get(letters_of(fold(text)), text)
        hint = f" Did you mean {labels[near[0]]!r}?" if near else ""
        raise FamilyError(
            f"{path or 'the answer'} is {text[:60]!r}, which is none of the labels.{hint} Correct it, or say that it "
            "is a new one.",
            Option("new_label", text[:200]),
        )


def unlisted_labels(keys: KeyMaker, answers: Iterable[Mapping[str, Any]]) -> Counter[str]:
    """Count the labels in these answers that the family's closed lists lack."""
    listed = {path: set(map(fold, labels)) for path, labels in keys.labels.items()}
    leaves = (leaf for values in answers for leaf in AnswerKey(values.get("", values)).leaves())
    return Counter(
        value for path, value in leaves if isinstance(value, str) and fold(value) not in listed.get(path, [fold(value)])
    )


def _loosely(text: str) -> str:
    """Give what is left of a label whatever a person or a spreadsheet has made of its spaces, marks and zeros."""
    if text.isdecimal():
        return f"#{int(text)}"
    if text.lower() in TRUTH:
        return f"#{TRUTH[text.lower()]}"
    return f"#{letters_of(text) or text}"


def _days_in(text: str) -> dict[str, date]:
    days = {str(order): day for order, day in date_readings(text).items()}
    # Hardly anyone puts a year of two digits first.
    return {order: day for order, day in days.items() if order != "ymd" or len(days) == 1}


def _is_json(text: str) -> bool:
    with suppress(ValueError):
        return isinstance(exact_json.loads(text), dict | list)
    return False


def _is_rewriting(cell: Cell, written: str) -> bool:
    """Tell whether the cell is what labbench wrote, or what a spreadsheet makes of that."""
    if re.fullmatch(r"-?[0-9]+(?:\.[0-9]+)?", written) and cell.text != written:
        number = written_number(cell.text)
        readings = [cell.value] if cell.value is not None else number.readings.values() if number else []
        return set(readings) == {Decimal(written)}
    written = text_cell(written).text
    if cell.text == f"'{written}":  # which kept a CSV file's text from being a formula
        return True
    # An old encoding has a question mark for each letter that it lacks.
    is_kept = (
        ours == theirs or (theirs == "?" and not ours.isascii())
        for ours, theirs in zip(written, cell.text, strict=False)
    )
    return len(written) == len(cell.text) and all(is_kept)
