"""`labbench audit`: what is counted, and what follows from a broken promise."""

import json
import sys

import pytest
import xlsxwriter

from labbench.actions.overview import get_morning
from labbench.views.morning import morning_sections
from tests.daemon.test_privacy import heard_by_webhook
from tests.support.audits import answered, batch_of, break_promise, delegated_run, number_in, saved
from tests.support.batches import applied, gated_run, is_hard, write_csv
from tests.support.optional import long
from tests.support.tickets import LABELS, label_of, opening, printed, result_on, routes, ticket, ticket_in, tickets


def counts(audit):
    return audit["audited"], audit["wrong"], audit["promise"]


def test_only_confirmed_audit_rows_that_would_have_been_automatic_count(bench, endpoint, either_database):
    cutoff = gated_run(bench, endpoint)["gate"]["cutoff"]
    _, rows = batch_of(bench, range(1000, 1030), 30)
    passing = [n for n in range(1002, 1030) if not is_hard(n) or 0.3 + n % 97 / 1000 >= cutoff - 1e-9]
    back = answered(rows, lambda number: label_of(number + (number == 1002)))
    back[0]["confirmed"], back[1]["confirmed"] = "", "no"
    finished = bench.run("audit", saved(bench, back), "--json", status=0)
    assert counts(finished.json) == (len(passing), 1 + sum(number % 10 == 0 for number in passing), "holds")
    assert "Not confirmed, and not counted: 2 audit rows" in finished.err
    assert "no yes under confirmed, are not counted: " in finished.err


def test_a_later_correction_stands_against_the_same_file_given_again(bench, endpoint):
    delegated_run(bench, endpoint)
    _, rows = batch_of(bench, range(1000, 1010), 10)
    first = saved(bench, answered(rows, lambda number: label_of(number + (number == 1003))), "first.csv")
    assert counts(bench.json("audit", first)) == counts(bench.json("audit", first)) == (10, 1, "holds")
    assert counts(bench.json("audit", saved(bench, answered(rows)[3:4]))) == (10, 0, "holds")
    assert counts(bench.json("audit", first)) == (10, 0, "holds")


def test_a_change_without_a_yes_is_named(bench, endpoint):
    endpoint.script = routes()
    result_on(bench, endpoint, tickets(bench, 10, labels=LABELS))
    _, (first, second, third) = batch_of(bench, range(1000, 1003), 0)
    back = [first, second | {"answer": "change_pin"}, third | {"answer": third["answer"].upper()}]
    said = " ".join(bench.run("audit", saved(bench, back), status=0).err.split())
    assert "no yes under confirmed, are not taken: " in said
    assert said.endswith("back.csv, line 3.")
    for mark, warns in (("yes", False), ("", False), ("no", True)):
        finished = bench.run("audit", saved(bench, [first | {"confirmed": mark}]), status=0)
        assert ("A no takes no answer back" in finished.err) == warns


def test_a_row_that_showed_the_models_answer_is_no_audit_row(bench, endpoint):
    endpoint.script = routes()
    result_on(bench, endpoint, tickets(bench, 10))
    _, shown = batch_of(bench, range(1000, 1002), 0)
    _, blind = batch_of(bench, range(1000, 1002), 2)
    finished = bench.run("audit", saved(bench, [answered(shown)[0], answered(blind)[1]]), "--json", status=2)
    assert (finished.json["taken"], finished.json["unanswered"]) == (1, 1)
    assert "line 2: it has since become an audit row" in finished.err
    assert "confirmed so far: 1." in printed(bench, "apply", "official-1", "--items", "from-1000.csv", "--out", "o.csv")


def test_a_table_whose_run_has_since_lost_its_gate_is_told_so(bench, endpoint):
    delegated_run(bench, endpoint)
    rows = answered(batch_of(bench, range(1000, 1010), 4)[1])
    assert bench.json("audit", saved(bench, rows))["no_longer_automatic"] == 0
    bench.run("void", "official-1", "--reason", "wrong file", status=0)
    finished = bench.run("audit", saved(bench, [row for row in rows if row["confirmed"]]), "--json", status=0)
    assert finished.json["no_longer_automatic"] == 6
    assert "official-1 is void. Have them checked." in " ".join(finished.err.split())


def as_workbook(bench, rows):
    with xlsxwriter.Workbook(bench.folder / "back.xlsx") as book:
        book.add_worksheet("notes").write_string(0, 0, "Sent on Monday")
        sheet = book.add_worksheet("items")
        sheet.write_string(0, 0, "Tickets of May")
        for line, cells in enumerate([list(rows[0]), *(row.values() for row in rows)], 2):
            sheet.write_row(line, 1, [True if cell == "yes" else cell for cell in cells])
    return bench.folder / "back.xlsx"


def in_encoding(encoding, separator):
    def save(bench, rows):
        file = saved(bench, rows, separator=separator)
        file.write_bytes(file.read_text().encode(encoding))
        return file

    return save


