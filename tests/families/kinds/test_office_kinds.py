import json
import sqlite3
from contextlib import closing

import pytest

from families import ReadOptions, read_family
from tests.support.endpoint import calls, prompt_of
from tests.support.optional import long


def judged(bench, family, *replies, options=()):
    """The cases' verdicts on these replies, which are texts or a response's fields."""
    lines = [{"id": n, **({"content": r} if isinstance(r, str) else r)} for n, r in enumerate(replies, 1)]
    file = bench.write("replies.jsonl", "\n".join(map(json.dumps, lines)))
    return bench.json("judge", family, "--responses", file, *options)["cases"]


def outcomes(*arguments, **options):
    return [case["outcome"] == "correct" for case in judged(*arguments, **options)]


@pytest.mark.parametrize("kind", ["labels", "text", "sql", "calls"])
def test_each_template_is_a_sound_family(bench, kind):
    bench.run("family", "new", "mine", "--kind", kind, status=0)
    assert bench.json("family", "check", "./mine")["ok"]


@pytest.mark.parametrize("server", ["generic", "openai"])
def test_a_plain_label_is_told_and_enforced_and_needs_no_repair(bench, endpoint, server):
    table = bench.write("t.csv", "prompt,expected\nWhere is it?,delivery\nCharged twice,billing\n")
    model = bench.toml("m.toml", base_url=endpoint.url, served_name="m", server=server, constrain_output=True)
    endpoint.script = lambda _: json.dumps({"answer": "billing"} if server == "openai" else "billing")
    (result,) = bench.json("run", model, "--family", table, "--labels")["results"]
    assert (result["score"], result["score_without_repair"]) == (50, 50)
    request = endpoint.requests[0]
    assert request["messages"][0]["content"].endswith("one of these:\nbilling\ndelivery")
    assert '"enum": ["billing", "delivery"]' in json.dumps(request["response_format"])


def test_labels_may_stand_before_the_file_and_an_answer_outside_them_is_refused(bench):
    table = bench.write("t.csv", "prompt,expected\nWhere is it?,delivery\nCharged twice,billing\n")
    assert "one of these" in bench.run("family", "check", "--labels", table, status=0).out
    family = bench.family("f", [{"prompt": "p", "expected": "biling"}], labels=["billing", "sales"])
    assert "not among the labels" in bench.error("family", "check", family)


@pytest.mark.parametrize("file", ["cases.jsonl", "cases.csv"])
def test_labels_from_the_answers_join_the_declared_ones_in_their_commonest_spelling(bench, file):
    answers = [{"queue": queue, "priority": "low"} for queue in ("billing", "Billing", "billing", "sales")]
    lines = [json.dumps({"prompt": f"p{n}", "expected": each}) for n, each in enumerate(answers)]
    rows = ["prompt,expected.queue,expected.priority", *(f"p{n},{each['queue']},low" for n, each in enumerate(answers))]
    bench.write(f"f/{file}", "\n".join(rows if file == "cases.csv" else lines))
    bench.write("f/family.toml", 'table = "cases.csv"\n' * (file == "cases.csv") + 'labels.priority = ["low", "high"]')
    (case, *_) = read_family("./f", reading=ReadOptions(table={"labels_from": ["queue"]})).cases
    assert case.key["labels"] == {"priority": ["low", "high"], "queue": ["billing", "sales"]}


@pytest.mark.parametrize(
    "rule", [{"contains": "A-10"}, {"not_contains": "sorry"}, {"regex": r"A-\d+"}, {"min_words": 4}, {"max_words": 2}]
)
def test_a_sidecar_suite_holds_a_reply_to_each_rule(bench, rule):
    def suite(name, **more):
        bench.write(f"{name}/cases.jsonl", json.dumps({"prompt": "p", "check": {"contains": "late"}, **more}))
        return f"./{name}"

    assert outcomes(bench, suite("without"), "sorry, very late") == [True]
    assert outcomes(bench, suite("with", **rule), "sorry, very late") == [False]


def test_another_right_answer_holds_only_for_its_own_row(bench):
    table = bench.write("t.csv", "prompt,expected.supplier,accept.supplier\na,Free,Free SAS|Iliad\nb,Orange,\n")
    assert outcomes(bench, table, *['{"supplier": "Iliad"}'] * 2) == [True, False]
    cases = [{"prompt": name, "expected": {"supplier": name}} for name in ("Free", "Orange")]
    shared = bench.family("f", cases, accept={"supplier": ["Iliad"]})
    assert "in every case, whatever it expects" in bench.error("family", "check", shared)
    owned = bench.family("f", cases, accept={"supplier": {"Free": ["Iliad"]}})
    assert outcomes(bench, owned, *['{"supplier": "Iliad"}'] * 2) == [True, False]


def test_free_text_is_correct_when_every_rule_holds(bench):
    rows = "".join(f"Answer {n},A-10|sorry,refund,6\n" for n in range(5))
    table = bench.write("t.csv", f"prompt,contains,not_contains,max_words\n{rows}")
    replies = ["Sorry, A-10 is late.", "Sorry, A-101 is late.", "Sorry: A-10 is refunded.", "A-10", "sorry A-10 " * 4]
    assert outcomes(bench, table, *replies) == [True, False, False, False, False]


