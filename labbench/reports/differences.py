"""List the runs that can be compared, and the cases in which two of them differ."""

import re
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, runs
from db.runs import Run
from editions import Edition
from labbench.base.errors import BadInputError
from labbench.reports.cases import case_name
from labbench.reports.comparison import are_alike, compare, judged_cases

Change = Literal["corrected", "broken", "reworded"]
Only = Literal["differ", "corrected", "broken", "changed"]


class Comparable(BaseModel):
    run: str
    model: str
    machine: str | None
    edition: str


class DifferingCase(BaseModel):
    id: str
    """The case's name in the second run."""
    id_before: str
    """Its name in the first, which may be another if that is of another edition."""
    change: Change
    """A reply is `reworded` if its text has changed, and the case is as often correct as before."""


def comparable_runs(connection: Connection, edition: Edition) -> list[Comparable]:
    """List an edition's runs that are not void, then its dated repeats', then those of its other numbers."""
    base, frozen = edition.base or edition.name, editions.listed(connection)
    kin = [other for other in frozen if other.name == base]
    kin += [other for other in reversed(frozen) if other.base == base]
    kin += [other for other in reversed(frozen) if not other.base and other.name != base and _are_kin(other.name, base)]
    return [
        Comparable(run=run.name, model=run.model_name, machine=run.machine and run.machine.label, edition=other.name)
        for other in kin
        for run in runs.listed(connection, "official", edition_id=other.id)
        if run.void_reason is None
    ]


def _are_kin(name: str, other: str) -> bool:
    """Tell whether they differ only in their number, as this month's edition and last month's do."""
    return re.sub(r"-\d+$", "", name) == re.sub(r"-\d+$", "", other)


def differing_cases(
    connection: Connection, first: Run, second: Run, family: str | None, only: Only
) -> list[DifferingCase]:
    """List the broken cases, then the corrected, and for `changed` then the reworded."""
    comparison = compare(connection, first, second, family)
    both = [editions.get(connection, run.edition_id) for run in (first, second)]
    names_before = {} if are_alike(*both) else _names_before(connection, first, second)
    changes: dict[str, Change] = {}
    if only != "corrected":
        changes |= dict.fromkeys(comparison.broken, "broken")
    if only != "broken":
        changes |= dict.fromkeys(comparison.corrected, "corrected")
    if only == "changed":
        if not are_alike(*both):
            raise BadInputError(f"{both[0].name} and {both[1].name} have other cases, so only verdicts are compared.")
        for name in _with_other_replies(connection, first, second, both[1], family):
            changes.setdefault(name, "reworded")
    return [
        DifferingCase(id=name, id_before=names_before.get(name, name), change=change)
        for name, change in changes.items()
    ]


def _names_before(connection: Connection, first: Run, second: Run) -> dict[str, str]:
    ours, theirs = (judged_cases(connection, run, editions.get(connection, run.edition_id)) for run in (first, second))
    assert not isinstance(ours, str)
    assert not isinstance(theirs, str)
    return {case.name: ours[key].name for key, case in theirs.items() if key in ours}


def _with_other_replies(
    connection: Connection, first: Run, second: Run, edition: Edition, only_family: str | None
) -> Iterator[str]:
    families = len(editions.listings(connection, edition))
    for family, case_ids in runs.replies_that_differ(connection, second, first).items():
        if only_family in (None, family):
            yield from (case_name(family, case_id, families=families) for case_id in case_ids)
