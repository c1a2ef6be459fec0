"""The setting `nearest_examples`, on a scripted endpoint and a scripted engine."""

import json
import re

import pytest

from tests.support.endpoint import prompt_of
from tests.support.optional import long
from tests.support.topics import PHRASES, topical, topics


@pytest.fixture
def model(bench, endpoint):
    """It copies the answer of the last example."""
    endpoint.script = lambda request: request["messages"][-2]["content"]
    settings = {"nearest_examples": 5, "encoder": "none", "constrain_output": True}
    return bench.toml("near.toml", base_url=endpoint.url, served_name="m", **settings)


def shown(request):
    return [message["content"] for message in request["messages"][1:-1:2]]


def test_each_case_is_shown_similar_practice_cases_as_earlier_turns(bench, endpoint, model):
    (result,) = bench.json("run", model, "--family", topics(bench))["results"]
    assert result["score"] == 100
    assert any("5 most similar of 30 practice cases" in caveat for caveat in result["caveats"])
    practice = {topical(number)["prompt"] for number in range(30)}
    for request in endpoint.requests:
        assert [message["role"] for message in request["messages"]] == ["system", *["user", "assistant"] * 5, "user"]
        assert set(shown(request)) <= practice
    assert len({tuple(shown(request)) for request in endpoint.requests}) > 3


def test_the_choice_depends_on_neither_the_order_nor_the_ids_of_the_rows(bench, endpoint, model):
    cases = [topical(number, practice=number < 30) for number in range(36)]
    bench.run("run", model, "--family", bench.family("f", cases, labels=list(PHRASES)), status=0)
    assert len(endpoint.requests) == 6
    renamed = [case | {"id": f"x{case['id']}"} for case in reversed(cases)]
    (result,) = bench.json("run", model, "--family", bench.family("f", renamed, labels=list(PHRASES)))["results"]
    assert (result["reused"], len(endpoint.requests)) == (6, 6)


def test_a_stored_request_is_the_one_that_was_sent_even_after_an_amendment(bench, endpoint, model):
    cases = [topical(number, practice=number < 30) for number in range(31)]
    family = bench.family("f", cases, labels=list(PHRASES))
    bench.run("run", model, "--family", family, status=0)
    (sent,) = endpoint.requests
    nearest = next(case for case in cases if case["prompt"] == shown(sent)[-1])
    nearest["expected"] = "rate"
    bench.run(
        "edition", "amend", "f-1", "--family", bench.family("f", cases, labels=list(PHRASES)), "--reason", "r", status=0
    )
    (case,) = bench.json("show", "official-1", "t30")["cases"]
    assert [message["content"] for message in case["turns"][0]["messages"]] == [m["content"] for m in sent["messages"]]
    assert json.dumps(sent["messages"]) in json.dumps(case)


@pytest.mark.parametrize(("others", "is_narrowed"), [(3, False), (30, True)])
def test_only_a_long_list_of_labels_gives_way_to_those_of_the_examples(bench, endpoint, model, others, is_narrowed):
    labels = [*PHRASES, *(f"other_{number}" for number in range(others))]
    bench.run("run", model, "--family", topics(bench, labels=labels), status=0)
    for request in endpoint.requests:
        allowed = request["response_format"]["json_schema"]["schema"]["enum"]
        theirs = {message["content"] for message in request["messages"] if message["role"] == "assistant"}
        assert set(allowed) == (theirs if is_narrowed else set(labels))
        assert ("other_1" in request["messages"][0]["content"]) != is_narrowed
        assert request["messages"][0]["content"].startswith("Route the ticket.")


@long
def test_tune_tries_it_and_no_case_is_its_own_example(bench, endpoint):
    def script(request):
        """It is right only after an example with its own phrase."""
        before = request["messages"][-3:-1]
        is_alike = len(before) == 2 and before[0]["content"].split(":")[-1] == prompt_of(request).split(":")[-1]
        return before[1]["content"] if is_alike else "card"

    endpoint.script = script
    tuning = bench.json("tune", "m", "--base-url", endpoint.url, "--family", topics(bench, 60), "--out", "best.toml")
    assert (tuning["settings"]["nearest_examples"], "examples" in tuning["settings"]) == (8, False)
    assert not any(prompt_of(request) in shown(request) for request in endpoint.requests)
    assert bench.json("run", "best.toml", "--edition", "topics-1")["results"][0]["score"] == 100


def test_long_documents_leave_room_in_the_context(bench, endpoint, model):
    cases = [topical(number, practice=number < 30) for number in range(33)]
    cases = [case | {"prompt": case["prompt"] + " filler" * 900} for case in cases]
    bench.run("run", model, "--family", bench.family("f", cases, labels=list(PHRASES)), status=0)
    assert [len(shown(request)) for request in endpoint.requests] == [2, 2, 2]


def test_the_forecast_counts_the_examples_of_every_case(bench, model):
    said = bench.run("run", model, "--family", topics(bench, scored=100), status=0).err
    tokens = re.search(r"reads about ([\d,]+) more tokens of nearest examples, which cannot be cached", said)
    assert 100 * 5 * 10 < int(tokens[1].replace(",", "")) < 100 * 5 * 40


def test_it_is_refused_where_it_could_not_be_honoured(bench, model):
    assert "--practice 0.3" in bench.error("run", model, "--family", topics(bench, practice=0))
    run = bench.json("run", model, "--family", topics(bench))["results"][0]["run"]
    assert "anew for each case" in (said := bench.error("recipe", run, "--out", "r"))
    assert f"labbench apply {run}" in said
