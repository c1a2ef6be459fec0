"""The cycle for answers that are more than a label."""

import json
import sqlite3
from contextlib import closing

from tests.support.audits import batch_of, frozen_family, number_in, saved
from tests.support.batches import write_csv
from tests.support.endpoint import calls
from tests.support.optional import long
from tests.support.tickets import result_on, ticket, ticket_in

BARS = {"threshold": 70, "delegate_at": 70}


def cycle(bench, endpoint, family, answer_of, *options):
    """The person's answer to ticket 1000 is that to 1001. Give the counts, and the cases lost on the next edition."""
    model = bench.toml("m.toml", base_url=endpoint.url, served_name="m", capabilities=["tools"])
    assert result_on(bench, endpoint, family, *options, model=model)["advice"] == "delegate"
    _, rows = batch_of(bench, range(1000, 1004), 4)
    back = [row | answer_of(max(number_in(row), 1001)) | {"confirmed": "yes"} for row in rows]
    audit = bench.json("audit", saved(bench, back, separator=";"), "--learn")
    (result,) = bench.json("run", "official-1", "--edition", audit["edition"])["results"]
    return audit["audited"], audit["wrong"], result["outcomes"].get("incorrect")


def test_a_table_with_decimal_commas_lists_and_a_first_blank(bench, endpoint):
    def reply(request):
        number = ticket_in(request)
        return json.dumps({"total": number + 0.5, "due": f"2026-01-{13 + number % 9}", "tags": ["b", f"t{number}"]})

    def cells(number):
        return [f"{number:_},50".replace("_", "."), f"{13 + number % 9}.01.2026", f"t{number}|b"]

    endpoint.script = reply
    rows = [["prompt", "expected.total", "expected.due", "expected.tags"]]
    table = write_csv(bench.folder / "bills.csv", rows + [[ticket(n)["prompt"], *cells(n)] for n in range(12)], ";")

    def answer_of(number):
        typed = dict(zip(("answer.total", "answer.due", "answer.tags"), cells(number), strict=True))
        return typed | ({"answer.due": ""} if number == 1003 else {})

    assert cycle(bench, endpoint, table, answer_of, "--list", "tags", "--threshold", 70, "--delegate-at", 70) == (
        4,
        2,
        2,
    )
    assert '"due": "YYYY-MM-DD" or null' in endpoint.requests[-1]["messages"][0]["content"]


def test_rows_of_a_ledger_and_a_field_that_is_not_compared(bench, endpoint):
    def answer(number):
        return {"lines": [{"item": "a", "amount": number}, {"item": "b", "amount": 2}], "note": f"About {number}"}

    endpoint.script = lambda request: json.dumps(answer(ticket_in(request)))
    cases = [ticket(number, expected=answer(number)) for number in range(12)]
    family = bench.family("bills", cases, unordered=["lines"], semantic_fields=["note"], **BARS)
    assert cycle(bench, endpoint, family, lambda n: {"answer.lines": json.dumps(answer(n)["lines"][::-1])}) == (4, 1, 1)


@long
def test_queries_are_compared_by_their_rows(bench, endpoint):
    endpoint.script = lambda request: f"SELECT n + {ticket_in(request)} FROM t"
    cases = [ticket(number, expected=f"SELECT {number} + n FROM t") for number in range(9)]
    family = bench.family("asks", cases, kind="sql", database="t.db", **BARS)
    with closing(sqlite3.connect(family / "t.db")) as database:
        database.executescript("CREATE TABLE t (n); INSERT INTO t VALUES (1)")
    assert cycle(bench, endpoint, family, lambda number: {"answer": f"select {number + 1}"}) == (4, 1, 1)
    assert frozen_family(bench, "asks-2").cases[-1].images


def test_calls_are_compared_by_their_arguments(bench, endpoint):
    def wanted(number):
        return [{"name": "close", "arguments": {"ticket": number}}]

    endpoint.script = lambda request: calls(("close", {"ticket": ticket_in(request)}))
    parameters = {"type": "object", "properties": {"ticket": {"type": "integer"}}, "required": ["ticket"]}
    tools = [{"type": "function", "function": {"name": "close", "parameters": parameters}}]
    cases = [ticket(number, expected=wanted(number)) for number in range(9)]
    family = bench.family("acts", cases, kind="calls", tools=tools, **BARS)
    assert cycle(bench, endpoint, family, lambda number: {"answer": json.dumps(wanted(number))}) == (4, 1, 1)
