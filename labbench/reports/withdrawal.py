"""Hold a result's advice to that of its latest dated repeat, which can take advice away and never add any."""

from labbench.base.statistics import SIGNIFICANCE
from labbench.reports.decision import RANKS, Decision
from labbench.reports.gates import Gate, Sample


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
    # The repeat has proven only its own gate, and its errors may lie among its surest answers.
    if not Sample(widest.cases, widest.wrong).proves(own.error_bound, SIGNIFICANCE / later.looks):
        return None
    return Gate(
        cutoff=widest.cutoff,
        automatic_share=widest.share,
        error_bound=own.error_bound,
        cases=widest.cases,
        wrong=widest.wrong,
    )


def _why_no_gate(earned: Decision) -> str | None:
    return "its latest dated repeat did not bear the gate out" if earned.gate else earned.no_gate_because
