from fractions import Fraction

import pytest
from scipy.stats import binomtest

from labbench.base.statistics import cases_to_settle, mcnemar, wilson_interval
from labbench.reports.scores import error_rate


@pytest.mark.parametrize("cases", [1, 2, 7, 40, 333, 20_000])
def test_the_interval_is_scipys(cases):
    for correct in {0, 1, cases // 3, cases // 2, cases - 1, cases}:
        theirs = binomtest(correct, cases).proportion_ci(method="wilson")
        assert wilson_interval(correct / cases, cases) == pytest.approx((theirs.low, theirs.high), abs=1e-12)


def test_the_paired_test_is_scipys():
    for corrected, broken in [
        *((a, b) for a in range(14) for b in range(14) if a + b),
        (520, 480),
        (5000, 5300),
        (0, 2000),
    ]:
        assert mcnemar(corrected, broken) == pytest.approx(binomtest(corrected, corrected + broken).pvalue, rel=1e-9)
    assert mcnemar(0, 0) == 1


@pytest.mark.parametrize("share", ["1", "19/20", "17/20", "81/100", "3/4", "1/2"])
def test_the_cases_that_would_settle_it_are_the_fewest(share):
    def spans(cases):
        low, high = wilson_interval(float(Fraction(share)), cases)
        return low < 0.8 <= high

    needed = cases_to_settle(Fraction(share), Fraction(4, 5))
    assert (spans(needed - 1), spans(needed)) == (True, False)


def test_no_number_of_cases_settles_a_score_at_the_threshold():
    assert cases_to_settle(Fraction(4, 5), Fraction(4, 5)) is None


@pytest.mark.parametrize(
    ("wrong", "cases", "words"),
    [
        (0, 40, "none of 40 wrong"),
        (5, 60, "about 1 in 12 wrong"),
        (1, 2000, "about 1 in 2,000 wrong"),
        (16, 40, "about 2 in 5 wrong"),
        (28, 40, "about 7 in 10 wrong"),
        (39, 40, "39 of 40 wrong"),
        (40, 40, "all 40 wrong"),
    ],
)
def test_the_error_rate_in_words(wrong, cases, words):
    assert error_rate(wrong, cases) == words
