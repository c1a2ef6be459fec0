"""What a month costs, checked by hand."""

import pytest

from db.models import PRICE_KEYS
from labbench.base.settings import Workload
from labbench.reports.decision import Decision
from labbench.reports.gates import Gate
from labbench.reports.monthly import Item, audited_payback, monthly_of
from tests.support.optional import long
from tests.support.sums import wrong_at
from tests.support.tickets import printed, result_on

WORK = Workload(volume=6000, manual_minutes=4, review_minutes=1, hourly_cost=30, hardware_price=2000)
ITEM = Item(cases=400, wrong=0.1, seconds=3, money=0.001)
GATE = Gate(cutoff=0.9, automatic_share=0.5, error_bound=0.05, cases=200, wrong=4)
ALL = Gate(cutoff=0, automatic_share=1, error_bound=0.15, cases=400, wrong=40)
OPTIONS = ["--volume", 6000, "--manual-minutes", 4, "--review-minutes", 1, "--hourly-cost", 30]


def month(advice, gate=None, item=ITEM, **work):
    decision = Decision(advice=advice, gate=gate, automatic_share=gate.automatic_share if gate else 0)
    decision.automatic_error_rate = gate and gate.wrong / gate.cases
    return monthly_of(WORK.model_copy(update=work), decision, item, is_local=True)


@pytest.mark.parametrize(
    ("advice", "gate", "hours", "errors"),
    [
        ("delegate", ALL, 0, 600),
        ("review", None, 100 + 40, 0),  # 6,000 are checked, and 600 done again
        ("review", GATE, 50 + 36, 60),  # 3,000 are checked, and 540 done again
        ("keep_with_a_person", GATE, 200, 60),  # 3,000 are done by hand
    ],
)
def test_each_way_of_working(advice, gate, hours, errors):
    found, cost = month(advice, gate), 30 * hours + 6
    assert (found.manual_cost, found.person_hours, found.cost) == (12_000, hours, cost)
    assert (found.device_hours, found.errors_let_through) == (5, errors)
    assert found.payback_months == pytest.approx(2000 / (12_000 - cost), rel=1e-5)


@pytest.mark.parametrize(
    ("volume", "error_cost", "months"),
    [
        (6000, 0, 2000 / (12_000 - 6 - 120)),
        (100, 0, 2000 / (200 - 0.1 - 120)),  # 60 of the 100 are done by hand after all
        (100, 10, None),  # its ten errors cost more than the other 40 save
    ],
)
def test_the_audit_delays_the_payback(volume, error_cost, months):
    given = {"volume": volume, "error_cost": error_cost}
    found = month("delegate", ALL, **given)
    assert found.payback_months
    assert audited_payback(found, WORK.model_copy(update=given)) == pytest.approx(months, abs=1e-4)


def test_items_below_a_gate_are_done_by_hand_where_checking_takes_longer():
    assert month("review", GATE, review_minutes=3.5).person_hours == 200


def test_the_errors_behind_a_gate_are_a_range_that_reaches_the_bound():
    gated = month("review", GATE, error_cost=10)
    assert (gated.errors_let_through, gated.errors_at_most) == (60, 150)
    assert (gated.cost, gated.cost_at_most) == (30 * 86 + 6 + 600, 30 * 86 + 6 + 1500)


def test_errors_that_a_check_misses_get_through_and_take_no_time():
    checked = month("review", catch_rate=0.75)
    assert (checked.errors_let_through, checked.person_hours) == (150, 100 + 30)
    assert checked.errors_at_most == pytest.approx(1500 * 0.1333, rel=1e-3)  # the high end for 40 of 400


def test_items_below_a_gate_are_done_by_hand_where_missed_errors_would_cost_more():
    assert [month("review", GATE, catch_rate=0.5, error_cost=cost).person_hours for cost in (1, 100)] == [68, 200]


def test_a_model_that_is_not_used_or_saves_nothing_never_pays_back():
    unused = month("keep_with_a_person")
    assert (unused.cost, unused.device_hours, unused.payback_months) == (12_000, 0, None)
    slow = month("review", review_minutes=4)
    assert (slow.cost, slow.payback_months) == (13_206, None)
    assert (unused.no_payback_because, slow.no_payback_because) == ("the model is not used", "it saves nothing")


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
    if lacking in ITEM._fields:
        figures = month("review", item=ITEM._replace(**{lacking: None}))
    else:
        figures = month("review", **{lacking: None})
    assert (figures.cost_at_most is None) == ("cost" in unknown)
    assert (figures.no_payback_because is None) == ("payback_months" not in unknown)
    assert {name for name, value in figures if value is None} - {"cost_at_most", "no_payback_because"} == unknown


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
    assert "paid does 0% alone; a month costs 4,202, against 12,000 by hand" in said
    assert "an item takes 4 min by hand; checking one takes 1 min" in said
    assert "the hardware's price is not given" in said
    assert "a check catches every error, since no catch rate is given; an error costs nothing" in said
    assert "No payback is given where it does not run on your hardware, or where the hardware's price" in said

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


@pytest.fixture
def two_families(bench, endpoint):
    endpoint.script = wrong_at(1)
    bench.run("edition", "freeze", "e", "--family", bench.sums(10, "small.one"), bench.sums(5, "big"), status=0)
    bench.run("run", "m", "--base-url", endpoint.url, "--edition", "e", status=0)


@long
def test_each_family_has_its_own_volume_and_times_and_there_is_a_total(bench, two_families):
    own = ["--volume", "small.one=600", "--review-minutes", "big=2"]
    report = bench.json("report", "e", *OPTIONS, *own)
    hours = {result["family"]: result["monthly"]["person_hours"] for result in report["results"]}
    assert hours == {"small.one": 10 + 4, "big": 200 + 80}
    total = report["monthly_total"]
    assert (total["person_hours"], total["manual_cost"], total["cost"]) == (294, 13_200, None)
    said = printed(bench, "report", "e", *OPTIONS, *own)
    assert "A month of 2 tasks together costs 8,820 plus running it, against 13,200 by hand." in said
    assert "Assumptions for small.one: 600 items a month" in said
    figures = {"volume": 6000, "manual_minutes": 4, "review_minutes": 1, "hourly_cost": 30}
    figures["per_family"] = ["small.one.volume=600", "big.review_minutes=2"]
    with bench.serve() as api:
        assert api.get("/editions/e/results", params=figures).json() == report
        assert api.get("/editions/e/results", params={"per_family": "big=2"}).status_code == 422


def test_a_familys_figures_can_be_kept_in_the_settings(bench, two_families):
    bench.write("home/settings.toml", "manual_minutes = 4\nhourly_cost = 30\n[workloads.big]\nvolume = 60\n")
    months = {result["family"]: result["monthly"] for result in bench.json("report", "e")["results"]}
    assert (months["big"]["manual_cost"], months["small.one"]) == (120, None)
    assert "Left out, for lack of advice or of a volume: small.one." in printed(bench, "report", "e")


def test_a_figure_for_a_family_that_is_not_there_is_refused(bench, two_families):
    assert "'bog', which is no family here" in bench.error("report", "e", "--volume", "bog=10")


@pytest.mark.parametrize(
    "option", [("--volume", "0"), ("--hourly-cost", "-1"), ("--manual-minutes", "nan"), ("--catch-rate", "90")]
)
def test_an_impossible_assumption_is_refused(bench, option):
    assert option[0].lstrip("-") in bench.error("report", bench.edition(), "--volume", 9, *option).replace("_", "-")
