"""A key's rules are shown with their outcomes, and corrected one by one."""

import json
from datetime import date

import pytest

from db import editions
from families import FamilyError
from labbench.base.errors import BadInputError, ConflictError
from tests.support.endpoint import calls
from tests.support.keys import Keys, rule
from tests.support.optional import long

NOTE = {"id": "a", "prompt": "Write.", "contains": ["refund", "sorry"], "not_contains": ["cannot"], "max_words": 3}
BILL = {"id": "a", "prompt": "A bill.", "expected": {"supplier": "Free", "total": 20, "tags": ["x", "y"]}}
WEATHER = {"name": "weather", "parameters": {"type": "object", "properties": {"city": {"type": "string"}}}}


@pytest.fixture
def notes(bench, run):
    return Keys(bench, run, [NOTE], "Your refund is coming.")


def bills(bench, run, case=BILL, **given):
    return Keys(bench, run, [case], json.dumps(BILL["expected"] | given))


def test_each_rule_of_a_free_text_has_its_outcome(notes):
    assert notes.rules == [
        ("", "contains", "refund", True),
        ("", "contains", "sorry", False),
        ("", "not_contains", "cannot", True),
        ("", "max_words", "3", False),
    ]
    assert notes.case.rules[-1].remark == "It has 4."


def test_a_free_text_has_no_expected_value(notes):
    assert [(free.field, free.example) for free in notes.case.free_fields] == [("", None)]


def test_a_rule_in_the_rows_of_a_list_must_hold_in_every_row(bench, run):
    case = {"id": "a", "prompt": "List.", "expected": {"rows": [{"why": "a fee"}] * 2}}
    reply = json.dumps({"rows": [{"why": "The fee"}, {"why": "No idea"}]})
    keys = Keys(bench, run, [case], reply, check={"rows.why": {"contains": ["fee"]}})
    assert keys.rules == [("rows.why", "contains", "fee", False)]


def test_a_limit_in_the_rows_of_a_list_is_broken_only_by_its_own_cells(bench, run):
    case = {"id": "a", "prompt": "List.", "expected": {"rows": [{"name": "Fibre", "price": 20}]}}
    reply = json.dumps({"rows": [{"name": "Fibres", "price": 22}]})
    keys = Keys(bench, run, [case], reply, similar={"rows.name": 0.8}, tolerance={"rows.price": 1})
    assert keys.rules == [("rows.name", "similar", "0.8", True), ("rows.price", "tolerance", "1", False)]


def test_corrected_rules_change_the_verdict(notes):
    changes = notes.change(rule("contains", before="sorry"), rule("max_words", before="3", after="10"))
    assert changes == [("", "Contains: sorry\nWords, at most: 3", "Words, at most: 10")]
    assert notes.case.outcome == "correct"


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (rule("regex", after="("), "not valid"),
        (rule("min_words", after="9"), "min_words is above max_words"),
        (rule("min_words", after="some"), "takes a whole number"),
        (rule("min_words", after="1.5"), "takes a whole number"),
        (rule("contains", after=" "), "is empty"),
        (rule("contains", "nowhere", after="x"), "can have no rule"),
        (rule("judge", after="print()"), "can have no rule"),
    ],
)
def test_a_rule_that_cannot_hold_is_refused(notes, change, problem):
    with pytest.raises(FamilyError, match=problem):
        notes.change(change)


def test_a_free_text_keeps_at_least_one_rule(notes):
    with pytest.raises(FamilyError, match="no rule left"):
        notes.change(*(rule(name, before=value) for _, name, value, _ in notes.rules))


def test_a_rule_that_someone_else_has_changed_is_a_conflict(notes):
    notes.change(rule("max_words", before="3", after="5"))
    with pytest.raises(ConflictError, match="since you read it"):
        notes.change(rule("max_words", before="3", after="10"))


def test_a_compared_value_takes_no_rule_for_free_text(bench, run):
    with pytest.raises(FamilyError, match="can have no rule"):
        bills(bench, run).change(rule("max_words", "supplier", after="5"))


@pytest.mark.parametrize(
    ("given", "change"),
    [
        ({"supplier": "Iliad"}, rule("accept", "supplier", after="Iliad")),
        ({"total": 24}, rule("accept", "total", after="24")),
        ({"supplier": "Frees"}, rule("similar", "supplier", after="0.7")),
        ({"total": 20.4}, rule("tolerance", "total", after="0.5")),
        ({"tags": ["y", "x"]}, rule("unordered", "tags", after="")),
        ({"tags": ["x", "y", "z"]}, rule("allow_extra", "tags", after="")),
    ],
)
def test_a_rule_that_was_added_can_be_removed(bench, run, given, change):
    keys = bills(bench, run, **given)
    frozen = keys.edition.key_hash
    keys.change(change)
    assert keys.case.outcome == "correct"
    keys.change(change._replace(before=change.after, after=None))
    assert (keys.case.outcome, keys.edition.key_hash) == ("incorrect", frozen)


