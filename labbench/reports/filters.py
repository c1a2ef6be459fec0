"""Choose among a run's cases: the wrong ones, those of a slice, or those that changed since another run."""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, runs
from db.runs import Run, Slot
from labbench.base.errors import BadInputError
from labbench.reports.cases import RunCases, find_run
from labbench.reports.grid import case_grid
from labbench.reports.observations import Observed, observed_in
from labbench.reports.slices import By
from labbench.runs.attempts import Assignment


class CaseFilter(BaseModel):
    family: str | None = None
    only: Literal["all", "wrong", "near_miss", "not_correct", "disagree", "all_fail"] = "all"
    """The last three are as in the edition's grid, over all its runs."""
    by: By | None = None
    name: str = ""
    field: str = ""
    since: str | None = None
    """A run. Only the cases whose reply differs from its."""


def chosen_assignments(connection: Connection, run: Run, cases: RunCases, wanted: CaseFilter) -> list[Assignment]:
    edition = editions.get(connection, run.edition_id)
    assignments = [assignment for assignment in cases.assignments if wanted.family in (None, assignment.terms.name)]
    if wanted.since:
        differing = runs.replies_that_differ(connection, run, find_run(connection, wanted.since))
        changed = {(family, case_id) for family, ids in differing.items() for case_id in ids}
        assignments = [assignment for assignment in assignments if assignment.slot[:2] in changed]
    if wanted.by:
        if run.kind != "official":
            raise BadInputError("Only an official run has slices.")
        families = (listing.terms.name for listing in editions.listings(connection, edition))
        inside = {
            slot
            for family in families
            if wanted.family in (None, family)
            for slot in _in_slice(observed_in(connection, run, edition, family), family, wanted)
        }
        assignments = [assignment for assignment in assignments if assignment.slot in inside]
    if wanted.only in ("wrong", "near_miss"):
        lost = {
            slot: row
            for slot, row in runs.verdicts(connection, run, edition.amendment).items()
            if row.outcome != "correct"
        }
        return [
            assignment
            for assignment in assignments
            if assignment.slot in lost
            and (wanted.only == "wrong" or "near_miss" in (lost[assignment.slot].detail or {}))
        ]
    if wanted.only in ("not_correct", "disagree", "all_fail"):
        rows = {
            (row.id, row.repetition)
            for _, row in case_grid(connection, edition, family=wanted.family, only=wanted.only)
        }
        return [assignment for assignment in assignments if (cases.name_of(assignment), assignment.repetition) in rows]
    return assignments


def _in_slice(observed: Observed, family: str, wanted: CaseFilter) -> Iterator[Slot]:
    for verdict, answer in zip(observed.verdicts, observed.answers, strict=True):
        for group in answer.lost_in if wanted.only == "wrong" else answer.groups:
            if (group.by, group.name) == (wanted.by, wanted.name) and (
                wanted.by != "label" or (group.field or "") == wanted.field
            ):
                yield Slot(family, verdict.case_id, verdict.repetition)
