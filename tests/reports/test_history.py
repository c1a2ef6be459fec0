"""What happened to the cases before a result counts in its advice, and stays in view."""

import csv
import datetime
from pathlib import Path

import pytest

from db import editions, runs, upgrades
from db.tables import jobs
from tests.support.optional import long
from tests.support.tickets import label_of, opening, result_on, routes, run_on, ticket, ticket_in, tickets


def family_of(bench, numbers, name="tickets", **terms):
    return bench.family(name, map(ticket, numbers), **{"instructions": "Route the ticket."} | terms)


def results(bench, edition):
    return bench.json("report", edition)["results"]


def test_another_model_is_a_look_however_poor_and_earlier_advice_follows(bench, either_database, endpoint):
    endpoint.script = routes()
    assert result_on(bench, endpoint, tickets(bench, 60))["advice"] == "delegate"
    endpoint.script = routes(lambda _: False)
    result_on(bench, endpoint, tickets(bench, 60), model="poor")
    assert [(result["looks"], result["advice"]) for result in results(bench, "tickets-1")] == [
        (2, "review"),
        (2, "keep_with_a_person"),
    ]


def test_rewording_twice_makes_three_looks(bench, endpoint):
    endpoint.script = routes()
    for instructions in ("Route it.", "Route it well.", "Route it very well."):
        result_on(bench, endpoint, tickets(bench, 12, instructions=instructions))
    assert [results(bench, f"tickets-{number}")[0]["looks"] for number in (1, 2, 3)] == [3, 3, 3]
    assert "These cases have had 3 looks" in opening(bench, "tickets-3")


@pytest.mark.parametrize(
    ("numbers", "name", "looks"),
    [
        (range(30), "tickets", 2),
        (range(20), "renamed", 2),
        (range(19, 40), "tickets", 1),
        (range(50, 70), "tickets", 1),
    ],
    ids=["grown", "renamed", "one stray case in common", "other cases"],
)
def test_a_look_is_known_by_its_cases(bench, endpoint, numbers, name, looks):
    endpoint.script = routes()
    result_on(bench, endpoint, tickets(bench, 20))
    assert result_on(bench, endpoint, family_of(bench, numbers, name))["looks"] == looks


def test_a_void_run_is_still_a_look_and_promises_nothing(bench, endpoint):
    endpoint.script = routes()
    result_on(bench, endpoint, tickets(bench, 60))
    (void,) = bench.json("void", "official-1", "--reason", "unlucky")["results"]
    assert (void["advice"], void["gate"], void["shortfall"]["because"]) == ("review", None, "the run is void")
    assert result_on(bench, endpoint, tickets(bench, 60))["looks"] == 2


def test_dated_repeats_and_diagnostics_are_no_looks(bench, endpoint):
    endpoint.script = routes()
    result_on(bench, endpoint, tickets(bench, 6))
    bench.run("diagnose", "official-1", "--set", "temperature=0.5", status=0)
    with bench.lab().db.write() as connection:
        base = editions.named(connection, "tickets-1")
        dated = [editions.add_dated(connection, base, datetime.date(2030, 1, day)).name for day in (1, 2)]
    for edition in dated:
        bench.run("run", "m", "--base-url", endpoint.url, "--edition", edition, status=0)
    assert [results(bench, edition)[0]["looks"] for edition in ("tickets-1", *dated)] == [1, 1, 1]


@pytest.fixture
def lost_rows(bench, endpoint):
    """The first 18 of 150 tickets were lost."""
    endpoint.script = routes(lambda request: ticket_in(request) >= 18)
    assert result_on(bench, endpoint, tickets(bench, 150))["score"] == 88


@long
@pytest.mark.parametrize("model", ["m", "another"])
def test_deleting_the_lost_rows_earns_nothing(bench, endpoint, lost_rows, model):
    result = result_on(bench, endpoint, family_of(bench, range(18, 150)), model=model)
    assert (result["score"], result["advice"], result["gate"]) == (100, "review", None)
    assert (result["removed_cases"], result["removed_lost"]) == (18, 18)
    assert "18 cases were removed after a run that lost 18 of them" in opening(bench, "tickets-2")


