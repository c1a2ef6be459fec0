"""Decide which items a model may do alone. This one decision is a pure function of the evidence.

The promise is that, of the items that no person looks at, at most the bound are wrong, with 95% confidence. Delegating
is that promise for all items, and a gate is the same promise for some.
"""

import datetime
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from labbench.base.statistics import SIGNIFICANCE
from labbench.base.text import Printable
from labbench.reports import gates
from labbench.reports.evidence import Evidence, Group, Observation
from labbench.reports.gates import CurvePoint, Gate, Ranked, Sample
from labbench.reports.shortfalls import Objections, Reason, Shortfall, too_many_extra
from labbench.reports.slices import weak_groups

Advice = Literal["delegate", "review", "keep_with_a_person"]
RANKS: dict[Advice | None, int] = {"delegate": 0, "review": 1, "keep_with_a_person": 2, None: 3}

_FOR_ALL = 1 / 3
"""The most of a look's level that the test of all cases takes. The gate's sequence has the rest."""

_FOR_THE_SEQUENCE = 3 / 4
"""But no more than this, or a user who adds models that are 6% wrong until one passes is misled over 5% of the time."""

_MOST_CASES_TO_SUGGEST = 20_000
# With two significant digits.
_ROUND_NUMBERS = (*range(10, 1000, 10), *range(1000, 10_000, 100), *range(10_000, _MOST_CASES_TO_SUGGEST + 1, 1000))


class Remedy(BaseModel):
    """If a person checks each answer that has this label, the promise holds for all the others."""

    field: Printable
    label: Printable
    cases: int
    """Those that are left unchecked, and below, how many of those were wrong."""
    wrong: int


class Withdrawal(BaseModel):
    """A later dated repeat has earned less than the run itself, and the decision is what both allow."""

    earned_advice: Advice
    """This and the share are what the run's own replies earned. They do not stand."""
    earned_share: float
    run: str
    """This, the edition, the family, the date and the score are the repeat's."""
    edition: str
    family: str
    date: datetime.date
    score: float
    base: str
    """The edition that it repeats."""
    against: str
    """The run that it is compared with: the result's own, or one whose replies that reused."""
    broken: int
    corrected: int
    is_beyond_chance: bool
    is_forgotten: bool = False
    """If so, these figures are all that is left of the repeat."""


class Decision(BaseModel):
    advice: Advice | None = None
    no_advice_because: str | None = None
    """Set where a family has a score, and no advice can rest on it."""
    automatic_share: float = 0
    """1 if the task is delegated, the gate's share, or 0."""
    automatic_error_rate: float | None = None
    """Among the automatic items, as measured."""
    gate: Gate | None = None
    no_gate_because: str | None = "the family has no score"
    curve: list[CurvePoint] | None = None
    """The errors among the most confident tenth of the cases, two tenths, and so on."""
    looks: int = 1
    """The official results on the same cases, among which the 5% chance of a false promise is shared."""
    shortfall: Shortfall | None = None
    cases_to_prove: int | None = None
    """About how many more cases would let the task be delegated. Null where more cases are not what is lacking."""
    cases_to_prove_if: Literal["same_error_rate", "no_more_errors"] | None = None
    remedy: Remedy | None = None
    promise_broken: bool = False
    """Whether an audit has found too many errors in this task, and this result has not earned the promise back."""
    withdrawn: Withdrawal | None = None
    """Set while a dated repeat holds the advice or the share below what this run earned."""


def decide(evidence: Evidence) -> Decision:
    own = _Proof(evidence.cases, evidence)
    if evidence.since_alarm is None:
        return _decision(own, evidence)
    return _after_alarm(own, evidence, evidence.since_alarm)


