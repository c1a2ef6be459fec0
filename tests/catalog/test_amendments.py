import json
import os
import pty
import threading
from dataclasses import replace
from datetime import date

import pytest
from sqlalchemy import func, select

from db import editions, runs, tables, totals
from db.tables import RUN_TABLES
from families import FamilyError
from families.kinds.registry import KINDS, kind_of
from labbench.base.errors import ConflictError
from labbench.base.progress import Progress
from labbench.catalog.amendments import apply_amendment, draft_amendment
from labbench.catalog.editions import find_edition
from labbench.catalog.rekeying import corrected_by_hand
from tests.support.bench import wait_for
from tests.support.endpoint import adds, refuses
from tests.support.optional import long
from tests.support.sums import answer, number_in, wrong_at

HEAD = "id,prompt,expected.sum\n"
ROWS = {"c1": "Add 1 and 100.,101", "c2": "Add 2 and 100.,2", "c3": "Add 3 and 100.,103"}
FIXED = {"c2": "Add 2 and 100.,102"}


def table(bench, name="sums.csv", **changes):
    return bench.write(name, HEAD + "".join(f"{key},{row}\n" for key, row in (ROWS | changes).items() if row))


def amend(bench, *more, status=0):
    return bench.json(
        "edition", "amend", "e", "--family", table(bench, **FIXED), "--reason", "A slip.", *more, status=status
    )


def scores(bench, edition="e"):
    return [round(each["score"]) for each in bench.json("report", edition)["results"]]


@pytest.fixture
def slipped(bench, run):
    """The key has c2 wrong, in the same way as the second model."""
    bench.run("edition", "freeze", "e", "--family", table(bench), status=0)
    run(adds, "right")
    run(wrong_at(2), "slips")


def test_an_amendment_is_previewed_then_applied_to_all_without_inference(either_database, slipped, bench, endpoint):
    before = bench.json("edition", "show", "e")
    preview = amend(bench, "--dry-run")
    changes = [
        (run["model"], case["id"], case["before"], case["after"]) for run in preview["runs"] for case in run["cases"]
    ]
    assert changes == [("right", "c2", "incorrect", "correct"), ("slips", "c2", "correct", "incorrect")]
    assert preview["runs"][0]["families"][0]["after"] == {"verdict": "meets", "score": 100}
    assert (preview["applied"], scores(bench)) == (False, [67, 100])
    assert amend(bench) == preview | {"applied": True}
    after = bench.json("edition", "show", "e")
    assert (scores(bench), endpoint.requests, after["amendment"]) == ([100, 67], [], 1)
    assert (after["edition_hash"] == before["edition_hash"], after["key_hash"] == before["key_hash"]) == (True, False)
    assert after["amendments"][0]["reason"] == "A slip."
    (case,) = bench.json("show", "official-1", "c2")["cases"]
    assert (case["outcome"], case["earlier_verdicts"][0]["outcome"]) == ("correct", "incorrect")
    assert "nothing to amend" in bench.error("edition", "amend", "e", "--family", "sums.csv", "--reason", "Again.")


def test_a_sorted_table_under_another_name_will_do(slipped, bench):
    rows = "".join(f"{key},{row}\n" for key, row in reversed((ROWS | FIXED).items()))
    shown = bench.run(
        "edition", "amend", "e", "--family", bench.write("sums (fixed).csv", HEAD + rows), "--reason", "x"
    ).out
    assert "66.6, does not meet" in shown
    assert scores(bench) == [100, 67]


@long
@pytest.mark.parametrize(("typed", "expected"), [("n", [67, 100]), ("y", [100, 67])])
def test_on_a_terminal_it_asks_first(slipped, bench, typed, expected):
    ours, theirs = pty.openpty()
    os.write(ours, f"{typed}\n".encode())
    finished = bench.finish("edition", "amend", "e", "--family", table(bench, **FIXED), "--reason", "x", stdin=theirs)
    os.close(ours)
    os.close(theirs)
    assert ("Apply it?" in finished.err, scores(bench)) == (True, expected)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"c1": "Add 1 to 100.,101"}, "the prompt of 'c1' has changed"),
        ({"c1": ""}, "'c1' is gone"),
        ({"c4": "Add 4 and 100.,104"}, "'c4' is new"),
        ({"c3": "Add 3 and 100.,unknown"}, "'c3' has other fields and types"),
    ],
)
def test_nothing_that_the_model_saw_can_be_amended(slipped, bench, changes, message):
    assert message in bench.error(
        "edition", "amend", "e", "--family", table(bench, **FIXED, **changes), "--reason", "x"
    )
    assert bench.json("report", "e")["amendment"] == 0


