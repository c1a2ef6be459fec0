"""Where a model fails: results by field, label and tag, and what a weak slice does to the advice."""

import gzip
import json
import re
from pathlib import Path

import pytest

from tests.support.endpoint import prompt_of
from tests.support.tickets import LABELS, label_of, printed, result_on, routes, ticket, ticket_in, tickets


def weak(result):
    return [(each["by"], each["name"], each["correct"], each["cases"]) for each in result["slices"] if each["weak"]]


def test_a_label_that_is_always_misrouted_is_named_and_bars_delegation(bench, endpoint):
    def label(number):
        return "compromised_card" if number < 5 else ["card_arrival", "lost_card", "top_up"][number % 3]

    endpoint.script = lambda request: label(ticket_in(request)).replace("compromised", "Lost")
    result = result_on(bench, endpoint, bench.family("tickets", [ticket(n, expected=label(n)) for n in range(150)]))
    assert (round(result["score"], 1), result["advice"]) == (96.7, "review")
    assert weak(result) == [("label", "compromised_card", 0, 5)]
    assert result["slices"][0]["confused_with"] == {"lost_card": 5}
    assert result["without_weak"] == {"cases": 145, "correct": 145, "may_delegate": True, "keeps_tags": False}
    for form in ("table", "md", "html"):
        said = printed(bench, "report", "tickets-1", "--format", form).replace("\\", "")
        assert "wrong in all 5 cases of compromised_card, most often taken for lost_card" in said
        assert "145 of 145" in said

    bench.run("publish", "tickets-1", "--out", "site", status=0)
    (unnamed,) = json.loads(Path("site/result.json").read_text())["official"]["unnamed"]
    assert [(each["by"], each["correct"], each["cases"]) for each in unnamed["weak_slices"]] == [("label", 0, 5)]


@pytest.mark.parametrize("offered_by", ["a closed list", "a practice case"])
def test_a_label_that_no_scored_case_expects_is_named_when_it_is_given(bench, endpoint, offered_by):
    cases, terms = [ticket(number) for number in range(30)], {}
    if offered_by == "a closed list":
        terms["labels"] = [*LABELS, "refund"]
    else:
        cases.append(ticket(30, expected="refund", practice=True))
    wrong = {0: "refund", 6: "no idea"}
    endpoint.script = lambda request: wrong.get(ticket_in(request), label_of(ticket_in(request)))
    result = result_on(bench, endpoint, bench.family("tickets", cases, **terms))
    assert result["slices"][0]["confused_with"] == {"refund": 1, "(another answer)": 1}


def test_a_mostly_empty_field_shows_how_often_its_values_are_found(bench, endpoint):
    cases = [ticket(n, expected={"urgent": False, "due": f"in {n} days" if n < 4 else None}) for n in range(30)]
    endpoint.script = lambda _: '{"urgent": false, "due": null}'
    result = result_on(bench, endpoint, bench.family("tickets", cases))
    (due,) = (each for each in result["slices"] if each["name"] == "due")
    assert (due["correct"], due["filled"], due["filled_correct"]) == (26, 4, 0)
    said = printed(bench, "report", "tickets-1", "--format", "md")
    assert "26 of 30; 0 of 4 with a value" in said
    assert "never found" in said
    assert "No field, label or tag is weak" not in said


@pytest.mark.parametrize("terms", [{"score": "fields"}, {"repetitions": 2}])
def test_a_flawless_rest_is_not_called_safe_without_a_proof(bench, endpoint, terms):
    endpoint.script = routes(lambda request: label_of(ticket_in(request)) != "card_arrival")
    result = result_on(bench, endpoint, bench.family("tickets", [ticket(n) for n in range(120)], **terms))
    assert (bool(result["no_interval_because"]), result["without_weak"]["may_delegate"]) == (True, False)
    rest = result["without_weak"]["cases"]
    assert f"Without card_arrival, it got {rest} of {rest} " in printed(bench, "report", "tickets-1")


@pytest.mark.parametrize(("fails_on_web", "rest"), [(False, 100), (True, 50)])
def test_a_tag_is_left_out_only_for_errors_that_no_weak_label_accounts_for(bench, endpoint, fails_on_web, rest):
    def is_web(number):
        return label_of(number) == "card_arrival" or number // 6 % 2

    def is_right(request):
        number = ticket_in(request)
        return label_of(number) != "card_arrival" and not (fails_on_web and is_web(number) and number > 60)

    endpoint.script = routes(is_right)
    cases = [ticket(n, tags=["web"] * is_web(n)) for n in range(120)]
    result = result_on(bench, endpoint, bench.family("tickets", cases, threshold=85))
    assert [each[:2] for each in weak(result)] == [("label", "card_arrival"), ("tag", "web")]
    assert (result["without_weak"]["cases"], result["without_weak"]["correct"]) == (rest, rest)
    without = "card_arrival, the tag web" if fails_on_web else "card_arrival"
    assert f"Without {without}, it got {rest} of {rest} right" in printed(bench, "report", "tickets-1")


def invoices(bench, **terms):
    def case(number):
        expected = {"MARKsupplier": f"Firm {number}", "MARKtotal": number * (-1 if number % 10 == 0 else 1)}
        expected |= {"MARKkind": "MARKgoods" if number % 2 else "MARKwork"}
        return ticket(number, expected=expected, tags=["MARKscan"] * (number % 3 == 0))

    cases = {number: case(number) for number in range(1, 61)}
    return bench.family("invoices", cases.values(), **terms), lambda request: cases[ticket_in(request)]["expected"]


