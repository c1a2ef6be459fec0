"""The sheet opens with what a manager can do, and with all that they must know beside it."""

import re

import pytest

from tests.support.optional import long
from tests.support.sums import wrong_at
from tests.support.tickets import opening, printed, result_on, routes, tickets


@pytest.mark.parametrize("form", ["table", "md", "html"])
def test_it_opens_with_the_answer_the_worst_case_the_description_the_caveats_and_the_date(bench, endpoint, form):
    family = bench.sums(60, description="Sums from the ledger.")
    result, warnings = result_on(bench, endpoint, family), bench.json("family", "check", family)["warnings"]
    said = opening(bench, "sums-1", form)
    assert "Let m do this alone." in said
    assert "with 95% confidence that at most 5% of such items are wrong" in said
    assert "Sums from the ledger." in said
    assert f"Measured on {result['date']}" in said
    assert warnings
    assert [each for each in warnings if each not in said or each not in result["caveats"]] == []
    assert "enough cases to rely" not in printed(bench, "report", "sums-1", "--format", form)


@pytest.mark.parametrize("wrong", [0, 1, 9, 30])
def test_it_has_one_line_for_a_task_and_at_most_three_sentences_in_one_unit(bench, endpoint, wrong):
    endpoint.script = wrong_at(*range(1, wrong + 1))
    for model in ("m", "n"):
        result_on(bench, endpoint, bench.sums(40), model=model)
    sheet = bench.run("report", "sums-1", "--format", "md").out
    line, paragraph = sheet.partition("## The answer\n\n")[2].split("\n\n")[:2]
    assert re.fullmatch(r"\*\*sums: m does 0% alone; 1,000 items take it \d+ (s|min)\*\*", line)
    assert len(re.findall(r"\.(?: |$)", paragraph)) == 3
    assert not re.search(r"\d in \d|\d / 80", sheet)


@long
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
