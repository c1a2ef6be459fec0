"""From a family's result to what to do about it: whether to delegate, where cases were lost, and what to try next."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Literal

from pydantic import BaseModel

from db.facts import AppliedLaunch
from db.runs import Run
from families import MOST_OUTPUT_TOKENS, Terms
from judges import Outcome, Tally
from labbench.engines.limits import is_over_budget
from labbench.models.settings import DEFAULT_REASONING_BUDGET
from labbench.reports.outlines import Outline
from labbench.reports.scores import FamilyVerdict, score_of
from labbench.reports.statistics import cases_to_settle, wilson_interval

Decision = Literal["delegate", "review", "keep_with_a_person"]
TUNE = "tune"


class Interval(BaseModel):
    """95% Wilson, in points of the score."""

    low: float
    high: float


class Lost(BaseModel):
    content: int
    format: int
    output_budget: int
    context: int
    reasoning_budget: int


class Advice(BaseModel):
    """Each is null for a family that has no score."""

    advice: Decision | None = None
    interval: Interval | None = None
    no_interval_because: str | None = None
    spans_threshold: bool | None = None
    cases_to_settle: int | None = None
    """In all, if the score stayed as it is. Null also where no number would: at a score equal to the threshold."""
    error_rate: str | None = None
    lost: Lost | None = None
    next_diagnostic: str | None = None
    """For `labbench diagnose --set`."""
    try_tuning: bool = False
    """Whether `labbench tune` is the next thing to try."""
    worst_error_rate: float | None = None
    """From 0 to 1: the high end of the interval of the share of wrong cases."""
    score_without_repair: float | None = None
    rescues: int | None = None
    regressions: int | None = None


def advice_on(terms: Terms, verdict: FamilyVerdict, tally: Tally, lost: Lost, next_diagnostic: str | None) -> Advice:
    """For a family in which every case is judged."""
    score, threshold = score_of(tally), Fraction(terms.threshold)
    interval, spans = None, None
    if not (objection := _why_no_interval(terms, tally)):
        low, high = wilson_interval(float(score / 100), sum(n for worth, n in tally.worths.items() if worth))
        interval = Interval(low=100 * low, high=100 * high)
        spans = interval.low < threshold <= interval.high
    is_sure = interval is not None and interval.low >= threshold and score >= Fraction(terms.delegate_at)
    return Advice(
        advice="keep_with_a_person" if verdict != "meets" else "delegate" if is_sure else "review",
        interval=interval,
        no_interval_because=objection,
        spans_threshold=spans,
        cases_to_settle=cases_to_settle(score / 100, threshold / 100) if spans else None,
        error_rate=error_rate(tally.outcomes.total() - tally.outcomes[Outcome.CORRECT], tally.outcomes.total()),
        worst_error_rate=interval and 1 - interval.low / 100,
        try_tuning=next_diagnostic == TUNE,
        lost=lost,
        next_diagnostic=None if next_diagnostic == TUNE else next_diagnostic,
        score_without_repair=float(100 * tally.unrepaired_points / tally.max_points),
        rescues=tally.rescues,
        regressions=tally.regressions,
    )


def error_rate(wrong: int, cases: int) -> str:
    if wrong in (0, cases):
        return f"{'all' if wrong else 'none of'} {cases:,} wrong"
    exact = Fraction(wrong, cases)
    plain = Fraction(1, round(1 / exact)) if exact < Fraction(1, 5) else exact.limit_denominator(10)
    if plain == 1:
        return f"{wrong:,} of {cases:,} wrong"
    return f"about {plain.numerator} in {plain.denominator:,} wrong"


def lost_cases(tally: Tally, undelivered: Mapping[str, int], cut_short: Iterable[tuple[str, str]]) -> Lost:
    """`undelivered` counts the reasons given for `no_delivery`.

    `cut_short` has the outcome and reason of each lost case whose reasoning ran out of budget.
    """
    over_budget = sum(times for reason, times in undelivered.items() if is_over_budget(reason))
    lost = Counter(
        content=tally.outcomes[Outcome.INCORRECT] + tally.outcomes[Outcome.INVALID],
        format=tally.outcomes[Outcome.NO_DELIVERY] - over_budget,
        output_budget=over_budget,
        context=tally.outcomes[Outcome.OUT_OF_CONTEXT],
        reasoning_budget=0,
    )
    for outcome, reason in cut_short:
        if outcome != Outcome.OUT_OF_CONTEXT:
            undelivered_by = "output_budget" if is_over_budget(reason) else "format"
            lost[undelivered_by if outcome == Outcome.NO_DELIVERY else "content"] -= 1
            lost["reasoning_budget"] += 1
    return Lost(**lost)


def next_diagnostic(lost: Lost, run: Run, outline: Callable[[], Outline], *, has_reasoned: bool) -> str | None:
    """The change that addresses the largest loss that any change can."""
    applied, causes = run.applied, dict(lost)
    for cause in sorted(filter(causes.__getitem__, causes), key=lambda cause: -causes[cause]):
        if cause == "reasoning_budget" and applied.reasoning != "off":
            return f"reasoning_budget={max(2 * applied.reasoning_budget, DEFAULT_REASONING_BUDGET)}"
        if cause == "reasoning_budget":
            continue  # a model that is told not to reason takes no budget setting
        if cause == "output_budget" and has_reasoned and not applied.reasoning_budget:
            return f"reasoning_budget={DEFAULT_REASONING_BUDGET}" if applied.reasoning != "off" else "reasoning=on"
        if cause == "output_budget":
            return f"max_output_tokens={min(2 * outline().max_output_tokens, MOST_OUTPUT_TOKENS)}"
        if cause == "format" and not applied.constrain_output and outline().has_schema:
            return "constrain_output=true"
        if cause == "content" and applied.reasoning == "off":
            return "reasoning=on"
        if cause != "context":
            # Only where tests judge can daily work tell that an answer is wrong, and ask again.
            return "retries=2" if outline().is_tested else TUNE
        if run.fit and run.fit.limited_by == "memory" and _can_shrink_cache(applied.launch):
            return "kv_cache_type=q8_0"
    return None


def _can_shrink_cache(launch: AppliedLaunch | None) -> bool:
    return launch is not None and launch.flash_attention and "q" not in launch.kv_cache_type


def _why_no_interval(terms: Terms, tally: Tally) -> str | None:
    """The interval is for a count of independent cases, each right or wrong and all worth the same."""
    if terms.score != "cases":
        return "its cases earn partial credit"
    if terms.repetitions > 1:
        return "its cases are repeated"
    return "its cases have different weights" if sum(map(bool, tally.worths)) > 1 else None
