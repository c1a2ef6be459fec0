"""A table that `labbench draft` wrote, in which only the rows that a person has confirmed count."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from families.family import FamilyError
from families.readers.tables.cells import Cell, Row, Sheet, column_letters
from families.readers.tables.header import Columns, folded, is_note, role_of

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
_REWRITTEN_ROLES = ("id", "prompt", "attachment", "weight", "tags")
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def guarded(text: str) -> str:
    """For a CSV file, where a spreadsheet would run text as a formula. Reading the table takes the mark off again."""
    return f"'{text}" if _FORMULA.match(text) else text


def is_drafted(header: Row) -> bool:
    return {CONFIRMED, DRAFTED_BY} <= {folded(cell.text) for cell in header.cells}


def kept_columns(columns: Columns, width: int) -> dict[int, str]:
    """Give the user's columns that a drafted table keeps, each with its title there. It writes the others anew."""
    rewritten = {*columns.answers.values(), *(place for role, place in columns.rules.items() if "accept." in role)}
    rewritten |= {place for place in columns.used if role_of(columns.title(place)) in _REWRITTEN_ROLES}
    ours = (*(TITLES if is_drafted(columns.header) else ()), "labbench.family", "labbench.rules")
    places = [place for place in range(width) if place not in rewritten and folded(columns.title(place)) not in ours]
    rules = {place: role.removeprefix("check..") for role, place in columns.rules.items()}
    titles = kept_titles([columns.title(place) or column_letters(place) for place in places])
    return {place: rules.get(place, title) for place, title in zip(places, titles, strict=True)}


def kept_titles(titles: Iterable[str]) -> list[str]:
    """Put `your` before each title that would mean something in a drafted table, or that is there twice."""
    taken, kept = {*TITLES, "labbench.family", "labbench.rules"}, []
    for title in titles:
        free = title if is_note(title) else f"your {title}"
        while folded(free) in taken:
            free = f"your {free}"
        taken.add(folded(free))
        kept.append(free)
    return kept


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
