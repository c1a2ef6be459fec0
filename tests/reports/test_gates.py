"""Which items need a person: the confidence from which the error rate is certified."""

import json
import math
import random
import re

import pytest

from labbench.base.statistics import at_most
from labbench.reports.decision import decide
from labbench.reports.evidence import Evidence, Observation
from labbench.reports.gates import Ranked, certify
from tests.support.optional import long, outside_data
from tests.support.tickets import label_of, printed, result_on, routes, says_tokens, says_with, ticket_in, tickets


@long
def test_real_replies_give_the_weak_label_and_a_gate(bench, endpoint):
    lines = outside_data("data/real-replies/banking77-smollm3.jsonl").read_text().splitlines()
    rows = {row["text"].strip(): row for row in map(json.loads, lines)}
    cases = [{"id": row["id"], "prompt": text, "expected": row["label"]} for text, row in rows.items()]

    def replay(request):
        row = rows[request["messages"][-1]["content"]]
        return says_tokens(row["content"], row["logprobs"] if request["logprobs"] else None)

    endpoint.script = replay
    result = result_on(bench, endpoint, bench.family("banking", cases, instructions="Route the ticket."))
    assert (result["score"], result["advice"]) == (76.5, "keep_with_a_person")
    worst, gate = result["slices"][0], result["gate"]
    assert (worst["name"], worst["correct"], worst["cases"], worst["weak"]) == ("compromised_card", 2, 40, True)
    sure = [
        row for row in rows.values() if math.exp(sum(t["logprob"] for t in row["logprobs"])) >= gate["cutoff"] - 1e-12
    ]
    wrong = [row["label"] for row in sure if row["content"].strip() != row["label"]]
    assert (gate["automatic_share"], gate["wrong"], gate["error_bound"]) == (len(sure) / 400, len(wrong), 0.05)
    assert at_most(len(wrong), len(sure), 0.05) <= 0.05
    assert worst["through_gate"] == wrong.count("compromised_card")
    half = sorted(rows.values(), key=lambda row: -sum(token["logprob"] for token in row["logprobs"]))[:200]
    assert result["curve"][4]["wrong"] == sum(row["content"].strip() != row["label"] for row in half) == 3


@pytest.mark.parametrize(
    ("cases", "at_top", "slope", "draws"),
    [
        (400, 0.03, 0.1, 600),
        (400, 0, 0.2, 600),
        (1000, 0.04, 0.04, 600),
        # Just above the bound everywhere, every gate is a failure. The exact rate is 4.6%, so it takes many draws.
        pytest.param(200, 0.051, 0, 20_000, marks=long),
    ],
)
def test_the_bound_fails_in_at_most_one_draw_in_twenty(cases, at_top, slope, draws):
    """The chance of an error grows evenly as confidence falls, so the true rate above any cut-off is known."""
    dice, failures = random.Random(cases), 0
    for _ in range(draws):
        doubts = [dice.random() for _ in range(cases)]
        ranked = Ranked([Observation(dice.random() >= at_top + slope * doubt, 1 - doubt) for doubt in doubts])
        passed, _ = certify(ranked, 0.05, 0.05)
        failures += bool(passed) and at_top + slope * (1 - passed[-1].cutoff) / 2 > 0.05
    assert failures <= 0.05 * draws


def test_the_number_of_cases_that_is_said_to_do_does():
    def flawless(cases, looks=1):
        return decide(Evidence(cases=[Observation(True, 1 - number / 1000) for number in range(cases)], looks=looks))

    assert flawless(58).gate is None
    about = int(re.search(r"About (\d+) would do", flawless(20).no_gate_because)[1])
    assert about <= 90
    assert flawless(about, looks=2).automatic_share == 1


def test_a_gate_says_what_it_takes_and_whether_a_weak_label_gets_through(bench, endpoint):
    def script(request):
        number = ticket_in(request)
        if number % 6 == 2 and number > 8:
            return says_with(0.3, "lost_card")
        if number == 2:
            return says_with(0.999, "lost_card")
        return says_with(0.99 - number / 1e4, label_of(number))

    endpoint.script = script
    result = result_on(bench, endpoint, tickets(bench, 90, delegate_at=85))
    gate = result["gate"]
    assert (gate["error_bound"], result["slices"][0]["through_gate"], gate["wrong"]) == (0.15, 1, 1)
    assert 0.3 < gate["cutoff"] < 0.99
    assert gate["automatic_share"] == gate["cases"] / 90 > 0.7
    assert "compromised_card: 1 of its 14 errors pass" in printed(bench, "report", "tickets-1", "--format", "html")


@pytest.mark.parametrize(
    ("script", "terms", "reason"),
    [
        (routes(), {}, "without log-probabilities"),
        (lambda request: says_with(0.9, routes()(request)), {}, "too few to show a rate below 5%. About "),
        (lambda request: says_with(0.9, "top_up"), {}, "more cases are unlikely to give one"),
        (lambda request: says_with(0.9, routes()(request)), {"delegate_at": 100}, "delegate_at is 100"),
    ],
)
def test_where_there_is_no_gate_the_sheet_says_why(bench, endpoint, script, terms, reason):
    endpoint.script = script
    result = result_on(bench, endpoint, tickets(bench, 12, **terms))
    assert result["gate"] is None
    assert reason in result["no_gate_because"]
    assert reason in printed(bench, "report", "tickets-1", "--format", "html")
