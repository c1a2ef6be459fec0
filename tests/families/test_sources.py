import json

import pytest

from families import read_family
from tests.support.optional import outside_data


def judge(bench, family, replies, status=0):
    lines = "".join(json.dumps({"id": case, "content": content}) + "\n" for case, content in replies.items())
    return bench.json("judge", family, "--responses", bench.write("responses.jsonl", lines), status=status)


def outcomes(judged):
    return [case["outcome"] for case in judged["cases"]]


def test_a_cell_matches_its_value_and_its_text_but_a_code_keeps_its_zeros(bench):
    table = bench.write(
        "t.csv",
        "\ufeffId,Prompt,expected.total,expected.code,expected.paid,expected.note,expected.tags,remark\r\n"
        + "".join(f'{case},"Two, lines\nhere",1190.50,00317,TRUE,,"[""x""]",mine\r\n\r\n' for case in "abcd"),
    )
    right = {"total": 1190.5, "code": "00317", "paid": True, "note": None, "tags": ["X"]}
    replies = {
        "a": right,
        "b": right | {"total": "1190.50", "paid": "true", "note": ""},
        "c": right | {"code": 317},
        "d": right | {"paid": 1},
    }
    judged = judge(bench, table, {case: json.dumps(reply) for case, reply in replies.items()})
    assert outcomes(judged) == ["correct", "correct", "incorrect", "incorrect"]
    assert read_family(str(table)).cases[0].material["prompt"] == "Two, lines\nhere"


def test_a_table_without_ids_numbers_its_cases(bench):
    table = bench.write("t.csv", "prompt,expected\nCapital of Peru?,Lima\nSix times seven?,42\n")
    assert outcomes(judge(bench, table, {"1": "lima", "2": "42.0"})) == ["correct", "correct"]


def test_the_model_is_told_the_fields_and_nothing_about_one_case(bench):
    cases = [
        {"id": "a", "prompt": "x", "expected": {"due": None}},
        {"id": "b", "prompt": "y", "expected": {"due": "May"}},
    ]
    first, second = read_family(str(bench.family("f", cases))).cases
    assert first.material["system"] == second.material["system"]
    assert first.material["system"].endswith('{"due": string or null}')


def test_rules_of_the_family_and_of_a_case_both_hold(bench):
    case = {"id": 7, "prompt": "x", "expected": {"n": 1, "tags": ["a", "b"], "unit": "kg"}, "category": "mine"}
    family = bench.family("f", [case | {"unordered": ["tags"]}], tolerance=0.5, accept={"unit": ["kilo"]})
    assert outcomes(judge(bench, family, {"7": '{"n": 1.5, "tags": ["b", "a"], "unit": "Kilo"}'})) == ["correct"]


def test_scores_are_weighted_by_case_or_by_field_and_a_missing_response_counts(bench):
    cases = [
        {"id": name, "prompt": "x", "expected": {"p": 1, "q": 2}, "weight": w}
        for name, w in zip("abc", (1, 3, 4), strict=True)
    ]
    replies = {"a": '{"p": 1, "q": 2}', "b": '{"p": 1, "q": 0}'}
    by_case = judge(bench, bench.family("f", cases), replies)
    by_field = judge(bench, bench.family("f", cases, score="fields"), replies)
    assert (by_case["score"], by_case["points"], by_case["max_points"]) == (12.5, 1, 8)
    assert (by_field["score"], by_field["points"], by_field["max_points"]) == (31.25, 5, 16)
    assert outcomes(by_field) == ["correct", "incorrect", "no_delivery"]


def test_a_cut_off_response_earns_nothing(bench):
    line = json.dumps({"id": "c1", "content": '{"sum": 101}', "finish_reason": "length"})
    judged = bench.json("judge", bench.sums(1, score="fields"), "--responses", bench.write("r.jsonl", line))
    assert (outcomes(judged), judged["points"]) == (["no_delivery"], 0)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('{"id": "c9", "content": ""}', "no case 'c9'"),
        ('{"id": "c1", "content": ""}\n' * 2, "line 2: a second response"),
    ],
)
def test_responses_that_cannot_be_matched_are_refused(bench, lines, message):
    assert message in bench.error("judge", bench.sums(), "--responses", bench.write("r.jsonl", lines))


