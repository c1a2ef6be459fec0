"""Situations in which a bare score would have let a model work alone, through the command line."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.endpoint import Raw, as_json, calls, event, refuses, says
from tests.support.optional import long
from tests.support.tickets import (
    label_of,
    opening,
    printed,
    result_on,
    routes,
    says_with,
    ticket,
    ticket_in,
    tickets,
)


def labelled(bench, labels, **terms):
    return bench.family("tickets", [ticket(n, expected=label) for n, label in enumerate(labels)], **terms)


def published(bench, edition="tickets-1"):
    bench.run("publish", edition, "--out", "site", status=0)
    return " ".join(Path("site/index.html").read_text().split()), json.loads(Path("site/result.json").read_text())


def test_a_proven_model_is_delegated_with_a_gate_that_passes_everything(bench, endpoint):
    endpoint.script = routes()
    result = result_on(bench, endpoint, tickets(bench, 60), "--require-advice", "delegate")
    assert (result["advice"], result["automatic_share"], result["looks"]) == ("delegate", 1, 1)
    assert result["gate"] == {"cutoff": 0, "automatic_share": 1, "error_bound": 0.05, "cases": 60, "wrong": 0}
    assert (result["cases_to_prove"], result["shortfall"]) == (None, None)
    assert result["baseline_score"] == pytest.approx(100 / 6)


@pytest.mark.parametrize(("cases", "wrong", "more"), [(100, 5, "without an error"), (320, 13, "like them")])
def test_a_score_at_the_bar_is_reviewed_and_told_how_many_more_cases_would_prove_it(
    bench, endpoint, cases, wrong, more
):
    def script(request):
        number = ticket_in(request)
        return says_with(0.3 if number < wrong else 1 - number / 1e4, label_of(number + (number < wrong)))

    endpoint.script = script
    result = result_on(bench, endpoint, tickets(bench, cases))
    assert result["advice"] == "review"
    assert 0.6 <= result["automatic_share"] == result["gate"]["automatic_share"] < 1
    assert f"about {result['cases_to_prove']:,} more cases {more} would prove it" in opening(bench, "tickets-1")


def test_two_prompts_copied_fifty_times_are_two_cases_of_evidence(bench, endpoint):
    endpoint.script = routes()
    copies = [ticket(n % 2, id=f"t{n}", prompt=f"Ticket {n % 2}{' ' * n} today") for n in range(100)]
    result = result_on(bench, endpoint, bench.family("tickets", copies))
    assert (result["advice"], result["copies"], round(result["interval"]["low"])) == ("review", 98, 34)
    assert "only 2 count as evidence" in opening(bench, "tickets-1")
    assert "only 2 different prompts in 100 cases" in published(bench)[0]


def test_one_copy_among_many_deserves_no_caveat(bench, endpoint):
    endpoint.script = routes()
    result = result_on(bench, endpoint, bench.family("tickets", [*map(ticket, range(120)), ticket(0, id="again")]))
    assert (result["advice"], result["gate"]["cases"], result["caveats"]) == ("delegate", 120, [])


def test_a_model_that_always_gives_the_commonest_answer_gets_no_gate(bench, endpoint):
    endpoint.script = lambda request: says_with(
        0.5 if ticket_in(request) < 2 else 1 - ticket_in(request) / 1e4, "MARKok"
    )
    result = result_on(bench, endpoint, labelled(bench, ["MARKfraud"] * 2 + ["MARKok"] * 98))
    assert (result["advice"], result["gate"], result["score"], result["baseline_score"]) == ("review", None, 98, 98)
    assert "no better than always giving the commonest answer (MARKok)" in opening(bench, "tickets-1")
    page, document = published(bench)
    assert "no better than always giving the commonest answer" in page
    assert "A model that always gave the commonest answer would score 98.0" in page
    assert "MARK" not in page + json.dumps(document)


@pytest.mark.parametrize(("missed", "advice"), [(2, "delegate"), (3, "review")])
def test_where_most_cases_expect_one_label_the_rest_must_reach_the_threshold(bench, endpoint, missed, advice):
    endpoint.script = lambda request: "fraud" if missed <= ticket_in(request) < 10 else "ok"
    result = result_on(bench, endpoint, labelled(bench, ["fraud"] * 10 + ["ok"] * 150))
    assert result["advice"] == advice
    assert ("it gets 3 of 10 wrong (30%)" in opening(bench, "tickets-1")) == (advice == "review")


def test_the_same_holds_for_a_field_that_is_mostly_null(bench, endpoint):
    endpoint.script = lambda request: json.dumps({"number": ticket_in(request), "discount": None})
    result = result_on(
        bench, endpoint, labelled(bench, [{"number": n, "discount": 12.5 if n < 2 else None} for n in range(130)])
    )
    assert (result["advice"], result["shortfall"]["reason"]) == ("review", "rare_answers")
    assert "the commonest discount (null), it gets 2 of 2 wrong" in opening(bench, "tickets-1")


@pytest.mark.parametrize(
    ("rare", "times", "others", "named"),
    [("fraud", 3, 9, "fraud"), ("fraud", 3, 150, "fraud"), pytest.param(None, 20, 9, "no label (null)", marks=long)],
    ids=["among ten labels", "among too many to be taken for labels", "null"],
)
def test_a_label_that_is_never_right_is_named_and_bars_delegating(bench, endpoint, rare, times, others, named):
    labels = [rare] * times + [f"queue{n % others}" for n in range(200 if rare else 680)]
    endpoint.script = lambda request: labels[max(ticket_in(request), times)]
    result = result_on(bench, endpoint, labelled(bench, labels, blank="null"))
    assert (result["advice"], result["gate"], result["shortfall"]["reason"]) == ("review", None, "never_right")
    assert f"it is wrong in all {times} cases of {named}" in opening(bench, "tickets-1")


@pytest.mark.parametrize(
    ("answer", "rare", "named"),
    [
        (lambda label: {"risk": {"kind": label, "seen": True}}, "fraud", "risk.kind = fraud"),
        (lambda label: {"tags": label and [label]}, None, "tags = null"),
        (lambda label: {"lines": [{"vat": label}]}, None, "lines.vat = null"),
        (lambda label: {"account": 4100 + len(label)}, "fraud", "account = 4105"),
    ],
    ids=["in an inner object", "a null list", "null in a row", "a code"],
)
def test_a_label_that_is_never_right_is_found_wherever_it_stands(bench, endpoint, answer, rare, named):
    labels = [rare] * 3 + ["x" * (1 + number % 4) for number in range(167)]
    endpoint.script = lambda request: json.dumps(answer(labels[max(ticket_in(request), 3)]))
    assert result_on(bench, endpoint, labelled(bench, map(answer, labels)))["advice"] == "review"
    assert f"it is wrong in all 3 cases of {named}" in opening(bench, "tickets-1")


def test_a_function_that_is_never_called_is_such_a_label(bench, endpoint):
    names = ["refund"] * 3 + ["track", "cancel", "greet"] * 56
    tools = [{"type": "function", "function": {"name": name}} for name in sorted(set(names))]
    endpoint.script = lambda request: calls((names[max(ticket_in(request), 3)], {}))
    model = bench.toml("m.toml", base_url=endpoint.url, served_name="m", capabilities=["tools"])
    family = labelled(bench, [[{"name": name}] for name in names], kind="calls", tools=tools)
    assert result_on(bench, endpoint, family, model=model)["advice"] == "review"
    assert "it is wrong in all 3 cases of refund" in opening(bench, "tickets-1")


@long
@pytest.mark.parametrize(
    ("review_minutes", "advice"), [(0.5, "a person check the rest"), (2.9, "a person do the rest")]
)
def test_the_opening_advises_the_way_of_working_that_its_month_prices(bench, endpoint, review_minutes, advice):
    endpoint.script = lambda request: says_with(
        1 - ticket_in(request) / 1e3, routes(lambda r: ticket_in(r) < 70)(request)
    )
    result_on(bench, endpoint, tickets(bench, 80))
    month = ["--volume", 100, "--manual-minutes", 3, "--review-minutes", review_minutes, "--hourly-cost", 30]
    assert advice in opening(bench, "tickets-1", "table", *month)


@pytest.mark.parametrize(("spread", "has_remedy"), [(1, True), (3, False)])
def test_a_remedy_is_advised_only_if_what_it_leaves_unchecked_passes(bench, endpoint, spread, has_remedy):
    labels = ["complaint"] * 40 + ["billing", "sales", "other", "other"] * 40

    def script(request):
        number = ticket_in(request)
        return ["billing", "sales", "other"][number % spread] if number < 30 else labels[number]

    endpoint.script = script
    result = result_on(bench, endpoint, labelled(bench, labels))
    assert (result["advice"], result["automatic_share"]) == ("review", 0)
    assert result["remedy"] == ({"field": "", "label": "billing", "cases": 130, "wrong": 0} if has_remedy else None)
    assert result["without_weak"]["may_delegate"] == has_remedy
    assert ("checks every answer that says billing" in printed(bench, "report", "tickets-1")) == has_remedy


def test_unequal_weights_give_no_gate(bench, endpoint):
    endpoint.script = lambda request: says_with(1 - ticket_in(request) / 1e4, routes(ticket_in)(request))
    cases = [ticket(n, weight=1 if n else 100) for n in range(130)]
    result = result_on(bench, endpoint, bench.family("tickets", cases))
    assert (result["advice"], result["gate"], result["automatic_share"]) == ("keep_with_a_person", None, 0)
    assert "different weights" in result["no_gate_because"]


@pytest.mark.parametrize("terms", [{"score": "fields"}, {"repetitions": 2}])
@pytest.mark.parametrize(("cases", "advice"), [(58, "review"), (59, "delegate")])
def test_the_promise_counts_whole_cases_once_however_they_are_scored(bench, endpoint, terms, cases, advice):
    assert result_on(bench, endpoint, bench.sums(cases, **terms))["advice"] == advice


@pytest.mark.parametrize("is_rated", [True, False])
def test_the_sheet_the_month_the_recipe_and_the_publication_give_one_answer(bench, endpoint, is_rated):
    """Its least sure quarter holds all its errors, and is not bad enough to bar delegating."""

    def script(request):
        number = ticket_in(request)
        answer = label_of(number + (number > 227))
        return says_with(1 - number / 1e3, answer) if is_rated else answer

    endpoint.script = script
    result_on(bench, endpoint, tickets(bench, 230))
    month = ["--volume", 1000, "--manual-minutes", 3, "--hourly-cost", 30, "--require-advice", "delegate"]
    (result,) = bench.json("report", "tickets-1", *month)["results"]
    assert (result["monthly"]["way"], result["monthly"]["person_hours"], result["automatic_share"]) == ("alone", 0, 1)
    assert "m does 100% alone" in opening(bench, "tickets-1")
    page, document = published(bench)
    assert "m does 100% alone" in page
    bench.run("recipe", result["run"], "--out", "deploy", status=0)
    assert (
        json.loads(Path("deploy/gate.json").read_text()) == result["gate"] == document["official"]["results"][0]["gate"]
    )
    asked = subprocess.run([sys.executable, "deploy/client.py", "Ticket 900"], capture_output=True, check=True)
    assert json.loads(asked.stdout)["automatic"] is True


def test_a_score_by_fields_is_given_with_the_share_of_wrong_cases(bench, endpoint):
    def fields(number):
        return {name: f"{name} {number}" for name in "abcdefg"}

    endpoint.script = lambda request: json.dumps(fields(n := ticket_in(request)) | ({"c": "x"} if n < 24 else {}))
    result_on(bench, endpoint, labelled(bench, map(fields, range(40)), score="fields"))
    assert "It scored 91.4 by its fields, with 24 of 40 cases wrong (60%)" in opening(bench, "tickets-1")


def test_the_opening_names_the_largest_cause_and_the_field_that_lost_most(bench, endpoint):
    def script(request):
        if (number := ticket_in(request)) < 30:
            return refuses(400, "the maximum context length is exceeded")
        return json.dumps({"first": number + (number == 30), "total": number + (number > 45)})

    endpoint.script = script
    result_on(bench, endpoint, labelled(bench, [{"first": n, "total": n} for n in range(50)]))
    said = opening(bench, "tickets-1")
    assert (
        "the largest cause is that 30 did not fit the context, and the field that lost most is total (4 cases)" in said
    )
    assert "weak" not in said


@pytest.mark.parametrize(("name", "answered_as"), [("m", None), ("/srv/MARK/other-7b", "/srv/MARK/other-7b")])
def test_the_result_names_the_model_that_answered(bench, endpoint, name, answered_as):
    endpoint.routes["/v1/models"] = as_json({"data": [{"id": name}]})
    endpoint.script = lambda request: Raw(event({"model": name, "choices": []}) + says(routes()(request)).body)
    assert result_on(bench, endpoint, tickets(bench, 6))["answered_as"] == answered_as
    assert (f"m (answered by {name})" in opening(bench, "tickets-1")) == bool(answered_as)
    page, _ = published(bench)
    assert ("m (answered by other-7b)" in page, "MARK" in page) == (bool(answered_as), False)


def test_a_bare_table_takes_its_bars_from_options(bench, endpoint):
    endpoint.script = routes()
    table = bench.write("t.csv", "prompt,expected\n" + "".join(f"Ticket {n},{label_of(n)}\n" for n in range(30)))
    result = result_on(bench, endpoint, table, "--threshold", 85, "--delegate-at", 90)
    assert (result["threshold"], result["advice"], result["gate"]["error_bound"]) == (85, "delegate", 0.1)
    assert "Write 95" in bench.error("family", "check", table, "--delegate-at", 0.95)
    assert "threshold" in bench.error("family", "check", table, "--threshold", 101)


def test_required_advice_is_met_by_each_familys_best_model(bench, endpoint):
    for model, is_right in (("poor", lambda _: False), ("good", lambda _: True)):
        endpoint.script = routes(is_right)
        result_on(bench, endpoint, tickets(bench, 12), model=model)
        statuses = [
            bench.run("report", "tickets-1", "--require-advice", wanted).status for wanted in ("review", "delegate")
        ]
        assert statuses == ([3, 3] if model == "poor" else [0, 3])
    bench.run("report", "tickets-1", "--require", status=3)


def test_compare_can_require_that_the_second_is_not_detectably_worse(bench, endpoint):
    for model, wrong in (("good", 0), ("close", 5), ("poor", 6)):
        endpoint.script = routes(lambda request, wrong=wrong: ticket_in(request) >= wrong)
        result_on(bench, endpoint, tickets(bench, 12), model=model)
    pairs = ((1, 2), (1, 3), (3, 1))
    assert [bench.run("compare", f"official-{a}", f"official-{b}", "--require").status for a, b in pairs] == [0, 3, 0]
