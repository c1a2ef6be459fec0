"""Hold a result's advice to that of its latest dated repeat, which can take advice away and never add any."""

import datetime
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import Connection

from db import editions, reuse, runs
from db.runs import Run
from editions import Edition
from labbench.reports.comparison import family_changes
from labbench.reports.decision import RANKS, Decision, Withdrawal
from labbench.reports.gates import Gate
from labbench.reports.scores import Scoring
from labbench.reports.shortfalls import Shortfall


class Measured(NamedTuple):
    """This is what one family's replies in one run earn, whatever came later."""

    run: Run
    edition: Edition
    family: str
    scoring: Scoring
    decision: Decision


def is_lower(later: Decision, earned: Decision) -> bool:
    """Tell whether it leaves more to a person."""
    if later.advice is None or earned.advice is None:
        return False
    return RANKS[later.advice] > RANKS[earned.advice] or later.automatic_share < earned.automatic_share


def held_to(earned: Decision, later: Decision) -> Decision:
    """Give what both decisions allow."""
    gate, own_gate = later.gate, earned.gate
    if not is_lower(later, earned):
        # The model may have become surer of its wrong answers, which would then pass the old cut-off.
        if gate and own_gate and gate.cutoff > own_gate.cutoff:
            return earned.model_copy(update={"gate": own_gate.model_copy(update={"cutoff": gate.cutoff})})
        return earned
    gate = _no_wider_than(own_gate, later)
    error_rate = later.automatic_error_rate if gate is later.gate else gate and gate.wrong / gate.cases
    return Decision(
        advice=max(earned.advice, later.advice, key=RANKS.__getitem__),
        automatic_share=gate.automatic_share if gate else 0,
        automatic_error_rate=error_rate,
        gate=gate,
        no_gate_because=None if gate else _why_no_gate(earned),
        curve=later.curve if gate else earned.curve,
        looks=earned.looks,
        promise_broken=earned.promise_broken,
    )


def _no_wider_than(own: Gate | None, later: Decision) -> Gate | None:
    """Items that were asked before the repeat keep their confidences, so the cut-off must not fall."""
    if own is None or later.gate is None:
        return None
    if later.gate.cutoff >= own.cutoff and later.gate.automatic_share <= own.automatic_share:
        return later.gate
    cutoff = max(own.cutoff, later.gate.cutoff)
    points = [point for point in later.curve or () if point.cutoff >= cutoff and point.share <= own.automatic_share]
    if not points:
        return None
    widest = points[-1]
    return Gate(
        cutoff=widest.cutoff,
        automatic_share=widest.share,
        error_bound=own.error_bound,
        cases=widest.cases,
        wrong=widest.wrong,
    )


def _why_no_gate(earned: Decision) -> str | None:
    return "its latest dated repeat did not bear the gate out" if earned.gate else earned.no_gate_because


class Repeats:
    """The dated repeats that bear on one edition's results are found once."""

    def __init__(self, connection: Connection, edition: Edition, measure: Callable[[Run, str], Measured]) -> None:
        self._connection, self._edition, self._measure = connection, edition, measure

    def standing(self, own: Measured, *, has_reused: bool) -> tuple[Decision, Measured | None]:
        """Give the decision that stands, and the repeat that lowered it."""
        if own.decision.advice is None or own.run.void_reason is not None:
            return own.decision, None
        pairs = [(own, night) for night in self._latest(own)]
        if has_reused and not pairs:
            pairs = list(self._of_origins(own))
        if not pairs:
            return own.decision, None
        before, night = max(pairs, key=lambda pair: (RANKS[pair[1].decision.advice], -pair[1].decision.automatic_share))
        decision = held_to(own.decision, night.decision)
        if not is_lower(night.decision, own.decision):
            return decision, None
        decision.shortfall = Shortfall(reason="drifted", cases=night.scoring.asked, wrong=night.scoring.wrong)
        decision.withdrawn = self._withdrawal(own.decision, before, night)
        return decision, night

    def _latest(self, own: Measured) -> Iterator[Measured]:
        """Give the latest repeat with advice, and if that was made elsewhere, also the latest on the run's machine."""
        run, has_latest = own.run, False
        listed = [repeat for repeat in self._listed if repeat.model_hash == run.model_hash]
        # A machine with a pass of its own answers for its own repeats.
        others = {repeat.machine_id for repeat in listed if repeat.date is None} - {run.machine_id}
        for repeat in listed:
            is_later = repeat.date is not None and repeat.date > (self._edition.date or datetime.date.min)
            is_ours = repeat.machine_id == run.machine_id
            if not is_later or repeat.machine_id in others or (has_latest and not is_ours):
                continue
            night = self._measure(runs.official(self._connection, repeat.run_id), own.family)
            if night.decision.advice is None:
                continue
            yield night
            if is_ours:
                return
            has_latest = True

    def _of_origins(self, own: Measured) -> Iterator[tuple[Measured, Measured]]:
        """Reused replies are as old as their source, so a new edition does not escape the drift of an old one."""
        for origin in reuse.origins(self._connection, own.run, own.family):
            if (run := runs.named(self._connection, origin.run)) is None:
                continue
            source = self._measure(run, origin.family)
            if source.decision.advice is None:
                continue
            for night in Repeats(self._connection, source.edition, self._measure)._latest(source):
                changes = family_changes(self._connection, run, night.run, night.edition, night.family)
                if is_lower(night.decision, source.decision) or changes.conclusion == "breaks more than it corrects":
                    yield source, night

    def _withdrawal(self, earned: Decision, before: Measured, night: Measured) -> Withdrawal:
        assert earned.advice
        assert night.edition.date
        assert night.scoring.score is not None
        changes = family_changes(self._connection, before.run, night.run, night.edition, night.family)
        return Withdrawal(
            earned_advice=earned.advice,
            earned_share=earned.automatic_share,
            run=night.run.name,
            edition=night.edition.name,
            family=night.family,
            date=night.edition.date,
            score=night.scoring.score,
            base=before.edition.base or before.edition.name,
            against=before.run.name,
            broken=changes.broken,
            corrected=changes.corrected,
            is_beyond_chance=changes.conclusion == "breaks more than it corrects",
        )

    @cached_property
    def _listed(self) -> list[editions.Repeat]:
        return editions.repeats_of(self._connection, self._edition.base or self._edition.name)
