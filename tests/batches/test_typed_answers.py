"""A person's answers to new items: how they are read, and by which rules a model's are judged against them."""

import json
from datetime import date
from decimal import Decimal

import pytest

from families import FamilyError, judge_case, read_family
from families.kinds.answered import KeyMaker
from families.kinds.items import pattern_of
from families.readers.tables.cells import text_cell, typed_cell
from families.typed_answers import AnswerTypist, Habits, Typed
from judges import Outcome, exact_json

RIGHT = {"name": "Acme Limited", "total": 12.5, "due": "2026-03-04", "paid": True, "code": "00317", "tags": ["a", "b"]}


@pytest.fixture
def keys(bench):
    others = {"name": "Bolt", "total": 3, "code": "10400", "kind": "credit"}
    cases = [
        {"prompt": "One", "expected": RIGHT | {"kind": "bill"}, "accept": {"kind": ["credit"]}},
        {"prompt": "Two", "expected": RIGHT | others},
    ]
    rules = {"tolerance": {"total": 0.05}, "similar": {"name": 0.8}, "unordered": ["tags"], "date_fields": ["due"]}
    rules |= {"accept": {"kind": {"bill": ["invoice"]}}, "labels": {"kind": ["bill", "credit"]}}
    return KeyMaker(read_family(str(bench.family("bills", cases, **rules))))


def read(keys, field, written, habits=Habits(), shown=None, beside=()):  # noqa: B008
    cells = (text_cell(cell) if isinstance(cell, str) else typed_cell(cell) for cell in (written, *beside))
    rows = [Typed({field: cell}, {field: shown}) for cell in cells]
    return AnswerTypist(keys, rows, habits).values(rows[0])[field]


@pytest.mark.parametrize(
    ("field", "written", "context", "meant"),
    [
        ("total", "1.099", {}, Decimal("1.099")),
        ("total", "1.099", {"habits": Habits("comma")}, 1099),
        ("total", "1.099", {"habits": Habits("comma"), "shown": exact_json.Number("1.099")}, 1099),
        ("total", "1.099", {"beside": ["12,50"]}, 1099),
        ("total", 1.099, {"habits": Habits("comma")}, Decimal("1.099")),
        ("total", "1.234,50 €", {}, Decimal("1234.5")),
        ("due", date(2026, 3, 4), {}, "2026-03-04"),
        ("due", "03/04/2026", {"beside": ["12/31/2026"], "habits": Habits(dates="dmy")}, "2026-03-04"),
        ("due", "03/04/2026", {"habits": Habits(other_rows=[{"due": text_cell("31/12/2026")}])}, "2026-04-03"),
        ("due", "03/04/2026", {"shown": "2026-03-04"}, "2026-03-04"),
        ("paid", "WAHR", {}, True),
        ("code", 42, {}, "00042"),
        ("name", "?ód?", {"shown": "Łódź"}, "Łódź"),
        ("name", 7, {"shown": "007"}, "007"),
        ("tags", "b | a", {}, ["b", "a"]),
        ("tags", "", {}, []),
        ("kind", "Invoice", {}, "bill"),
    ],
)
def test_a_cell_is_read_as_the_person_meant_it(keys, field, written, context, meant):
    assert read(keys, field, written, **context) == meant


@pytest.mark.parametrize(
    ("field", "written", "habits", "said"),
    [
        ("total", "1.099", Habits(separator=";"), "can be 1.099 or 1099"),
        ("total", "about ten", Habits(), "Write a number"),
        ("due", "03/04/2026", Habits(), "could be two dates"),
        ("code", "1.23457E+15", Habits(), "lost digits"),
    ],
)
def test_a_cell_that_is_unclear_is_refused(keys, field, written, habits, said):
    with pytest.raises(FamilyError, match=said):
        read(keys, field, written, habits)


@pytest.mark.parametrize(
    ("change", "is_right"),
    [
        ({"total": 12.54}, True),
        ({"total": 12.6}, False),
        ({"name": "Acme Limted"}, True),
        ({"tags": ["b", "a"]}, True),
        ({"tags": ["a"]}, False),
        ({"kind": "invoice"}, True),
        ({"kind": "credit"}, False),
        ({"due": "4 March 2026"}, True),
    ],
)
def test_a_models_answer_is_judged_by_the_rules_of_the_whole_family(keys, change, is_right):
    person, model = (exact_json.loads(json.dumps(RIGHT | {"kind": "bill"} | more)) for more in ({}, change))
    case = keys.case(pattern_of(keys.family), person, {})
    verdict = judge_case(keys.family.terms, case, keys.as_reply(case, model), None)
    assert (verdict.outcome is Outcome.CORRECT) == is_right


def test_a_column_that_was_overlooked_is_not_taken_for_nulls(keys):
    rows = [Typed({"name": text_cell(name), "total": text_cell("1")}, {}) for name in ("", "", "", "null")]
    typist = AnswerTypist(keys, rows, Habits())
    assert (
        typist.values(rows[3]) == AnswerTypist(keys, rows[:1], Habits()).values(rows[0]) == {"name": None, "total": 1}
    )
    with pytest.raises(FamilyError, match="name is empty in most rows"):
        typist.values(rows[0])
