"""`labbench apply`: what is asked, what is automatic, and what a repeat does."""

import pytest

from db import batches
from tests.runs.test_reuse import llama_server
from tests.support.audits import delegated_run
from tests.support.batches import applied, gated, gated_run, is_hard, new_tickets, rows_in, write_csv
from tests.support.bench import wait_for
from tests.support.endpoint import calls, prompt_of, refuses, says
from tests.support.optional import long
from tests.support.tickets import label_of, result_on, routes, run_on, says_with, ticket, ticket_in, tickets
from tests.support.topics import PHRASES, plain_classifier, topical, topics


def test_only_items_that_pass_the_gate_are_automatic(bench, endpoint, either_database):
    cutoff = gated_run(bench, endpoint)["gate"]["cutoff"]
    record, rows = applied(bench, new_tickets(bench, range(1000, 1100)), "--audit", 10)
    assert list(rows[0]) == ["id", "prompt", "answer", "confidence", "status", "confirmed", "batch"]
    assert [row["batch"] for row in rows] == [f"{record['batch']}/{number}" for number in range(1, 101)]
    for status in ("automatic", "review", "audit"):
        assert record[status] == sum(row["status"] == status for row in rows) > 0
    assert (record["items"], record["audit"], record["warning"]) == (100, 10, None)
    for number, row in enumerate(rows, 1000):
        if row["status"] == "audit":
            assert (row["answer"], row["confidence"]) == ("", "")
        else:
            assert (row["status"] == "automatic") == (float(row["confidence"]) >= cutoff - 1e-4)
            assert is_hard(number) or row["answer"] == label_of(number)


def test_a_repeat_asks_nothing_and_replaces_only_a_file_that_nobody_has_edited(bench, endpoint):
    gated_run(bench, endpoint)
    items = new_tickets(bench, range(1000, 1070))
    first = applied(bench, items)
    assert (first[0]["audit"], len(endpoint.requests)) == (60, 70)
    assert applied(bench, items) == first
    assert len(endpoint.requests) == 70
    edited = (bench.folder / "out.csv").read_bytes().replace(b"audit,", b"audit,yes", 1)
    (bench.folder / "out.csv").write_bytes(edited)
    assert "may hold a person's work" in bench.error("apply", "official-1", "--items", items, "--out", "out.csv")
    assert (bench.folder / "out.csv").read_bytes() == edited
    assert "hidden so that its audit is blind" in bench.error("show", "batch-1")


@pytest.mark.parametrize("settings", [{}, {"nearest_examples": 3, "encoder": "none"}])
def test_a_scored_case_given_as_an_item_gets_the_very_request_of_the_run(bench, endpoint, settings):
    endpoint.script = lambda request: "**Card**"
    model = bench.toml("m.toml", base_url=endpoint.url, served_name="m", system_prompt="Be brief.", **settings)
    run_on(bench, endpoint, topics(bench, practice=9, scored=4), model=model)
    measured = {prompt_of(request): request for request in endpoint.requests}
    endpoint.requests.clear()
    items = write_csv(bench.folder / "new.csv", [["prompt"], *([topical(n)["prompt"]] for n in range(9, 13))])
    record, rows = applied(bench, items, "--audit", 0)
    assert {prompt_of(request): request for request in endpoint.requests} == measured
    assert [(row["answer"], row["status"]) for row in rows] == [("card", "review")] * 4
    assert "has earned no gate" in record["held_because"] == rows[0]["reason"]


def test_the_classifier_gives_an_item_the_answer_and_confidence_of_its_run(bench, either_database):
    bench.json("run", plain_classifier(bench), "--family", topics(bench, scored=90))
    items = write_csv(bench.folder / "new.csv", [["prompt"], *([topical(n)["prompt"]] for n in range(30, 120))])
    record, rows = applied(bench, items, "--audit", 0)
    assert (record["automatic"], record["warning"]) == (90, None)
    assert [row["answer"] for row in rows] == [topical(n)["expected"] for n in range(30, 120)]
    (turn,) = bench.json("show", "official-1", "t30")["cases"][0]["turns"]
    assert float(rows[0]["confidence"]) == pytest.approx(turn["confidence"], abs=1e-4)


