"""Turn a family's case outcomes into its score, its interval and its verdict."""

import json
from collections.abc import Sequence
from fractions import Fraction
from typing import Literal

from pydantic import BaseModel

from db.facts import CLASSIFIER, Facts
from editions import Listing
from families import Terms
from judges import Outcome, Tally
from labbench.base.statistics import cases_to_settle, wilson_interval

FamilyVerdict = Literal["meets", "does_not_meet", "invalid", "incomplete", "omitted"]

_SOURCES = {
    "vision": "vision comes with the setting projector",
    "tools": "tools take llama-server and a chat template that supports them",
}


class Interval(BaseModel):
    """This is Wilson's 95% interval, in points of the score."""

    low: float
    high: float


class Scoring(BaseModel):
    verdict: FamilyVerdict
    score: float | None
    scored_by: Literal["cases", "fields", "points", "mean"] = "cases"
    answered_by: str | None = None
    """The model whose answers are the key. The score is then the agreement with it."""
    threshold: float
    delegate_at: float
    cases: int
    practice_cases: int = 0
    repetitions: int
    outcomes: dict[str, int]
    not_asked: int
    lacks: list[str] = []
    """The capabilities that the family needs and the model lacks."""
    omitted_because: str | None = None
    # The rest is null for a family that has no score.
    baseline_score: float | None = None
    """What always giving the commonest answer would score."""
    interval: Interval | None = None
    no_interval_because: str | None = None
    spans_threshold: bool | None = None
    cases_to_settle: int | None = None
    """In all, if the score stayed as it is. Null also where no number would: at a score equal to the threshold."""
    error_rate: str | None = None
    worst_error_rate: float | None = None
    """From 0 to 1: the high end of the interval of the share of wrong cases."""

    @property
    def asked(self) -> int:
        return self.cases * self.repetitions

    @property
    def wrong(self) -> int:
        return self.asked - self.outcomes[Outcome.CORRECT]


def scoring_of(listing: Listing, tally: Tally, run: Facts) -> Scoring:
    terms, capabilities = listing.terms, run.capabilities
    lacks = [name for name in terms.needs if name not in capabilities]
    verdict, score = standing_of(listing, tally, run)
    return Scoring(
        verdict=verdict,
        score=score,
        scored_by=terms.score,
        answered_by=terms.answered_by or None,
        threshold=float(terms.threshold),
        delegate_at=float(terms.delegate_at),
        cases=listing.cases,
        practice_cases=listing.practice_cases,
        repetitions=terms.repetitions,
        outcomes={outcome.value: tally.outcomes[outcome] for outcome in Outcome},
        not_asked=0 if verdict == "omitted" else listing.cases * terms.repetitions - tally.outcomes.total(),
        lacks=list(lacks),
        omitted_because=why_omitted(lacks, run) if verdict == "omitted" else None,
    )


def why_omitted(lacks: Sequence[str], run: Facts) -> str:
    if run.engine == CLASSIFIER:
        return "the classifier learns only a closed list of labels, from practice cases of plain text"
    if run.engine == "endpoint":
        declared = json.dumps(sorted({*run.capabilities, *lacks}))
        remedy = f"If the model has that, set capabilities = {declared} in its settings file"
    else:
        remedy = "For local weights, " + ", and ".join(_SOURCES[name] for name in lacks)
    return f"it lacks {' and '.join(lacks)}, which the task needs. {remedy}"


def with_interval(scoring: Scoring, terms: Terms, tally: Tally, distinct_cases: int, baseline: float | None) -> Scoring:
    """Add what only a family in which every case is judged has."""
    scoring = scoring.model_copy()
    scoring.baseline_score, scoring.error_rate = baseline, error_rate(scoring.wrong, scoring.asked)
    scoring.no_interval_because = _why_no_interval(terms, tally)
    if not scoring.no_interval_because:
        share, threshold = score_of(tally) / 100, Fraction(terms.threshold) / 100
        low, high = wilson_interval(float(share), distinct_cases)
        scoring.interval = Interval(low=100 * low, high=100 * high)
        scoring.worst_error_rate = 1 - scoring.interval.low / 100
        scoring.spans_threshold = scoring.interval.low < terms.threshold <= scoring.interval.high
        scoring.cases_to_settle = cases_to_settle(share, threshold) if scoring.spans_threshold else None
    return scoring


def error_rate(wrong: int, cases: int) -> str:
    if wrong in (0, cases):
        return f"{'all' if wrong else 'none of'} {cases:,} wrong"
    exact = Fraction(wrong, cases)
    plain = Fraction(1, round(1 / exact)) if exact < Fraction(1, 5) else exact.limit_denominator(10)
    if plain == 1:
        return f"{wrong:,} of {cases:,} wrong"
    return f"about {plain.numerator} in {plain.denominator:,} wrong"


def _why_no_interval(terms: Terms, tally: Tally) -> str | None:
    """The interval is for a count of independent cases, each right or wrong and all worth the same."""
    if terms.score != "cases":
        return "its cases earn partial credit"
    if terms.repetitions > 1:
        return "its cases are repeated"
    return "its cases have different weights" if sum(map(bool, tally.worths)) > 1 else None


def standing_of(listing: Listing, tally: Tally, run: Facts) -> tuple[FamilyVerdict, float | None]:
    terms = listing.terms
    if not run.is_asked(terms):
        return "omitted", None
    if tally.outcomes.total() - tally.outcomes[Outcome.FAULT] < listing.cases * terms.repetitions:
        return "incomplete", None
    return verdict_of(terms, tally), float(score_of(tally))


def verdict_of(terms: Terms, tally: Tally) -> FamilyVerdict:
    """Every case of the family must be judged."""
    if tally.outcomes[Outcome.INVALID]:
        return "invalid"
    # Points for style cannot make up for code that does not run, or that gives wrong results.
    if terms.score == "points" and (tally.zeros or tally.stopped.total()):
        return "does_not_meet"
    return "meets" if score_of(tally) >= Fraction(terms.threshold) else "does_not_meet"


def score_of(tally: Tally) -> Fraction:
    return 100 * tally.points / tally.max_points
