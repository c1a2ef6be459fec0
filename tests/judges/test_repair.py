import json
import sys
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judges import MAX_REPLY_CHARS, Refused, Repaired, exact_json, repair
from tests.support.optional import ROOT, long, outside_data

# Model-written and model-labelled.
CASES = [
    json.loads(line, parse_float=Decimal)
    for line in (ROOT / "tests/data/repair-cases.jsonl").read_text().split("\n")
    if line
]

TRICKY = ["{", "}", "[", "]", '"', "'", "\\", ",", ":", "\n", " ", "a", "1", "//", "/*", "#", "```", "“", "”", "True"]
TRICKY += ["<think>", "</think>", "<|im_end|>", "[1]", '{"a": 1}', "\\_", "C:\\", "\u200b"]
strings = st.text(max_size=8) | st.lists(st.sampled_from(TRICKY), max_size=6).map("".join)
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | strings
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(strings, inner, max_size=3), max_leaves=8
)
objects = st.dictionaries(strings, values, max_size=4)
layouts = st.fixed_dictionaries({"indent": st.sampled_from([None, 2]), "ensure_ascii": st.booleans()})
seeded = settings(max_examples=150, derandomize=True, deadline=None)

WRAPPERS = [
    ("```json\n", "\n```"),
    ("Here it is: ", "\nHope that's useful."),
    ('<think>Maybe {"x": [1</think>\n', "<|im_end|>"),
    ("Rows [1, 2] are headers.\n</think>\n", ""),
    ("\ufeff", "\u200b"),
]


def typed(value):
    """Python thinks that True == 1; a comparison of typed values does not."""
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    return (isinstance(value, bool), value)


def assert_value(text, expected):
    result = repair(text)
    assert isinstance(result, Repaired), result
    assert typed(result.value) == typed(expected)
    return result


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_labelled_case(case):
    if "refuse" in case["expect"]:
        assert repair(case["text"]).reason == case["expect"]["refuse"]
    else:
        assert bool(assert_value(case["text"], case["expect"]["value"]).fixes) == (case["kind"] != "valid")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (r'{"dir": "C:\Users\ana\datos"}', {"dir": r"C:\Users\ana\datos"}),
        (r'{"dir": "D:\nuevas\copias"}', {"dir": r"D:\nuevas\copias"}),
        (r'{"dir": "D:\_copias"}', {"dir": r"D:\_copias"}),
        (r'{"pattern": "\d+\.\d\_"}', {"pattern": r"\d+\.\d\_"}),
        (r"{'a': 'caf\xe9 \'x\''}", {"a": "café 'x'"}),
        ('{"a": "Dijo "hola", y se fue", "b": 1}', {"a": 'Dijo "hola", y se fue', "b": 1}),
        ('{"a": "el plan "Pyme"", "b": "Monitor 24""}', {"a": 'el plan "Pyme"', "b": 'Monitor 24"'}),
        ('{"a": "tubo 2" #5 largo",\n"b": 1}', {"a": 'tubo 2" #5 largo', "b": 1}),
        ("{'a': 'It's the clients' copy'}", {"a": "It's the clients' copy"}),
        ("{‘a’: ‘It’s late’}", {"a": "It’s late"}),
        ("{“a”: “dijo “sí” hoy”}", {"a": "dijo “sí” hoy"}),
        ('{"a": "x" "b": 2 "c": 3}', {"a": "x", "b": 2, "c": 3}),
        ('["a"\n "b"\n 3]', ["a", "b", 3]),
        ('{"a": "x" // it\'s "fine"\n}', {"a": "x"}),
        ("{due date: null, first-name: 'A'}", {"due date": None, "first-name": "A"}),
        ('As [1] says, and [the list](x): {"a": 1}', {"a": 1}),
        ('Dear {{name}}, [10:30] {"a": 1}', {"a": 1}),
        ('Shape {total: amount}:\n```json\n{"total": 1}\n```', {"total": 1}),
        ('Draft {"a": "b" ... no.\n</think>\n{"a": "c"}', {"a": "c"}),
        ('Draft ["b" or so\n</think>\n["c"]', ["c"]),
        ('[THINK]{"a": 1}[/THINK]{"a": 2}', {"a": 2}),
        ('<|channel|>analysis<|message|>[1]<|end|><|channel|>final<|message|>{"a": 2}', {"a": 2}),
        ("<think>x</think>\n```json\n42\n```", 42),
        ('```json\n{"a": "\\ud83d\\ude00"}', {"a": "😀"}),
    ],
)
def test_mends(text, value):
    assert_value(text, value)