@pytest.mark.parametrize(
    "save",
    [
        as_workbook,
        in_encoding("cp1251", ";"),
        in_encoding("cp866", ","),
        in_encoding("utf-16", "\t"),
        lambda bench, rows: saved(bench, [dict(reversed(row.items())) for row in rows[::-1]]),
        lambda bench, rows: saved(bench, [*rows, {title: title for title in rows[0]}, *rows]),
    ],
)
def test_a_table_gives_the_same_counts_however_it_was_saved(bench, endpoint, save):
    labels = ["карта", "курс"]
    endpoint.script = lambda request: labels[ticket_in(request) % 2]
    cases = [ticket(number, expected=labels[number % 2]) for number in range(60)]
    result_on(bench, endpoint, bench.family("tickets", cases, labels=labels))
    rows = [row for start in (1000, 1100) for row in batch_of(bench, range(start, start + 5), 4)[1]]
    wrong = next(number_in(row) for row in rows if row["status"] == "audit")
    back = answered(rows, lambda number: labels[(number + (number == wrong)) % 2].upper())
    assert counts(bench.json("audit", save(bench, back))) == (8, 1, "holds")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"answer": "lost_crad"}, "Did you mean 'lost_card'? Correct it, or say that it is a new one: --new-label"),
        ({"answer": "spam"}, "'spam', which is none of the labels"),
        ({"answer": ""}, "it is confirmed, and has no answer"),
        ({"answer": "#REF!"}, "the spreadsheet error #REF!"),
        ({"confirmed": "maybe"}, "confirmed is 'maybe'"),
        ({"batch": ""}, "it does not say which item it is"),
        ({"prompt": ticket(1003)["prompt"]}, "it has another item's text"),
    ],
)
def test_a_row_that_cannot_be_read_is_named_and_loses_no_other(bench, endpoint, change, said):
    delegated_run(bench, endpoint, labels=LABELS)
    rows = answered(batch_of(bench, range(1000, 1005), 5)[1])
    finished = bench.run("audit", saved(bench, [rows[0] | change, *rows[1:]]), "--learn", "--json", status=2)
    assert "back.csv, line 2: " in finished.err
    assert said in finished.err
    assert (*counts(finished.json), finished.json["learnt"]) == (4, 0, "holds", [])
    assert counts(bench.json("audit", saved(bench, rows[:1]))) == (5, 0, "holds")


@long
def test_errors_that_lie_together_in_the_users_table_raise_no_alarm(bench, endpoint):
    delegated_run(bench, endpoint)
    _, rows = batch_of(bench, range(1000, 1170), 170)
    back = answered(rows, lambda number: label_of(number + (number < 1008)))
    assert counts(bench.json("audit", saved(bench, back))) == (170, 8, "holds")


def test_all_that_reads_the_advice_follows_a_broken_promise(bench, endpoint, either_database):
    delegated_run(bench, endpoint)
    assert counts(break_promise(bench)) == (12, 12, "broken")
    (result,) = bench.json("report", "tickets-1")["results"]
    assert (result["advice"], result["gate"], result["promise_broken"]) == ("review", None, True)
    assert "an audit in real use found the promise broken" in opening(bench, "tickets-1")
    assert bench.run("report", "tickets-1", "--require-advice", "delegate").status == 3
    bench.run("recipe", "official-1", "--out", "recipe", status=0)
    assert json.loads((bench.folder / "recipe" / "gate.json").read_text()) is None
    assert "The promise is broken" in repr(morning_sections(get_morning(bench.lab()))[0])
    record, rows = batch_of(bench, range(1100, 1110), 4)
    assert (record["automatic"], record["audit"]) == (0, 4)
    assert counts(bench.json("audit", saved(bench, answered(rows)), status=3)) == (12, 12, "broken")


def test_the_webhook_hears_of_an_alarm_once(bench, endpoint):
    delegated_run(bench, endpoint)
    break_promise(bench)
    (alarm,) = [body for body in heard_by_webhook(bench, endpoint) if body["event"] == "promise.broken"]
    assert heard_by_webhook(bench, endpoint) == []
    assert (alarm["alarm"]["wrong"], "The promise is broken" in alarm["text"]) == (12, True)


@long
def test_old_cases_earn_nothing_back_under_another_name_model_or_edition(bench, endpoint):
    delegated_run(bench, endpoint)
    file = bench.folder / "back.csv"
    break_promise(bench)
    corrected = saved(bench, answered(applied(bench, "from-1000.csv", "--audit", 12)[1]), file.name)
    assert counts(bench.json("audit", corrected, status=3)) == (12, 0, "broken")
    families = [tickets(bench, 90, name="renamed", instructions="Sort it."), tickets(bench, 90, delegate_at=90)]
    for family in families:
        assert result_on(bench, endpoint, family, model="other")["automatic_share"] == 0


@long
def test_another_task_on_the_same_cases_keeps_its_promise(bench, endpoint):
    endpoint.script = lambda request: str(ticket_in(request) % 3)
    urgency = bench.family("urgency", [ticket(number, expected=str(number % 3)) for number in range(90)])
    result_on(bench, endpoint, urgency)
    delegated_run(bench, endpoint)
    _, rows = batch_of(bench, range(1000, 1012), 12, run="official-2")
    bench.json("audit", saved(bench, answered(rows, lambda number: label_of(number + 1))), status=3)
    assert bench.json("report", "urgency-1")["results"][0]["advice"] == "delegate"


