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

from labbench.reports.gates import START, Rated, certify, sequence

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
        f"from {start:.0%}, at sizes that allow one more error{' (ours)' * (start == START)}": (
            lambda cases, start=start: sequence(cases, BOUND, start)
        )
        for start in (0.2, START, 0.5)
    },
    "all cases, in one test": lambda cases: [cases],
}


def chances(rate: float, slope: float, floor: float) -> list[float]:
    """Of an error, from the most confident place to the least."""

    def shifted(hundredths: int) -> list[float]:
        return [floor + (1 - floor) / (1 + math.exp(30 - hundredths / 100 - slope * n / GRID)) for n in range(GRID)]

    return shifted(bisect_left(range(4000), rate, key=lambda each: statistics.fmean(shifted(each))))


def main() -> None:
    dice = random.Random(0)
    models = [chances(*each) for each in product((0.03, 0.06, 0.12, 0.25), (4, 8, 14), (0, 0.01))]
    shares = {(name, cases): list[float]() for name in SEQUENCES for cases in SIZES}
    failures = dict.fromkeys(SEQUENCES, 0)
    for model, cases in product(models, SIZES):
        errors, sizes = list(accumulate(model)), {name: make(cases) for name, make in SEQUENCES.items()}
        for _ in range(DRAWS):
            places = [dice.random() for _ in range(cases)]
            rated = [Rated(1 - place, dice.random() >= model[int(place * GRID)]) for place in places]
            for name in SEQUENCES:
                gate = certify(rated, BOUND, sizes[name])
                shares[name, cases].append(gate.automatic_share if gate else 0)
                passed = int((1 - gate.cutoff) * GRID) if gate else None
                failures[name] += passed is not None and errors[passed] / (passed + 1) > BOUND
    print("| Sequence |", *(f"{cases:,} cases |" for cases in SIZES), "Mean | Bound fails |")
    for name in SEQUENCES:
        means = [statistics.fmean(shares[name, cases]) for cases in SIZES]
        failed = failures[name] / (DRAWS * len(SIZES) * len(models))
        print(f"| {name} |", *(f"{each:.0%} |" for each in means), f"{statistics.fmean(means):.1%} | {failed:.1%} |")


if __name__ == "__main__":
    main()
