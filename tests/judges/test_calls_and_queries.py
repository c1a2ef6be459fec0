import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from families import FamilyError, kind_of, read_family
from families.family import Answer
from judges import Outcome, ToolCall
from judges.checks.sql import has_tie_at_limit, judge_query

pytestmark = pytest.mark.usefixtures("in_scratch_folder")

BOX = {"type": "object", "properties": {"w": {"type": "number"}, "unit": {"type": "string", "default": "cm"}}}
SHIP = {
    "type": "object",
    "$defs": {"Box": BOX},
    "required": ["city"],
    "properties": {
        "city": {"type": "string"},
        "speed": {"type": "string", "default": "normal"},
        "note": {"type": "string"},
        "most": {"type": ["integer", "null"], "default": 10},
        "box": BOX,
        "boxes": {"type": "array", "items": {"$ref": "#/$defs/Box"}},
        "spare": {"anyOf": [{"$ref": "#/$defs/Box"}, {"type": "null"}]},
        "free": {"type": "object"},
    },
}


def shipping(expected, accept=None, declared=""):
    Path("tools.json").write_text(json.dumps([{"type": "function", "function": {"name": "ship", "parameters": SHIP}}]))
    Path("family.toml").write_text(f'name = "f"\nkind = "calls"\ntools = "tools.json"\n{declared}')
    calls = [{"name": "ship", "arguments": arguments} for arguments in expected]
    Path("cases.jsonl").write_text(json.dumps({"prompt": "?", "expected": calls, "accept": accept or {}}))
    return read_family("./family.toml")


def passes(family, *made):
    answer = Answer("", tool_calls=[ToolCall("", "ship", json.dumps(arguments)) for arguments in made])
    return kind_of("calls").judge(family.terms, family.cases[0], [answer], None).outcome is Outcome.CORRECT


@pytest.mark.parametrize(
    ("expected", "given", "accept", "is_right"),
    [
        ({}, {"speed": None}, {}, True),
        ({}, {"note": None}, {}, True),
        ({"speed": "fast"}, {"speed": None}, {}, False),
        ({}, {"city": None}, {}, False),
        ({}, {"most": None}, {}, False),
        ({"box": {"w": 1}}, {"box": {"w": 1, "unit": "cm"}}, {}, True),
        ({"box": {"w": 1, "unit": "cm"}}, {"box": {"w": 1, "unit": None}}, {}, True),
        ({"box": {"w": 1}}, {"box": {"w": 1, "unit": "in"}}, {}, False),
        ({"box": {"w": 1, "unit": "in"}}, {"box": {"w": 1}}, {}, False),
        (
            {"boxes": [{"w": 1}, {"w": 2, "unit": "in"}]},
            {"boxes": [{"w": 1, "unit": "cm"}, {"w": 2, "unit": "in"}]},
            {},
            True,
        ),
        (
            {"boxes": [{"w": 1}, {"w": 2, "unit": "in"}]},
            {"boxes": [{"w": 1, "unit": "in"}, {"w": 2, "unit": "in"}]},
            {},
            False,
        ),
        ({"spare": {"w": 1}}, {"spare": {"w": 1, "unit": "cm"}}, {}, True),
        ({"free": {"a": 1}}, {"free": {"a": 1, "b": None}}, {}, True),
        ({"free": {"a": 1}}, {"free": {"a": 1, "b": "none"}}, {}, False),
        ({"box": {"w": 1}}, {"box": [{"w": 1}]}, {}, True),
        ({"box": {"w": 1}}, {"box": [{"w": 1, "unit": "in"}]}, {}, False),
        ({"box": {"w": 1}}, {"box": [{"w": 1, "h": 2}]}, {}, False),
        ({"free": {"a": 1}}, {"free": [{"a": 1, "b": 2}]}, {}, False),
        ({"boxes": [{"w": 1}]}, {"boxes": {"w": 1, "h": 2}}, {}, False),
        ({}, {"note": ""}, {}, True),
        ({}, {"note": "NA"}, {}, False),
        ({}, {"note": ["unknown"]}, {}, False),
        ({"speed": "fast"}, {}, {"speed": [None]}, True),
        ({}, {"note": "x"}, {"note": ["x"]}, True),
        ({}, {"speed": "usual"}, {"speed": {"normal": ["usual"]}}, True),
        ({"box": {"w": 1}}, {"box": {"w": 10, "unit": "mm"}}, {"box": [{"w": 10, "unit": "mm"}]}, True),
        ({"box": {"w": 1}}, {"box": {"w": 1, "unit": "mm"}}, {"box": [{"w": 10, "unit": "mm"}]}, False),
        ({"boxes": [{"unit": "in"}, {}]}, {"boxes": [{"unit": "inch"}, {}]}, {"boxes.unit": {"in": ["inch"]}}, True),
        ({"boxes": [{"unit": "in"}, {}]}, {"boxes": [{"unit": "inch"}] * 2}, {"boxes.unit": {"in": ["inch"]}}, False),
    ],
)
def test_a_call_is_judged_by_what_its_function_receives(expected, given, accept, is_right):
    assert passes(shipping([{"city": "Graz"} | expected], accept), {"city": "Graz"} | given) is is_right


