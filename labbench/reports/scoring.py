"""From a family's case outcomes to its score and verdict."""

from fractions import Fraction
from typing import Literal

from db.totals import Tally
from editions import Listing
from judges import Outcome

FamilyVerdict = Literal["meets", "does_not_meet", "invalid", "incomplete", "omitted"]


def decide(listing: Listing, tally: Tally, capabilities: list[str]) -> tuple[FamilyVerdict, float | None]:
    terms = listing.terms
    if not set(terms.needs) <= set(capabilities):
        return "omitted", None
    if tally.outcomes.total() - tally.outcomes[Outcome.FAULT] < listing.cases * terms.repetitions:
        return "incomplete", None
    score = score_of(tally)
    if tally.outcomes[Outcome.INVALID]:
        return "invalid", float(score)
    return "meets" if score >= Fraction(terms.threshold) else "does_not_meet", float(score)


def score_of(tally: Tally) -> Fraction:
    return 100 * tally.points / tally.max_points
