"""How much a share of cases can be trusted, and whether two passes over the same cases differ. All at 95%."""

import math
from collections.abc import Sequence
from fractions import Fraction
from statistics import NormalDist

SIGNIFICANCE = 0.05

_Z = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2)


def wilson_interval(share: float, cases: int) -> tuple[float, float]:
    spread = _Z**2 / cases
    centre = (share + spread / 2) / (1 + spread)
    half = math.sqrt(share * (1 - share) * spread + spread**2 / 4) / (1 + spread)
    return (centre - half if share > 0 else 0.0), (centre + half if share < 1 else 1.0)


def cases_to_settle(share: Fraction, threshold: Fraction) -> int | None:
    """The fewest cases at which this share's interval leaves the threshold out. None if it never does."""
    if share == threshold:
        return None
    # The interval holds just those values from which the share is at most z standard errors away.
    return math.floor(_Z**2 * threshold * (1 - threshold) / (share - threshold) ** 2) + 1


def at_most(count: int, tries: int, chance: float) -> float:
    """The exact probability of so few events, or fewer."""
    if count >= tries or chance <= 0:
        return 1.0
    if chance >= 1:
        return 0.0
    ways, hit, miss = math.lgamma(tries + 1), math.log(chance), math.log1p(-chance)
    terms = (
        math.exp(ways - math.lgamma(k + 1) - math.lgamma(tries - k + 1) + k * hit + (tries - k) * miss)
        for k in range(count + 1)
    )
    return min(1.0, math.fsum(terms))


def holm(p_values: Sequence[float]) -> list[bool]:
    """Which are significant, so that the chance of any false one among them stays at the level."""
    found = [False] * len(p_values)
    for rank, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        if p_values[place] > SIGNIFICANCE / (len(p_values) - rank):
            break
        found[place] = True
    return found


def mcnemar(corrected: int, broken: int) -> float:
    """The exact two-sided p-value: how often a fair coin would split the changed cases at least this unevenly."""
    changed, ways, tail = corrected + broken, 1, 0
    for heads in range(min(corrected, broken) + 1):
        tail += ways
        ways = ways * (changed - heads) // (heads + 1)
    return min(1.0, float(Fraction(2 * tail, 2**changed)))
