"""Report what an amendment changes, run by run."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from typing import Any, NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection, Row

from db import editions, runs
from db.cache import cached
from db.runs import Run, Slot
from editions import Edition, Listing, Plan
from families import Case, Kind, kind_of
from families.kinds.field_values import as_typed
from families.kinds.undoing import OvertakenError, undone
from judges import AnswerKey, Outcome, Tally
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
    cases: int
    """How many keys it corrected. One that corrected none only brought in judges, and cannot be undone."""
    is_undone: bool
    """Whether later amendments have taken back all of it."""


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


class Rekeyed(NamedTuple):
    """This is a case on either side of an amendment."""

    name: str
    family: str
    before: Case
    after: Case
    changes: list[KeyChange]


def rekeyed_cases(old: Plan, new: Plan) -> list[Rekeyed]:
    rekeyed = []
    for old_family, family in zip(old.families, new.families, strict=True):
        kind = kind_of(family.terms.kind)
        for before, after in zip(old_family.all_cases, family.all_cases, strict=True):
            if not after.has_key_of(before):
                name = case_name(family.name, after.id, families=len(new.families))
                changes = [
                    KeyChange(id=name, field=field, before=was, after=now)
                    for field, was, now in _differences(kind, before, after)
                ]
                rekeyed.append(Rekeyed(name, family.name, before, after, changes))
    return rekeyed


def rekeyed_by_amendment(connection: Connection, edition: Edition) -> list[tuple[Row[Any], list[Rekeyed]]]:
    """List the amendments from number 1, each with the cases that it corrected."""

    def between(old: str, new: str) -> list[Rekeyed]:
        plans = (editions.content(connection, replace(edition, key_hash=key_hash)) for key_hash in (old, new))
        return cached(connection, "figures", ("keys", edition.content_hash, old, new), lambda: rekeyed_cases(*plans))

    return [
        (now, between(was.key_hash, now.key_hash)) for was, now in pairwise(editions.amendments(connection, edition))
    ]


def history_of(connection: Connection, edition: Edition, case: str | None = None) -> list[AmendmentHistory]:
    """With a case's name, list only the amendments that corrected it, and only its changes."""
    amendments = rekeyed_by_amendment(connection, edition)
    latest = {one.name: one.after for _, rekeyed in amendments for one in rekeyed}
    return [
        AmendmentHistory(
            **row._asdict(),
            changes=[change for one in rekeyed if case in (None, one.name) for change in one.changes],
            cases=len(rekeyed),
            is_undone=bool(rekeyed) and all(_is_undone(one, latest[one.name]) for one in rekeyed),
        )
        for row, rekeyed in amendments
        if case is None or any(one.name == case for one in rekeyed)
    ]


def _is_undone(rekeyed: Rekeyed, now: Case) -> bool:
    with suppress(OvertakenError):
        return undone(now, rekeyed.before, rekeyed.after) is now
    return False


def _differences(kind: Kind, before: Case, after: Case) -> list[tuple[str, str, str]]:
    """List each field that differs, with what was expected of it before and after."""
    was, now = _said(kind, before), _said(kind, after)
    by_path = [AnswerKey(dict(kind.fields.values(case))).values() for case in (before, after)]
    differences = [
        (path, was.get(path, as_typed(by_path[0].get(path))), now.get(path, as_typed(by_path[1].get(path))))
        for path in now | was
        if was.get(path) != now.get(path)
    ]
    old_rules, new_rules = _rules_said(kind, before), _rules_said(kind, after)
    for path in old_rules | new_rules:
        old, new = old_rules.get(path, []), new_rules.get(path, [])
        dropped, added = [rule for rule in old if rule not in new], [rule for rule in new if rule not in old]
        if dropped or added:
            differences.append((path, "\n".join(dropped)[:_LONGEST_KEY], "\n".join(added)[:_LONGEST_KEY]))
    if not differences or (not now and kind.reference(before) != kind.reference(after)):
        differences.insert(0, ("", kind.expected(before)[:_LONGEST_KEY], kind.expected(after)[:_LONGEST_KEY]))
    return differences


def _said(kind: Kind, case: Case) -> dict[str, str]:
    """Give by field its value, and what else is accepted."""
    values, others = kind.fields.values(case), kind.fields.alternatives(case)
    by_path = AnswerKey(dict(values)).values() | dict(values)
    return {
        path: " or ".join([as_typed(by_path.get(path)) or "(none)", *others.get(path, ())])
        for path in {**values, **others}
    }


def _rules_said(kind: Kind, case: Case) -> dict[str, list[str]]:
    """Give by field its rules, without the spellings that stand beside its value."""
    beside_values, said = kind.fields.alternatives(case), defaultdict(list)
    for rule in kind.rules.stated(case):
        if rule.name != "accept" or rule.field not in beside_values:
            said[rule.field].append(rule.label if rule.value is None else f"{rule.label}: {rule.value}")
    return said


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