def _after_alarm(own: "_Proof", evidence: Evidence, since: Evidence) -> Decision:
    """Only the newer cases can prove anything, since the older would do so at once. All can speak against the model."""
    since = replace(since, meets=own.meets and not own.weak)
    newer = _Proof(since.cases, since)
    decision = _decision(newer, since)
    decision.curve, decision.looks, decision.remedy = _curve(own, evidence), evidence.looks, None
    gate, advice = decision.gate, _advice(own, None)
    if gate is None or own.objections.to([case for case in own.ranked.cases if (case.confidence or 0) >= gate.cutoff]):
        return Decision(
            advice=advice,
            no_gate_because="an audit found its promise broken, and no cases from after the alarm have earned it back",
            curve=decision.curve,
            looks=evidence.looks,
            shortfall=newer.shortfall("promise_broken"),
            cases_to_prove=decision.cases_to_prove,
            cases_to_prove_if=decision.cases_to_prove_if,
            promise_broken=True,
        )
    if decision.advice != "delegate":
        decision.advice = advice
        decision.shortfall = decision.shortfall if since.meets else own.fault()
    return decision


def _decision(own: "_Proof", evidence: Evidence) -> Decision:
    gate = _gate(own, evidence)
    decision = Decision(
        advice=_advice(own, gate),
        automatic_share=gate.automatic_share if gate else 0,
        automatic_error_rate=max(gate.wrong / gate.cases, own.ranked.error_rate(gate.cutoff)) if gate else None,
        gate=gate,
        no_gate_because=None if gate else _why_no_gate(own, evidence),
        curve=_curve(own, evidence),
        looks=evidence.looks,
    )
    if decision.advice == "delegate":
        return decision
    decision.shortfall = _shortfall(own, evidence)
    if decision.shortfall.reason in ("too_few_cases", "removed_cases"):
        decision.cases_to_prove, decision.cases_to_prove_if = _cases_to_prove(own, evidence)
    if not (evidence.removed or evidence.no_promise_because):
        decision.remedy = own.remedy(_level(evidence))
    return decision


def _advice(own: "_Proof", gate: Gate | None) -> Advice:
    if gate and gate.cutoff == 0:
        return "delegate"
    return "review" if own.meets else "keep_with_a_person"


def _curve(own: "_Proof", evidence: Evidence) -> list[CurvePoint] | None:
    return gates.curve(own.ranked) if evidence.cases and not evidence.no_confidence_because else None


def _level(evidence: Evidence) -> float:
    return SIGNIFICANCE / evidence.looks


