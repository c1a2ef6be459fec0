"""Gather the cells of each column of answers, and put the values that they mean together into each case's key."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from families.family import FamilyError
from families.readers import several
from families.readers.labels import usual_spellings, with_labels_from
from families.readers.tables import drafted
from families.readers.tables.answers import AnswerReader, Column
from families.readers.tables.assertions import refuse_assertions
from families.readers.tables.cells import Cell, Row, Sheet, text_cell
from families.readers.tables.header import Columns, folded
from families.readers.tables.ledger import Entry
from families.readers.tables.options import TableOptions
from families.readers.validation import suggest
from families.remedies import Option
from judges.repair.wording import fold, is_blank


class _Slot(NamedTuple):
    """This is where one cell's value goes."""

    case: int
    row: Row
    item: int | None = None
    """Its place in a list."""


@dataclass(slots=True)
class _Key:
    expected: dict[str, Any]
    accept: dict[str, list[Any]] = field(default_factory=dict)
    date_fields: list[str] = field(default_factory=list)


class AnswerColumns:
    """A column has one value for each case, or several in a cell, or one for each of a ledger's lines."""

    def __init__(
        self,
        sheet: Sheet,
        columns: Columns,
        entries: Sequence[Entry],
        ledgers: Collection[str],
        options: TableOptions,
        declared: Mapping[str, Any],
    ) -> None:
        self._sheet, self._columns, self._entries, self._ledgers = sheet, columns, entries, ledgers
        self._declared = declared
        self.notes: list[str] = []
        self.by_name = {name: Column(columns.title(index), []) for name, index in columns.answers.items()}
        self._from_values = [self.named(written, "labels") for written in options.labels_from]
        of_ledgers = set(map(folded, ledgers))
        listed = (written for written in options.lists if folded(written).removeprefix("expected.") not in of_ledgers)
        self._lists = [self.named(written, "list") for written in listed]
        self._as_text = {self.named(written, "as_text") for written in options.as_text}
        for name in self.by_name.keys() - self._as_text:
            refuse_assertions(sheet, columns.header, columns.answers[name], self.by_name[name].title)
        labels = declared.get("labels", {})
        self._labels = {"": labels} if isinstance(labels, list) else labels if isinstance(labels, dict) else {}
        self._slots = {name: self._fill(name, column) for name, column in self.by_name.items()}

    def named(self, written: str, option: str, value: str = "FIELD") -> str:
        """Find the field that the user means, by its name or by its column's title."""
        for name, column in self.by_name.items():
            names = (name, f"expected.{name}".rstrip("."), column.title)
            if folded(written) in map(folded, names) or (not written and len(self.by_name) == 1):
                return name
        hint = suggest(written, (column.title for column in self.by_name.values()))
        problem = f"{written!r} is not a column of answers" if written else "there are several columns of answers"
        raise FamilyError(f"{self._sheet.file}: {problem}. {hint} Name one.", Option(option, value))

    def options(self) -> dict[str, list[str]]:
        """Give the options that name columns of answers, with their fields' names in the place of titles."""
        return {"labels_from": self._from_values, "lists": self._lists, "as_text": sorted(self._as_text)}

    def labels(self) -> dict[str, list[str]]:
        texts = {name: [cell.text for _, cell in self.by_name[name].cells] for name in self._from_values}
        if drafted.is_drafted(self._columns.header):
            # The confirmed rows may lack some of the labels that the models were told.
            texts = {name: [*self._labels.get(name, ()), *written] for name, written in texts.items()}
        return with_labels_from(texts, self._declared)

    def lists_of_labels(self) -> list[str]:
        return [name for name in self.by_name if name in self._lists and name in (*self._labels, *self._from_values)]

    def keys(self, reader: AnswerReader) -> list[dict[str, Any]]:
        """Give each case's expected answer, with the rules that its cells bring along."""
        empty = list(dict.fromkeys(self._ledger_of(name) or name for name in self.by_name))
        lists = [name for name in empty if name in self._lists or name in self._ledgers]
        keys = [_Key({name: [] if name in lists else None for name in empty}) for _ in self._entries]
        for name, column in self.by_name.items():
            values = reader.read(column)
            are_all_dates = all(value.is_date or value.value is None for value in values)
            for slot, value in zip(self._slots[name], values, strict=True):
                key, path = keys[slot.case], self._path(name, slot)
                self._put(key.expected, name, slot, value.value)
                if value.accept:
                    key.accept[path] = value.accept
                dated = name if are_all_dates else path
                if value.is_date and dated not in key.date_fields:
                    key.date_fields.append(dated)
        for role, index in self._columns.rules.items():
            if role.startswith("accept."):
                self._add_accepted(keys, reader, role.removeprefix("accept."), index)
        unordered = {"unordered": lists} if lists else {}
        return [
            {"expected": key.expected.get("", key.expected), "accept": key.accept, "date_fields": key.date_fields}
            | unordered
            for key in keys
        ]

    def _fill(self, name: str, column: Column) -> list[_Slot]:
        is_fields, tolerance = self._declared.get("kind", "fields") == "fields", self._declared.get("tolerance")
        is_closed = name in self._labels or name in self._from_values
        column.is_text = is_closed or name in self._as_text or not is_fields
        column.has_tolerance = bool({name, "*"} & tolerance.keys() if isinstance(tolerance, dict) else tolerance)
        index, slots = self._columns.answers[name], []
        if name in self._lists and (self._ledger_of(name) or not is_fields):
            raise FamilyError(f"{self._sheet.file}: {column.title} cannot be a list here. Write its cells as JSON.")
        for case, entry in enumerate(self._entries):
            for row, item, cell in self._cells(name, entry, is_closed=is_closed):
                slots.append(_Slot(case, row, item))
                column.cells.append((self._sheet.place(row, index), cell))
        if name in self._from_values and name not in self._as_text:
            self._mend_labels(column)
        if is_fields and name not in self._as_text:
            stated = self._labels.get(name, ())
            texts = [(place, cell.text) for place, cell in column.cells if cell.text and cell.text not in stated]
            if name in self._lists:
                written = (entry.row.at(index).text for entry in self._entries)
                has_several = any(several.items_of(text) not in ([], [text]) for text in written)
                several.refuse_other_marks(column.title, texts, has_several=has_several)
            else:
                several.refuse_undeclared(column.title, texts, is_closed=is_closed)
        return slots

    def _mend_labels(self, column: Column) -> None:
        """A slip would become a label of its own, and no model could know which row has it."""
        if usual := usual_spellings(cell.text for _, cell in column.cells if cell.text):
            column.cells = [
                (place, Cell(usual[cell.text]) if cell.text in usual else cell) for place, cell in column.cells
            ]
            pairs = (f"{slip!r} as {label!r}" for slip, label in usual.items())
            self.notes.append(f"{column.title} reads {', '.join(pairs)}")

    def _cells(self, name: str, entry: Entry, *, is_closed: bool) -> list[tuple[Row, int | None, Cell]]:
        index = self._columns.answers[name]
        if ledger := self._ledger_of(name):
            indices = [other for field, other in self._columns.answers.items() if field.startswith(f"{ledger}.")]
            lines = [row for row in entry.lines if any(row.at(other).text for other in indices)]
            return [(row, item, row.at(index)) for item, row in enumerate(lines)]
        cell = entry.row.at(index)
        if name not in self._lists:
            return [(entry.row, None, cell)]
        texts = several.items_of(cell.text)
        if is_closed:
            texts = list({fold(text): text for text in texts}.values())
        # A word such as "none" or "unknown" may be a label, but a dash is none.
        if is_blank(cell.text) and not (is_closed and any(map(str.isalpha, cell.text))):
            texts = []
        cells = [cell] if texts == [cell.text] else map(text_cell, texts)
        return [(entry.row, item, cell) for item, cell in enumerate(cells)]

    def _ledger_of(self, name: str) -> str:
        ledger = name.partition(".")[0]
        return ledger if ledger in self._ledgers else ""

    def _path(self, name: str, slot: _Slot) -> str:
        if slot.item is None:
            return name
        if ledger := self._ledger_of(name):
            return f"{ledger}.{slot.item}{name.removeprefix(ledger)}"
        return f"{name}.{slot.item}".removeprefix(".")

    def _put(self, expected: dict[str, Any], name: str, slot: _Slot, value: Any) -> None:
        if slot.item is None:
            expected[name] = value
        elif ledger := self._ledger_of(name):
            if slot.item == len(expected[ledger]):
                expected[ledger].append({})
            expected[ledger][slot.item][name.removeprefix(f"{ledger}.")] = value
        else:
            expected[name].append(value)

    def _add_accepted(self, keys: list[_Key], reader: AnswerReader, written: str, index: int) -> None:
        name, title = written, self._columns.title(index)
        slots = [_Slot(case, entry.row) for case, entry in enumerate(self._entries)]
        # In a family of calls, the names are those of arguments. In a list, a number names one item.
        if not (written and ("" in self.by_name or any(part.isdigit() for part in written.split(".")[1:]))):
            name = self.named(written, "column", f"accept.FIELD={title}")
            slots = self._slots[name]
        if name in self._lists:
            raise FamilyError(
                f"{self._sheet.file}: the column {title!r} does not say which of a list's values it stands for. "
                f"Number the value, as in {f'accept.{name}'.rstrip('.')}.0 for the first."
            )
        for slot in slots:
            cell, path = slot.row.at(index), self._path(name, slot)
            listed = [item.strip() for item in cell.text.split("|") if item.strip()]
            cells = [cell] if len(listed) == 1 else list(map(text_cell, listed))
            if others := reader.read_others(self.by_name.get(name), self._sheet.place(slot.row, index), cells):
                keys[slot.case].accept[path] = [*keys[slot.case].accept.get(path, ()), *others]
