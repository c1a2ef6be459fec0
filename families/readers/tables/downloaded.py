"""Read the two columns in which a table that was downloaded from an edition keeps what its other cells cannot say."""

import re
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

import tomli_w

from families.family import FamilyError, Terms
from families.field_paths import is_under
from families.readers.files import parse_object, parse_toml
from families.readers.tables import drafted
from families.readers.tables.cells import Row, Sheet
from families.readers.tables.header import Columns, folded
from judges import exact_json

RULES, DECLARATION = TITLES = ("labbench.rules", "labbench.family")

_ROW_RULES = ("tolerance", "similar", "unordered", "allow_extra", "semantic_fields", "check")
# None of these names a file or a program, since the table may be an upload.
DECLARABLE = {
    *(Terms.model_fields.keys() - {"kind"}),
    *_ROW_RULES,
    *("instructions", "trim_instructions", "describe_fields", "answer_form", "set_apart", "blank"),
    *("labels", "lists_of_labels", "exact", "names_in_any_case", "decimal", "as_text", "lists", "column"),
    *("labels_from", "dates", "pdf_pages"),
}


def place_of(header: Row, title: str) -> int | None:
    return next((index for index, cell in enumerate(header.cells) if folded(cell.text) == title), None)


def unguarded(sheet: Sheet, header: Row) -> Sheet:
    """In a CSV file, text that a spreadsheet would run as a formula has a mark before it."""
    if not sheet.separator or place_of(header, RULES) is None:
        return sheet
    return replace(sheet, rows=[replace(row, cells=list(map(drafted.unguarded, row.cells))) for row in sheet.rows])


def declaration(sheet: Sheet, header: Row) -> dict[str, Any]:
    """Read what a `family.toml` would say. One row has it."""
    if (index := place_of(header, DECLARATION)) is None:
        return {}
    filled = {row.at(index).text: row for row in sheet.rows if row.number > header.number and row.at(index).text}
    if len(filled) != 1:
        raise FamilyError(
            f"{sheet.place(header)}: the column {DECLARATION!r} has {'several texts' if filled else 'lost its text'}. "
            "One of its cells holds the family's instructions and rules. Copy that from the download into any row."
        )
    ((text, row),) = filled.items()
    declared = parse_toml(text, sheet.place(row, index))
    if unknown := sorted(declared.keys() - DECLARABLE):
        raise FamilyError(f"{sheet.place(row, index)}: a table cannot declare {unknown[0]!r}. Use a family.toml.")
    return declared


def as_toml(declared: Mapping[str, Any]) -> str:
    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: plain(member) for name, member in value.items()}
        if isinstance(value, list | tuple):
            return list(map(plain, value))
        return int(value) if isinstance(value, Decimal) and str(value).isdigit() else value

    # A text of several lines would lose its carriage returns.
    text = tomli_w.dumps(plain(declared), multiline_strings="\r" not in declared.get("instructions", ""))
    # With a line for each label, a row would be taller than the screen.
    return text if '"""' in text else re.sub(r"(?<=[\[,])\n *", " ", text)


def apply_rules(case: dict[str, Any], sheet: Sheet, columns: Columns, row: Row) -> None:
    """Put the row's stated rules in the place of those that its cells bring along.

    The cell also has the answer that they were for. Other spellings of a value that a person has since changed must
    not stay right.
    """
    index = place_of(columns.header, RULES)
    if index is None or not row.at(index).text:
        return
    place = sheet.place(row, index)
    stated = parse_object(row.at(index).text, place)
    accept, dates = stated.get("accept", {}), stated.get("date_fields", [])
    is_sound = isinstance(accept, dict) and all(isinstance(others, list) for others in (dates, *accept.values()))
    if not (is_sound and "expected" in stated and stated.keys() <= {"expected", "accept", "date_fields", *_ROW_RULES}):
        raise FamilyError(f"{place}: these are not the rules that labbench wrote. Restore the cell, or empty it.")
    was, now = _by_field(stated["expected"]), _by_field(case["expected"])
    edited = [name for name in now if name not in was or not _is_same(was[name], now[name])]
    values = {name: now[name] if name in edited else was[name] for name in now}
    accept = {path: others for path, others in accept.items() if not is_under(path, edited)}
    for role, column in columns.rules.items():
        path = role.removeprefix("accept.")
        if role.startswith("accept.") and (typed := sum(bool(one.strip()) for one in row.at(column).text.split("|"))):
            # They come after the spellings that the answer's own cell brings along.
            accept[path] = [*accept.get(path, ()), *case["accept"].get(path, [])[-typed:]]
    case["expected"] = values.get("", values)
    case["accept"] = accept | {path: others for path, others in case["accept"].items() if is_under(path, edited)}
    case["date_fields"] = [
        *(path for path in dates if path not in edited),
        *(path for path in case["date_fields"] if path in edited),
    ]
    case.pop("unordered", None)
    case |= {name: stated[name] for name in _ROW_RULES if name in stated and name != "check"}
    if isinstance(stated.get("check"), dict):
        case["check"] = stated["check"] | case.get("check", {})


def _by_field(expected: Any) -> dict[str, Any]:
    return expected if isinstance(expected, dict) else {"": expected}


def _is_same(stated: Any, read: Any) -> bool:
    """A cell does not say whether 7 is a text or a number."""
    one, other = (value if isinstance(value, str) else exact_json.dumps(value) for value in (stated, read))
    return exact_json.same(stated, read) or one == other or (stated == "" and read is None)