class _Proof:
    """This is what one set of cases shows."""

    def __init__(self, cases: Sequence[Observation], evidence: Evidence) -> None:
        self._evidence, self.size, self.ranked = evidence, len(cases), Ranked(cases)
        self.objections = Objections(cases, evidence)
        self.weak = weak_groups(cases, self.objections.counts, evidence.threshold)
        self.meets = evidence.meets and not too_many_extra(cases, evidence.threshold)

    def levels(self, level: float) -> tuple[float, float]:
        """Share a level between the gate's sequence and the test of all cases."""
        if self._evidence.no_confidence_because:
            return 0, level
        for_all = gates.attained_level(self.size, self._evidence.bound, _FOR_ALL * level)
        return min(level - for_all, _FOR_THE_SEQUENCE * level), for_all

    def certified(self, level: float) -> list[CurvePoint]:
        for_the_sequence, for_all = self.levels(level)
        bound, points = self._evidence.bound, list[CurvePoint]()
        if self.size and for_the_sequence:
            points, failed = gates.certify(self.ranked, bound, for_the_sequence)
            # A sequence that gets as far as all cases hands its level on (Wiens's fallback procedure).
            for_all = level if failed is None or failed.cases == self.size else for_all
        return [*points, self.ranked.top(self.size)] if self.ranked.proves(self.size, bound, for_all) else points

    def gate(self, level: float) -> Gate | None:
        """Find the widest certified one to which there is no objection."""
        for point in reversed(self.certified(level)):
            takes_all = point.cases == self.size
            if (takes_all and (self.weak or not self.meets)) or self.objections.to(self.ranked.cases[: point.cases]):
                continue
            return Gate(
                cutoff=0 if takes_all else point.cutoff,
                automatic_share=point.share,
                error_bound=self._evidence.bound,
                cases=point.cases,
                wrong=point.wrong,
            )
        return None

    def fault(self) -> Shortfall | None:
        """Name what no number of cases like these would cure."""
        objection = self.objections.to(self.ranked.cases)
        errs_too_often = self.ranked.samples(self.size)[0].rate > self._evidence.bound + 1e-9
        # Among many errors, a few cases of one label can all be wrong by chance.
        is_by_chance = objection is not None and objection.reason == "never_right" and errs_too_often
        if self.weak and (objection is None or is_by_chance):
            return self.objections.counts.shortfall("weak_slice", self.weak[0], len(self.weak) - 1)
        if objection:
            return objection
        if errs_too_often:
            return self.shortfall("too_many_errors")
        return None if self.meets else self.shortfall("below_threshold")

    def shortfall(self, reason: Reason) -> Shortfall:
        return Shortfall(reason=reason, cases=self.size, wrong=sum(not case.is_correct for case in self.ranked.cases))

    def remedy(self, level: float) -> Remedy | None:
        """A weak label bars delegating, so the test of all cases is not needed, and its level is free for this one."""
        if not (self.meets and self.weak and self.weak[0].by == "label"):
            return None
        weak, cases = self.weak[0], self.ranked.cases
        labels = [group for group in self.objections.counts.cases if group.by == "label"]
        names = {label.name for label in labels if label.field == weak.field}
        mistakes = [given for case in cases if (given := case.lost_in.get(weak)) in names]
        if not mistakes:
            return None
        label = Group("label", max(sorted(filter(None, mistakes)), key=mistakes.count), weak.field)
        left = _Proof([case for case in cases if not _answers_with(case, label)], self._evidence)
        # The label is chosen after a look at the answers, so each that could have been takes a part of the level.
        is_proven = left.ranked.proves(left.size, self._evidence.bound, self.levels(level)[1] / len(labels))
        if not is_proven or left.weak or self.objections.to(left.ranked.cases):
            return None
        return Remedy(
            field=label.field or "", label=label.name, cases=left.size, wrong=left.ranked.top(left.size).wrong
        )


def _answers_with(case: Observation, label: Group) -> bool:
    if label in case.groups and label not in case.lost_in:
        return True
    return any(group.field == label.field and given == label.name for group, given in case.lost_in.items())


def _gate(own: _Proof, evidence: Evidence) -> Gate | None:
    if evidence.no_promise_because:
        return None
    level = _level(evidence)
    gate = own.gate(level)
    if gate is None or not evidence.removed:
        return gate
    # The promise must hold with the removed cases too, or on the new ones alone. Two tries share the level.
    proofs = [_Proof([*evidence.cases, *evidence.removed], evidence)]
    if Sample(len(evidence.new), 0).proves(evidence.bound, level / 2):
        proofs.append(_Proof(evidence.new, evidence))
    others = [other for proof in proofs if (other := proof.gate(level / len(proofs)))]
    if not others:
        return None
    return max(gate, min(others, key=lambda other: other.cutoff), key=lambda either: either.cutoff)


def _shortfall(own: _Proof, evidence: Evidence) -> Shortfall:
    if fault := own.fault():
        return fault
    if evidence.no_promise_because:
        return own.shortfall("no_promise").model_copy(update={"because": evidence.no_promise_because})
    lost = sum(not case.is_correct for case in evidence.removed)
    # Removed cases are the reason only if they are worse than those that stayed.
    if lost and lost / len(evidence.removed) > own.ranked.samples(own.size)[0].rate:
        return Shortfall(reason="removed_cases", cases=len(evidence.removed), wrong=lost)
    return own.shortfall("too_few_cases")


