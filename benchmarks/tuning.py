"""Simulate `labbench tune` beside trying every candidate on every practice case.

Each case has a difficulty. A setting moves all of them by its effect, and each a little by chance.
"""

import random
import statistics
from itertools import product
from typing import NamedTuple

from labbench.runs.racing import CaseResult, Race

CANDIDATES = 8


class Tuned(NamedTuple):
    requests: float
    """As a share of those of the whole search."""
    is_within_noise: bool
    """Whether the whole search's choice fails to beat it, on the practice cases, at the 5% level."""
    points_lost: float


def simulate(seed: int, cases: int, accuracy: float, noise: float) -> Tuned:
    dice, normal = random.Random(seed), statistics.NormalDist()
    difficulties = [dice.gauss(0, 1) for _ in range(cases)]
    # Most settings do little or harm, and a few help.
    effects = [dice.choice([-0.5, -0.2, 0, 0, 0, 0.1, 0.3, 0.7]) for _ in range(CANDIDATES)]
    costs = [dice.choice([0.5, 1, 1, 1, 1, 1.5, 1.5, 5]) for _ in range(CANDIDATES)]

    def case_results(chosen: tuple[int, ...]) -> dict[int, CaseResult]:
        own = random.Random(f"{seed} {chosen}")
        skill = normal.inv_cdf(accuracy) + sum(effects[each] for each in chosen)
        cost = statistics.geometric_mean([costs[each] for each in chosen] or [1]) ** len(chosen)
        return {case: CaseResult(hard + own.gauss(0, noise) < skill, cost) for case, hard in enumerate(difficulties)}

    def search(*, stops_early: bool) -> tuple[dict[int, CaseResult], int]:
        chosen: tuple[int, ...] = ()
        best, requests = case_results(chosen), cases
        for candidate in range(CANDIDATES):
            race, whole, found = Race(best), case_results((*chosen, candidate)), {}
            for case in race.order():
                found[case] = whole[case]
                if stops_early and race.is_hopeless(found):
                    break
            requests += len(found)
            if race.standing(found) in ("better", "cheaper"):
                chosen, best = (*chosen, candidate), whole
        return best, requests

    (ours, spent), (theirs, whole) = search(stops_early=True), search(stops_early=False)
    lost = sum(theirs[case].is_correct - ours[case].is_correct for case in ours)
    changed = sum(theirs[case].is_correct != ours[case].is_correct for case in ours)
    return Tuned(spent / whole, lost <= 1.96 * changed**0.5, 100 * lost / cases)


def main() -> None:
    print("| Practice cases | Score as given | Requests | Within noise | Points lost |\n|--:|--:|--:|--:|--:|")
    for cases, accuracy in product((40, 120, 300), (0.5, 0.75, 0.9)):
        found = [simulate(seed, cases, accuracy, noise) for seed in range(40) for noise in (0.15, 0.4)]
        requests, within, lost = (statistics.mean(each) for each in zip(*found, strict=True))
        print(f"| {cases} | {100 * accuracy:.0f} | {requests:.0%} | {within:.0%} | {lost:.1f} |")


if __name__ == "__main__":
    main()
