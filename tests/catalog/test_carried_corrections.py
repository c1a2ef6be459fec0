"""A new edition keeps the corrections that were made to earlier ones."""

import json

import pytest

from db import editions
from labbench.actions import amendments
from labbench.actions.editions import list_amendments
from labbench.base.progress import Progress
from labbench.catalog.editions import find_edition
from tests.api.files import finished, send
from tests.support.audits import answered, batch_of, saved
from tests.support.endpoint import adds, prompt_of
from tests.support.optional import long
from tests.support.tickets import result_on, routes, ticket, tickets

ROWS = {n: f"Add {n} and 100.,{n + 100}" for n in (1, 2, 3)} | {2: "Add 2 and 100.,2"}


def text(rows, head="prompt,expected.sum"):
    return "\n".join([head, *filter(None, rows.values())]) + "\n"


def more(*numbers):
    return {n: f"Add {n} and 100.,{n + 100}" for n in numbers}


def freeze(bench, name, rows, *options, file="sums.csv", **head):
    table = bench.write(file, text(rows, **head))
    return " ".join(bench.run("edition", "freeze", name, "--family", table, *options, status=0).err.split())


def correct(bench, name, **corrections):
    lab, wanted = bench.lab(), amendments.Corrections(**corrections)
    pending = amendments.preview_amendment(lab, find_edition(lab, name), wanted, "A slip.", Progress())
    amendments.apply_amendment(lab, pending)


def keys(bench, name):
    lab = bench.lab()
    with lab.db.read() as connection:
        (family,) = editions.content(connection, find_edition(lab, name)).families
    return {case.material["prompt"]: case.key for case in family.all_cases}


def second(bench, name):
    return keys(bench, name)["Add 2 and 100."]


@pytest.fixture
def corrected(bench):
    freeze(bench, "a", ROWS)
    correct(bench, "a", typed={"2": {"sum": "102"}})


def test_a_correction_lasts_over_several_editions(either_database, corrected, bench):
    said = freeze(bench, "b", more(4) | ROWS)
    assert "carried over from a" in said
    assert "1 case: 3." in said
    assert "is gone" in freeze(bench, "c", ROWS | {2: None})
    freeze(bench, "d", ROWS | more(4, 5))
    assert [second(bench, name) for name in "abd"] == [{"expected": {"sum": 102}}] * 3
    assert "Corrections carried over from b." in bench.run("edition", "show", "d").out
    assert "amendment 1 holds" in freeze(bench, "d", ROWS | more(4, 5))


def test_a_run_is_judged_by_the_carried_key(bench, endpoint):
    endpoint.script = adds
    model = bench.register("m", endpoint)
    bench.run("run", model, "--family", bench.write("sums.csv", text(ROWS)), status=0)
    correct(bench, "sums-1", typed={"2": {"sum": "102"}})
    for _ in range(2):
        report = bench.json("run", model, "--family", bench.write("sums.csv", text(ROWS | more(4))))
        assert (report["edition"], report["results"][0]["score"]) == ("sums-2", 100)


def test_the_file_wins_where_its_answer_has_changed(corrected, bench):
    assert "the file wins" in freeze(bench, "b", ROWS | {2: "Add 2 and 100.,7"} | more(4))
    assert second(bench, "b")["expected"] == {"sum": 7}
    assert "carried" not in freeze(bench, "c", ROWS | more(4, 5))
    assert second(bench, "c")["expected"] == {"sum": 2}


def test_a_file_that_has_the_correction_needs_no_amendment(corrected, bench):
    assert "carried" not in freeze(bench, "b", ROWS | more(2, 4))
    assert bench.json("edition", "show", "b")["amendment"] == 0


def test_a_changed_case_does_not_get_the_correction(corrected, bench):
    assert "has changed or is gone" in freeze(bench, "b", ROWS | {2: "Add 2 and 0.,2"})
    assert keys(bench, "b")["Add 2 and 0."]["expected"] == {"sum": 2}


def test_a_reverted_correction_stays_reverted(corrected, bench):
    freeze(bench, "b", ROWS | more(4))
    bench.run("edition", "amend", "b", "--family", "sums.csv", "--revert", "--reason", "It was right.", status=0)
    freeze(bench, "c", ROWS | more(4, 5))
    assert second(bench, "c")["expected"] == {"sum": 2}


@pytest.mark.parametrize("forgets_the_batch", [False, True])
def test_an_edition_that_was_learnt_does_not_pass_for_a_corrected_file(bench, endpoint, forgets_the_batch):
    endpoint.script = routes()
    result_on(bench, endpoint, tickets(bench, 10))
    correct(bench, "tickets-1", typed={"t0": {"": "top_up"}})
    record, rows = batch_of(bench, [1000, 1001], 2)
    bench.run("audit", saved(bench, answered(rows)), "--learn", status=0)
    if forgets_the_batch:
        bench.run("forget", record["batch"], "--yes", status=0)
    bench.run("edition", "freeze", "next", "--family", tickets(bench, 11), status=0)
    assert [keys(bench, name)[ticket(0)["prompt"]]["expected"] for name in ("tickets-2", "next")] == ["top_up"] * 2


def test_a_correction_to_an_older_edition_is_found(bench):
    freeze(bench, "a", ROWS)
    freeze(bench, "b", ROWS | more(4))
    correct(bench, "a", typed={"2": {"sum": "102"}})
    freeze(bench, "c", ROWS | more(4, 5))
    assert second(bench, "c")["expected"] == {"sum": 102}