@pytest.mark.parametrize(
    "text",
    [
        r'{"a": "docs\new\data"}',
        '{"a": "x, "b": 1}',
        '{"a": "x" or "y"}',
        '{"a": "he said "hi", "b": 2}',
        '["a" "b"]',
        "[1 234]",
        "[1,050,]",
        '{"a": 007}',
        '{"a": NaN}',
        '{"a": 5%}',
        '{"a": 2 + 3}',
        '{"a": 2025-03-04}',
        '{"a": [1, 2, ...]}',
        '{"a": paid, "items": [1, 2]}',
        '[first, {"a": 1}]',
        '{"a": 1}, "b": 2}',
        '"a": 1, "b": [1]}',
        "[#urgent,\n #late\n]",
        "I think [5]. No: [5, 6]",
        '{"a": 1}\n```json\n{"a": 2}\n```',
        '{"a": 1}\n{"a":',
        '{"a": 1}<think>wait</think>{"a": 2}',
        '{"t": "a </think> [1]", "n": 1,234}',
        '{"a": 1}</think>',
        '{"a": 1e99999999999999999999999}',
    ],
)
def test_refuses_what_has_no_single_reading(text):
    assert isinstance(repair(text), Refused)


def test_fixes_are_named():
    text = "<think>x</think>Sure:\n```json\n{a: 'b', “c”: True, /* d */}\n```</s>"
    assert set(repair(text).fixes) == {
        *("reasoning", "prose", "fence", "end_token", "unquoted_keys", "single_quotes"),
        *("smart_quotes", "python_literals", "comments", "trailing_comma"),
    }


def test_numbers_keep_their_digits():
    numbers = "1.10, 0.0000001, 1e3, -0, 12345678901234567890.123456789, " + "9" * 5000
    assert exact_json.dumps(repair(f"```\n[{numbers},]\n```").value) == f"[{numbers}]"


def test_json_test_suite_is_left_alone():
    files = sorted(outside_data("data/jsontestsuite").glob("y_*.json"))
    assert len(files) == 95
    for file in files:
        text = file.read_bytes().decode()
        if file.name == "y_object_duplicated_key.json":
            assert repair(text).reason == "ambiguous"
        else:
            assert assert_value(text, json.loads(text, parse_float=Decimal)).fixes == ()


@seeded
@given(values, layouts)
def test_valid_json_is_never_changed(value, layout):
    text = json.dumps(value, **layout)
    assert assert_value(text, json.loads(text, parse_float=Decimal)).fixes == ()


@seeded
@given(objects, layouts, st.sampled_from(WRAPPERS))
def test_a_wrapper_never_changes_the_value(value, layout, wrapper):
    text = json.dumps(value, **layout)
    assert_value(wrapper[0] + text + wrapper[1], json.loads(text, parse_float=Decimal))


@seeded
@given(objects)
def test_python_spelling_gives_the_same_value(value):
    whole = {"answer": value}  # a single-quoted key tells that the escapes after it are Python's
    assert_value(repr(whole), json.loads(json.dumps(whole), parse_float=Decimal))


@long
@seeded
@given(objects, layouts, st.sampled_from(["", *(wrapper[0] for wrapper in WRAPPERS)]), st.booleans())
def test_no_proper_prefix_of_an_object_is_accepted(value, layout, opening, as_python):
    text = repr({"answer": value}) if as_python else json.dumps(value, **layout)
    for end in range(1, len(text)):
        result = repair(opening + text[:end])
        assert isinstance(result, Refused), text[:end]
        assert result.reason == "truncated", text[:end]


@seeded
@given(st.lists(st.sampled_from(TRICKY), max_size=30).map("".join))
def test_any_text_gets_an_answer_that_is_valid_json_or_a_refusal(text):
    result = repair(text)
    assert isinstance(result, Refused) or exact_json.same(
        exact_json.loads(exact_json.dumps(result.value)), result.value
    )


def test_limits_are_refusals():
    assert "2,000,000" in repair(f'["{"a" * MAX_REPLY_CHARS}"]').detail
    assert isinstance(repair("[" * 100 + "]" * 100), Repaired)
    for depth in (101, 100_000):
        assert "100 levels" in repair("[" * depth + "]" * depth).detail


@pytest.mark.parametrize("unit", ["{x} ", "[[x", '["a </think>', '"a" ', "[1] a", "<think></think>", "{ ", "[1,"])
def test_work_grows_linearly(unit):
    def calls(repeats):
        count = 0

        def tally(*_):
            nonlocal count
            count += 1

        sys.setprofile(tally)
        try:
            repair(unit * repeats)
        finally:
            sys.setprofile(None)
        return count

    calls(1)  # compiles the patterns
    assert calls(2000) <= 4.2 * calls(500)
