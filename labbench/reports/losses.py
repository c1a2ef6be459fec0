"""Report where a family's cases were lost, and what to try next."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from pydantic import BaseModel
from sqlalchemy import Connection

from db import experiments, runs
from db.facts import CLASSIFIER, AppliedLaunch
from db.runs import Run
from families import MOST_OUTPUT_TOKENS
from judges import Outcome, Tally
from labbench.engines.limits import is_over_budget
from labbench.models.settings import DEFAULT_REASONING_BUDGET
from labbench.reports.breakdown import Subject
from labbench.reports.evidence import OTHER_ANSWER
from labbench.reports.outlines import Outline, outline_of
from labbench.reports.slices import Slice
from labbench.runs.flags import REASONING_CUT

_TUNE = "tune"


class Lost(BaseModel):
    content: int
    format: int
    output_budget: int
    context: int
    reasoning_budget: int


class Losses(BaseModel):
    repaired: int
    # The rest is null for a family that has no score.
    lost: Lost | None = None
    next_diagnostic: str | None = None
    """For `labbench diagnose --set`."""
    try_tuning: bool = False
    """Whether `labbench tune` is the next thing to try."""
    score_without_repair: float | None = None
    rescues: int | None = None
    regressions: int | None = None


def losses_of(connection: Connection, subject: Subject, slices: Sequence[Slice]) -> Losses:
    run, edition, listing, totals = subject
    name, tally, cut = listing.terms.name, totals.tally, []
    if REASONING_CUT in totals.measures.flags:
        cut = runs.lost_with_flag(connection, run, edition.amendment, name, REASONING_CUT)
    lost, outline = _lost_cases(tally, totals.undelivered, cut), outline_of(connection, edition, name)
    if run.engine == CLASSIFIER:
        worth_trying: str | None = None
    elif outline.has_closed_list and not run.applied.constrain_output and _strays_from_labels(lost, slices):
        worth_trying = "constrain_output=true"
    else:
        worth_trying = _next_diagnostic(lost, run, outline, has_reasoned=totals.measures.reasoned > 0)
    if worth_trying in (_TUNE, "reasoning=on") and experiments.has_chosen(connection, run.id):
        worth_trying = None  # the race has tried it, or had no time to
    return Losses(
        repaired=tally.repaired,
        lost=lost,
        next_diagnostic=None if worth_trying == _TUNE else worth_trying,
        try_tuning=worth_trying == _TUNE,
        score_without_repair=float(100 * tally.unrepaired_points / tally.max_points),
        rescues=tally.rescues,
        regressions=tally.regressions,
    )


def _strays_from_labels(lost: Lost, slices: Sequence[Slice]) -> bool:
    """Tell whether most lost cases have an answer that is none of the labels, which constrained output rules out."""
    strays = sum((label.confused_with or {}).get(OTHER_ANSWER, 0) for label in slices)
    return bool(2 * strays > sum(dict(lost).values()))


def _lost_cases(tally: Tally, undelivered: Mapping[str, int], cut_short: Iterable[tuple[str, str]]) -> Lost:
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


def _next_diagnostic(lost: Lost, run: Run, outline: Outline, *, has_reasoned: bool) -> str | None:
    """Choose the change that addresses the largest loss that any change can."""
    applied, causes = run.applied, dict(lost)
    for cause in sorted(filter(causes.__getitem__, causes), key=lambda cause: -causes[cause]):
        if cause == "reasoning_budget" and applied.reasoning != "off":
            return f"reasoning_budget={max(2 * applied.reasoning_budget, DEFAULT_REASONING_BUDGET)}"
        if cause == "reasoning_budget":
            continue  # a model that is told not to reason takes no budget setting
        if cause == "output_budget" and has_reasoned and not applied.reasoning_budget:
            return f"reasoning_budget={DEFAULT_REASONING_BUDGET}" if applied.reasoning != "off" else "reasoning=on"
        if cause == "output_budget":
            return f"max_output_tokens={min(2 * outline.max_output_tokens, MOST_OUTPUT_TOKENS)}"
        if cause == "format" and not applied.constrain_output and outline.has_schema:
            return "constrain_output=true"
        if cause == "content" and applied.reasoning == "off":
            return "reasoning=on"
        if cause != "context":
            # Only where tests judge can daily work tell that an answer is wrong, and ask again.
            return "retries=2" if outline.is_tested else _TUNE
        if run.fit and run.fit.limited_by == "memory" and _can_shrink_cache(applied.launch):
            return "kv_cache_type=q8_0"
    return None


def _can_shrink_cache(launch: AppliedLaunch | None) -> bool:
    return launch is not None and launch.flash_attention and "q" not in launch.kv_cache_type