def test_an_item_that_cannot_be_answered_goes_to_a_person_and_stops_nothing(bench, endpoint):
    gated_run(bench, endpoint)
    too_long = refuses(400, "This model's maximum context length is 4096 tokens. However, you requested 9000 tokens.")
    troubles = {1001: says("card", "length"), 1002: "", 1003: too_long, 1004: refuses(400, "bad luck")}
    endpoint.script = lambda request: troubles[n] if (n := ticket_in(request)) in troubles else gated(request)
    rows = [[ticket(n)["prompt"], "", "a"] for n in range(1001, 1005)]
    rows += [["", "", "b"], ["Ticket 1", "gone.pdf", "c"], ["#REF!", "", "d"], [ticket(1006)["prompt"], "", "e"]]
    _, written = applied(
        bench, write_csv(bench.folder / "new.csv", [["prompt", "attachment", "x"], *rows]), "--audit", 0
    )
    reasons = ["incomplete", "cannot be read", "context", "bad luck", "no text", "no file 'gone.pdf'", "#REF!"]
    for row, reason in zip(written, reasons, strict=False):
        assert (row["status"], row["answer"]) == ("review", "")
        assert reason in row["reason"]
    assert (written[-1]["status"], written[-1]["reason"]) == ("automatic", "")


def test_nothing_is_automatic_while_the_server_answers_as_another_model(bench, endpoint):
    def answering_as(name):
        def script(request):
            reply = gated(request)
            reply.body = reply.body.replace(b'{"choices"', b'{"model": "%s", "choices"' % name)
            return reply

        endpoint.script = script
        endpoint.probe_script = lambda _: script({"messages": [{"role": "user", "content": "Ticket 1"}]})

    answering_as(b"big")
    result_on(bench, endpoint, tickets(bench, 120))
    items = new_tickets(bench, range(1001, 1005))
    answering_as(b"small")
    record, rows = applied(bench, items, "--audit", 2)
    assert record["automatic"] == 0
    assert sum("answers as 'small'" in row["reason"] for row in rows) == 2
    with bench.lab().db.read() as connection:
        batch = batches.named(connection, record["batch"])
        assert not any(item.would_be_automatic for item in batches.each_item(connection, batch))
    answering_as(b"big")
    assert applied(bench, items, "--audit", 0)[0]["automatic"] == 4


@long
@pytest.mark.parametrize(("change", "said"), [("build", "the engine build is b2"), ("settings", "settings in effect")])
def test_another_build_or_other_settings_hold_every_item(bench, endpoint, change, said):
    llama_server(endpoint, 4096, "b1")
    delegated_run(bench, endpoint)
    if change == "build":
        llama_server(endpoint, 4096, "b2")
    else:
        endpoint.probe_script = lambda asked: refuses(400, "Unsupported parameter: 'seed'") if "seed" in asked else "13"
    record, rows = applied(bench, new_tickets(bench, range(1000, 1004)), "--audit", 0)
    assert (record["automatic"], record["review"]) == (0, 4)
    assert all(said in row["reason"] and row["answer"] for row in rows)


def test_the_classifier_is_applied_as_it_was_before_a_practice_case_was_amended(bench):
    bench.json("run", plain_classifier(bench), "--family", topics(bench))
    cases = [topical(n, practice=n < 30) | ({"expected": "pin"} if n in (0, 3, 6) else {}) for n in range(42)]
    family = bench.family("topics", cases, instructions="Route the ticket.", labels=list(PHRASES))
    bench.run("edition", "amend", "topics-1", "--family", family, "--reason", "slips", "--yes", status=0)
    _, (row,) = applied(bench, write_csv(bench.folder / "new.csv", [["prompt"], [topical(30)["prompt"]]]))
    (turn,) = bench.json("show", "official-1", "t30")["cases"][0]["turns"]
    assert float(row["confidence"]) == pytest.approx(turn["confidence"], abs=1e-4)