def _cases_to_prove(
    own: _Proof, evidence: Evidence
) -> tuple[int, Literal["same_error_rate", "no_more_errors"]] | tuple[None, None]:
    """The run on the larger table will be one more look."""
    level = SIGNIFICANCE / (evidence.looks + 1)
    is_flawless = not any(sample.errors for sample in own.ranked.samples(own.size))
    # A model whose confidence has earned no gate must pass the test of all cases.
    if not (evidence.no_confidence_because or is_flawless or own.certified(_level(evidence))):
        level *= _FOR_ALL
    samples = own.ranked.samples(own.size)

    def is_proven(more: int, *, with_more_errors: bool) -> bool:
        def grown(counted: int, removed: Sequence[Observation] = ()) -> list[Sample]:
            """Project the samples onto so many cases like its own, and the further ones."""
            sizes = ((counted + more) * (sample.size / own.size if own.size else 1) for sample in samples)
            cases, *lists = (
                Sample(size, size * sample.rate if with_more_errors else sample.errors)
                for size, sample in zip(sizes, samples, strict=True)
            )
            return [
                Sample(cases.size + len(removed), cases.errors + sum(not case.is_correct for case in removed)),
                *lists,
            ]

        routes = [grown(own.size, evidence.removed)]
        if evidence.removed and Sample(len(evidence.new) + more, 0).proves(evidence.bound, level / 2):
            routes.append(grown(len(evidence.new)))
        return all(sample.proves(evidence.bound, level) for sample in grown(own.size)) and any(
            all(sample.proves(evidence.bound, level / len(routes)) for sample in route) for route in routes
        )

    def fewest_more(*, with_more_errors: bool) -> int | None:
        return next((more for more in _ROUND_NUMBERS if is_proven(more, with_more_errors=with_more_errors)), None)

    if not is_flawless and (more := fewest_more(with_more_errors=True)):
        return more, "same_error_rate"
    if more := fewest_more(with_more_errors=False):
        return more, "no_more_errors"
    return None, None


def _why_no_gate(own: _Proof, evidence: Evidence) -> str:
    """It is published, so it names no label and no field."""
    if reason := evidence.no_confidence_because or evidence.no_promise_because:
        return reason
    if not own.size:
        return "none of the cases counts for this model"
    if own.gate(_level(evidence)):
        return "the promise does not hold with the cases that were removed"
    if points := own.certified(_level(evidence)):
        objection = own.objections.to(own.ranked.cases[: points[0].cases])
        return _OBJECTIONS.get(objection.reason if objection else "", "its confidence does not tell its errors apart")
    return _why_unproven(own, evidence)


_OBJECTIONS = {
    "no_better_than_commonest": "it does no better than the commonest answer would",
    "one_answer": "all the cases in its proof expect one answer",
    "never_right": "even among its surest answers are errors on a label that it never gets right",
    "rare_answers": "even among its surest answers, it loses too many of the cases with a rare answer",
    "missed_items": "even its surest answers miss too many items",
    "extra_items": "even its surest answers have too many extra items",
}


def _why_unproven(own: _Proof, evidence: Evidence) -> str:
    bound, first = evidence.bound, own.ranked.top(math.ceil(gates.START * own.size))
    verb = "is" if first.wrong == 1 else "are"
    seen, allowed = f"of its {first.cases:,} most confident answers {first.wrong:,} {verb} wrong", f"{100 * bound:g}%"
    if first.wrong >= bound * first.cases:
        return f"{seen}, which is not below the {allowed} allowed, so more cases are unlikely to give one"
    if len(own.ranked.samples(own.size)) > 1 and _would_pass_without_lists(own, evidence):
        return f"{seen}, but that does not show that it misses at most {allowed} of a list's items"
    level = (1 - _FOR_ALL) * SIGNIFICANCE / (evidence.looks + 1)
    cases = own.size
    while cases := next((size for size in _ROUND_NUMBERS if size > 1.1 * cases), 0):
        # More cases than the sequence starts with are tested in a small family, and they may be much worse.
        size = gates.sequence(cases, bound, level)[0]
        expected = own.ranked.top(math.ceil(size / cases * own.size))
        if Sample(size, size * expected.wrong / expected.cases).proves(bound, level):
            return f"{seen}, but the cases are too few to show a rate below {allowed}. About {cases:,} would do"
    return f"{seen}, too close to the {allowed} allowed for any likely number of cases to tell"


def _would_pass_without_lists(own: _Proof, evidence: Evidence) -> bool:
    return bool(_Proof([case._replace(items=()) for case in own.ranked.cases], evidence).certified(_level(evidence)))
