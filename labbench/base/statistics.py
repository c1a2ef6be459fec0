"""Tell how far a share of cases can be trusted, and whether two passes differ. The level is 95%, unless z is given."""

import math
from collections.abc import Sequence
from fractions import Fraction
from statistics import NormalDist

SIGNIFICANCE = 0.05

_Z = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2)


def wilson_interval(share: float, cases: int) -> tuple[float, float]:
    return wilson_bound(share, cases, -_Z), wilson_bound(share, cases, _Z)


def wilson_bound(share: float, cases: int, z: float) -> float:
    """Return one end of Wilson's interval: the upper for a positive z, and the lower for a negative one."""
    extreme = 1.0 if z > 0 else 0.0
    if not cases or share == extreme:
        return extreme
    spread = z**2 / cases
    centre = (share + spread / 2) / (1 + spread)
    half = math.sqrt(share * (1 - share) * spread + spread**2 / 4) / (1 + spread)
    return centre + math.copysign(half, z)


def cases_to_settle(share: Fraction, threshold: Fraction) -> int | None:
    """Find the fewest cases at which this share's interval leaves the threshold out, or None if it never does."""
    if share == threshold:
        return None
    # The interval holds just those values from which the share is at most z standard errors away.
    return math.floor(_Z**2 * threshold * (1 - threshold) / (share - threshold) ** 2) + 1


def at_most(count: int, tries: int, chance: float) -> float:
    """Give the exact probability of so few events, or fewer."""
    if count >= tries or chance <= 0:
        return 1.0
    if chance >= 1:
        return 0.0
    if count > tries * chance:
        return 1 - at_most(tries - count - 1, tries, 1 - chance)
    # Below the mean each term is smaller than the one above it, so the sum can stop where they no longer count.
    term = math.exp(_log_ways(tries, count) + count * math.log(chance) + (tries - count) * math.log1p(-chance))
    total = term
    for events in range(count, 0, -1):
        term *= events * (1 - chance) / ((tries - events + 1) * chance)
        total += term
        if term <= total * 1e-17:
            break
    return min(1.0, total)


def at_least_among(count: int, drawn: int, marked: int, cases: int) -> float:
    """Give the exact probability of so many marked cases or more in a random draw: Fisher's test, one-sided."""
    possible = range(max(count, drawn + marked - cases), min(drawn, marked) + 1)
    logs = (_log_ways(marked, hits) + _log_ways(cases - marked, drawn - hits) for hits in possible)
    return min(1.0, math.fsum(math.exp(ways - _log_ways(cases, drawn)) for ways in logs))


def _log_ways(things: int, chosen: int) -> float:
    return math.lgamma(things + 1) - math.lgamma(chosen + 1) - math.lgamma(things - chosen + 1)


def holm(p_values: Sequence[float]) -> list[bool]:
    """Tell which are significant, so that the chance of any false one among them stays at the level."""
    significant = [False] * len(p_values)
    for rank, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        if p_values[place] > SIGNIFICANCE / (len(p_values) - rank):
            break
        significant[place] = True
    return significant


def mcnemar(corrected: int, broken: int) -> float:
    """Give the exact two-sided p-value: how often a fair coin would split the changed cases this unevenly or more."""
    changed, ways, tail = corrected + broken, 1, 0
    for heads in range(min(corrected, broken) + 1):
        tail += ways
        ways = ways * (changed - heads) // (heads + 1)
    return min(1.0, float(Fraction(2 * tail, 2**changed)))


def paired_interval(corrected: int, broken: int, cases: int) -> tuple[float, float]:
    """Give Bonett and Price's interval of the difference in the share of correct cases.

    It has a width even where no case differs, since other cases might.
    """
    gained, lost = (corrected + 1) / (cases + 2), (broken + 1) / (cases + 2)
    margin = _Z * math.sqrt((gained + lost - (gained - lost) ** 2) / (cases + 2))
    return max(-1.0, gained - lost - margin), min(1.0, gained - lost + margin)


def mcnemar_exceeds(more: float, fewer: float, z: float) -> bool:
    """Apply the same test one-sided, in its normal approximation, which also takes counts that are forecasts."""
    return more - fewer > z * math.sqrt(more + fewer)
