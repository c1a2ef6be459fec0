"""Watch a stream of audited items for an error rate above its bound, however often the stream is looked at.

Every item starts a bet that the errors are too many from there on, as in the Shiryaev-Roberts procedure. The stakes of
all bets, also those to come, add up to 1. While the rate is within the bound their worth is a supermartingale, so by
Ville's inequality it ever reaches 20 in at most 5% of streams, of any length. A good record costs only the old bets.
"""

from collections.abc import Iterable
from typing import NamedTuple

from labbench.base.statistics import SIGNIFICANCE

_HALF_STAKED_AFTER = 10_000
"""Items. The stakes then fall with the square of the count, which delays an alarm only by its logarithm."""

_BETS = ((1.3, 0.1), (2.0, 0.2), (3.5, 0.5), (8.0, 0.2))
"""By how much the odds of an error may have grown, and that guess's share of each stake. 3.5 takes 5% to about 15%."""


class Check(NamedTuple):
    is_wrong: bool
    bound: float
    """The share of errors that was promised for items like it."""


def first_alarm(checks: Iterable[Check]) -> int | None:
    """Count the items up to the alarm, if there is one. Their order must not depend on their outcomes."""
    worths, unstaked = [0.0] * len(_BETS), 1.0
    for count, check in enumerate(checks, 1):
        left = _HALF_STAKED_AFTER / (_HALF_STAKED_AFTER + count)
        stake, unstaked = unstaked - left, left
        for place, (odds, share) in enumerate(_BETS):
            payout = (odds if check.is_wrong else 1) / (1 + check.bound * (odds - 1))
            worths[place] = (worths[place] + share * stake) * payout
        if unstaked + sum(worths) >= 1 / SIGNIFICANCE:
            return count
    return None
