"""Simulate gates at a bound of 5%: the share of cases that each sequence certifies, and how often its bound fails.

A model's chance of an error rises along a logistic curve as its confidence falls, above a floor of errors made with
full confidence. The models differ in their error rate, the curve's slope and the floor.
"""

import math
import random
import statistics
from bisect import bisect_left
from collections.abc import Callable
from itertools import accumulate, product

from labbench.base.statistics import SIGNIFICANCE
from labbench.reports.decision import decide
from labbench.reports.evidence import Evidence, Observation
from labbench.reports.gates import START, Ranked, certify, sequence

BOUND, DRAWS, GRID = 0.05, 40, 1000
SIZES = (100, 200, 400, 1000)
_FEWEST = 59  # fewer cases cannot show a rate below 5%, even with no error


def evenly(start: float, step: float) -> Callable[[int], list[int]]:
    shares = [start + step * number for number in range(math.ceil((1 - start) / step))]
    return lambda cases: sorted({max(_FEWEST, round(cases * share)) for share in shares} | {cases})


SEQUENCES: dict[str, Callable[[int], list[int]]] = {
    **{
        f"from {start:.0%}, by {step:.0%}": evenly(start, step)
        for start, step in ((0.1, 0.05), (0.2, 0.1), (0.25, 0.25))
    },
    **{
        f"from {start:.0%}, at sizes that allow one more error": (
            lambda cases, start=start: list(sequence(cases, BOUND, start=start))
        )
        for start in (0.2, START, 0.5)
    },
    "all cases, in one test": lambda cases: [cases],
}
DECISION = "labbench's decision: the sequence from 35%, and the test of all cases"


def chances(rate: float, slope: float, floor: float) -> list[float]:
    """Of an error, from the most confident place to the least."""

    def shifted(hundredths: int) -> list[float]:
        return [floor + (1 - floor) / (1 + math.exp(30 - hundredths / 100 - slope * n / GRID)) for n in range(GRID)]

    return shifted(bisect_left(range(4000), rate, key=lambda each: statistics.fmean(shifted(each))))


def main() -> None:
    dice = random.Random(0)
    models = [chances(*each) for each in product((0.03, 0.06, 0.12, 0.25), (4, 8, 14), (0, 0.01))]
    names = [*SEQUENCES, DECISION]
    shares = {(name, cases): list[float]() for name in names for cases in SIZES}
    failures = dict.fromkeys(names, 0)
    for model, cases in product(models, SIZES):
        errors, sizes = list(accumulate(model)), {name: make(cases) for name, make in SEQUENCES.items()}
        for _ in range(DRAWS):
            places = [dice.random() for _ in range(cases)]
            seen = [Observation(dice.random() >= model[int(place * GRID)], 1 - place) for place in places]
            for name, (share, cutoff) in gates_of(seen, sizes).items():
                shares[name, cases].append(share)
                passed = min(int((1 - cutoff) * GRID), GRID - 1)
                failures[name] += bool(share) and errors[passed] / (passed + 1) > BOUND
    print("| Sequence |", *(f"{cases:,} cases |" for cases in SIZES), "Mean | Bound fails |")
    for name in names:
        means = [statistics.fmean(shares[name, cases]) for cases in SIZES]
        failed = failures[name] / (DRAWS * len(SIZES) * len(models))
        print(f"| {name} |", *(f"{mean:.0%} |" for mean in means), f"{statistics.fmean(means):.1%} | {failed:.1%} |")


def gates_of(seen: list[Observation], sizes: dict[str, list[int]]) -> dict[str, tuple[float, float]]:
    """Give each method's share and cut-off. A sequence on its own has the whole 5% to spend."""
    ranked, gates = Ranked(seen), {}
    for name, steps in sizes.items():
        points, _ = certify(ranked, BOUND, SIGNIFICANCE, steps)
        gates[name] = (points[-1].share, points[-1].cutoff) if points else (0, 1)
    gate = decide(Evidence(cases=seen, bound=BOUND)).gate
    return gates | {DECISION: (gate.automatic_share, gate.cutoff) if gate else (0, 1)}


if __name__ == "__main__":
    main()
