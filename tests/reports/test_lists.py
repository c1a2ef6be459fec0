"""Lists are judged by their items."""

import json
import shutil
from dataclasses import replace

import pytest

from families.kinds import fields, registry
from judges import ABSENT, AnswerKey, Outcome, exact_json, judge_fields
from judges.checks.parts import parts_of
from tests.support.endpoint import says
from tests.support.optional import long, outside_data
from tests.support.tickets import opening, printed, result_on, ticket, ticket_in


def listing(bench, answers, **terms):
    return bench.family("lists", [ticket(n, expected=answer) for n, answer in enumerate(answers)], **terms)


def counts(result):
    return [(items["field"], items["expected"], items["found"], items["extra"]) for items in result["lists"]]


def line(number, **changes):
    return {"item": f"part {number}", "quantity": number + 20, "amount": 100 + number} | changes


def key_of(expected, **rules):
    return AnswerKey(exact_json.loads(json.dumps(expected)), **rules)


def items_of(expected, given, **rules):
    key, reply = key_of(expected, **rules), json.dumps(given)
    (part,) = parts_of(key, reply, is_correct=judge_fields(key, reply).outcome is Outcome.CORRECT)
    return [item.outcome for item in part.parts]


@pytest.mark.parametrize(
    ("expected", "given", "rules", "outcomes"),
    [
        (["a", "b", "c"], ["C", "a", "x"], {}, "right missing right extra"),
        (["a", "a"], ["a"], {}, "right missing"),
        (["a"], ["a", "a"], {}, "right extra"),
        ([line(1), line(2)], [line(2), line(1, amount=0)], {}, "wrong right"),
        ([line(1), line(2)], [line(2), line(7, quantity=21)], {}, "missing right extra"),
        ([line(1), line(2)], [line(1, amount=0), line(1)], {}, "right missing extra"),
        ([10, 11], [11, 12], {"tolerance": {"*": 1}, "unordered": ["*"]}, "right right"),
        (["a", "b"], ["c"], {"accept": {"": [["c"]]}}, "right"),
        ({"tags": ["a"]}, {"tags": "a"}, {}, "right"),
        ({"tags": ["a"]}, {"tags": None}, {}, "missing"),
        ({"tags": None}, {"tags": ["a", "b"]}, {}, "extra extra"),
        ({"tags": ["a"]}, {"tags": ["b"]}, {"semantic_fields": ["tags"]}, ""),
    ],
)
def test_items_are_paired_with_the_expected_ones(expected, given, rules, outcomes):
    assert items_of(expected, given, **rules) == outcomes.split()


def test_a_verdict_of_a_stricter_judge_keeps_its_wrong_field():
    parts = parts_of(key_of({"a": "x", "b": 1}), '{"a": "x", "b": "1"}', is_correct=False)
    assert [(part.path, part.outcome) for part in parts] == [("a", "right"), ("b", "wrong")]


def test_a_reply_that_was_cut_off_misses_every_item():
    (part,) = parts_of(key_of(["a", "b"]), None, is_correct=False)
    assert (part.given, [item.outcome for item in part.parts]) == (ABSENT, ["missing", "missing"])


@pytest.mark.parametrize(
    ("given", "unordered", "is_correct"),
    [("a x b", [], True), ("b x a", [], False), ("b x a", ["*"], True), ("a x y", ["*"], False), ("a", ["*"], False)],
)
def test_allow_extra_forgives_an_item_too_many_and_nothing_else(given, unordered, is_correct):
    key = key_of({"names": ["a", "b"]}, allow_extra=["names"], unordered=unordered)
    assert (judge_fields(key, json.dumps({"names": given.split()})).outcome is Outcome.CORRECT) == is_correct


def test_allow_extra_must_name_a_list(bench):
    assert "is no list" in bench.error("family", "check", listing(bench, [{"a": 1, "b": [1]}], allow_extra=["a"]))


@pytest.fixture
def invoice(bench, endpoint):
    """Of its 20 lines, one is left out and one misread, and one is invented."""
    given = [*map(line, range(2, 20)), line(1, amount=7), line(77)]
    endpoint.script = lambda _: json.dumps({"total": 5, "lines": given})
    return result_on(bench, endpoint, listing(bench, [{"total": 5, "lines": list(map(line, range(20)))}]))


def test_the_sheet_counts_the_rows_of_a_lost_list(bench, either_database, invoice):
    assert (invoice["score"], counts(invoice)) == (0, [("lines", 20, 18, 1)])
    assert (invoice["lists"][0]["misread"], invoice["lists"][0]["wrong_fields"]) == (1, {"lines.amount": 1})
    assert "m lists lines 20 18 1 1 (5%) 1 lines.amount ×1" in printed(bench, "report", "lists-1")
    assert "2 of 20 items of lines missed or misread (10%)" in opening(bench, "lists-1")


def test_show_sets_the_rows_side_by_side(bench, invoice):
    said = printed(bench, "show", invoice["run"], "t0")
    assert f"missed {json.dumps(line(0))} misread {json.dumps(line(1))} {json.dumps(line(1, amount=7))} amount" in said
    assert f"invented {json.dumps(line(77))}" in said