@long
def test_a_regex_that_would_hang_faults_its_case(bench, endpoint):
    family = bench.family("f", [{"prompt": "p", "check": {"regex": r"^(a|aa|a\w?)+$"}}])
    endpoint.script = lambda _: "a" * 300 + "!"
    assert "did not finish" in bench.error("run", "m", "--base-url", endpoint.url, "--family", family, status=1)


@pytest.mark.parametrize("key", ["tools", "functions", "assert", "asserts", "assertions"])
def test_a_key_that_would_be_dropped_is_refused_by_name_also_in_a_sidecar_suite(bench, key):
    family = bench.family("f", [{"prompt": "p", "expected": "x", key: [{"type": "any"}]}])
    assert f"{key!r} would be ignored" in bench.error("family", "check", family)
    (family / "family.toml").unlink()
    assert f"{key!r} would be ignored" in bench.error("family", "check", family)


@pytest.fixture
def shop(bench):
    def family(*references):
        made = bench.family(
            "shop", [{"prompt": "?", "expected": each} for each in references], kind="sql", database="d"
        )
        with closing(sqlite3.connect(made / "d")) as database:
            database.executescript("CREATE TABLE t (name, n); INSERT INTO t VALUES ('a', 1), ('b', 2), ('c', 2)")
        return made

    return family


def test_a_query_is_judged_by_its_rows_and_their_order_counts_only_if_the_reference_orders(bench, shop):
    plain, ordered = "SELECT name FROM t", "SELECT name FROM t ORDER BY n"
    pairs = [
        (plain, "Here:\n```sql\nselect name from t order by name desc;\n```", True),
        (plain, "SELECT name FROM t UNION ALL SELECT 'a'", False),
        (ordered, "SELECT name FROM t ORDER BY n, name DESC", True),
        (ordered, "SELECT name FROM t ORDER BY n DESC", False),
    ]
    family = shop(*(each[0] for each in pairs))
    assert outcomes(bench, family, *(each[1] for each in pairs)) == [each[2] for each in pairs]


def test_a_query_can_only_read_and_only_so_much(bench, shop):
    endless = "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c) SELECT x FROM c"
    family = shop(*["SELECT name FROM t"] * 3)
    before = (family / "d").read_bytes()
    reasons = [each["reason"] for each in judged(bench, family, "DELETE FROM t", "ATTACH 'made' AS m", endless)]
    assert ["only read" in reasons[0], "only read" in reasons[1], "100,000 rows" in reasons[2]] == [True] * 3
    assert ((family / "d").read_bytes(), (bench.folder / "made").exists()) == (before, False)


@long
def test_a_query_that_never_ends_is_wrong(bench, shop):
    endless = "WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c) SELECT max(x) FROM c"
    assert "more than 10 s" in judged(bench, shop("SELECT 1"), endless)[0]["reason"]


def test_a_frozen_sql_family_keeps_its_database(bench, shop, endpoint, run):
    bench.run("edition", "freeze", "e", "--family", family := shop("SELECT sum(n) FROM t"), status=0)
    (family / "d").unlink()
    assert run(lambda _: "SELECT 5")["score"] == 100


ROOM = {"type": "object", "properties": {"room": {"type": "string"}, "people": {"type": "integer", "default": 2}}}
TOOLS = [{"type": "function", "function": {"name": "book", "parameters": ROOM}}]


@pytest.mark.parametrize(
    ("arguments", "is_right"),
    [
        ({"room": "Oak"}, True),
        ({"room": "Oak", "people": 2}, True),
        ({"room": "Oak", "people": 3}, False),
        ({"room": "Oak", "floor": 1}, False),
        ({"room": "Elm"}, False),
    ],
)
def test_a_call_must_have_the_expected_arguments_and_none_that_its_schema_lacks(bench, arguments, is_right):
    case = {"prompt": "Book Oak.", "expected": [{"name": "book", "arguments": {"room": "Oak"}}]}
    reply = {"tool_calls": [{"function": {"name": "book", "arguments": json.dumps(arguments)}}]}
    assert outcomes(bench, bench.family("f", [case], kind="calls", tools=TOOLS), reply) == [is_right]


def test_calls_come_from_a_table_too_and_no_call_can_be_right(bench, endpoint):
    booking = json.dumps({"name": "book", "arguments": {"room": "Oak"}}).replace('"', '""')
    bench.write("f/t.csv", f'prompt,expected\nBook Oak.,"{booking}"\nThanks.,[]\nBye.,[]\n')
    family = bench.toml("f/family.toml", kind="calls", table="t.csv", tools=TOOLS)
    model = bench.toml("m.toml", base_url=endpoint.url, served_name="m", capabilities=["tools"])
    endpoint.script = lambda r: "Welcome." if prompt_of(r) == "Thanks." else calls(("book", {"room": "Oak"}))
    assert bench.json("run", model, "--family", family)["results"][0]["outcomes"]["correct"] == 2
    assert endpoint.requests[0]["tools"] == TOOLS
