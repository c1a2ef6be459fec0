from decimal import Decimal

import pytest

from judges import AnswerKey, exact_json, judge_fields


def judge(expected, content, **rules):
    return judge_fields(AnswerKey(exact_json.loads(expected), **rules), content)


CENT = {"*": Decimal("0.01")}


@pytest.mark.parametrize(
    ("expected", "right", "wrong", "rules"),
    [
        ('"Straße"', '" STRASSE "', '"Strase"', {}),
        ('"Ñandú"', '"N\u0303andu\u0301"', '"Nandu"', {}),
        ('"A 12"', '"Ａ\u00a012"', '"A 1²"', {}),
        ('"CLP"', '"Peso"', '"USD"', {"accept": {"f": ["peso"]}}),
        ("1190", "1.19e3", '"1.190"', {}),
        ("0.3", "0.30", "0.30000000000000001", {}),
        ("12345678901234567890", "12345678901234567890.0", "12345678901234567891", {}),
        ("1.1", "1.11", "1.1100001", {"tolerance": CENT}),
        ("1e30", "1000000000000000000000000000000.01", "1e999999999", {"tolerance": CENT}),
        ("1", "1.0", "true", {}),
        ("true", "true", "1", {}),
        ("0", "-0", "false", {"tolerance": CENT}),
        ("null", '""', "0", {}),
        ('["a", "b"]', '["A", "b"]', '["b", "a"]', {}),
        ('["a", "a", "b"]', '["b", "a", "a"]', '["b", "b", "a"]', {"unordered": ["f"]}),
        ("[1.01, 1]", "[1, 1.02]", "[1.02, 1.02]", {"unordered": ["f"], "tolerance": CENT}),
        ('{"a": {"b": "x"}}', '{"a": {"b": "X", "c": 1}}', '{"a": {}}', {}),
        ("{}", "{}", '{"a": 1}', {}),
        ('[{"n": 1, "m": 1}]', '[{"n": 2, "m": 1}]', '[{"n": 1, "m": 2}]', {"tolerance": {"f.n": Decimal(1)}}),
        ('["kg", "m"]', '["kilo", "m"]', '["kg", "kilo"]', {"accept": {"f.0": ["kilo"]}}),
        ('"any summary"', '"words"', '" "', {"semantic_fields": ["f"]}),
    ],
)
def test_a_field_accepts_one_answer_and_refuses_its_neighbour(expected, right, wrong, rules):
    assert judge(f'{{"f": {expected}}}', f'{{"f": {right}}}', **rules).outcome == "correct"
    assert judge(f'{{"f": {expected}}}', f'{{"f": {wrong}}}', **rules).outcome == "incorrect"


def test_the_reason_names_each_wrong_field_and_the_right_ones_count():
    verdict = judge('{"a": 1, "b": {"c": [2]}, "d": null}', '```json\n{"a": 1, "b": {"c": [3]}, "extra": 0}\n```')
    assert verdict.reason == "b.c.0: expected 2, got 3; d: is missing"
    assert (verdict.parts_correct, verdict.fixes) == (1, ("fence",))


@pytest.mark.parametrize(
    ("expected", "content", "outcome"),
    [
        ('"Paris"', " paris\n", "correct"),
        ('"Paris"', "<think>Lyon?</think>\n```\nParis\n```<|im_end|>", "correct"),
        ('"Paris"', "Not Paris", "incorrect"),
        ('"Paris"', "<think>Paris</think>Lyon", "incorrect"),
        ('"Paris"', "<think>Paris", "no_delivery"),
        ('"Paris"', "<think>Paris</think> ", "no_delivery"),
        ('"00317"', "317", "incorrect"),
        ("42", "42.0", "correct"),
        ("true", "True", "correct"),
        ("true", "1", "incorrect"),
        ("[1, 2]", "The list: [1, 2]", "correct"),
        ('{"a": 1}', '[{"a": 1}]', "correct"),
        ('{"a": 1}', '[{"a": 1}, {"a": 1}]', "incorrect"),
        ('{"a": 1}', '{"a": 1} {"a": 2}', "no_delivery"),
    ],
)
def test_whole_answers(expected, content, outcome):
    assert judge(expected, content).outcome == outcome
