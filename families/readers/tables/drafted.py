"""A table that `labbench draft` wrote, in which only the rows that a person has confirmed count."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from families.family import FamilyError
from families.readers.tables.cells import Cell, Row, Sheet
from families.readers.tables.header import folded

CONFIRMED, DISAGREEMENT, DRAFTED_BY, INSTRUCTIONS = TITLES = ("confirmed", "disagreement", "drafted_by", "instructions")

_YES = {
    "yes",
    "y",
    "x",
    "ok",
    "true",
    "1",
    "confirmed",
    "✓",
    "✔",
    "sí",
    "si",
    "sim",
    "ja",
    "oui",
    "verdadero",
    "wahr",
    "vrai",
}
_NO = {"", "no", "n", "false", "0", "não", "nein", "non", "falso", "falsch", "faux"}
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def guarded(text: str) -> str:
    """For a CSV file, where a spreadsheet would run text as a formula. Reading the table takes the mark off again."""
    return f"'{text}" if _FORMULA.match(text) else text


def is_drafted(header: Row) -> bool:
    return {CONFIRMED, DRAFTED_BY} <= {folded(cell.text) for cell in header.cells}


def confirmed_rows(sheet: Sheet, header: Row, rows: list[Row]) -> tuple[list[Row], dict[str, Any], str]:
    """With what the table declares, and a note."""
    places = {folded(cell.text): index for index, cell in enumerate(header.cells)}
    rows = [replace(row, cells=list(map(unguarded, row.cells))) for row in rows] if sheet.separator else rows
    for row in rows:
        if folded(mark := row.at(places[CONFIRMED]).text) not in _YES | _NO:
            place = sheet.place(row, places[CONFIRMED])
            raise FamilyError(f"{place}: {CONFIRMED} is {mark[:40]!r}. Write yes, or no, or leave it empty.")
    kept = [row for row in rows if folded(row.at(places[CONFIRMED]).text) in _YES]
    if not kept:
        raise FamilyError(
            f"{sheet.place(header)}: none of these drafted answers is confirmed yet. Check each row, correct it if "
            f"need be, and write yes in its column {CONFIRMED!r}."
        )
    told = {row.at(places[INSTRUCTIONS]).text for row in rows} - {""} if INSTRUCTIONS in places else set()
    if len(told) > 1:
        raise FamilyError(f"{sheet.place(header)}: the column {INSTRUCTIONS!r} has several texts. Keep one.")
    models = {model for row in kept for model in _drafters(row, places[DRAFTED_BY])}
    declared = {"drafted_by": sorted(models)} | ({"instructions": told.pop()} if told else {})
    return kept, declared, f"rows that are not confirmed, and are left out: {len(rows) - len(kept):,}"


def not_drafted(header: Row, rows: Mapping[str, Row], models: Iterable[str]) -> list[tuple[str, str]]:
    """Pair each model with the ids of the rows that do not name it."""
    place = [folded(cell.text) for cell in header.cells].index(DRAFTED_BY)
    return sorted((model, name) for model in models for name, row in rows.items() if model not in _drafters(row, place))


def _drafters(row: Row, place: int) -> set[str]:
    return {name.strip() for name in row.at(place).text.split("|")} - {""}


def unguarded(cell: Cell) -> Cell:
    return replace(cell, text=cell.text[1:]) if cell.text.startswith("'") and _FORMULA.match(cell.text) else cell
