"""Race a candidate's settings against the best so far, on the same cases, and stop as soon as it is hopeless."""

import math
from collections.abc import Hashable, Mapping
from itertools import zip_longest
from typing import Generic, Literal, NamedTuple, TypeVar

_Case = TypeVar("_Case", bound=Hashable)

_Z = 1.65  # by how many standard errors a gain must exceed chance
_HOPE = 1.1  # how many standard errors of luck the cases still to come are granted
_FEWEST_CASES = 6
_CHEAPER = 0.8
_MUCH_WORSE = 0.1  # the share of the cases that a cheaper change must be shown not to lose

Standing = Literal["better", "cheaper", "worse", "no better"]


class Showing(NamedTuple):
    is_correct: bool
    cost: float


class Race(Generic[_Case]):
    def __init__(self, best: Mapping[_Case, Showing]) -> None:
        self._best = best
        self._lost = [case for case, each in best.items() if not each.is_correct]
        self._won = [case for case, each in best.items() if each.is_correct]

    def order(self) -> list[_Case]:
        """A candidate can gain only on the cases that the best one lost, so every other one is of those."""
        rounds = zip_longest(self._lost, self._won)
        return [case for each in rounds for case in each if case is not None]

    def standing(self, found: Mapping[_Case, Showing]) -> Standing:
        corrected, broken = self.changes(found)
        if len(found) < len(self._best):
            # Those that were asked were chosen for being lost, so they would flatter it.
            return "no better"
        if _exceeds(corrected, broken) or _exceeds(broken, corrected):
            return "better" if corrected > broken else "worse"
        is_close = _most_loss(corrected, broken, len(found)) < _MUCH_WORSE
        return "cheaper" if self._is_cheaper(found) and is_close else "no better"

    def is_hopeless(self, found: Mapping[_Case, Showing]) -> bool:
        if len(found) < _FEWEST_CASES:
            return False
        corrected, broken = self.changes(found)
        lost = sum(not self._best[case].is_correct for case in found)
        most = corrected + (len(self._lost) - lost) * _share(corrected, lost, _HOPE)
        fewest = broken + (len(self._won) - len(found) + lost) * _share(broken, len(found) - lost, -_HOPE)
        return _exceeds(fewest, most) if self._is_cheaper(found) else not _exceeds(most, fewest)

    def changes(self, found: Mapping[_Case, Showing]) -> tuple[int, int]:
        """How many cases it corrects, and how many it breaks."""
        changed = [each.is_correct for case, each in found.items() if each.is_correct != self._best[case].is_correct]
        return sum(changed), len(changed) - sum(changed)

    def _is_cheaper(self, found: Mapping[_Case, Showing]) -> bool:
        return sum(each.cost for each in found.values()) < _CHEAPER * sum(self._best[case].cost for case in found)


def _exceeds(more: float, fewer: float) -> bool:
    """McNemar's test, one-sided."""
    return more - fewer > _Z * math.sqrt(more + fewer)


def _most_loss(corrected: int, broken: int, cases: int) -> float:
    """The high end of the interval for the share of cases lost on balance, from Wilson's for each of the two shares."""
    more_broken = _share(broken, cases, _Z) - broken / cases
    fewer_corrected = corrected / cases - _share(corrected, cases, -_Z)
    return (broken - corrected) / cases + math.hypot(more_broken, fewer_corrected)


def _share(hits: int, tries: int, z: float) -> float:
    """One end of Wilson's interval: the upper for a positive z."""
    if not tries:
        return float(z > 0)
    return (hits + z * z / 2 + z * math.sqrt(hits * (tries - hits) / tries + z * z / 4)) / (tries + z * z)
