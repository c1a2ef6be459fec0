"""Simulate a user who adds models until one gets a promise, and count how often that promise is false.

A model's chance of an error is even, or rises from half its mean to one and a half times it as its confidence falls.
"""

import random
from itertools import product

from labbench.reports.decision import decide
from labbench.reports.evidence import Evidence, Observation

BOUND, MOST_MODELS, DRAWS = 0.05, 10, 2000
SIZES = (100, 300)


def is_misled(dice: random.Random, cases: int, error: float, slope: float) -> bool:
    # Earlier models have failed with fewer looks, and cannot pass with more.
    for looks in range(1, MOST_MODELS + 1):
        doubts = [dice.random() for _ in range(cases)]
        seen = [Observation(dice.random() >= error + slope * (doubt - 0.5), 1 - doubt) for doubt in doubts]
        if gate := decide(Evidence(cases=seen, bound=BOUND, looks=looks)).gate:
            return error + slope * ((1 - gate.cutoff) / 2 - 0.5) > BOUND
    return False


def main() -> None:
    dice = random.Random(0)
    print("| True error | Confidence |", *(f"{cases} cases |" for cases in SIZES))
    for error, says_something in product((0.051, 0.06, 0.08), (False, True)):
        slope = error if says_something else 0
        rates = (sum(is_misled(dice, cases, error, slope) for _ in range(DRAWS)) / DRAWS for cases in SIZES)
        print(f"| {error:.1%} | {'says a little' if slope else 'says nothing'} |", *(f"{rate:.1%} |" for rate in rates))


if __name__ == "__main__":
    main()