def test_a_threshold_a_missing_reason_and_a_key_that_checks_nothing_are_refused(bench):
    bench.edition()
    assert "threshold was frozen as 80" in bench.error(
        "edition", "amend", "e", "--family", bench.sums(threshold=60), "--reason", "x"
    )
    assert "needs a reason" in bench.error(
        "edition", "amend", "e", "--family", bench.sums(tolerance=1), "--reason", " "
    )
    plain = [{"prompt": "Say yes.", "expected": "yes"}]
    bench.run("edition", "freeze", "p", "--family", bench.family("f", plain), status=0)
    lax = bench.family("f", plain, accept=["Say yes."])
    assert "repeats the prompt" in bench.error("edition", "amend", "p", "--family", lax, "--reason", "x")


@long
def test_it_reaches_dated_editions_follow_ups_voided_and_unfinished_runs(slipped, bench, run, endpoint):
    with bench.lab().db.write() as connection:
        editions.add_dated(connection, editions.named(connection, "e"), date(2026, 3, 1))
    run(adds, edition="e-2026-03-01")
    endpoint.script = wrong_at(2)
    assert bench.json("diagnose", "official-1", "--set", "retries=1")["corrected"] == ["c2"]
    assert bench.json("diagnose", "official-1", "--set", "temperature=1")["corrected"] == ["c2"]
    bench.json("probe", "repeatability", "official-1")
    bench.json("void", "official-2", "--reason", "x")
    endpoint.script = lambda request: refuses(400) if number_in(request) == 3 else answer(request)
    bench.run("run", "late", "--base-url", endpoint.url, "--edition", "e", status=1)
    assert "Amend that" in bench.error("edition", "amend", "e-2026-03-01", "--reason", "x")
    assert len(amend(bench)["runs"]) == 7
    assert scores(bench, "e-2026-03-01") == [100]
    assert bench.json("compare", "official-1", "official-3")["corrected"] == []
    retried, warm = (bench.json("show", f"diagnostic-{n}")["diagnosis"] for n in (1, 2))
    assert (retried["corrected"], retried["broken"], retried["retried"], warm["broken"]) == ([], [], [], ["c2"])
    assert bench.json("show", "probe-1")["probe"]["families"][0]["variants"][0]["outcomes"]["incorrect"] == 1
    assert bench.json("show", "official-2", "c2")["cases"][0]["outcome"] == "incorrect"
    assert run(adds, "late")["score"] == 100


def test_a_format_probe_does_not_take_a_corrected_key_for_chance(slipped, bench, endpoint):
    endpoint.script = answer
    assert "Of 1 lost cases, 0 came right" in bench.json("probe", "format", "official-1")["families"][0]["finding"]
    amend(bench)
    assert bench.json("show", "probe-1")["probe"]["families"][0]["finding"].startswith("Of 0 lost cases")


def test_a_failure_halfway_stores_nothing(either_database, slipped, bench, monkeypatch):
    def fails_at_the_second(connection, run, rows, add=runs.add_verdicts):
        if run.id == 2:
            raise OSError(28, "No space left on device")
        add(connection, run, rows)

    monkeypatch.setattr(runs, "add_verdicts", fails_at_the_second)
    assert "disk is full" in bench.error(
        "edition", "amend", "e", "--family", table(bench, **FIXED), "--reason", "x", status=1
    )
    with bench.lab().db.read() as connection:
        assert connection.scalar(select(func.count()).select_from(tables.RUN_TABLES["official"].verdicts)) == 6
    assert (bench.json("report", "e")["amendment"], scores(bench)) == (0, [67, 100])


def test_a_preview_that_a_new_run_has_outdated_is_not_applied(slipped, bench, run):
    lab = bench.lab()
    edition = find_edition(lab, "e")
    corrected = corrected_by_hand(lab, edition, {"c2": '{"expected": {"sum": 102}}'})
    draft = draft_amendment(lab, edition, corrected, "x", Progress())
    run(adds, "newcomer")
    with pytest.raises(ConflictError, match="since the preview"):
        apply_amendment(lab, draft)


