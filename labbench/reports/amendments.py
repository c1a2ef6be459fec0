"""Report what an amendment changes, run by run."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, runs
from db.cache import cached
from db.runs import Run, Slot
from editions import Edition, Listing, Plan
from families import Case, Kind, kind_of
from families.kinds.field_values import as_typed
from judges import Outcome, Tally
from labbench.base.text import Printable
from labbench.reports.cases import case_name
from labbench.reports.scores import FamilyVerdict, standing_of
from labbench.runs.run_kinds import variation_of

_LONGEST_KEY = 2000

_Rows = Mapping[Slot, Mapping[str, Any]]


class CaseChange(BaseModel):
    id: str
    repetition: int
    before: Outcome | None
    after: Outcome
    points_before: float | None
    points_after: float


class Standing(BaseModel):
    verdict: FamilyVerdict
    score: float | None


class FamilyChange(BaseModel):
    family: str
    before: Standing
    after: Standing


class RunChanges(BaseModel):
    run: str
    model: str
    edition: str
    judged: int
    cases: list[CaseChange]
    families: list[FamilyChange]
    """Those whose score or verdict moves, in an official run that stands."""


class KeyChange(BaseModel):
    id: str
    field: Printable
    """Empty for the whole answer."""
    before: Printable
    after: Printable


class AmendmentHistory(BaseModel):
    amendment: int
    reason: Printable
    created_at: datetime
    changes: list[KeyChange]


class Amendment(BaseModel):
    edition: str
    amendment: int
    reason: str
    applied: bool
    """False for a preview."""
    key_hash: str
    token: str
    """Sent back as `previewed`, it makes sure that what is stored is what was previewed."""
    corrected_keys: list[str]
    changes: list[KeyChange]
    judges: dict[str, str]
    """Each judge's old version, with its new one."""
    runs: list[RunChanges]


def key_changes(old: Plan, new: Plan) -> list[KeyChange]:
    changes = []
    for before, after in zip(old.families, new.families, strict=True):
        kind = kind_of(after.terms.kind)
        for was, now in zip(before.all_cases, after.all_cases, strict=True):
            if not now.has_key_of(was):
                name = case_name(after.name, now.id, families=len(new.families))
                ours = _said(kind, was)
                theirs = _said(kind, now)
                pairs = [
                    (field, ours.get(field, ""), text) for field, text in theirs.items() if text != ours.get(field)
                ]
                pairs = pairs or [("", kind.expected(was)[:_LONGEST_KEY], kind.expected(now)[:_LONGEST_KEY])]
                changes += [
                    KeyChange(id=name, field=field, before=old_value, after=new_value)
                    for field, old_value, new_value in pairs
                ]
    return changes


def history_of(connection: Connection, edition: Edition) -> list[AmendmentHistory]:
    def between(old: str, new: str) -> list[KeyChange]:
        plans = (editions.content(connection, replace(edition, key_hash=key_hash)) for key_hash in (old, new))
        return cached(connection, "figures", ("keys", edition.content_hash, old, new), lambda: key_changes(*plans))

    return [
        AmendmentHistory(**now._asdict(), changes=between(was.key_hash, now.key_hash))
        for was, now in pairwise(editions.amendments(connection, edition))
    ]


def _said(kind: Kind, case: Case) -> dict[str, str]:
    """Give by field its value, and what else is accepted."""
    values, others = kind.fields.values(case), kind.fields.alternatives(case)
    return {
        name: " or ".join([*([as_typed(values[name]) or "(none)"] if name in values else []), *others.get(name, ())])
        for name in {**values, **others}
    }


def changes_in(
    connection: Connection, run: Run, edition: Edition, plan: Plan, before: _Rows, after: _Rows
) -> RunChanges:
    """`after` has the verdicts that the amendment makes, and `before` those that they replace."""
    families = max(len(plan.families), len(variation_of(run).vary(plan).families))
    cases = []
    for slot, new in after.items():
        old = before.get(slot, {})
        if any(old.get(name) != new[name] for name in ("outcome", "points")):
            cases.append(
                CaseChange(
                    id=case_name(slot.family, slot.case_id, families=families),
                    repetition=slot.repetition,
                    before=old.get("outcome"),
                    after=new["outcome"],
                    points_before=old.get("points"),
                    points_after=new["points"],
                )
            )
    moved = []
    if after and run.kind == "official" and run.void_reason is None:
        totals = runs.totals_of(connection, run, edition.amendment)
        for family in plan.families:
            listing, tally = Listing(family.terms, len(family.cases)), totals[family.name].tally
            was = _standing(run, listing, tally)
            for slot in (slot for slot in after if slot.family == family.name):
                _count(tally, before.get(slot), -1)
                _count(tally, after[slot], 1)
            if (now := _standing(run, listing, tally)) != was:
                moved.append(FamilyChange(family=family.name, before=was, after=now))
    return RunChanges(
        run=run.name, model=run.model_name, edition=edition.name, judged=len(after), cases=cases, families=moved
    )


def _count(tally: Tally, row: Mapping[str, Any] | None, times: int) -> None:
    if row:
        tally.add(
            row["outcome"], row["stage"], row["points"], row["max_points"], repaired=bool(row["fixes"]), times=times
        )


def _standing(run: Run, listing: Listing, tally: Tally) -> Standing:
    verdict, score = standing_of(listing, tally, run)
    return Standing(verdict=verdict, score=score)
