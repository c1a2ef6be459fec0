"""A gate: the confidence above which a model's answers need no review.

The method is Learn then Test (arXiv 2110.01052), with exact binomial tests in a fixed sequence. The sequence depends
on the number of cases alone, and stops at its first failure, so choosing the cut-off on the same cases costs no more
than one test does. `benchmarks/gates.py` compares it with other sequences.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, count
from typing import NamedTuple

from pydantic import BaseModel

from labbench.reports.statistics import SIGNIFICANCE, at_most

START, STEP = 0.35, 0.05
"""Shares of the cases: the most confident that are tested first, and the least that each further test adds."""

_MOST_CASES_TO_SUGGEST = 20_000


class Rated(NamedTuple):
    confidence: float
    is_correct: bool


class Gate(BaseModel):
    cutoff: float
    """An answer whose confidence is at least this needs no review."""
    automatic_share: float
    error_bound: float
    """Among those, at 95% confidence."""
    cases: int
    """How many of the family's cases passed it, and below, how many of those were wrong."""
    wrong: int


class CurvePoint(BaseModel):
    share: float
    """Of the cases, taken from the most confident."""
    cases: int
    wrong: int
    cutoff: float


def sequence(cases: int, bound: float, start: float = START, step: float = STEP) -> list[int]:
    """How many of the most confident cases each test takes: the fewest that allow some number of errors."""

    def fewest(errors: int, above: int) -> int:
        return bisect_left(range(cases + 1), True, above, key=lambda size: at_most(errors, size, bound) <= SIGNIFICANCE)

    sizes, wanted = [], math.ceil(start * cases)
    while wanted <= cases:
        allowed = bisect_left(range(wanted), True, key=lambda k: at_most(k, wanted - 1, bound) > SIGNIFICANCE)
        if (size := fewest(allowed, wanted)) >= cases:
            break
        sizes.append(size)
        wanted = size + max(1, math.ceil(step * cases))
    return [*sizes, cases]


def certify(rated: Sequence[Rated], bound: float, sizes: Sequence[int] | None = None) -> Gate | None:
    ranked, gate = _Ranked(rated), None
    for point in map(ranked.top, sequence(len(rated), bound) if sizes is None else sizes):
        # A cut-off of 0 would let through the replies that came with no confidence.
        if not point.cutoff or at_most(point.wrong, point.cases, bound) > SIGNIFICANCE:
            break
        gate = Gate(**point.model_dump(exclude={"share"}), automatic_share=point.share, error_bound=bound)
    return gate


def curve(rated: Sequence[Rated]) -> list[CurvePoint]:
    ranked = _Ranked(rated)
    points = (ranked.top(math.ceil(len(rated) * tenths / 10)) for tenths in range(1, 11))
    return list({point.cases: point for point in points}.values())


def why_no_gate(rated: Sequence[Rated], bound: float) -> str:
    """Where `certify` found none."""
    if bound <= 0:
        return "delegate_at is 100, and no number of cases can show that there are no errors"
    first = _Ranked(rated).top(math.ceil(START * len(rated)))
    seen = f"of its {first.cases:,} most confident answers {first.wrong:,} are wrong"
    if first.wrong >= bound * first.cases:
        return f"{seen}, which is not below the {100 * bound:g}% allowed, so more cases are unlikely to give one"
    # More cases than the sequence starts with are tested in a small family, and they may be much worse.
    for cases in (round(len(rated) * 1.15**times) + times for times in count(1)):
        if cases > _MOST_CASES_TO_SUGGEST:
            return f"{seen}, too close to the {100 * bound:g}% allowed for any likely number of cases to tell"
        size = sequence(cases, bound, step=1)[0]
        expected = _Ranked(rated).top(math.ceil(size / cases * len(rated)))
        if at_most(math.ceil(size * expected.wrong / expected.cases), size, bound) <= SIGNIFICANCE:
            unit = 10 ** max(1, len(str(cases)) - 2)
            about = math.ceil(cases / unit) * unit
            return f"{seen}, but the cases are too few to show a rate below {100 * bound:g}%. About {about:,} would do"
    raise AssertionError


class _Ranked:
    def __init__(self, rated: Sequence[Rated]) -> None:
        self._ranked = sorted(rated, key=lambda each: -each.confidence)
        self._wrong = list(accumulate(not each.is_correct for each in self._ranked))

    def top(self, size: int) -> CurvePoint:
        """With all that tie with the last, since no cut-off parts them."""
        cutoff = self._ranked[size - 1].confidence
        cases = bisect_left(self._ranked, True, size, key=lambda each: each.confidence < cutoff)
        return CurvePoint(share=cases / len(self._ranked), cases=cases, wrong=self._wrong[cases - 1], cutoff=cutoff)
