"""The audits' test as a pure function. `benchmarks/audits.py` simulates it at length."""

import random
import statistics
from itertools import chain, islice, repeat

import pytest

from labbench.base.sequential import Check, first_alarm
from tests.support.optional import long


def stream(dice, error, bound=0.05):
    while True:
        yield Check(dice.random() < error, bound)


@pytest.mark.parametrize("clean", [0, 2000])
def test_three_times_the_bound_is_noticed_within_150_items(clean):
    dice = random.Random(0)
    alarms = [first_alarm(chain(repeat(Check(False, 0.05), clean), stream(dice, 0.15))) for _ in range(150)]
    assert statistics.median(alarms) - clean <= 150


@long
@pytest.mark.parametrize("bound", [0.01, 0.05, 0.2])
def test_a_promise_that_just_holds_is_seldom_called_broken(bound):
    dice = random.Random(1)
    alarms = [first_alarm(islice(stream(dice, bound, bound), 5000)) for _ in range(200)]
    assert sum(alarm is not None for alarm in alarms) <= 10


@pytest.mark.parametrize(("bound", "errors"), [(0.01, 7), (0.05, 8), (0.2, 12)])
def test_a_looser_bound_takes_more_errors(bound, errors):
    assert first_alarm(repeat(Check(True, bound))) == errors


def test_an_alarm_is_not_undone_by_what_follows():
    assert first_alarm([*[Check(True, 0.05)] * 8, *[Check(False, 0.05)] * 500]) == 8
