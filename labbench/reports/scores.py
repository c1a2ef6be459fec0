"""From a family's case outcomes to its score and verdict."""

from fractions import Fraction
from typing import Literal

from editions import Listing
from families import Terms
from judges import Outcome, Tally

FamilyVerdict = Literal["meets", "does_not_meet", "invalid", "incomplete", "omitted"]


def decide(listing: Listing, tally: Tally, capabilities: list[str]) -> tuple[FamilyVerdict, float | None]:
    terms = listing.terms
    if not terms.suits(capabilities):
        return "omitted", None
    if tally.outcomes.total() - tally.outcomes[Outcome.FAULT] < listing.cases * terms.repetitions:
        return "incomplete", None
    return verdict_of(terms, tally), float(score_of(tally))


def verdict_of(terms: Terms, tally: Tally) -> FamilyVerdict:
    """Of a family in which every case is judged."""
    if tally.outcomes[Outcome.INVALID]:
        return "invalid"
    # Points for style cannot make up for code that does not run, or that gives wrong results.
    if terms.score == "points" and (tally.zeros or tally.stopped.total()):
        return "does_not_meet"
    return "meets" if score_of(tally) >= Fraction(terms.threshold) else "does_not_meet"


def score_of(tally: Tally) -> Fraction:
    return 100 * tally.points / tally.max_points
