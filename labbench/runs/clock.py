"""Keep a trial within its part of a time budget."""

from collections.abc import Iterable
from dataclasses import dataclass

from labbench.runs.racing import CaseResult

FEWEST_TO_JUDGE = 20
"""On fewer cases than this, a lead means nothing."""

_FEWEST_TO_TIME = 3
_MARGIN = 1.2
_LEAST_SHARE_TO_PREPARE, _SHARE_FOR_A_REPLY, _SLOWEST_REPLIES = 0.25, 0.1, 10


def pace_of(results: Iterable[CaseResult]) -> float:
    """Give the seconds that a case takes. The slowest is left out, since the first also reads the instructions."""
    seconds = sorted(result.seconds for result in results)
    counted = seconds[:-1] or seconds
    return sum(counted) / len(counted) if counted else 0.0


@dataclass(frozen=True, slots=True)
class OfficialPass:
    requests: int
    loading_seconds: float

    def seconds_at(self, pace: float) -> float:
        return self.loading_seconds + _MARGIN * self.requests * pace

    def may_fit(self, pace: float, seconds: float) -> bool:
        """Allow half the margin. A trial runs until its pass only just fits, and ends a little after that."""
        return self.loading_seconds / 2 + (1 + _MARGIN) / 2 * self.requests * pace <= seconds

    def slowest_pace(self, seconds: float) -> float:
        return (seconds - self.loading_seconds) / (_MARGIN * self.requests)


@dataclass(frozen=True, slots=True)
class Clock:
    """It stands as it did when the trial began."""

    seconds_left: float
    kept_seconds: float
    """For the official passes of those that lead now."""
    own_pass: OfficialPass
    share: float
    """Of the time that no official pass needs."""

    @property
    def spare_seconds(self) -> float:
        return self.seconds_left - self.kept_seconds

    @property
    def longest_preparation(self) -> float:
        """For a download and a load."""
        return max(self.share, _LEAST_SHARE_TO_PREPARE) * self.spare_seconds

    @property
    def longest_reply(self) -> float:
        """It is generous, since the first also reads the instructions, and a model may think long about one case."""
        usual = self.own_pass.slowest_pace(self.seconds_left)
        return min(self.longest_preparation, max(_SHARE_FOR_A_REPLY * self.spare_seconds, _SLOWEST_REPLIES * usual))

    def is_up(self, spent_seconds: float, results: list[CaseResult]) -> bool:
        if len(results) < _FEWEST_TO_TIME:
            return spent_seconds >= self.spare_seconds and bool(results)
        # It may take the lead, and then its own pass must fit.
        free = self.seconds_left - max(self.kept_seconds, self.own_pass.seconds_at(pace_of(results)))
        return spent_seconds >= (self.share * free if len(results) >= FEWEST_TO_JUDGE else free)