@pytest.mark.parametrize(("options", "total"), [((), 102), (("--instructions", "Give the first number."), 2)])
def test_a_renamed_file_is_followed_if_it_asks_the_same(corrected, bench, options, total):
    freeze(bench, "b", ROWS | more(4), *options, file="sums-march.csv")
    assert second(bench, "b")["expected"] == {"sum": total}


def test_a_new_column_and_new_spellings_leave_the_correction(corrected, bench):
    rows = {n: f"{row}.00,x" for n, row in ROWS.items()}
    freeze(bench, "b", rows, head="prompt,expected.sum,expected.note")
    assert second(bench, "b") == {"expected": {"sum": 102, "note": "x"}}


def test_an_accepted_answer_joins_those_of_the_file(bench, endpoint):
    endpoint.script = lambda request: '{"sum": "it is 101"}' if "Add 1 " in prompt_of(request) else adds(request)
    freeze(bench, "a", ROWS)
    bench.run("run", bench.register("m", endpoint), "--edition", "a", status=0)
    correct(bench, "a", accept=["1"])
    for name, rows in (("b", ROWS), ("c", ROWS | more(4))):
        freeze(bench, name, {n: f"{row},{n}000" for n, row in rows.items()}, head="prompt,expected.sum,accept.sum")
        assert keys(bench, name)["Add 1 and 100."]["accept"] == {"sum": ["101", 1000, "it is 101"]}


def test_a_practice_case_keeps_its_correction(bench):
    def family(answer, count):
        cases = [{"id": n, "prompt": f"Ticket {n}", "expected": "ab"[n % 2]} for n in range(1, count)]
        return bench.family("f", [{"id": 0, "prompt": "Ticket 0", "expected": answer, "practice": True}, *cases])

    bench.run("edition", "freeze", "a", "--family", family("b", 4), status=0)
    bench.run("edition", "amend", "a", "--family", family("a", 4), "--reason", "A slip.", status=0)
    bench.run("edition", "freeze", "b", "--family", family("b", 6), status=0)
    assert keys(bench, "b")["Ticket 0"]["expected"] == "a"


def test_only_the_corrected_copy_of_a_prompt_is_corrected(bench):
    rows = {1: "Same.,5", 2: "Same.,6"}
    freeze(bench, "a", rows)
    correct(bench, "a", typed={"2": {"sum": "7"}})
    freeze(bench, "b", {2: rows[2], 1: rows[1]} | more(3))
    lab = bench.lab()
    (carried,) = list_amendments(lab, find_edition(lab, "b"))
    assert [(change.id, change.after) for change in carried.changes] == [("1", "7")]


def test_a_label_that_is_no_longer_listed_is_not_expected(bench):
    rows, head = {1: "One.,a", 2: "Two.,b", 3: "Three.,c"}, "prompt,expected"
    freeze(bench, "a", rows, "--labels", "expected", head=head)
    correct(bench, "a", typed={"1": {"": "c"}})
    assert "no longer fits" in freeze(bench, "b", rows | {3: None}, "--labels", "expected", head=head)
    assert keys(bench, "b")["One."]["expected"] == "a"
    freeze(bench, "c", rows | {4: "Four.,d"}, "--labels", "expected", head=head)
    assert keys(bench, "c")["One."] == {"expected": "c", "labels": {"": ["a", "b", "c", "d"]}}


TOOLS = [{"type": "function", "function": {"name": "f", "parameters": {"properties": {"n": {"type": "number"}}}}}]
KINDS = {
    "sql": ({"database": "db.sql"}, {"expected": "SELECT 1"}, "SELECT n FROM t"),
    "calls": (
        {"tools": TOOLS},
        {"expected": [{"name": "f", "arguments": {"n": 1}}]},
        json.dumps([{"name": "f", "arguments": {"n": 2}}]),
    ),
    "promptfoo": (
        {},
        {"assertions": [{"type": "equals", "value": "one"}]},
        json.dumps({"assertions": [{"type": "equals", "value": "two"}]}),
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_other_kinds_keep_their_corrections(bench, kind):
    terms, answer, right = KINDS[kind]
    bench.write("f/db.sql", "CREATE TABLE t (n); INSERT INTO t VALUES (2);")
    for name, count in (("a", 1), ("b", 2)):
        family = bench.family("f", [{"prompt": f"Case {n}."} | answer for n in range(count)], kind=kind, **terms)
        bench.run("edition", "freeze", name, "--family", family, status=0)
        if name == "a":
            correct(bench, "a", typed={"1": right})
    assert keys(bench, "b")["Case 0."] == keys(bench, "a")["Case 0."] != keys(bench, "b")["Case 1."]


@long
def test_an_upload_keeps_the_corrections_and_says_so(bench):
    service = bench.serve()

    def upload(rows):
        family = finished(service, send(service, "sums.csv", text(rows)))
        return finished(service, service.post("/editions", json={"families": [family["id"]]}))

    values = {"2": {"sum": "102"}, "3": {"sum": "9"}}
    service.post(f"/editions/{upload(ROWS)['name']}/amendments", json={"values": values, "reason": "Slips."})
    edition = upload(ROWS | {3: "Add 3 and 100.,8"} | more(4))
    assert [key["expected"]["sum"] for key in keys(bench, edition["name"]).values()] == [101, 102, 8, 104]
    kept, dropped = edition["remarks"]
    assert "carried over from sums-1" in kept
    assert "the file wins" in dropped
