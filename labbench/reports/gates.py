"""Test the promise on a model's most confident answers, and on all of them.

The method is Learn then Test (arXiv 2110.01052), with exact binomial tests in a fixed sequence. The sequence depends
on no outcome and stops at its first failure, so choosing the cut-off on the same cases costs no more than one test
does. `benchmarks/gates.py` compares it with other sequences.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from pydantic import BaseModel

from labbench.base.statistics import SIGNIFICANCE, at_most
from labbench.reports.evidence import Observation

START, STEP = 0.35, 0.05
"""Shares of the cases: the most confident that are tested first, and the least that each further test adds."""

_ROUNDING = 1e-9


class Gate(BaseModel):
    cutoff: float
    """An answer whose confidence is at least this needs no review. It is 0 if the task is delegated."""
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


class Sample(NamedTuple):
    """A sample counts errors among independent tries."""

    size: float
    errors: float

    @property
    def rate(self) -> float:
        return self.errors / self.size if self.size else 0

    def proves(self, bound: float, level: float) -> bool:
        return at_most(math.ceil(self.errors - _ROUNDING), math.floor(self.size + _ROUNDING), bound) <= level

    def could_prove(self, bound: float, level: float) -> bool:
        return Sample(self.size, 0).proves(bound, level)


class Ranked:
    """The cases are ranked from the most confident down."""

    def __init__(self, cases: Sequence[Observation]) -> None:
        self.cases = sorted(cases, key=lambda case: -(case.confidence or 0))
        self._wrong = [0, *accumulate(not case.is_correct for case in self.cases)]
        self._rows = [0, *accumulate(case.copies for case in self.cases)]
        self._wrong_rows = [0, *accumulate(case.wrong_copies for case in self.cases)]
        fields = dict.fromkeys(items.field for case in self.cases for items in case.items if items.expected)
        self._lists = [_ListSums(self.cases, field) for field in fields]

    def top(self, size: int) -> CurvePoint:
        """Take that many, with all that tie with the last, since no cut-off parts them."""
        cutoff = self.cases[size - 1].confidence or 0
        size = bisect_left(self.cases, True, size, key=lambda case: (case.confidence or 0) < cutoff)
        return CurvePoint(share=self._rows[size] / self._rows[-1], cases=size, wrong=self._wrong[size], cutoff=cutoff)

    def samples(self, size: int) -> list[Sample]:
        """Give what the promise is tested on among so many of the most confident: the cases, and each list's items."""
        # Copies prove nothing more, but a case that comes often must not be wrong at the price of one.
        errors = max(self._wrong[size], size * self._wrong_rows[size] // (self._rows[size] or 1))
        return [Sample(size, errors), *(sums.sample(size) for sums in self._lists)]

    def error_rate(self, cutoff: float) -> float:
        """Give the share of wrong answers from this cut-off up, with every copy counted."""
        size = bisect_left(self.cases, True, key=lambda case: (case.confidence or 0) < cutoff)
        return self._wrong_rows[size] / (self._rows[size] or 1)

    def proves(self, size: int, bound: float, level: float) -> bool:
        return all(sample.proves(bound, level) for sample in self.samples(size))


class _ListSums:
    def __init__(self, cases: Sequence[Observation], field: str) -> None:
        lists = [next((items for items in case.items if items.field == field), None) for case in cases]
        expected = [items.expected if items else 0 for items in lists]
        self._expected = [0, *accumulate(expected)]
        self._squares = [0, *accumulate(count**2 for count in expected)]
        self._missed = [0, *accumulate(items.expected - items.found if items else 0 for items in lists)]

    def sample(self, size: int) -> Sample:
        """One reply can lose all its items at once, so they count as Kish's effective number of cases."""
        if not (expected := self._expected[size]):
            return Sample(0, 0)
        effective = expected**2 / self._squares[size]
        return Sample(effective, effective * self._missed[size] / expected)


def attained_level(cases: int, bound: float, level: float) -> float:
    """Errors come in whole numbers, so a test at this level can use only so much of it."""
    too_many = bisect_left(range(cases + 1), True, key=lambda errors: at_most(errors, cases, bound) > level)
    return at_most(too_many - 1, cases, bound) if too_many else 0


@lru_cache(1024)
def sequence(cases: int, bound: float, level: float = SIGNIFICANCE, start: float = START) -> tuple[int, ...]:
    """Give how many of the most confident cases each test takes: the fewest that allow some number of errors."""

    def fewest(errors: int, above: int) -> int:
        return bisect_left(range(cases + 1), True, above, key=lambda size: at_most(errors, size, bound) <= level)

    sizes, wanted = [], math.ceil(start * cases)
    while wanted <= cases:
        allowed = bisect_left(range(wanted), True, key=lambda errors: at_most(errors, wanted - 1, bound) > level)
        if (size := fewest(allowed, wanted)) >= cases:
            break
        sizes.append(size)
        wanted = size + max(1, math.ceil(STEP * cases))
    return (*sizes, cases)


def certify(
    ranked: Ranked, bound: float, level: float, sizes: Sequence[int] | None = None
) -> tuple[list[CurvePoint], CurvePoint | None]:
    """List the cut-offs that pass, from the highest, and give the one that failed. Any that passed may be used."""
    passed: list[CurvePoint] = []
    for point in map(ranked.top, sequence(len(ranked.cases), bound, level) if sizes is None else sizes):
        # A step with too few list items to pass is left out. That is known without a look at the outcomes.
        if not all(sample.could_prove(bound, level) for sample in ranked.samples(point.cases)):
            continue
        if not ranked.proves(point.cases, bound, level):
            return passed, point
        passed.append(point)
    return passed, None


def curve(ranked: Ranked) -> list[CurvePoint]:
    points = (ranked.top(math.ceil(len(ranked.cases) * tenths / 10)) for tenths in range(1, 11))
    return list({point.cases: point for point in points}.values())