def test_flipping_the_sign_of_every_credit_note_is_told_and_no_name_is_published(bench, endpoint):
    family, key = invoices(bench)
    endpoint.script = lambda request: json.dumps(key(request) | {"MARKtotal": abs(key(request)["MARKtotal"])})
    result = result_on(bench, endpoint, family)
    assert (result["score"], weak(result)) == (90, [("tag", "negative MARKtotal", 0, 6)])
    assert {(each["by"], each["name"]): (each["correct"], each["cases"]) for each in result["slices"]} == {
        ("field", "MARKtotal"): (54, 60),
        ("field", "MARKsupplier"): (60, 60),
        ("field", "MARKkind"): (60, 60),
        ("label", "MARKgoods"): (30, 30),
        ("label", "MARKwork"): (30, 30),
        ("tag", "MARKscan"): (18, 20),
        ("tag", "negative MARKtotal"): (0, 6),
    }
    assert "negative MARKtotal, with 6 of 6 wrong (100%)" in printed(bench, "report", "invoices-1")
    bench.run("publish", "invoices-1", "--out", "site", status=0)
    assert re.findall(r"MARK[a-z]+", "".join(file.read_text() for file in Path("site").iterdir())) == []


def test_a_family_scored_by_field_is_held_to_its_threshold_in_fields(bench, endpoint):
    """Half of its cases have one wrong field of three, which is 83 and no fault of any tag."""
    family, key = invoices(bench, score="fields")
    endpoint.script = lambda request: json.dumps(
        key(request) | ({"MARKsupplier": "x"} if ticket_in(request) % 2 else {})
    )
    result = result_on(bench, endpoint, family)
    assert (result["verdict"], weak(result)) == ("meets", [("field", "MARKsupplier", 30, 60)])
    said = printed(bench, "report", "invoices-1")
    assert "It scored 83.3 by its fields, with 30 of 60 cases wrong (50%)" in said


def test_a_few_misses_in_one_of_many_slices_are_chance(bench, endpoint):
    """5 of 10 would be weak alone, at p = 0.03."""
    endpoint.script = routes(lambda request: ticket_in(request) not in range(0, 30, 6))
    result = result_on(bench, endpoint, tickets(bench, 60))
    assert (result["slices"][0]["name"], result["slices"][0]["correct"], weak(result)) == (label_of(0), 5, [])


def test_a_column_of_few_whole_numbers_counts_as_labels(bench, endpoint):
    endpoint.script = lambda request: str(min(ticket_in(request) % 3 + 1, 2))
    table = "prompt,expected\n" + "".join(f"Ticket {n},{n % 3 + 1}\n" for n in range(18))
    result = result_on(bench, endpoint, bench.write("priorities.csv", table))
    assert weak(result) == [("label", "3", 0, 6)]
    assert result["slices"][0]["confused_with"] == {"2": 6}


def test_answers_that_are_none_of_the_labels_are_called_that_and_constraining_is_advised(bench, endpoint):
    wrong = {0: "top_up"} | dict.fromkeys(range(6, 36, 6), "Please ring us.")
    endpoint.script = lambda request: wrong.get(ticket_in(request)) or routes()(request)
    result = result_on(bench, endpoint, tickets(bench, 36, labels=LABELS))
    assert result["next_diagnostic"] == "constrain_output=true"
    said = printed(bench, "report", "tickets-1")
    assert "6 of 6 wrong (100%), most often with an answer that is none of the labels" in said
    assert "Other settings may do better: try constrained output." in said
    assert result_on(bench, endpoint, tickets(bench, 36))["try_tuning"]


def test_an_unreadable_reply_is_wrong_in_every_field(bench, endpoint):
    family, key = invoices(bench)
    endpoint.script = lambda request: "Sorry." if "Ticket 1:" in prompt_of(request) else json.dumps(key(request))
    slices = {each["name"]: each for each in result_on(bench, endpoint, family)["slices"]}
    assert [each["correct"] for each in slices.values() if each["by"] == "field"] == [59] * 3
    assert slices["MARKgoods"]["confused_with"] == {"(no answer)": 1}


def test_the_first_releases_lab_gets_the_new_sheet_and_a_reason_for_no_gate(bench):
    release = Path(__file__).parents[1] / "releases" / "0.1.0"
    (bench.home / "labbench.db").write_bytes(gzip.decompress((release / "labbench.db.gz").read_bytes()))
    commands = [
        each.split() for each in json.loads((release / "answers.json").read_text()) if each.startswith("report")
    ]
    scored = [each for command in commands for each in bench.json(*command)["results"] if each["score"] is not None]
    assert scored
    assert all(each["gate"] is None and each["no_gate_because"] and each["reused"] == 0 for each in scored)
    assert all("The answer" in printed(bench, *command) for command in commands)


def test_the_sheet_says_which_of_its_counts_leave_out_copies(bench, endpoint):
    cases = [ticket(n, expected="fraud" if n < 4 else f"queue{n % 3}") for n in range(40)]
    endpoint.script = lambda request: f"queue{ticket_in(request) % 3}"
    result_on(bench, endpoint, bench.family("tickets", [*cases, cases[0] | {"id": "copy"}]))
    said = printed(bench, "report", "tickets-1", "--format", "md")
    assert "weak on fraud, with 4 of 4 distinct cases wrong" in said
    assert "0 of 5" in said
    assert "The table counts every answer" in said