def test_it_warns_if_an_earlier_table_shows_the_answers_to_the_audit_rows(bench, endpoint):
    endpoint.script = routes()
    result_on(bench, endpoint, tickets(bench, 10))
    for numbers, warns in ((range(1000, 1010), False), (range(2000, 2010), False), (range(1000, 1011), True)):
        items, audit = new_tickets(bench, numbers), 5 if numbers[-1] != 1009 else 0
        finished = bench.run("apply", "official-1", "--items", items, "--out", "out.csv", "--audit", audit, status=0)
        assert ("were answered before" in " ".join(finished.err.split())) == warns
    again = bench.run("apply", "official-1", "--items", "out.csv", "--out", "again.csv", status=0)
    assert "its earlier answers will stand beside the blank audit rows" in " ".join(again.err.split())


def test_a_repeat_follows_the_advice_as_it_is_now(bench, endpoint):
    endpoint.script = lambda request: label_of(ticket_in(request))
    family = tickets(bench, 60)
    assert result_on(bench, endpoint, family)["advice"] == "delegate"
    items = new_tickets(bench, range(1000, 1010))
    assert applied(bench, items, "--audit", 0)[0]["automatic"] == 10
    run_on(bench, endpoint, family, model="another")  # a second look needs more proof
    endpoint.requests.clear()
    assert (applied(bench, items)[0]["review"], endpoint.requests) == (10, [])
    bench.run("void", "official-1", "--reason", "wrong file", status=0)
    assert "official-1 is void" in bench.error("apply", "official-1", "--items", items, "--out", "out.csv")


def test_it_warns_while_it_runs_if_few_items_pass_the_gate(bench, endpoint):
    gated_run(bench, endpoint)
    items = new_tickets(bench, [*range(1000, 1060), *range(9000, 9090)])
    finished = bench.run("apply", "official-1", "--items", items, "--out", "out.csv", "--audit", 0, "--json", status=0)
    assert "of 50 pass the gate" in " ".join(finished.err.split())
    assert "of 150 pass the gate" in finished.json["warning"]


def test_a_small_batch_audits_half_of_its_items(bench, endpoint):
    gated_run(bench, endpoint)
    finished = bench.run("apply", "official-1", "--items", new_tickets(bench, range(20)), "--out", "o.csv", status=0)
    assert "it has half: 10" in finished.err
    assert "10 to audit" in finished.out


def test_an_outage_is_resumed_without_asking_anything_twice(bench, endpoint):
    gated_run(bench, endpoint)
    items = new_tickets(bench, range(1000, 1080))
    endpoint.script = lambda request: gated(request) if len(endpoint.requests) <= 65 else refuses(401, "no key")
    assert bench.run("apply", "official-1", "--items", items, "--out", "out.csv").status
    assert not (bench.folder / "out.csv").exists()
    del endpoint.requests[65:]
    endpoint.script = gated
    assert applied(bench, items)[0]["asked"] == 80
    assert sorted(map(ticket_in, endpoint.requests)) == list(range(1000, 1080))


@long
def test_a_kill_loses_and_doubles_nothing(bench, endpoint, either_database):
    gated_run(bench, endpoint)
    items = new_tickets(bench, range(1000, 1080))
    endpoint.script = lambda request: gated(request) if len(endpoint.requests) <= 60 else endpoint.closing.wait() and ""
    process = bench.spawn("apply", "official-1", "--items", items, "--out", "out.csv", "--audit", 0)
    wait_for(lambda: len(endpoint.requests) > 60)
    process.kill()
    process.wait()
    del endpoint.requests[60:]
    endpoint.script = gated
    assert all(row["answer"] for row in applied(bench, items)[1])
    assert sorted(map(ticket_in, endpoint.requests)) == list(range(1000, 1080))