def test_nor_does_giving_them_no_weight(bench, endpoint, lost_rows):
    cases = [ticket(number, weight=int(number >= 18)) for number in range(150)]
    result = result_on(bench, endpoint, bench.family("tickets", cases, instructions="Route the ticket."))
    assert (result["score"], result["advice"], result["removed_lost"]) == (100, "review", 18)


@long
def test_cases_that_are_new_since_a_removal_can_prove_it_alone(bench, endpoint, lost_rows):
    more = result_on(bench, endpoint, family_of(bench, range(18, 150)))["cases_to_prove"]
    result = result_on(bench, endpoint, family_of(bench, range(18, 150 + more)))
    assert (result["advice"], result["removed_cases"], more < 132) == ("delegate", 18, True)
    assert "18 cases were removed" in opening(bench, "tickets-3")


def test_a_fair_cut_of_the_table_is_not_held_against_a_better_model(bench, endpoint):
    endpoint.script = routes(lambda request: ticket_in(request) % 5 > 0)
    result_on(bench, endpoint, tickets(bench, 120), model="poor")
    endpoint.script = routes()
    result = result_on(bench, endpoint, tickets(bench, 80))
    assert (result["advice"], result["looks"], result["removed_cases"]) == ("delegate", 2, 0)


def rekeyed(bench, cases):
    """The key has the model's answers for the tickets that it lost."""
    rows = [ticket(number, expected=label_of(number + (number < 18))) for number in range(cases)]
    return bench.family("tickets", rows, instructions="Route the ticket.")


def test_an_amendment_counts_and_the_opening_gives_the_score_before_it(bench, lost_rows):
    bench.run("edition", "amend", "tickets-1", "--family", rekeyed(bench, 150), "--reason", "it was right", status=0)
    (result,) = results(bench, "tickets-1")
    assert (result["score"], result["advice"], result["score_before_amendments"]) == (100, "delegate", 88)
    assert "Before its answer key was amended it scored 88.0" in opening(bench, "tickets-1")


def test_keys_that_change_with_a_new_edition_stay_in_view_too(bench, either_database, endpoint, lost_rows):
    assert result_on(bench, endpoint, rekeyed(bench, 151))["rekeyed"] == 18
    assert "18 reused replies counted as wrong under an earlier key" in opening(bench, "tickets-2")


@long
def test_a_case_that_a_model_was_tuned_on_never_counts_for_it(bench, endpoint):
    endpoint.script = routes(lambda request: "Take care" in str(request["messages"]))
    family, model = tickets(bench, 100), ["m", "--base-url", endpoint.url]
    trying = ["--try", "system_prompt=Take care", "--out", "best.toml"]
    bench.run("tune", *model, "--family", family, "--practice", 0.5, *trying, status=0)
    result = result_on(bench, endpoint, family, model="best.toml")
    assert (result["score"], result["cases"], result["tuned_cases"], result["advice"]) == (100, 100, 50, "review")
    assert "leaves out the 50 cases that it was tuned on" in opening(bench, "tickets-2")
    endpoint.script = routes()
    assert result_on(bench, endpoint, family, model="other")["advice"] == "delegate"


def drafted_table(bench, endpoint, *, answered, cases):
    """The model drafts all but the first few, and a person confirms or corrects each."""
    rows = "".join(f"Ticket {number},{label_of(number) if number < answered else ''}\n" for number in range(cases))
    table = bench.write("blank.csv", f"prompt,expected\n{rows}")
    model = ["m", "--base-url", endpoint.url]
    bench.run("draft", *model, "--family", table, "--instructions", "Route it.", "--out", "key.csv", status=0)
    with Path("key.csv").open(encoding="utf-8-sig") as file:
        drafts = list(csv.DictReader(file))
    return [row | {"confirmed": "yes", "expected": label_of(int(row["prompt"].split()[1]))} for row in drafts]


