"""What a month costs, checked by hand."""

import pytest

from db.models import PRICE_KEYS
from labbench.base.settings import Workload
from labbench.reports.gates import Gate
from labbench.reports.monthly import Item, monthly_of
from tests.support.sums import wrong_at
from tests.support.tickets import printed, result_on

WORK = Workload(volume=6000, manual_minutes=4, review_minutes=1, hourly_cost=30, hardware_price=2000)
ITEM = Item(wrong=0.1, seconds=3, money=0.001)
GATE = Gate(cutoff=0.9, automatic_share=0.5, error_bound=0.05, cases=200, wrong=4)
OPTIONS = ["--volume", 6000, "--manual-minutes", 4, "--review-minutes", 1, "--hourly-cost", 30]


@pytest.mark.parametrize(
    ("advice", "gate", "hours", "errors"),
    [
        ("delegate", GATE, 0, 600),
        ("review", None, 100 + 40, 0),  # 6,000 are checked, and 600 done again
        ("review", GATE, 50 + 36, 60),  # 3,000 are checked, and 540 done again
        ("keep_with_a_person", GATE, 200, 60),  # 3,000 are done by hand
    ],
)
def test_each_way_of_working(advice, gate, hours, errors):
    found, cost = monthly_of(WORK, advice, gate, ITEM, is_local=True), 30 * hours + 6
    assert (found.manual_cost, found.person_hours, found.cost) == (12_000, hours, cost)
    assert (found.device_hours, found.errors_let_through) == (5, errors)
    assert found.payback_months == pytest.approx(2000 / (12_000 - cost), rel=1e-5)


def test_items_below_a_gate_are_done_by_hand_where_checking_takes_longer():
    slow = WORK.model_copy(update={"review_minutes": 3.5})
    assert monthly_of(slow, "review", GATE, ITEM, is_local=True).person_hours == 200


def test_a_model_that_is_not_used_or_saves_nothing_never_pays_back():
    unused = monthly_of(WORK, "keep_with_a_person", None, ITEM, is_local=True)
    assert (unused.cost, unused.device_hours, unused.payback_months) == (12_000, 0, None)
    slow = monthly_of(WORK.model_copy(update={"review_minutes": 4}), "review", None, ITEM, is_local=True)
    assert (slow.cost, slow.payback_months) == (13_206, None)


@pytest.mark.parametrize(
    ("lacking", "unknown"),
    [
        ("manual_minutes", {"manual_cost", "cost", "person_cost", "person_hours", "payback_months"}),
        ("review_minutes", {"cost", "person_cost", "person_hours", "payback_months"}),
        ("hourly_cost", {"manual_cost", "cost", "person_cost", "payback_months"}),
        ("hardware_price", {"payback_months"}),
        ("money", {"cost", "running_cost", "payback_months"}),
        ("seconds", {"device_hours"}),
    ],
)
def test_what_is_unknown_stays_unknown(lacking, unknown):
    work, item = (each.model_copy(update={lacking: None}) for each in (WORK, ITEM))
    assert {name for name, value in monthly_of(work, "review", None, item, is_local=True) if value is None} == unknown


def test_a_paid_model_is_set_beside_doing_it_by_hand_with_the_assumptions(bench, endpoint):
    endpoint.script = wrong_at(1)
    paid = bench.toml(
        "paid.toml", base_url=endpoint.url, served_name="m", **dict(zip(PRICE_KEYS, (10, 40), strict=True))
    )
    assert result_on(bench, endpoint, bench.sums(10), model=paid)["monthly"] is None
    result_on(bench, endpoint, bench.sums(10), model="unpriced")
    found, unpriced = (each["monthly"] for each in bench.json("report", "sums-1", *OPTIONS)["results"])
    # An item reads 20 tokens and writes 5, which is 0.0004.
    assert (found["manual_cost"], found["person_hours"], found["cost"]) == (12_000, 140, 4202.4)
    assert (found["device_hours"], found["errors_let_through"], found["payback_months"]) == (0, 0, None)
    assert (unpriced["cost"], unpriced["person_cost"]) == (None, 4200)
    said = printed(bench, "report", "sums-1", *OPTIONS)
    assert "A month would cost 4,202, against 12,000 by hand." in said
    assert "an item takes 4 min by hand; checking one takes 1 min" in said
    assert "the hardware's price is not given" in said

    endpoint.script = wrong_at(1, 2, 3)
    poor = result_on(bench, endpoint, bench.sums(10, name="other"), model="poor")
    endpoint.script = wrong_at(1)
    assert (poor["advice"], result_on(bench, endpoint, "other", model=paid)["advice"]) == (
        "keep_with_a_person",
        "review",
    )
    assert "the best is poor, which is not good enough" in printed(bench, "report", "other-1")

    bench.set(volume=600, manual_minutes=4, hourly_cost=30)
    assert bench.json("report", "sums-1")["results"][0]["monthly"]["manual_cost"] == 1200
    assert bench.json("report", "sums-1", "--volume", 60)["results"][0]["monthly"]["manual_cost"] == 120


@pytest.mark.parametrize("option", [("--volume", "0"), ("--hourly-cost", "-1"), ("--manual-minutes", "nan")])
def test_an_impossible_assumption_is_refused(bench, option):
    assert option[0].lstrip("-") in bench.error("report", bench.edition(), "--volume", 9, *option).replace("_", "-")
