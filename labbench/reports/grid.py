"""An edition's cases against its models."""

from typing import Literal

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, runs
from editions import Edition
from judges import Outcome
from labbench.reports.evidence import RunCases

Only = Literal["all", "not_correct", "disagree"]


class GridRow(BaseModel):
    id: str
    family: str
    repetition: int
    outcomes: dict[str, Outcome | None]
    """By run. A run that omits the family is absent, and one without a verdict yet is None."""


def case_grid(connection: Connection, edition: Edition, *, family: str | None, only: Only) -> list[GridRow]:
    plan = editions.content(connection, edition)
    rows: dict[object, GridRow] = {}
    for run in runs.listed(connection, "official", edition_id=edition.id):
        if run.void_reason is None:
            cases = RunCases(connection, run, plan)
            for task in cases.tasks:
                if family in (None, task.terms.name):
                    case = cases.record(task)
                    empty = GridRow(id=case.id, family=case.family, repetition=case.repetition, outcomes={})
                    rows.setdefault(task.slot, empty).outcomes[run.name] = case.outcome
    return [row for row in rows.values() if _passes(row, only)]


def _passes(row: GridRow, only: Only) -> bool:
    if only == "not_correct":
        return any(outcome not in (None, Outcome.CORRECT) for outcome in row.outcomes.values())
    # A fault says nothing about the model, so it is no disagreement.
    rights = {outcome is Outcome.CORRECT for outcome in row.outcomes.values() if outcome not in (None, Outcome.FAULT)}
    return only == "all" or len(rights) == 2
