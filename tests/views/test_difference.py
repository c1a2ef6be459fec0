"""A comparison and a trend say in plain words what a reader may conclude."""

import random

import pytest

from labbench.base.statistics import paired_interval
from tests.support.nights import loses_first, night
from tests.support.tickets import printed, result_on, routes, ticket, ticket_in, tickets


@pytest.mark.parametrize(("gained", "lost", "cases"), [(0.03, 0, 40), (0.1, 0.05, 100), (0.02, 0.02, 300)])
def test_the_interval_of_a_difference_covers_the_truth(gained, lost, cases):
    dice, covered = random.Random(1), 0
    for _ in range(2000):
        drawn = dice.choices("glx", [gained, lost, 1 - gained - lost], k=cases)
        low, high = paired_interval(drawn.count("g"), drawn.count("l"), cases)
        covered += low <= gained - lost <= high
    assert covered >= 0.94 * 2000


def test_two_perfect_scores_on_few_cases_are_not_called_equal(bench, endpoint):
    endpoint.script = routes()
    for model in "ab":
        result_on(bench, endpoint, tickets(bench, 12), model=model)
    said = printed(bench, "compare", "official-1", "official-2")
    assert "not make them equally good: in 100 items like these, b could get up to 20 more right, or up to 20" in said


@pytest.mark.parametrize("more", [0, 1], ids=["one edition", "two editions"])
def test_copies_of_one_prompt_make_no_model_better(bench, endpoint, more):
    copies = [ticket(0, id=f"copy{number}") for number in range(8)]
    for model, endpoint.script, last in (("a", loses_first(1), 20), ("b", routes(), 20 + more)):
        result_on(bench, endpoint, bench.family("tickets", [*copies, *map(ticket, range(1, last))]), model=model)
    comparison = bench.json("compare", "official-1", "official-2")
    assert (len(comparison["corrected"]), comparison["conclusion"]) == (8, "no detectable difference")
    assert "The cases have only 20 different prompts" in printed(bench, "compare", "official-1", "official-2")


def test_better_means_closer_where_the_key_is_another_models(bench, endpoint):
    for model, endpoint.script in (("a", loses_first(8)), ("b", routes())):
        result_on(bench, endpoint, tickets(bench, 12, answered_by="big"), model=model)
    assert "The key is what big answered" in printed(bench, "compare", "official-1", "official-2")


def test_opposite_families_do_not_cancel_out_unseen(bench, endpoint):
    families = [bench.family(name, map(ticket, range(start, start + 8))) for name, start in (("low", 0), ("high", 8))]
    bench.run("edition", "freeze", "e", "--family", *families, status=0)
    for model, endpoint.script in (("a", routes(lambda request: ticket_in(request) < 8)), ("b", loses_first(8))):
        bench.run("run", model, "--base-url", endpoint.url, "--edition", "e", status=0)
    said = printed(bench, "compare", "official-1", "official-2")
    assert "do not show which is better" in said
    assert "On low by itself, a is detectably better" in said
    assert "On high by itself, b is detectably better" in said


def test_a_trend_that_recovered_still_counts_its_bad_nights(bench, endpoint):
    endpoint.script = routes()
    result_on(bench, endpoint, tickets(bench, 60))
    night(bench, endpoint, 1, loses_first(4))
    night(bench, endpoint, 2, routes())
    said = printed(bench, "trends", "tickets-1")
    assert "The advice is still delegate" in said
    assert "But 1 of these 2 repeats earned less" in said
