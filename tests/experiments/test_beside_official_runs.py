"""Practice cases, trials and drafts beside the rest of a lab's work."""

import csv
import io
import json
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.support.endpoint import calls, prompt_of
from tests.support.optional import long
from tests.support.tickets import LABELS, printed, result_on, routes, says_with, ticket, ticket_in, tickets


def test_an_amended_key_keeps_the_split_and_moves_the_slices(bench, endpoint):
    endpoint.script = routes()
    first = result_on(bench, endpoint, tickets(bench, 36, practice=0.3))
    number = ticket_in(endpoint.requests[0])
    cases = [ticket(n) for n in range(36)]
    cases[number]["expected"] = LABELS[(number + 1) % 6]
    family = bench.family("tickets", cases, instructions="Route the ticket.", practice=0.3)
    bench.run("edition", "amend", "tickets-1", "--family", family, "--reason", "A slip.", "--yes", status=0)
    (amended,) = bench.json("report", "tickets-1")["results"]
    assert (amended["cases"], amended["outcomes"]["incorrect"]) == (first["cases"], 1)
    assert amended["slices"][0]["confused_with"] == {LABELS[number % 6]: 1}
    assert result_on(bench, endpoint, family)["run"] == "official-1"


@long
def test_trials_and_drafts_are_exported_apart_and_supply_no_official_reply(bench, endpoint):
    endpoint.script, served = routes(), ("m", "--base-url", endpoint.url)
    bench.json("tune", *served, "--family", tickets(bench, 12), "--practice", "0.5", "--out", "best.toml")
    bench.json("draft", *served, "--family", bench.write("t.csv", "prompt\nTicket 99\n"), "--out", "d.csv")
    assert result_on(bench, endpoint, tickets(bench, 12))["reused"] == 0
    bench.run("export", "--out", "out", status=0)
    filled = {(file.parent.name[:9], file.name) for file in Path("out").glob("*/*/*.jsonl") if file.stat().st_size}
    assert {name for edition, name in filled if edition == "tickets-1"} == {"trial-replies.jsonl"}
    assert {name for edition, name in filled if edition.startswith("t-draft")} == {"draft-replies.jsonl"}
    for run in ("trial-1", "draft-1"):
        assert "counts in no official result" in printed(bench, "show", run)


@long
def test_families_of_other_kinds_are_tuned_each_with_its_own_examples(bench, endpoint):
    queries = [
        {"prompt": f"Which item has number {n}?", "expected": f"SELECT name FROM t WHERE n = {n}"} for n in range(8)
    ]
    sql = bench.family("sql", queries, kind="sql", database="shop.sqlite", practice=0.5)
    with closing(sqlite3.connect(sql / "shop.sqlite")) as database, database:
        database.execute("CREATE TABLE t (n, name)")
        database.executemany("INSERT INTO t VALUES (?, ?)", [(n, f"item{n}") for n in range(8)])
    tools = [{"type": "function", "function": {"name": "ring", "parameters": {"type": "object"}}}]
    rung = [{"prompt": f"Ring desk {n} for me.", "expected": [{"name": "ring", "arguments": {}}]} for n in range(4)]
    families = (
        sql,
        bench.family("calls", rung, kind="calls", tools=tools, practice=0.5),
        tickets(bench, 16, practice=0.5),
    )
    bench.run("edition", "freeze", "e", "--family", *families, status=0)

    def script(request):
        if "tools" in request:
            return calls(("ring", {}))
        if len(request["messages"]) == 2:
            return "No."
        answers = {each["prompt"]: each["expected"] for each in queries}
        assert all(
            ("Ticket" in each["content"]) == ("Ticket" in prompt_of(request)) for each in request["messages"][1::2]
        )
        return answers.get(prompt_of(request)) or routes()(request)

    endpoint.script = script
    model = bench.toml("m.toml", base_url=endpoint.url, served_name="m", capabilities=["tools"])
    found = bench.json("tune", model, "--edition", "e", "--out", "best.toml")
    assert found["settings"]["examples"].keys() == {"sql", "tickets"}
    assert [each["score"] for each in bench.json("run", "best.toml", "--edition", "e")["results"]] == [100] * 3


def test_a_spreadsheet_of_the_report_has_the_gate_the_weak_slices_and_the_month(bench, endpoint):
    def script(request):
        return says_with(0.3, "lost_card") if ticket_in(request) % 6 == 2 else says_with(0.9, routes()(request))

    endpoint.script = script
    result = result_on(bench, endpoint, tickets(bench, 36, delegate_at=85))
    out = bench.run("report", "tickets-1", "--format", "csv", "--volume", 600, "--manual-minutes", 3, status=0).out
    (row,) = csv.DictReader(io.StringIO(out))
    assert "compromised_card" in out
    assert str(result["gate"]["automatic_share"]) in row.values()
    assert [name for name in row if "person_hours" in name]


def test_a_publication_has_the_gate_and_none_of_the_labs_own_costs(bench, endpoint):
    endpoint.script = lambda request: says_with(0.9, routes()(request))
    gate = result_on(bench, endpoint, tickets(bench, 24, delegate_at=85))["gate"]
    bench.set(volume=4321, manual_minutes=2, hourly_cost=87.65)
    bench.run("publish", "tickets-1", "--out", "site", status=0)
    assert json.loads(Path("site/result.json").read_text())["official"]["results"][0]["gate"] == gate
    page = Path("site/index.html").read_text()
    assert ("Which items need a person" in page, "87.65" in page, "4,321" in page) == (True, False, False)
