"""The sheet opens with what a manager can do, and with all that they must know beside it."""

import html

import pytest

from tests.support.optional import long
from tests.support.sums import wrong_at
from tests.support.tickets import printed, result_on, routes, tickets


def opening(bench, edition, form="table"):
    said = html.unescape(printed(bench, "report", edition, "--format", form)).replace("\\", "")
    return said.partition("The answer")[2].partition("What to do with each kind of task")[0]


@pytest.mark.parametrize("form", ["table", "md", "html"])
def test_it_opens_with_the_answer_the_worst_case_the_description_the_caveats_and_the_date(bench, endpoint, form):
    family = bench.sums(20, description="Sums from the ledger.")
    result, warnings = result_on(bench, endpoint, family), bench.json("family", "check", family)["warnings"]
    said = opening(bench, "sums-1", form)
    assert "Let m do this alone." in said
    assert "up to 17% could be wrong" in said
    assert "Sums from the ledger." in said
    assert f"Measured on {result['date']}" in said
    assert warnings
    assert [each for each in warnings if each not in said or each not in result["caveats"]] == []
    assert "enough cases to rely" not in printed(bench, "report", "sums-1", "--format", form)


def test_the_best_of_several_models_is_the_answer(bench, endpoint):
    for model, wrong in (("poor", range(9)), ("fair", [1, 2])):
        endpoint.script = wrong_at(*wrong)
        result_on(bench, endpoint, bench.sums(20), model=model)
    assert "Let fair draft this, and have a person check." in opening(bench, "sums-1")
    assert "poor" not in opening(bench, "sums-1")


def test_run_prints_the_answer_and_one_table(bench, endpoint):
    endpoint.script = routes(lambda _: False)
    out = bench.run("run", "m", "--base-url", endpoint.url, "--family", tickets(bench, 6), status=0).out
    assert "Do not hand this over." in out
    assert sum(line.strip().startswith("───") for line in out.splitlines()) == 1
    assert "labbench report tickets-1" in out


@long
def test_a_bundled_familys_interval_is_said_to_hold_for_its_generator(bench, endpoint):
    endpoint.script = lambda _: "{}"
    result = result_on(bench, endpoint, "invoices")
    assert any("holds for that generator, and not for office work at large" in each for each in result["caveats"])
    assert {each["by"] for each in result["slices"]} >= {"field", "tag"}
