"""Simulate audits: how often a promise that holds is called broken, and how soon a broken one is noticed."""

import random
import statistics
from collections.abc import Iterator
from itertools import chain, islice, repeat

from labbench.base.sequential import Check, first_alarm

STREAMS, LONG_STREAM = 400, 20_000
BOUNDS = (0.01, 0.05, 0.2)
CLEAN_RECORDS = (0, 2000, 20_000)


def stream(dice: random.Random, error: float, bound: float) -> Iterator[Check]:
    wrong, right = Check(True, bound), Check(False, bound)
    while True:
        yield wrong if dice.random() < error else right


def median_delay(dice: random.Random, error: float, bound: float, clean: int) -> float:
    streams = (chain(repeat(Check(False, bound), clean), stream(dice, error, bound)) for _ in range(STREAMS))
    return statistics.median((first_alarm(checks) or 0) - clean for checks in streams)


def main() -> None:
    dice = random.Random(0)
    print(f"| Bound | False alarms at the bound, in 5,000 items | In {LONG_STREAM:,} |")
    for bound in BOUNDS:
        alarms = [first_alarm(islice(stream(dice, bound, bound), LONG_STREAM)) for _ in range(STREAMS)]
        rates = (sum(0 < (alarm or 0) <= items for alarm in alarms) / STREAMS for items in (5000, LONG_STREAM))
        print(f"| {bound:.0%} |", *(f"{rate:.1%} |" for rate in rates))
    print("\n| Bound | True error | Clean audits before | Median items to the alarm |")
    settings = [(0.05, 0.15, clean) for clean in CLEAN_RECORDS]
    settings += [(0.05, 0.075, 0), (0.05, 0.1, 0), (0.05, 0.3, 0), (0.01, 0.03, 0), (0.2, 0.4, 0)]
    for bound, error, clean in settings:
        print(f"| {bound:.0%} | {error:.1%} | {clean:,} | {median_delay(dice, error, bound, clean):,.0f} |")


if __name__ == "__main__":
    main()