@pytest.mark.parametrize(
    "rule",
    [
        {"declared": 'accept.city = { Vienna = ["Wien"] }'},
        {"accept": {"city": {"Vienna": ["Wien"]}}},
        {"accept": {"0.city": ["Wien"]}},
    ],
)
def test_another_right_value_holds_only_for_its_own_call(rule):
    family = shipping([{"city": "Vienna"}, {"city": "Linz"}], **rule)
    pairs = [("Linz", "Wien"), ("Vienna", "Linz"), ("Wien", "Wien"), ("Vienna", "Wien")]
    assert [passes(family, *({"city": city} for city in pair)) for pair in pairs] == [True, True, False, False]


@pytest.mark.parametrize(
    ("path", "message"), [("city", "as in '0.city'"), ("2.city", "no expected call"), ("0.town", "no tool has")]
)
def test_another_right_value_without_one_owner_is_refused(path, message):
    with pytest.raises(FamilyError, match=message):
        shipping([{"city": "Vienna"}, {"city": "Linz"}], {path: ["Wien"]})


@pytest.fixture(scope="module")
def sales():
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create table sale(rep, city, amount)")
        rows = [("Ada", "Graz", 90), ("Bo", "Graz", 90), ("Cy", "Linz", 40), ("Di", "Linz", 10), ("Ed", "Wels", 10)]
        database.executemany("insert into sale values (?, ?, ?)", rows)
        return database.serialize()


BY_CITY = "select city, sum(amount), count(*) from sale group by city"
RANGE = "select min(amount) as low, max(amount) as high from sale"
TOP = "select rep from sale order by amount desc"
OF_THE_TOP = f"select rep, city from sale where rep = ({TOP} limit 1)"


@pytest.mark.parametrize(
    ("reference", "query", "is_right"),
    [
        (BY_CITY, "select count(rep) n, SUM( s.amount ) as total, s.city from sale s group by 3", True),
        (
            BY_CITY,
            "with t as (select city c, count(1) n, round(sum(amount)) s from sale group by 1) select n,c,s from t",
            True,
        ),
        (BY_CITY, "select sum(amount) + 1 as total, count(*), city from sale group by city", False),
        (RANGE, 'select max(amount) "The most", min(amount) from sale', True),
        (RANGE, "select max(amount) as low, min(amount) as high from sale", False),
        ("select 1 + 1, 1 + 2", "select 3, 2", False),
        (f"{TOP} limit 1", f"{TOP}, rep limit 1", True),
        (f"{TOP} limit 1; -- the best", f"{TOP}, rep desc limit 1", True),
        (f"{TOP} limit 1", "select 'Cy'", False),
        (f"{TOP} limit 1", f"{TOP} limit 2", False),
        (f"{TOP}, rep limit 1", "select 'Bo'", False),
        (f"{TOP} limit 2", "values ('Ada'), ('Ada')", False),
        (f"{TOP} limit 4", "values ('Bo'), ('Ada'), ('Cy'), ('Ed')", True),
        (f"{TOP} limit 4", "values ('Bo'), ('Ada'), ('Di'), ('Ed')", False),
        (f"{TOP} limit 2 offset 2", "values ('Cy'), ('Ed')", True),
        (f"{TOP} limit 1, 2", "values ('Ada'), ('Cy')", True),
        (f"{TOP} limit 1 offset 2", "select 'Bo'", False),
        (OF_THE_TOP, "select 'Bo', 'Graz'", True),
        (OF_THE_TOP, "select 'Cy', 'Linz'", False),
    ],
)
def test_a_query_may_reorder_columns_and_keep_any_tied_row(sales, reference, query, is_right):
    assert (judge_query(sales, reference, query).outcome is Outcome.CORRECT) is is_right


def test_a_tie_at_a_limit_is_noticed(sales):
    references = [f"{TOP} limit 1", f"{TOP} limit 2", OF_THE_TOP, TOP]
    assert [has_tie_at_limit(sales, reference) for reference in references] == [True, False, True, False]
