"""The meanings are those of promptfoo 0.121."""

import csv
import io
import json

import pytest

from families import FamilyError, ReadOptions, kind_of, read_family


def table(*rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


CELLS = [
    ("contains: 18", ["It is 18.", "180"], ["17", "contains"]),
    ("Paris", ["Paris"], ["paris", "Paris.", "Paris\n"]),
    ("Note: none", ["Note: none"], ["none"]),
    ("contains:Paris", ["In Paris"], ["in paris"]),
    ("icontains: PARIS", ["in paris"], ["in Rome"]),
    ("not-contains: sorry", ["Sorry"], ["so sorry"]),
    ('contains-all: a1, "b,2"', ["b,2 a1"], ["a1 b 2"]),
    ("icontains-any: cat,dog", ["A Dog"], ["A bird"]),
    ("not-contains-all: cat,dog", ["cat"], ["dog cat"]),
    ("starts-with: Dear", ["Dear Sir"], [" Dear", "dear"]),
    (r"regex: ^\d{3}$", ["123"], ["123\n", "١٢٣", "1234"]),
    (r"regex: (?<x>a)[^]\k<x>{,2}", ["a\na{,2}"], ["a\na"]),
    ("is-json", ['{"a": 1}', "7"], ['```json\n{"a": 1}\n```', "NaN", "{a: 1}"]),
    ("is-json: {required: [a], properties: {a: {type: integer}}}", ['{"a": 1}'], ['{"a": "1"}', "{}"]),
    ("contains-json", ['So: {"a": {"b": 1}} ok', "{a: 1}"], ["[1]", "none"]),
    ("contains-json: {required: [b]}", ['{"a": 1} {"b": 2}'], ['{"a": {"b": 2}}']),
    ("levenshtein(2): kitten", ["sittin"], ["sitting"]),
    ("levenshtein: kitten", ["kitten"], ["sitten"]),
    ("word-count: 2", ["a b"], ["a b c"]),
    ("equals: {{q}}!", ["Q19!"], ["{{q}}!"]),
]


def test_a_cell_has_the_meaning_that_promptfoo_gives_it(imported):
    rows = [(f"Q{number}", cell) for number, (cell, _, _) in enumerate(CELLS)]
    made = imported("promptfoo", table(("q", "__expected"), *rows), name="t.csv")
    assert [request.messages for request in made.requests] == [[{"role": "user", "content": q}] for q, _ in rows]
    for number, (cell, passing, failing) in enumerate(CELLS):
        assert [reply for reply in passing + failing if made.passes(reply, number)] == passing, cell


def test_a_row_has_several_assertions_and_a_threshold(imported):
    header = ("q", "__expected1", "__expected2", "__threshold", "__prefix")
    rows = [("A", "contains: x", "contains: y", "", "Hi. "), ("B", "contains: x", "contains: y", "0.5", "")]
    made = imported("promptfoo", table(header, *rows), "--prompt", "Say {{q}}", name="t.csv")
    assert made.prompts == ["Hi. Say A", "Say B"]
    assert [made.passes(*given) for given in (("x", 0), ("x y", 0), ("x", 1), ("z", 1))] == [False, True, True, False]


CONFIG = """
description: Replies
prompts: [file://chat.yaml]
providers: [openai:gpt-4o]
defaultTest:
  vars: {shop: Acme}
  assert:
    - $ref: '#/templates/polite'
templates:
  polite: {type: not-icontains, value: stupid}
tests:
  - vars: {text: [No, 010, 'a "b" at {{shop}}']}
    assert: [{type: equals, value: no}]
  - vars: {text: file://note.txt}
    assert:
      - {type: equals, value: {total: 3.50}}
      - {type: contains, value: never, weight: 0}
  - vars: {text: 12:30}
    assert:
      - type: assert-set
        threshold: 0.6
        assert: [{type: contains, value: 3.50, weight: 2}, {type: contains, value: b}]
  - file://more/*.csv
"""


def test_a_configuration_brings_its_prompt_defaults_and_files(bench, imported):
    bench.write("chat.yaml", "- {role: system, content: 'You serve {{shop}}.'}\n- {role: user, content: '{{text}}'}")
    bench.write("note.txt", "A note\n")
    bench.write("more/a.csv", "text,__expected\nLast,contains: z\n")
    made = imported("promptfoo", CONFIG, name="promptfooconfig.yaml")
    assert made.prompts == ["No", "10", 'a "b" at Acme', "A note", "12:30", "Last"]
    assert {request.messages[0]["content"] for request in made.requests} == {"You serve Acme."}
    verdicts = {
        ("no", 0): True,
        ('{"total":3.5}', 3): True,
        ('{"total": 3.5, "more": 1}', 3): False,
        ("3.5", 4): True,
        ("b", 4): False,
        ("z", 5): True,
        ("z, Stupid", 5): False,
    }
    assert {given: made.passes(*given) for given in verdicts} == verdicts


def config(assertions, prompt="{{q}}", **test):
    return json.dumps(
        {
            "prompts": [prompt],
            "tests": [
                {"vars": {"q": "Q", "three": "3", "empty": [], "o": {"items": [1, 2.0]}}, "assert": assertions, **test}
            ],
        }
    )


X = {"type": "contains", "value": "x"}


@pytest.mark.parametrize(
    ("prompt", "asked"),
    [
        ("{{ o.items }} {{ o.items.length }} {{ o | dump }}", '1,2 2 {"items":[1,2.0]}'),
        ("{% for n in o.items %}{{ loop.index }}{% endfor %}{{ none.there }}{{ q == 'Q' }}\n", "12true\n"),
        ("{{ q }}{% if three == 3 and empty %}!{% endif %}", "Q!"),
        ('Reply as {"a": 1} to {{q | lower}}', 'Reply as {"a": 1} to q'),
    ],
)
def test_a_template_is_filled_as_nunjucks_fills_it(imported, prompt, asked):
    assert imported("promptfoo", config([X], prompt), name="c.yaml").prompts == [asked]


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (config([X, {"type": "llm-rubric"}, {"type": "javascript"}]), "--without llm-rubric,javascript"),
        (config([{"type": "assert-set", "assert": [{"type": "not-similar"}]}]), "not supported: similar (1"),
        (config([X | {"transform": "output.trim()"}]), "transform is not supported"),
        (config([X], options={"transform": "output.trim()"}), "transform is not supported"),
        (config([X | {"value": "file://value.py"}]), "an import runs none"),
        (config([{"type": "regex", "value": "(?i)x"}]), "promptfoo's regexes do not know"),
        (config([{"type": "is-json", "value": {"$ref": "other.json"}}]), "The schema of is-json is not valid"),
        (config([]), "it has no assertion"),
        (config([X], "{{ q }} {{ env.HOME }}"), "this machine's variables"),
        (config([X], "{{ q | striptags }}"), "the filter striptags"),
        (config([X], "{{ q.toUpperCase() }}"), ".toUpperCase is not supported"),
        (config([X], "{{ question }}"), "which no test has"),
        ("prompts: [A, B]\ntests: [{assert: [{type: is-json}]}]", "--prompt 1"),
        ("prompts: [A]\ntests: https://example.org/tests.csv", "fetches nothing"),
        ("tests: &a [*a]", "nested too deeply"),
        ("tests: [", "not valid YAML"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(imported, written, said):
    assert said in imported("promptfoo", written, name="c.yaml", refused=True)


def test_assertions_can_be_left_out_on_record(imported):
    made = imported("promptfoo", config([X, {"type": "latency"}]), "--without", "latency", name="c.yaml")
    assert made.passes("x")
    assert made.family.terms.description == "Without promptfoo's assertions latency."


def test_a_case_that_a_refusal_would_pass_counts_as_not_judged(imported):
    made = imported(
        "promptfoo", table(("q", "__expected"), ("A", "not-contains: x"), ("B", "contains: sorry")), name="t.csv"
    )
    assert [kind_of("promptfoo").fields.unjudged(case).parts for case in made.family.cases] == [1, 0]


def test_a_lost_label_shows_in_a_run_and_its_key_can_be_amended(bench, imported, endpoint):
    rows = [(f"Mail {n}", "spam" if n < 3 else "ham") for n in range(20)]
    made = imported("promptfoo", table(("q", "__expected"), *rows), name="t.csv")
    endpoint.script = lambda _: "ham"
    (result,) = bench.json("run", bench.register("m", endpoint), "--family", made.printed["folder"])["results"]
    assert (result["score"], result["baseline_score"]) == (85, 85)
    assert [(part["name"], part["correct"]) for part in result["slices"] if part["weak"]] == [("spam", 0)]
    corrected = kind_of("promptfoo").fields.with_values(made.family.cases[0], {"": "ham"})
    assert corrected.has_key_of(made.family.cases[5])


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("q,__expected\nAge?,contains: 18\n", {"prompt": ["q"], "expected": ["__expected"]}),
        ("q,__expected\nAge?,python: output\n", {}),
        ("prompt,expected\nAge?,contains: 18\n", {}),
        ("prompt,expected\nAge?,is-json\n", {}),
    ],
)
def test_a_plain_table_takes_no_assertion_for_an_answer(bench, text, column):
    with pytest.raises(FamilyError, match="an assertion of promptfoo's"):
        read_family(str(bench.write("t.csv", text)), reading=ReadOptions(table={"column": column}))


def test_an_answer_that_only_looks_like_an_assertion_can_be_kept(bench):
    file = bench.write("t.csv", "prompt,expected\nLabel?,contains: nuts\n")
    assert read_family(str(file), reading=ReadOptions(table={"as_text": ["expected"]})).cases
    assert read_family(
        str(bench.write("u.csv", "prompt,expected\nA?,cost\nB?,python: 3.12\nC?,Contains: nuts\n"))
    ).cases
