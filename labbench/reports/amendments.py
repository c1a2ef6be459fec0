"""What an amendment changes, run by run."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from db.runs import Run, Slot
from editions import Edition, Listing, Plan
from judges import Outcome, Tally
from labbench.reports.cases import case_name
from labbench.reports.scores import FamilyVerdict, decide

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


class Amendment(BaseModel):
    edition: str
    amendment: int
    reason: str
    applied: bool
    """False for a preview."""
    key_hash: str
    corrected_keys: list[str]
    judges: dict[str, str]
    """Each judge's old version, with its new one."""
    runs: list[RunChanges]


def changes_in(run: Run, edition: Edition, plan: Plan, before: _Rows, after: _Rows, *, families: int) -> RunChanges:
    cases = [
        CaseChange(
            id=case_name(slot.family, slot.case_id, families=max(families, len(plan.families))),
            repetition=slot.repetition,
            before=old.get("outcome"),
            after=new["outcome"],
            points_before=old.get("points"),
            points_after=new["points"],
        )
        for slot, new in after.items()
        if any((old := before.get(slot, {})).get(name) != new[name] for name in ("outcome", "points"))
    ]
    moved = []
    for family in plan.families if run.kind == "official" and run.void_reason is None else ():
        was, now = (_standing(run, Listing(family.terms, len(family.cases)), rows) for rows in (before, after))
        moved += [FamilyChange(family=family.name, before=was, after=now)] * (was != now)
    return RunChanges(
        run=run.name, model=run.model_name, edition=edition.name, judged=len(after), cases=cases, families=moved
    )


def _standing(run: Run, listing: Listing, rows: _Rows) -> Standing:
    tally = Tally()
    for slot, row in rows.items():
        if slot.family == listing.terms.name:
            tally.add(row["outcome"], row["stage"], row["points"], row["max_points"], repaired=bool(row["fixes"]))
    verdict, score = decide(listing, tally, run.capabilities)
    return Standing(verdict=verdict, score=score)