@long
def test_cases_from_after_the_alarm_earn_the_promise_back(bench, endpoint):
    delegated_run(bench, endpoint)
    _, rows = batch_of(bench, range(1000, 1012), 12)
    bench.json("audit", saved(bench, answered(rows, lambda number: label_of(number + 1))), status=3)
    assert bench.json("audit", saved(bench, answered(rows)), "--learn", status=3)["edition"] == "tickets-2"
    assert bench.json("run", "official-1", "--edition", "tickets-2")["results"][0]["automatic_share"] == 0
    _, rows = batch_of(bench, range(1100, 1170), 70)
    assert bench.json("audit", saved(bench, answered(rows)), "--learn", status=3)["edition"] == "tickets-3"
    (result,) = bench.json("run", "official-1", "--edition", "tickets-3")["results"]
    assert (result["advice"], result["cases"], result["gate"]["cases"]) == ("delegate", 172, 70)
    assert get_morning(bench.lab()).alarms == []
    assert bench.json("report", "tickets-1")["results"][0]["advice"] == "review"
    record, rows = batch_of(bench, range(1200, 1210), 4, run=result["run"])
    assert (record["automatic"], *counts(bench.json("audit", saved(bench, answered(rows))))) == (6, 4, 0, "holds")


def test_a_familys_own_check_judges_the_sample(bench, endpoint, sandbox):
    endpoint.script = lambda request: f"{label_of(ticket_in(request))} today"
    bench.write("tickets/check.py", "def check(case, answer):\n    return case['expected'] in answer\n")
    result_on(bench, endpoint, tickets(bench, 10, judge="check.py", delegate_at=70, threshold=70))
    _, rows = batch_of(bench, range(1000, 1003), 3)
    back = answered(rows, lambda number: label_of(number + (number == 1000)))
    assert counts(bench.json("audit", saved(bench, back))) == (3, 1, "holds")


@long
@pytest.mark.parametrize("step", ["db.alarms.add", "db.editions.add_fingerprints", "db.editions.remember_reading"])
def test_a_kill_loses_and_doubles_nothing(bench, endpoint, either_database, step):
    delegated_run(bench, endpoint)
    _, rows = batch_of(bench, range(1000, 1012), 12)
    file = saved(bench, answered(rows, lambda number: label_of(number + 1)))
    dies = f"import os, db.alarms, db.editions; {step} = lambda *_, **__: os.kill(os.getpid(), 9)"
    command = (sys.executable, "-c", f"{dies}; from labbench.cli.main import main; main()")
    assert bench.finish("audit", file, "--learn", command=command).status == -9
    audit = bench.json("audit", file, "--learn", status=3)
    assert (*counts(audit), audit["edition"], len(audit["tasks"][0]["alarms"])) == (12, 12, "broken", "tickets-2", 1)
    assert bench.json("run", "official-1", "--edition", "tickets-2")["results"][0]["cases"] == 102


@long
def test_the_api_counts_a_confirmation_as_it_does_a_row_of_an_upload(bench, endpoint, either_database):
    delegated_run(bench, endpoint, labels=LABELS)
    record, rows = batch_of(bench, range(1000, 1012), 12)
    service, path = bench.serve(), f"/batches/{record['batch']}"
    content = saved(bench, answered(rows[:4], lambda number: label_of(number + 1))).read_bytes()
    upload = service.post("/families", files={"file": ("back.csv", content)}).json()["upload"]
    assert counts(service.post("/audits", json={"table": upload}).json()) == (4, 4, "holds")
    other = {"item": 5, "revision": 0, "values": {"": "other"}}
    assert "`new_labels` = other" in service.post(f"{path}/confirmations", json=other).json()["detail"]
    assert service.post(f"{path}/confirmations", json=other | {"new_labels": ["other"]}).is_success
    assert service.post(f"{path}/confirmations", json=other | {"revision": 1, "values": None}).is_success
    assert counts(service.get(f"{path}/audit").json()) == (4, 4, "holds")
    assert service.post(f"{path}/confirmations", json=other | {"revision": 2, "new_labels": ["other"]}).is_success
    for item in range(6, 13):
        assert service.post(f"{path}/confirmations", json=other | {"item": item}).is_success
    (audit,) = service.get("/runs/official-1/audits").json()["items"]
    assert (*counts(audit), audit["batches"][0]["batch"]) == (12, 12, "broken", record["batch"])
    learnt = service.post(f"{path}/learning").json()
    assert (learnt["edition"], learnt["scored"]) == ("tickets-2", 12)


def test_a_table_that_is_no_batchs_is_refused(bench):
    assert "has no row of a batch" in bench.error("audit", write_csv(bench.folder / "t.csv", [["prompt"], ["Hello"]]))
    rows = [["answer", "confirmed", "batch"], ["a", "yes", "t-batch-0123456789/1"]]
    assert "This lab has no batch" in bench.error("audit", write_csv(bench.folder / "t.csv", rows))
