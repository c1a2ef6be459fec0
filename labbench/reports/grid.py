"""Set an edition's cases against its models."""

from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, runs
from db.runs import Slot
from editions import Edition
from families import Family
from judges import Outcome
from labbench.reports.cases import case_name

Only = Literal["all", "not_correct", "disagree", "all_fail", "near_miss"]

_ROWS_AT_ONCE = 128


class GridRow(BaseModel):
    id: str
    family: str
    repetition: int
    outcomes: dict[str, Outcome | None]
    """By run. A run that omits the family is absent, and one without a verdict yet is None."""


def case_grid(
    connection: Connection, edition: Edition, *, family: str | None, only: Only, after: int = 0
) -> Iterator[tuple[int, GridRow]]:
    """Yield each row with its place, from 1, among all the edition's. Only as many are read as are taken."""
    families = editions.content(connection, edition).families
    standing = [run for run in runs.listed(connection, "official", edition_id=edition.id) if run.void_reason is None]
    faults: dict[Slot, dict[int, str]] = {}
    for run in standing:
        for slot in runs.faults(connection, run):
            faults.setdefault(slot, {})[run.id] = Outcome.FAULT
    before = 0
    for declared in families:
        asked = [run for run in standing if run.is_asked(declared.terms)]
        count = len(declared.cases) * declared.terms.repetitions
        near = {
            slot
            for run in (asked if only == "near_miss" and family in (None, declared.name) else ())
            for slot, row in runs.verdicts(connection, run, edition.amendment).items()
            if "near_miss" in (row.detail or {})
        }
        wanted = range(max(0, after - before), count if asked and family in (None, declared.name) else 0)
        for start in range(0, len(wanted), _ROWS_AT_ONCE):
            places = wanted[start : start + _ROWS_AT_ONCE]
            slots = _slots(declared, places)
            judged = runs.outcomes(
                connection, asked, edition.amendment, declared.name, {slot.case_id for slot in slots}
            )
            for place, slot in zip(places, slots, strict=True):
                by_run = faults.get(slot, {}) | judged.get(slot, {})
                if slot in near or _passes(set(by_run.values()), only):
                    outcomes = {run.name: by_run.get(run.id) for run in asked}
                    name = case_name(declared.name, slot.case_id, families=len(families))
                    yield (
                        before + place + 1,
                        GridRow(id=name, family=declared.name, repetition=slot.repetition, outcomes=outcomes),
                    )
        before += count


def _slots(family: Family, places: Sequence[int]) -> list[Slot]:
    """The slots come in the order of asking."""
    cases = family.cases
    return [Slot(family.name, cases[place % len(cases)].id, place // len(cases)) for place in places]


def _passes(outcomes: set[str], only: Only) -> bool:
    if only == "not_correct":
        return bool(outcomes - {Outcome.CORRECT})
    # A fault says nothing about the model, so it is no disagreement.
    rights = {outcome == Outcome.CORRECT for outcome in outcomes - {Outcome.FAULT}}
    return {"all": True, "disagree": len(rights) == 2, "all_fail": rights == {False}}.get(only, False)
