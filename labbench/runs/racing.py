"""Race a model or its settings against the best so far, on the same cases, and stop as soon as it is hopeless."""

import math
from collections.abc import Hashable, Mapping
from itertools import zip_longest
from typing import Generic, Literal, NamedTuple, TypeVar

from labbench.base.statistics import mcnemar_exceeds, wilson_bound

_Case = TypeVar("_Case", bound=Hashable)

_Z = 1.65  # by how many standard errors a gain must exceed chance
_HOPE = 1.1  # how many standard errors of luck the cases still to come are granted
_FEWEST_CASES = 6
_Z_TO_DROP = 2.0  # more, since a model is tested after every case
_Z_TO_CATCH_UP = 1.0
CHEAPER = 0.8
HALF_A_POINT = 0.005
_MUCH_WORSE = 0.1  # the share of the cases that a cheaper change must be shown not to lose

Standing = Literal["better", "cheaper", "worse", "no better"]


class CaseResult(NamedTuple):
    is_correct: bool
    cost: float
    seconds: float = 0.0
    is_reused: bool = False
    """Its reply is an earlier run's, and took none of this one's time."""


class Race(Generic[_Case]):
    """This is a race between a change of settings and the same model without it."""

    def __init__(self, best: Mapping[_Case, CaseResult], *, allowed_loss: float | None = 1.0) -> None:
        """A cheaper change may be seen to lose this share of the cases. With None, only a better one wins."""
        self._best = best
        self._allowed_loss = (allowed_loss or 0) * len(best)
        self._counts_cost = allowed_loss is not None
        self._lost = [case for case, result in best.items() if not result.is_correct]
        self._won = [case for case, result in best.items() if result.is_correct]

    def order(self) -> list[_Case]:
        """A candidate can gain only on the cases that the best one lost, so every other one is of those."""
        pairs = zip_longest(self._lost, self._won)
        return [case for pair in pairs for case in pair if case is not None]

    def standing(self, results: Mapping[_Case, CaseResult]) -> Standing:
        results = self._shared(results)
        if len(results) < len(self._best):
            # Those that were asked were chosen for being lost, so they would flatter it.
            return "no better"
        corrected, broken = self.changes(results)
        if mcnemar_exceeds(corrected, broken, _Z):
            return "better"
        if mcnemar_exceeds(broken, corrected, _Z):
            return "worse"
        is_close = (
            _most_loss(corrected, broken, len(results)) < _MUCH_WORSE and broken - corrected <= self._allowed_loss
        )
        return "cheaper" if self._is_cheaper(results) and is_close else "no better"

    def is_hopeless(self, results: Mapping[_Case, CaseResult]) -> bool:
        results = self._shared(results)
        if len(results) < _FEWEST_CASES:
            return False
        corrected, broken = self.changes(results)
        lost_asked = sum(not self._best[case].is_correct for case in results)
        won_asked = len(results) - lost_asked
        most_corrected = corrected + (len(self._lost) - lost_asked) * _bound(corrected, lost_asked, _HOPE)
        fewest_broken = broken + (len(self._won) - won_asked) * _bound(broken, won_asked, -_HOPE)
        if self._is_cheaper(results):
            is_too_far = fewest_broken - most_corrected > self._allowed_loss
            return is_too_far or mcnemar_exceeds(fewest_broken, most_corrected, _Z)
        return not mcnemar_exceeds(most_corrected, fewest_broken, _Z)

    def changes(self, results: Mapping[_Case, CaseResult]) -> tuple[int, int]:
        """Count the cases that the candidate corrects, and those that it breaks."""
        shared = self._shared(results).items()
        changed = [result.is_correct for case, result in shared if result.is_correct != self._best[case].is_correct]
        return sum(changed), len(changed) - sum(changed)

    def _shared(self, results: Mapping[_Case, CaseResult]) -> dict[_Case, CaseResult]:
        """The best lacks the cases on which it faulted, and those for which it had no time."""
        return {case: result for case, result in results.items() if case in self._best}

    def _is_cheaper(self, results: Mapping[_Case, CaseResult]) -> bool:
        cost = sum(result.cost for result in results.values())
        return self._counts_cost and cost < CHEAPER * sum(self._best[case].cost for case in results)


class Contest(Generic[_Case]):
    """This is a race between a model and the best other one so far, on the cases that both were asked."""

    def __init__(self, leader: Mapping[_Case, CaseResult]) -> None:
        self._leader = leader

    def order(self) -> list[_Case]:
        return list(self._leader)

    def changes(self, results: Mapping[_Case, CaseResult]) -> tuple[int, int]:
        """Count the cases that only this model got right, and those that only the leader did."""
        return Race(self._leader).changes(results)

    def lead(self, results: Mapping[_Case, CaseResult]) -> float:
        """Give the share of the cases by which it is ahead, or behind if negative."""
        won, lost = self.changes(results)
        return (won - lost) / max(1, len(results.keys() & self._leader.keys()))

    def is_worse(self, results: Mapping[_Case, CaseResult]) -> bool:
        won, lost = self.changes(results)
        return mcnemar_exceeds(lost, won, _Z_TO_DROP)

    def is_hopeless(self, results: Mapping[_Case, CaseResult]) -> bool:
        """Tell whether it is worse, or too far behind to come within half a point in the cases that are left."""
        won, lost = self.changes(results)
        asked, cases = len(results.keys() & self._leader.keys()), len(self._leader)
        if asked >= cases:
            return self.is_worse(results)
        # If it were as good as the leader from here on, its luck in the rest would have this spread.
        spread = math.sqrt((cases - asked) * (won + lost + 1) / (asked + 1))
        return self.is_worse(results) or lost - won - HALF_A_POINT * cases > _Z_TO_CATCH_UP * spread


def _most_loss(corrected: int, broken: int, cases: int) -> float:
    """Bound the share of cases lost on balance from above, by Wilson's interval for each of the two shares."""
    more_broken = _bound(broken, cases, _Z) - broken / cases
    fewer_corrected = corrected / cases - _bound(corrected, cases, -_Z)
    return (broken - corrected) / cases + math.hypot(more_broken, fewer_corrected)


def _bound(hits: int, tries: int, z: float) -> float:
    return wilson_bound(hits / tries if tries else 0.0, tries, z)