GOOD = '{"id": "a", "prompt": "x", "expected": {"total": 1}}\n'


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("f/cases.jsonl", GOOD + '{"id": "b", "prompt"\n', "cases.jsonl, line 2: not valid JSON"),
        ("f/cases.jsonl", GOOD + "\n" + GOOD, "line 3: the id 'a' is a duplicate, first used at"),
        ("f/cases.jsonl", '{"id": "a", "promt": "x", "expected": 1}', "unknown key 'promt'. Did you mean 'prompt'?"),
        ("f/cases.jsonl", '{"id": "a", "prompt": "x"}', "line 1: the expected answer is empty"),
        ("f/cases.jsonl", '{"prompt": "x", "expected": {"a": 1, "a": 2}}', 'the key "a" has two different values'),
        ("f/cases.jsonl", '{"prompt": "x", "expected": 1, "weight": -1}', "weight is -1"),
        ("f/cases.jsonl", '{"prompt": "x", "expected": ""}', "the expected answer is empty"),
        ("f/cases.jsonl", GOOD.replace("}}", '}, "accept": {"totl": [2]}}'), "Did you mean 'total'?"),
        ("f/cases.jsonl", "", "has no cases"),
        ("f/family.toml", "treshold = 90", "family.toml: unknown key 'treshold'. Did you mean 'threshold'?"),
        ("f/family.toml", "threshold = 101", "threshold is 101"),
        ("f/family.toml", "threshold = nan", "threshold is NaN"),
        ("f/family.toml", 'kind = "feilds"', "Did you mean 'fields'?"),
        ("f/family.toml", "accept = {total = [2025-03-04]}", "Put dates and times in quotes"),
        ("f/family.toml", 'name = "a\n', "line 1"),
        ("t.csv", "question;expected\na;b\n", "which column holds what is asked"),
        ("t.csv", "prompt,expected\na,b\nc,d,e\n", "t.csv, line 3: 3 cells under 2 columns"),
        ("t.csv", 'prompt,expected\n"a,b\n', "t.csv, line 2"),
        ("t.csv", "prompt,expected.a,expcted.b\nx,1,2\n", "'expcted.b' would be ignored"),
        ("t.csv", 'prompt,expected.a\nx,"1,234"\n', "line 2: expected.a is '1,234'"),
        ("t.docx", "", "Use .csv"),
    ],
)
def test_a_broken_family_gets_one_message_and_stores_nothing(bench, file, text, message):
    bench.write("f/cases.jsonl", GOOD)
    bench.write("f/family.toml", "")
    bench.write(file, text)
    assert message in bench.error("edition", "freeze", "e", "--family", file.partition("/")[0])
    assert bench.json("edition", "list")["items"] == []


def test_text_in_an_unknown_encoding_is_refused_not_garbled(bench):
    (bench.folder / "t.csv").write_bytes("prompt,expected\nx,Москва\n".encode("cp1251"))
    assert "line 2: the text is not UTF-8" in bench.error("edition", "freeze", "e", "--family", "t.csv")


def test_a_sidecar_suite_keeps_its_budgets_and_semantic_fields(bench):
    case = {"id": "a", "category": "c", "min_ctx": None, "prompt": "x", "expected": {"ok": True}}
    bench.write("suite/cases.jsonl", json.dumps(case | {"max_tokens": 70, "semantic_fields": ["why"]}))
    family = read_family("suite")
    assert (family.terms.max_output_tokens, family.cases[0].material["max_output_tokens"]) == (8192, 70)
    judged = judge(bench, "suite", {"a": '{"ok": true, "why": ""}'})
    assert (judged["points"], judged["max_points"]) == (1, 2)


def test_the_published_sidecar_scores_are_reproduced(bench):
    data = outside_data("data/sidecar")
    compared, totals = 0, []
    for folder in sorted((data / "results/raw").iterdir()):
        published = [json.loads(line) for line in (folder / "results.jsonl").read_text().splitlines()]
        replies = {
            line["case_id"]: json.loads((folder / line["raw_response_file"]).read_text())["choices"][0]["message"][
                "content"
            ]
            for line in published
            if line["raw_response_file"]
        }
        judged = judge(bench, data / "sidecar-companion-v1", replies)
        assert {case["id"]: case["points"] for case in judged["cases"]} == {
            line["case_id"]: line["weighted_score"] for line in published
        }
        compared += len(published)
        totals.append((judged["points"], judged["max_points"]))
    assert compared == 60
    assert sorted(totals) == [(30, 48), (36, 48), (36, 48), (45, 48), (45, 48), (45, 48)]


def test_repair_answers_each_line_and_keeps_digits(bench):
    lines = json.dumps({"text": "```\n{'a': 1.10}\n```"}) + "\n" + json.dumps({"text": '{"a": '})
    assert bench.run("repair", "--lines", stdin=lines, status=0).out.splitlines() == [
        '{"value": {"a": 1.10}, "fixes": ["fence", "single_quotes"]}',
        '{"refused": "truncated"}',
    ]
    assert bench.run("repair", "--json", stdin="[1]").json == {"value": [1], "fixes": []}
    assert "Line 1" in bench.run("repair", "--lines", stdin="oops", status=2).err