@long
def test_local_weights_are_served_as_they_were_measured(bench):
    model = bench.model()
    bench.run("run", model, "--family", bench.sums(), status=0)
    _, rows = applied(bench, write_csv(bench.folder / "new.csv", [["prompt"], ["Add 7 and 100."]]))
    assert rows[0]["answer.sum"] == "107"
    assert "not the model" not in rows[0]["reason"]
    assert not model.live_engines


def test_queries_and_calls_are_given_back_repaired(bench, endpoint):
    bench.write("q/shop.sql", "CREATE TABLE t (n); INSERT INTO t VALUES (1);")
    query = bench.family("q", [{"prompt": "All?", "expected": "SELECT n FROM t"}], kind="sql", database="shop.sql")
    tool = {"type": "function", "function": {"name": "ring", "parameters": {"properties": {"who": {}}}}}
    ring = [{"prompt": "Ring Ann.", "expected": [{"name": "ring", "arguments": {"who": "Ann"}}]}]
    endpoint.script = lambda r: calls(("ring", '{"who": "Bo",}')) if "tools" in r else "```sql\nSELECT 1\n```"
    bench.toml("m.toml", base_url=endpoint.url, served_name="m", capabilities=["tools"])
    bench.run(
        "run", "m.toml", "--family", query, "--family", bench.family("c", ring, kind="calls", tools=[tool]), status=0
    )
    items = write_csv(bench.folder / "new.csv", [["prompt"], ["Something new"]])
    assert "several families: c, q" in bench.error("apply", "official-1", "--items", items, "--out", "out.csv")
    assert applied(bench, items, "--family", "q")[1][0]["answer"] == "SELECT 1"
    assert applied(bench, items, "--family", "c")[1][0]["answer"] == '[{"name": "ring", "arguments": {"who": "Bo"}}]'


def test_a_family_whose_cases_are_asked_differently_is_refused(bench, endpoint):
    cases = [{"prompt": "Add 1 and 2.", "expected": {"sum": 3}}, {"prompt": "Add 2 and 2.", "expected": {"total": 4}}]
    run_on(bench, endpoint, bench.family("f", cases))
    refusal = bench.error("apply", "official-1", "--items", new_tickets(bench, [1]), "--out", "out.csv")
    assert "have different instructions or fields" in refusal


@long
def test_a_person_answers_over_the_api_without_seeing_the_models_answer(bench, endpoint, either_database):
    gated_run(bench, endpoint)
    endpoint.script = lambda request: says_with(0.99, "top_up")
    service = bench.serve()
    content = new_tickets(bench, range(1000, 1010)).read_bytes()
    upload = service.post("/families", files={"file": ("new.csv", content)}).json()["upload"]
    made = service.post("/batches", json={"run": "official-1", "items": upload, "audit": 3})
    assert made.status_code == 202, made.text
    path = f"/batches/{made.json()['batch']}"
    assert service.wait(made.json()["job"]["id"])["state"] == "done"
    assert [(batch["automatic"], batch["audit"]) for batch in service.get("/batches").json()["items"]] == [(7, 3)]
    item, *_ = blind = service.get(f"{path}/items", params={"status": "audit"}).json()["items"]
    assert {(each["values"], each["model_values"], each["confidence"]) for each in blind} == {(None, None, None)}
    assert service.get("/runs/batch-1/cases").status_code == 404
    assert all(service.get(f"/dashboard/{page}").is_success for page in ("summary", "queue", "morning"))
    answer = {"item": item["item"], "revision": 0, "values": {"": "Lost card"}}
    confirmed = service.post(f"{path}/confirmations", json=answer).json()
    assert (confirmed["values"], confirmed["model_values"]) == ({"": "lost_card"}, {"": "top_up"})
    assert service.post(f"{path}/confirmations", json=answer | {"values": None}).status_code == 409
    (bench.folder / "got.csv").write_bytes(service.get(f"{path}/table", params={"format": "csv"}).content)
    row = rows_in(bench.folder / "got.csv")[item["item"] - 1]
    assert (row["answer"], row["status"], row["confirmed"]) == ("lost_card", "audit", "yes")