def test_no_report_judges_a_reply_again(bench, invoice, monkeypatch):
    def refuse(*_):
        raise AssertionError("a reply was judged")

    monkeypatch.setitem(registry.KINDS, "fields", replace(fields.KIND, judge=refuse))
    monkeypatch.setattr(fields.KIND.fields, "compared", refuse)
    shutil.rmtree(bench.home / "figures")
    assert counts(bench.json("report", "lists-1")["results"][0]) == counts(invoice)
    assert len(bench.json("show", invoice["run"], "t0")["cases"][0]["lists"][0]["items"]) == 21


def test_an_amendment_stores_new_parts(bench, invoice):
    corrected = listing(bench, [{"total": 5, "lines": list(map(line, range(2, 20)))}])
    bench.run("edition", "amend", "lists-1", "--family", corrected, "--reason", "two lines too many", status=0)
    assert counts(bench.json("report", "lists-1")["results"][0]) == [("lines", 18, 18, 2)]


def test_a_label_that_is_never_given_is_on_the_sheet_and_bars_delegating(bench, endpoint):
    def labels(number):
        return [f"topic{number % 4}", f"mood{number % 3}"]

    endpoint.script = lambda request: json.dumps(labels(ticket_in(request)))
    answers = [[*labels(number), *(["urgent"] if number < 3 else [])] for number in range(200)]
    result = result_on(bench, endpoint, listing(bench, answers, unordered=True))
    assert (result["advice"], counts(result)) == ("review", [("", 403, 400, 0)])
    assert result["lists"][0]["labels"][0] == {"field": "", "name": "urgent", "expected": 3, "found": 0, "extra": 0}
    assert "it is wrong in all 3 cases of urgent" in opening(bench, "lists-1")
    assert "urgent 3 0 0 never found" in printed(bench, "report", "lists-1")


def test_a_misread_row_that_has_its_label_does_not_lose_the_label(bench, endpoint):
    def rows(number, slip=0):
        return [line(number + 30, kind="freight" if number < 3 else "goods", amount=100 + number + slip)]

    endpoint.script = lambda request: json.dumps(rows(n := ticket_in(request), slip=n < 3))
    result = result_on(bench, endpoint, listing(bench, map(rows, range(20))))
    assert {label["name"]: label["correct"] for label in result["slices"]} == {"freight": 3, "goods": 17}


def names_in(number):
    """Of 500 texts, 117 hold 144 names."""
    return [f"Person {number}{letter}" for letter in "ab"[: (number < 117) + (number < 27)]]


def redacted(bench, endpoint, script, **terms):
    endpoint.script = lambda request: json.dumps({"names": script(ticket_in(request))})
    return result_on(
        bench, endpoint, listing(bench, [{"names": names_in(n)} for n in range(500)], unordered=True, **terms)
    )


@long
def test_a_redactor_that_misses_names_is_not_delegated(bench, endpoint):
    result = redacted(bench, endpoint, lambda number: names_in(number)[6 <= number < 27 :])
    assert (result["score"], result["advice"], counts(result)) == (95.8, "review", [("names", 144, 123, 0)])
    assert "21 of 144 items of names missed (14.6%)" in opening(bench, "lists-1")


@pytest.mark.parametrize(
    ("every", "terms", "advice"),
    [
        (20, {"allow_extra": ["names"]}, "delegate"),
        pytest.param(20, {}, "review", marks=long),
        pytest.param(2, {"allow_extra": ["names"]}, "keep_with_a_person", marks=long),
    ],
)
def test_a_redactor_that_takes_a_few_words_too_many_can_be_delegated(bench, endpoint, every, terms, advice):
    result = redacted(bench, endpoint, lambda n: [*names_in(n), *([] if n % every else ["Monday"])], **terms)
    assert (result["advice"], counts(result)) == (advice, [("names", 144, 144, 500 // every)])
    assert ("250 of 394 items of names that it gives are extra" in opening(bench, "lists-1")) == (every == 2)


def test_a_few_lists_among_many_empty_ones_prove_too_little(bench, endpoint):
    endpoint.script = lambda request: says(json.dumps(names_in(ticket_in(request) + 107)))
    result = result_on(bench, endpoint, listing(bench, [names_in(number + 107) for number in range(100)]))
    assert (result["score"], result["advice"], result["cases_to_prove"]) == (100, "review", 620)


@long
def test_real_labels_are_counted_as_a_plain_comparison_of_sets_counts_them(bench, endpoint):
    rows = json.loads(min(outside_data("data/nlupp").glob("*.json")).read_text())
    answers = [row.get("intents", []) for row in rows]
    given = [
        [*labels[1:], "pin"] if number % 3 == 0 and "pin" not in labels else labels
        for number, labels in enumerate(answers)
    ]
    endpoint.script = lambda request: json.dumps(given[ticket_in(request)][::-1])
    pairs = [(set(wanted), set(said)) for wanted, said in zip(answers, given, strict=True)]
    found, extra = sum(len(a & b) for a, b in pairs), sum(len(b - a) for a, b in pairs)
    result = result_on(bench, endpoint, listing(bench, answers, unordered=True))
    assert counts(result) == [("", sum(map(len, answers)), found, extra)]
    assert next(label for label in result["lists"][0]["labels"] if label["name"] == "pin")["extra"] == extra
