"""A complete family's result case by case: its slices, its gate and its near misses."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection, Row

from db import editions, runs
from db.cache import cached
from db.runs import Run, Slot
from editions import Edition
from families import ABSENT, Answer, Case, Compared, Family, Terms, kind_of
from judges import Outcome
from labbench.reports import gates
from labbench.reports.gates import CurvePoint, Gate, Rated
from labbench.reports.slices import Seen, Slice, SliceKey, Slicer
from labbench.reports.statistics import wilson_interval
from labbench.runs.attempts import answer_in


class Rest(BaseModel):
    """The cases that are in no weak label or tag, without any weak field."""

    cases: int
    correct: int
    may_delegate: bool
    keeps_tags: bool = False
    """Whether the weak tags stay in, since the weak labels account for their errors."""


class Breakdown(BaseModel):
    near_misses: int | None = None
    """Lost cases that a person might accept."""
    slices: list[Slice] = []
    without_weak: Rest | None = None
    gate: Gate | None = None
    no_gate_because: str | None = "the family has no score"
    curve: list[CurvePoint] | None = None
    """The errors among the most confident tenth of the cases, two tenths, and so on."""


def breakdown_of(connection: Connection, run: Run, edition: Edition, name: str) -> Breakdown:
    def work_out() -> Breakdown:
        family, slicer = family_of(connection, edition, name), slicer_of(connection, edition, name)
        seen = seen_in(connection, run, edition, family)
        slices, found = slicer.slices(seen), _gate(family, seen)
        weak = {key for key, each in slices.items() if each.weak}
        for key in weak if found.gate else ():
            passing = (each for each in seen if found.gate and (each.confidence or 0) >= found.gate.cutoff)
            slices[key].through_gate = sum((key, False) in slicer.places(each) for each in passing)
        weak_fields, weak_groups = {key.name for key in weak if key.by == "field"}, {k for k in weak if k.by != "field"}
        if keeps_tags := _labels_account_for_tags(family, slicer, seen, weak_groups):
            weak_groups = {key for key in weak_groups if key.by == "label"}
        rest = [
            each.is_correct or (bool(each.wrong_fields) and {wrong.field for wrong in each.wrong_fields} <= weak_fields)
            for each in seen
            if weak and not any(key in weak_groups for key, _ in slicer.places(each))
        ]
        has_other_fields = not weak_fields or any(key.by == "field" for key in slices.keys() - weak)
        found.slices = list(slices.values())
        found.without_weak = _rest(family, rest, keeps_tags=keeps_tags) if rest and has_other_fields else None
        found.near_misses = sum("near_miss" in each for each in runs.details(connection, run, edition.amendment, name))
        return found

    # A complete family's verdicts change only with an amendment.
    return cached(connection, "figures", ("breakdown", run.name, run.created_at, edition.amendment, name), work_out)


def family_of(connection: Connection, edition: Edition, name: str) -> Family:
    return next(each for each in editions.content(connection, edition).families if each.name == name)


def slicer_of(connection: Connection, edition: Edition, name: str) -> Slicer:
    key = ("slicer", edition.content_hash, edition.key_hash, name)
    return cached(connection, "figures", key, lambda: Slicer(family_of(connection, edition, name)))


def seen_in(connection: Connection, run: Run, edition: Edition, family: Family) -> list[Seen]:
    """The judged cases of an official run, in the order of asking."""
    kind, found = kind_of(family.terms.kind), runs.judged_replies(connection, run, edition.amendment, family.name)

    verdicts = runs.verdicts(connection, run, edition.amendment) if family.terms.score != "cases" else {}

    def seen(case: Case, repetition: int, reply: Row[Any]) -> Seen:
        if reply.outcome == Outcome.CORRECT:
            return Seen(case, repetition, True, (), reply.confidence)
        answer = answer_in(reply)
        # A reply that was cut off, or that holds no answer, never passes a gate: a program can tell.
        confidence = reply.confidence if reply.outcome == Outcome.INCORRECT else None
        wrong = [each for each in compared(family.terms, case, answer, is_lost=True) if not each.is_right]
        verdict = verdicts.get(Slot(family.name, case.id, repetition))
        credit = float(verdict.points / verdict.max_points) if verdict and verdict.max_points else 0
        return Seen(case, repetition, False, wrong if kind.values(case) else (), confidence, credit)

    return [
        seen(case, repetition, found[slot])
        for repetition in range(family.terms.repetitions)
        for case in family.cases
        if (slot := Slot(family.name, case.id, repetition)) in found
    ]


def compared(terms: Terms, case: Case, answer: Answer, *, is_lost: bool) -> Sequence[Compared]:
    kind = kind_of(terms.kind)
    if answer.unfinished():
        return [Compared(name, value, ABSENT, False) for name, value in kind.values(case).items()]
    found = kind.compared(case, [answer])
    if is_lost and all(each.is_right for each in found):
        # An older judge lost it, which forgave less.
        return [each._replace(is_right=len(found) > 1 and each.given == each.expected) for each in found]
    return found


def _gate(family: Family, seen: Sequence[Seen]) -> Breakdown:
    terms = family.terms
    answered = [each for each in seen if each.is_correct or each.confidence is not None]
    if not kind_of(terms.kind).has_confidence or terms.depths:
        return Breakdown(no_gate_because="confidence is measured only for short answers, fields and SQL")
    if not answered or 2 * sum(each.confidence is None for each in answered) > len(answered):
        return Breakdown(no_gate_because="the replies came without log-probabilities")
    # Further repetitions are no further cases.
    rated = [Rated(each.confidence or 0.0, each.is_correct) for each in seen if not each.repetition]
    bound = float((100 - terms.delegate_at) / 100)
    gate = gates.certify(rated, bound) if bound else None
    return Breakdown(
        gate=gate, no_gate_because=None if gate else gates.why_no_gate(rated, bound), curve=gates.curve(rated)
    )


def _labels_account_for_tags(family: Family, slicer: Slicer, seen: Sequence[Seen], weak: set[SliceKey]) -> bool:
    """Whether every weak tag reaches the threshold once the weak labels' cases are left out."""
    labels = {key for key in weak if key.by == "label"}
    if not labels or labels == weak:
        return False
    left = slicer.slices([each for each in seen if not any(key in labels for key, _ in slicer.places(each))])
    return all(100 * left[key].correct >= family.terms.threshold * left[key].cases for key in weak & left.keys())


def _rest(family: Family, rights: Sequence[bool], *, keeps_tags: bool) -> Rest:
    terms, share = family.terms, sum(rights) / len(rights)
    low, _ = wilson_interval(share, len(rights) // terms.repetitions or 1)
    may_delegate = 100 * sum(rights) >= terms.delegate_at * len(rights) and 100 * low >= terms.threshold
    return Rest(cases=len(rights), correct=sum(rights), may_delegate=may_delegate, keeps_tags=keeps_tags)