@long
def test_a_running_job_holds_off_amending_and_voiding(either_database, slipped, bench, endpoint):
    go_on = threading.Event()
    endpoint.script = lambda request: go_on.wait(60) and answer(request)
    running = bench.spawn("run", "slow", "--base-url", endpoint.url, "--edition", "e")
    wait_for(lambda: endpoint.requests)
    assert "Job 3 is running" in bench.error(
        "edition", "amend", "e", "--family", table(bench, **FIXED), "--reason", "x"
    )
    assert "labbench cancel 3" in bench.error("void", "official-3", "--reason", "x")
    go_on.set()
    assert running.wait() == 0


def test_a_new_judge_takes_an_amendment_before_any_further_run(slipped, bench, run, endpoint, monkeypatch):
    fields = kind_of("fields")
    monkeypatch.setitem(KINDS, "fields", replace(fields, judge_version="newer"))
    for arguments in (
        ["run", "new", "--base-url", endpoint.url, "--edition", "e"],
        ["diagnose", "official-1", "--set=retries=1"],
    ):
        assert "labbench edition amend e" in bench.error(*arguments)
    assert endpoint.requests == []
    assert bench.json("edition", "amend", "e", "--reason", "An upgrade.")["judges"] == {fields.judge_version: "newer"}
    run(adds, "new")
    with bench.lab().db.read() as connection:
        columns = tables.RUN_TABLES["official"].verdicts.c["amendment", "judge_version"]
        assert set(connection.execute(select(*columns))) == {(0, fields.judge_version), (1, "newer")}


def test_run_points_to_an_amendment_when_only_answers_changed(bench, endpoint):
    command = ["run", "m", "--base-url", endpoint.url, "--family"]
    bench.json(*command, table(bench))
    assert "labbench edition amend sums-1" in bench.error(*command, table(bench, **FIXED))
    assert "labbench edition amend sums-1" in bench.error("edition", "freeze", "sums-1", "--family", "sums.csv")
    backwards = "".join(f"{key},{row}\n" for key, row in reversed((ROWS | FIXED).items()))
    assert "labbench edition amend sums-1" in bench.error(*command, bench.write("sums.csv", HEAD + backwards))
    bench.json("edition", "amend", "sums-1", "--family", "sums.csv", "--reason", "x")
    assert bench.json(*command, "sums.csv")["results"][0]["score"] == 100
    stale = bench.run(*command, table(bench), "--json", status=0)
    assert ("has since amended" in stale.err, stale.json["amendment"], len(endpoint.requests)) == (True, 1, 3)
    assert bench.json(*command, table(bench, c1="Add 1 to 100.,101"))["edition"] == "sums-2"


def test_corrected_tests_judge_stored_code_again(bench, run, sandbox):
    bench.run("family", "new", "code", "--kind", "code", status=0)
    bench.run("edition", "freeze", "e", "--family", "./code", status=0)
    (reference,) = bench.folder.glob("code/exercises/*/reference/*")
    assert run(lambda _: f"```python\n{reference.read_text()}```")["score"] == 100
    reference.write_text(reference.read_text() + "\n\ndef extra():\n    return 1\n")
    tests = next(bench.folder.glob("code/exercises/*/tests/*.py"))
    tests.write_text(
        tests.read_text() + "\n    def test_extra(self):\n        from fees import extra\n\n        extra()\n"
    )
    bench.json("edition", "amend", "e", "--family", "./code", "--reason", "A test was missing.")
    assert scores(bench) == [0]


@long
def test_the_api_amends_a_key_given_as_text(slipped, bench):
    service = bench.serve()

    def post(key, **more):
        return service.post("/editions/e/amendments", json={"reason": "x", "keys": {"c2": key}} | more)

    for wrong in ('{"expected": {"total": 102}}', '{"expected": {"sum": "102"}}', '{"sum": 102}', "102,"):
        assert post(wrong).status_code == 422
    assert post("{}", keys={"c9": "{}"}).status_code == 404
    fixed = service.get("/runs/official-1/case", params={"id": "c2"}).json()["items"][0]["expected"].replace("2", "102")
    assert (post(fixed, dry_run=True).json()["applied"], scores(bench)) == (False, [67, 100])
    assert (post(fixed).json()["corrected_keys"], scores(bench)) == (["c2"], [100, 67])
    assert "nothing to amend" in bench.error(
        "edition", "amend", "e", "--family", table(bench, **FIXED), "--reason", "x"
    )