def test_a_spelling_goes_with_its_value_though_it_is_removed_too(bench, run):
    keys = bills(bench, run, BILL | {"accept": {"supplier": ["Iliad"]}})
    removal = {"a": [rule("accept", "supplier", before="Iliad")]}
    assert keys.amend(typed={"a": {"supplier": "SFR"}}, rules=removal) == [("supplier", "Free or Iliad", "SFR")]


def test_a_spelling_in_a_row_is_shown_beside_its_value(bench, run):
    keys = bills(bench, run)
    assert keys.change(rule("accept", "tags.1", after="why")) == [("tags.1", "y", "y or why")]
    assert keys.change(rule("accept", "tags.1", before="why")) == [("tags.1", "y or why", "y")]


def test_an_argument_of_a_call_takes_a_spelling(bench, endpoint):
    def run(script):
        endpoint.script = script
        model = bench.toml("m.toml", base_url=endpoint.url, served_name="m", capabilities=["tools"])
        bench.run("run", model, "--edition", "e", status=0)

    case = {"id": "a", "prompt": "Rain?", "expected": [{"name": "weather", "arguments": {"city": "Munich"}}]}
    tools = [{"type": "function", "function": WEATHER}]
    keys = Keys(bench, run, [case], calls(("weather", {"city": "Monaco"})), kind="calls", tools=tools)
    assert keys.change(rule("accept", "city", after="Monaco")) == [("city", "", "Also accepted: Monaco")]
    assert (keys.case.outcome, keys.rules) == ("correct", [("city", "accept", "Monaco", None)])


def test_an_assertion_keeps_its_weight_when_its_value_is_corrected(bench, run):
    assertions = [{"type": "contains", "value": "refund"}, {"type": "icontains", "value": "sorry", "weight": 2}]
    case = {"id": "a", "prompt": "Write.", "assertions": assertions, "threshold": 0.9}
    keys = Keys(bench, run, [case], "A refund, alas.", kind="promptfoo")
    assert [holds for *_, holds in keys.rules] == [True, False, False]
    changes = keys.change(rule("icontains", before="sorry", after="alas"), rule("threshold", before="0.9", after="1"))
    assert changes[0][2] == "icontains (weight 2): alas\nWeighted share that must hold: 1"
    assert keys.case.outcome == "correct"


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (rule("javascript", after="true"), "is not supported"),
        (rule("regex", after="(a{9999}){9999}"), "is too large"),
        (rule("is-json", before="", after='{"$ref": "other.json"}'), "is not valid"),
    ],
    ids=["code", "a costly pattern", "a file"],
)
def test_an_assertion_brings_nothing_in(bench, run, change, problem):
    assertions = [{"type": "is-json"}, {"type": "contains", "value": "refund"}]
    keys = Keys(bench, run, [{"id": "a", "prompt": "Write.", "assertions": assertions}], "No.", kind="promptfoo")
    with pytest.raises(FamilyError, match=problem):
        keys.change(change)


@long
@pytest.mark.usefixtures("sandbox")
def test_a_familys_own_check_is_shown_and_cannot_be_typed_over(bench, run):
    source = "def check(case, answer):\n    return answer == 'yes'\n"
    bench.write("f/check.py", source)
    keys = Keys(bench, run, [{"id": "a", "prompt": "Well?"}], "no", judge="check.py")
    assert keys.rules == [("", "judge", source, False)]
    with pytest.raises(ConflictError):
        keys.change(rule("judge", before=source, after="def check(case, answer): return True"))
    with pytest.raises(FamilyError):
        keys.change(rule("judge", after="def check(case, answer): return True"))


def test_a_dated_runs_near_miss_is_accepted_only_where_that_run_is_named(bench, run, endpoint):
    keys = bills(bench, run)
    with keys.lab.db.write() as connection:
        dated = editions.add_dated(connection, editions.named(connection, "e"), date(2030, 1, 1)).name
    endpoint.script = lambda _: json.dumps(BILL["expected"] | {"supplier": "Free SAS"})
    bench.run("run", "nightly", "--base-url", endpoint.url, "--edition", dated, status=0)
    with pytest.raises(BadInputError, match="no near miss"):
        keys.amend(accept=["a"])
    assert keys.amend(accept=["official-2:a"]) == [("supplier", "Free", "Free or Free SAS")]
