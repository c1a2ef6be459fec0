"""Forgetting changes no other edition's figures, and earns no promise."""

import pytest

from tests.forgetting.searching import MARKER, places_with
from tests.support.nights import night
from tests.support.optional import long
from tests.support.tickets import LABELS, result_on, routes, ticket, ticket_in


def family(bench, cases, **terms):
    return bench.family("tickets", cases, instructions="Route the ticket.", **terms)


def figures(bench, edition):
    return bench.json("report", edition)["results"]


def test_a_table_that_is_forgotten_and_frozen_again_has_had_its_look(bench, endpoint, either_database):
    endpoint.script = routes()
    cases = family(bench, map(ticket, range(60)))
    assert result_on(bench, endpoint, cases)["advice"] == "delegate"
    bench.run("forget", "tickets-1", "--yes", status=0)
    again = result_on(bench, endpoint, cases)
    assert (again["looks"], again["advice"]) == (2, "review")


def test_rows_that_were_lost_still_count_when_their_edition_is_forgotten_first(bench, endpoint):
    endpoint.script = routes(lambda request: ticket_in(request) >= 12)
    result_on(bench, endpoint, family(bench, map(ticket, range(100))))
    bench.run("forget", "tickets-1", "--yes", status=0)
    result = result_on(bench, endpoint, family(bench, map(ticket, range(12, 100))))
    assert (result["score"], result["removed_lost"], result["advice"]) == (100, 12, "review")


@long
@pytest.mark.parametrize(("label", "advice"), [(MARKER, "review"), ("top_up", "delegate")])
def test_a_removed_label_that_was_never_right_still_objects_without_its_name(bench, endpoint, label, advice):
    """Three errors are within the bound. They bar the promise only if no other case of their label is right."""
    endpoint.script = routes()
    terms = {"delegate_at": 85, "threshold": 70}
    kept, lost = list(map(ticket, range(90))), [ticket(number, expected=label) for number in (90, 91, 92)]
    result_on(bench, endpoint, family(bench, kept + lost, **terms))
    assert result_on(bench, endpoint, family(bench, kept, **terms))["advice"] == advice
    before = figures(bench, "tickets-2")
    bench.run("forget", "tickets-1", "--yes", status=0)
    assert (figures(bench, "tickets-2"), places_with(bench)) == (before, [])


def test_the_record_of_a_night_names_no_label(bench, endpoint):
    endpoint.script = lambda request: MARKER if ticket_in(request) < 10 else routes()(request)
    result_on(bench, endpoint, family(bench, [ticket(n, expected=MARKER) if n < 10 else ticket(n) for n in range(60)]))
    night(bench, endpoint, 1, routes())
    assert figures(bench, "tickets-1-2030-01-01")[0]["shortfall"]["name"] == MARKER
    bench.run("forget", "tickets-1", "--yes", status=0)
    assert places_with(bench) == []


def test_reused_replies_keep_their_history_and_can_be_reused_again(bench, endpoint, either_database):
    endpoint.script = routes()
    result_on(bench, endpoint, family(bench, [ticket(0, expected="top_up"), *map(ticket, range(1, 8))], labels=LABELS))
    result = result_on(bench, endpoint, family(bench, map(ticket, range(9)), labels=LABELS, threshold=70))
    assert (result["reused"], result["rekeyed"], "from 80 to 70" in str(result["caveats"])) == (8, 1, True)
    before = figures(bench, "tickets-2")
    bench.run("forget", "tickets-1", "--yes", status=0)
    assert figures(bench, "tickets-2") == before
    result_on(bench, endpoint, family(bench, map(ticket, range(10)), labels=LABELS))
    assert len(endpoint.requests) == 1


def test_cases_of_a_forgotten_tuning_are_no_proof(bench, endpoint):
    endpoint.script = routes()
    cases = [ticket(number, practice=number < 6) for number in range(12)]
    bench.run("edition", "freeze", "e", "--family", family(bench, cases), status=0)
    bench.run("tune", "m", "--base-url", endpoint.url, "--edition", "e", "--out", "best.toml", status=0)
    bench.run("forget", "e", "--yes", status=0)
    assert result_on(bench, endpoint, family(bench, map(ticket, range(12))))["tuned_cases"] == 6


@pytest.mark.parametrize(("blind", "drafted"), [(0, 4), (0.5, 2)])
def test_cases_of_a_forgotten_draft_are_no_proof_unless_they_were_blind(bench, endpoint, blind, drafted):
    endpoint.script = routes()
    blank = bench.write("t.csv", "prompt\n" + "".join(ticket(number)["prompt"] + "\n" for number in range(4)))
    bench.run("draft", bench.register("m", endpoint), "--family", blank, "--blind", blind, "--out", "key.csv", status=0)
    bench.run("forget", bench.json("jobs")["items"][0]["edition"], "--yes", status=0)
    assert result_on(bench, endpoint, family(bench, map(ticket, range(6))))["self_drafted_cases"] == drafted