def saved(rows, *, without=()):
    with Path("key.csv").open("w") as file:
        writer = csv.DictWriter(file, [title for title in rows[0] if title not in without], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    return "key.csv"


@long
@pytest.mark.parametrize("without", [(), ("drafted_by", "confirmed")], ids=["as written", "without its columns"])
def test_a_key_that_the_model_drafted_gives_it_a_score_and_no_proof(bench, endpoint, without):
    endpoint.script = routes()
    table = saved(drafted_table(bench, endpoint, answered=2, cases=80), without=without)
    result = result_on(bench, endpoint, table, "--instructions", "Route it.")
    assert (result["score"], result["advice"], result["self_drafted_cases"]) == (100, "review", 78)
    assert "leaves out the 78 cases whose answer it drafted" in opening(bench, "key-1")
    assert result_on(bench, endpoint, table, "--instructions", "Route it.", model="other")["advice"] == "delegate"


@pytest.mark.parametrize("lab", ["the same", "another"])
def test_corrected_drafts_do_not_count_against_it_either(bench, endpoint, lab):
    endpoint.script = routes(lambda request: ticket_in(request) < 70)
    table = saved(drafted_table(bench, endpoint, answered=60, cases=80))
    if lab == "another":
        bench.set(home=bench.folder / "another")
    result = result_on(bench, endpoint, table)
    assert (result["score"], result["advice"], result["gate"]["cases"]) == (87.5, "delegate", 60)
    assert "the 60 cases that count as its proof, with 0 wrong, show" in opening(bench, "key-1")


def test_cases_whose_replies_came_from_a_run_that_is_voided_are_open_again(bench, either_database, endpoint):
    endpoint.script = routes()
    result_on(bench, endpoint, tickets(bench, 60))
    assert result_on(bench, endpoint, tickets(bench, 61))["reused"] == 60
    assert "those cases are open again" in bench.run("void", "official-1", "--reason", "the wrong card", status=0).out
    (result,) = bench.json("report", "tickets-2", status=1)["results"]
    assert (result["verdict"], result["not_asked"], result["advice"]) == ("incomplete", 60, None)
    report = run_on(bench, endpoint, tickets(bench, 61))
    assert sorted(map(ticket_in, endpoint.requests)) == list(range(60))
    assert [(result["score"], result["reused"], result["looks"]) for result in report["results"]] == [(100, 0, 3)]


@pytest.mark.parametrize("state", ["done", "running"], ids=["finished", "left by a killed worker"])
def test_an_upgrade_opens_the_cases_that_an_older_release_left_closed(bench, endpoint, state):
    endpoint.script = routes()
    for cases in (3, 4):
        result_on(bench, endpoint, tickets(bench, cases))
    with bench.lab().db.write() as connection:
        runs.void(connection, runs.official(connection, 1), "the wrong card")
        connection.execute(jobs.update().filter_by(run_id=2).values(state=state))
        upgrades.complete(connection)
    (result,) = bench.json("report", "tickets-2", status=1)["results"]
    assert (result["run"], result["not_asked"]) == ("official-3", 3)


@long
def test_a_reply_that_lives_on_in_a_replacement_is_trusted_until_that_is_voided(bench, endpoint):
    endpoint.script = routes()
    for numbers in (range(3), range(6), range(3, 9)):
        result_on(bench, endpoint, family_of(bench, numbers))
    bench.run("void", "official-1", "--reason", "the wrong card", status=0)
    assert [(result["run"], result["reused"]) for result in results(bench, "tickets-3")] == [("official-3", 3)]
    bench.run("void", "official-4", "--reason", "that one too", status=0)
    assert bench.json("report", "tickets-3", status=1)["results"][0]["not_asked"] == 3