@pytest.mark.parametrize(("cell", "reply"), [('"1.190,50"', '"1.190,50"'), ("19%", "0.19"), ("", '""')])
def test_the_spellings_of_a_corrected_answer_do_not_stay_correct(bench, run, cell, reply):
    family = bench.write("t.csv", f"id;prompt;expected.x\na;q;{cell}\nb;r;2,50\n")
    bench.run("edition", "freeze", "e", "--family", family, "--blank", "null", status=0)
    assert run(lambda _: f'{{"x": {reply}}}')["score"] == 50
    lab = bench.lab()
    edition = find_edition(lab, "e")
    key = json.loads(bench.json("show", "official-1", "a")["cases"][0]["expected"]) | {"expected": {"x": 21}}
    with pytest.raises(FamilyError, match='"accept" still holds'):
        corrected_by_hand(lab, edition, {"a": json.dumps(key)})
    corrected = corrected_by_hand(lab, edition, {"a": json.dumps(key | {"accept": {"x": ["21%"]}})})
    apply_amendment(lab, draft_amendment(lab, edition, corrected, "x", Progress()))
    assert scores(bench) == [0]


@pytest.mark.parametrize("slip", ["1O2", ""])
def test_a_slip_that_widened_the_form_can_be_amended_and_the_form_stays(bench, endpoint, slip):
    command = ["run", "m", "--base-url", endpoint.url, "--blank", "null", "--family"]
    bench.json(*command, table(bench, c2=f"Add 2 and 100.,{slip}"))
    bench.json("edition", "amend", "sums-1", "--family", table(bench, **FIXED), "--reason", "x")
    assert scores(bench, "sums-1") == [100]
    assert bench.json("run", "other", *command[2:], "sums.csv")["edition"] == "sums-1"
    assert " or " in endpoint.requests[0]["messages"][0]["content"]
    assert endpoint.requests[0]["messages"] == endpoint.requests[3]["messages"]


def test_forgotten_instructions_are_named(bench):
    bench.run("edition", "freeze", "e", "--family", table(bench), "--instructions", "Add.", status=0)
    assert "If an option gave the instructions" in bench.error(
        "edition", "amend", "e", "--family", table(bench, **FIXED), "--reason", "x"
    )
    assert amend(bench, "--instructions", "Add.")["corrected_keys"] == ["c2"]


@long
def test_a_voided_run_stays_listed_and_frees_its_place(either_database, slipped, bench, run):
    assert "Say why" in bench.error("void", "official-1", "--reason", " ")
    assert bench.serve().post("/runs/official-1/void", json={"reason": "A loose cable."}).status_code == 200
    assert "void already" in bench.error("void", "official-1", "--reason", "x")
    assert scores(bench) == [100]
    assert run(wrong_at(1, 3), "right")["run"] == "official-3"
    assert bench.json("report", "e")["voided"] == [{"run": "official-1", "model": "right", "reason": "A loose cable."}]


def test_only_the_replies_to_a_corrected_case_are_judged_again(bench, either_database, endpoint):
    """Case c1 is corrected, then c2, then c1 is put back."""
    bench.json("run", "m", "--base-url", endpoint.url, "--edition", bench.edition(5))
    file, scores = bench.folder / "sums" / "cases.jsonl", []
    for old, new in (("101", "901"), ("102", "902"), ("901", "101")):
        file.write_text(file.read_text().replace(old, new))
        (run,) = bench.json("edition", "amend", "e", "--family", file.parent, "--reason", "r", "--revert")["runs"]
        (result,) = bench.json("report", "e")["results"]
        assert (run["judged"], run["families"][0]["after"]["score"]) == (1, result["score"])
        scores.append(result["score"])
    assert scores == [80, 60, 80]
    outcomes = [case["outcome"] for case in bench.json("show", "official-1")["cases"]]
    assert outcomes == ["correct", "incorrect", "correct", "correct", "correct"]
    (case,) = bench.json("show", "official-1", "c1")["cases"]
    assert [earlier["outcome"] for earlier in case["earlier_verdicts"]] == ["correct", "incorrect", "incorrect"]
    with bench.lab().db.write() as connection:
        assert len(connection.execute(RUN_TABLES["official"].verdicts.select()).all()) == 5 + 3
        totals.count_again(connection, "official", 1)
        tallies = (totals.of_runs(connection, "official", [1], number)[1, "sums"].tally for number in range(4))
        assert [(tally.points, tally.max_points) for tally in tallies] == [(5, 5), (4, 5), (3, 5), (4, 5)]
