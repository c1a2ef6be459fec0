"""What is forgotten is gone from every byte of the lab, and nothing else is."""

import os
import pty
import time
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy.exc import IntegrityError

from db import jobs
from db.tables import RUN_TABLES, blobs, editions, metadata
from labbench.actions import drafts, sharing
from labbench.actions import uploads as upload_actions
from labbench.actions.window import Window
from labbench.base.progress import Progress
from labbench.catalog.models import resolve
from labbench.forgetting import home
from labbench.queue import firings, job_queue
from tests.api.files import finished, picture, send, zipped
from tests.api.test_api import assert_problem
from tests.forgetting.searching import MARKER, freeze_upload, places_with, upload
from tests.releases.test_upgrades import HERE, restore
from tests.support.bench import wait_for
from tests.support.native import build_library
from tests.support.optional import long
from tests.support.tickets import label_of, ticket_in

NO_CONTENT = {"machines", "loads", "workers", "paused_queues", "fingerprints", "alarms"}
RECORDS = {
    "spent_numbers",
    "forgettings",
    "forgotten_runs",
    "forgotten_looks",
    "forgotten_batches",
    "forgotten_repeats",
    "forgotten_replies",
}
DELETED = {
    *("editions", "answer_keys", "blobs", "dated_editions", "studies", "table_readings"),
    *("jobs", "experiments", "experiment_jobs", "schedules", "firings", "verdict_totals", "reply_totals"),
    *("batches", "batch_items", "batch_files", "batch_outputs", "models", "model_names", "prices"),
    *(f"{kind}_{rows}" for kind in RUN_TABLES for rows in ("runs", "replies", "verdicts", "notes", "effects")),
}


def test_every_table_is_considered():
    """A new table must be emptied in `db/erasing.py`, or hold no content. Then list it here."""
    assert set(metadata.tables) == NO_CONTENT | RECORDS | DELETED


def table(rows=range(36), marker=MARKER, prompt=MARKER):
    lines = (f"{marker}{n},Ticket {n} of {prompt} is here.,{marker}_{label_of(n)},{marker}-tag\n" for n in rows)
    return "id,prompt,expected,tags\n" + "".join(lines)


def answers(request):
    number = ticket_in(request)
    return f"{MARKER}_{label_of(number + (number % 7 == 0))}"


@pytest.fixture
def secret(bench, endpoint):
    """An edition with one run."""
    endpoint.script = answers
    bench.register("m", endpoint)
    bench.run("run", "m", "--family", bench.write("secret.csv", table(range(6))), status=0)
    return "secret-1"


def forget(bench, name, *options):
    return bench.json("forget", name, "--yes", *options)


@long
def test_an_edition_that_was_used_in_every_way_leaves_no_byte(bench, endpoint, either_database):
    def run(*arguments):
        return bench.run(*arguments, status=0)

    bench.register("m", endpoint)
    other = bench.json("run", "m", "--edition", bench.edition(3, "other"))
    endpoint.script = answers
    name = freeze_upload(bench, "secret.csv", table(), practice="0.5", instructions=f"Route it as {MARKER} does.")
    official = bench.json("run", "m", "--edition", name)["results"][0]["run"]
    shown = {"secret": [{"prompt": f"By hand, {MARKER}", "answer": MARKER}]}
    run("model", "add", "own", bench.toml("own.toml", base_url=endpoint.url, served_name="m", examples=shown))
    run("run", "own", "--edition", name)
    run("tune", "m", "--edition", name, "--try", f"system_prompt=Be {MARKER}.", "--out", "best.toml")
    run("choose", "m", "--edition", name)
    run("diagnose", official, "--set", "retries=1")
    run("probe", "repeatability", official)
    corrected = bench.write("secret.csv", table().replace(f"{MARKER}_top_up", f"{MARKER}_lost_card"))
    reading = ("--practice", "0.5", "--instructions", f"Route it as {MARKER} does.")
    run("edition", "amend", name, "--family", corrected, *reading, "--reason", f"{MARKER} said so")
    run("schedule", "add", "--edition", name, "--cron", "0 3 * * *", "--timezone", "UTC", "--mode", "dated")
    firings.note_due(bench.lab(), datetime.now(UTC) + timedelta(days=1))
    firings.carry_out(bench.lab(), Progress())
    run("run", "m", "--edition", bench.json("edition", "list")["items"][-1]["name"])
    run("void", official, "--reason", MARKER)
    run("export")
    sharing.publish_at_home(bench.lab(), name, no_metadata=False)
    bench.write("home/engine-state/killed/instructions", MARKER)
    bench.write("home/uploads/.labbench-partial-killed/secret.csv", MARKER)
    held = " ".join(places_with(bench))
    assert all(place in held for place in ("figures", "exports", "uploads", "readings"))

    notice = forget(bench, name)
    assert (notice["forgotten"], notice["still_in"], places_with(bench)) == (True, [], [])
    assert [edition["name"] for edition in bench.json("edition", "list")["items"]] == ["other"]
    assert [model["name"] for model in bench.json("model", "list")["items"]] == ["m"]
    assert bench.json("report", "other")["results"] == other["results"]
    assert (bench.json("schedule", "list")["items"], len(bench.json("jobs")["items"])) == ([], 1)
    assert [path.name for path in bench.home.glob("exports/2*/*")] == ["other"]
    assert not any((bench.home / "publications").iterdir())

    forget(bench, "other")
    with bench.lab().db.read() as connection:
        left = {name for name in DELETED if connection.execute(metadata.tables[name].select()).first()}
    assert left == {"models", "model_names"}


def test_evidence_is_append_only_again_afterwards(bench, endpoint, either_database):
    for name in ("a", "b"):
        bench.run("run", "m", "--base-url", endpoint.url, "--edition", bench.edition(1, name), status=0)
    forget(bench, "a")
    replies = RUN_TABLES["official"].replies
    for statement in (replies.delete(), replies.update().values(content=""), blobs.delete(), editions.delete()):
        with pytest.raises(IntegrityError, match="append-only"), bench.lab().db.write() as connection:
            connection.execute(statement)


def test_no_number_is_given_twice(bench, endpoint, either_database):
    def numbers():
        report = bench.json("run", "m", "--base-url", endpoint.url, "--edition", bench.edition(1))
        return report["results"][0]["run"], bench.json("jobs")["items"][0]["id"]

    assert numbers() == ("official-1", 1)
    forget(bench, "e")
    assert numbers() == ("official-2", 2)


@long
def test_no_number_is_given_twice_after_a_move_to_postgresql(bench, endpoint, secret, postgres_url):
    forget(bench, secret)
    bench.run("db", "copy", postgres_url, status=0)
    bench.set(database_url=postgres_url)
    (result,) = bench.json("run", "m", "--family", "secret.csv")["results"]
    assert (result["run"], result["looks"]) == ("official-2", 2)


def test_without_yes_it_says_what_would_go_and_changes_nothing(bench, secret):
    refused = bench.run("forget", secret, status=2)
    assert "Its runs, with their replies (6): official-1." in refused.out
    assert "Nothing was changed" in refused.err
    assert "--yes" in refused.err
    assert bench.json("forget", secret, status=2)["forgotten"] is False
    assert bench.json("report", secret)["results"]


@long
@pytest.mark.parametrize(("typed", "status"), [("n", 0), ("y", 2)])
def test_a_terminal_is_asked(bench, secret, typed, status):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{typed}\n".encode())
    asked = bench.finish("forget", secret, stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert (asked.status, "Forget secret-1?" in asked.err, bench.run("report", secret).status) == (0, True, status)


def test_it_says_what_lies_outside_its_reach(bench, secret):
    backup = bench.json("backup")["path"]
    said = bench.run("forget", secret, "--yes", status=0).out
    assert said.index("This will go") < said.index("is forgotten") < said.index(backup)
    assert all("was forgotten on" in bench.error(command, secret) for command in ("forget", "report"))


def test_a_later_edition_keeps_the_cases_that_it_shares_and_is_named(bench, secret):
    before = bench.json("run", "m", "--family", bench.write("secret.csv", table(range(2, 9))))
    notice = forget(bench, secret)
    assert notice["still_in"] == ["secret-2"]
    assert "secret-2 has 4 of the cases" in notice["stays"][0]
    assert bench.json("report", "secret-2")["results"] == before["results"]
    assert (places_with(bench, "Ticket 1 of"), bool(places_with(bench, "Ticket 2 of"))) == ([], True)


def test_an_image_goes_with_the_last_edition_that_shows_it(bench):
    for name in ("a", "b"):
        files = {"t.csv": f"prompt,attachment,expected\nRead {name}.,scan.png|note.txt,x\n", "scan.png": picture()}
        freeze_upload(bench, f"{name}.zip", zipped(files | {"note.txt": MARKER + name}), name=name)
    assert forget(bench, "a-1")["still_in"] == ["b-1"]
    assert (places_with(bench, MARKER + "a"), "home/labbench.db" in places_with(bench, b"\x89PNG")) == ([], True)
    forget(bench, "b-1")
    assert places_with(bench) == places_with(bench, b"\x89PNG") == []


def test_a_model_that_quotes_it_stays_until_no_edition_needs_it(bench, endpoint, secret):
    shown = {"sums": [{"prompt": f"Ticket 3 of {MARKER} is here.", "answer": "x"}]}
    bench.run("model", "add", "own", bench.toml("o.toml", base_url=endpoint.url, served_name="m", examples=shown))
    endpoint.script = lambda _: "{}"
    for name in ("e", "never-run"):
        bench.edition(1, name)
    bench.run("run", "own", "--edition", "e", status=0)
    assert forget(bench, secret)["still_in"] == ["e"]
    assert bench.json("show", "official-2")
    assert any("quote it: own" in line for line in forget(bench, "e")["goes"])
    assert places_with(bench) == []


def test_a_registered_model_that_quotes_no_case_stays_and_is_named(bench, endpoint, secret):
    settings = bench.toml("o.toml", base_url=endpoint.url, served_name="m", system_prompt="Be brief.")
    bench.run("model", "add", "brief", settings, status=0)
    bench.run("run", "brief", "--edition", secret, status=0)
    assert forget(bench, secret)["stays"][0].endswith("examples: brief.")
    assert [model["name"] for model in bench.json("model", "list")["items"]] == ["m", "brief"]


def test_a_draft_goes_with_its_upload(bench, endpoint):
    endpoint.script = lambda _: MARKER
    lab, family = (
        bench.lab(),
        upload(bench, "blank.csv", table(range(3)).replace(f"{MARKER}_change_pin", ""), blank="null"),
    )
    model = resolve(lab, bench.register("m", endpoint), Progress())
    name = upload_actions.draft(lab, Progress(), family[:20], {}, [model], [], 0).edition
    assert "There is the draft of that name" in bench.error("forget", name, "--kind", "edition")
    assert (forget(bench, name)["kind"], places_with(bench)) == ("draft", [])


def test_a_draft_goes_with_its_documents_and_confirmations(bench, endpoint, either_database):
    endpoint.script = lambda _: f'{{"client": "{MARKER}"}}'
    for number in range(3):
        bench.write(f"letters/{MARKER}{number}.txt", f"Letter {number} from {MARKER}.")
    model = bench.register("m", endpoint)
    bench.run("draft", model, "--family", "letters", "--fields", "client", "--blind", 0.3, "--out", "key.csv", status=0)
    name = bench.json("jobs")["items"][0]["edition"]
    case_id = next(iter(drafts.list_drafted_cases(bench.lab(), name, Window()).values())).id
    drafts.confirm_case(bench.lab(), name, case_id, {"client": f"{MARKER} Ltd"})
    bench.run("export", status=0)
    assert places_with(bench, f"{MARKER} Ltd")
    assert (forget(bench, name)["kind"], places_with(bench)) == ("draft", [])


def test_an_edition_takes_its_own_upload_and_leaves_that_of_another(bench):
    for marker in (MARKER, "other"):
        freeze_upload(bench, "t.csv", table(marker=marker, prompt="ours"), instructions=f"As {marker}.")
    bench.write(f"home/uploads/{'0' * 20}/files/unread.csv", "prompt\n")
    notice = forget(bench, "t-1")
    assert places_with(bench) == []
    assert len(list(bench.home.glob("uploads/*"))) == 2
    assert upload_actions.list_readings(bench.lab()) == [{"name": "t", "instructions": "As other."}]
    assert any("(unread.csv)" in line for line in notice["stays"])


def test_an_upload_is_forgotten_by_any_of_its_names(bench):
    for name_of in (lambda family: family, lambda family: family[:20], lambda _: "t.csv"):
        assert forget(bench, name_of(upload(bench, "t.csv", table())))["kind"] == "upload"
        assert places_with(bench) == []


def test_an_edition_outlasts_its_upload_and_is_named(bench):
    name = freeze_upload(bench, "t.csv", table())
    assert forget(bench, "t.csv")["still_in"] == [name]
    forget(bench, name)
    assert places_with(bench) == []


def test_a_name_that_means_two_things_is_refused(bench):
    ids = [upload(bench, "t.csv", table(range(rows)))[:20] for rows in (2, 3)]
    said = bench.error("forget", "t.csv", "--yes")
    assert all(upload_id in said for upload_id in ids)
    bench.edition(1, ids[0])
    assert "--kind edition" in bench.error("forget", ids[0], "--yes")
    forget(bench, ids[0], "--kind", "edition")
    assert upload_actions.list_uploads(bench.lab()) == sorted(ids)


def test_a_job_that_is_being_worked_stands_in_the_way(bench, endpoint, either_database):
    bench.register("m", endpoint)
    job, lab = bench.json("enqueue", "m", "--edition", bench.edition())["id"], bench.lab()
    with job_queue.claim(lab, job):
        assert f"labbench cancel {job}" in bench.error("forget", "e", "--yes")
    with lab.db.write() as connection:
        jobs.start(connection, jobs.one(connection, job))  # as a killed worker leaves it
    forget(bench, "e")
    assert bench.json("jobs")["items"] == []


@pytest.mark.parametrize("step", ["db.erasing.delete_blobs", "labbench.forgetting.home.remove", "db.Database.scrub"])
def test_a_repeat_finishes_what_was_interrupted(bench, secret, monkeypatch, step):
    def interrupt(*_):
        raise KeyboardInterrupt

    bench.run("export", status=0)
    with monkeypatch.context() as patched:
        patched.setattr(step, interrupt)
        assert bench.run("forget", secret, "--yes").status
    assert bench.run("report", secret).status == (0 if "erasing" in step else 2)
    assert (forget(bench, secret)["forgotten"], places_with(bench)) == (True, [])


@long
def test_a_full_disk_changes_nothing_and_the_repeat_works(bench, secret, monkeypatch):
    monkeypatch.setenv("DISK_FULL", str(filler := bench.write("home/filler", "")))
    monkeypatch.setenv("LD_PRELOAD", str(build_library("full_disk.c", bench.folder / "full_disk.so")))
    stopped = bench.finish("forget", secret, "--yes")
    assert (stopped.status, "is forgotten" in stopped.out, bench.run("report", secret).status) == (1, False, 0)
    filler.unlink()
    assert (bench.finish("forget", secret, "--yes").status, places_with(bench)) == (0, [])


def test_a_disk_that_fills_halfway_is_not_called_a_success(bench, secret, monkeypatch):
    def fill(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(home, "remove", fill)
    said = bench.error("forget", secret, "--yes", status=1)
    assert "may still be on the disk. The disk is full" in said


@long
@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_all_of_an_older_lab_can_be_forgotten_with_its_copy(bench, release):
    restore(bench, HERE / release)
    bench.edition(1, "new")
    forget(bench, "new")
    (copy,) = bench.home.glob("*-before-schema-*")
    lab = bench.lab()
    with lab.db.read() as connection:
        names = list(connection.scalars(editions.select().with_only_columns(editions.c.name).order_by(editions.c.id)))
    assert places_with(bench, "Add 1 and")
    assert any(copy.name in line and "way back" in line for line in forget(bench, names[0])["goes"])
    for name in names[1:]:
        done = bench.run("forget", name, "--yes")
        assert done.status == 0 or "There is no" in done.err  # it went with its base
    assert places_with(bench, "Add 1 and") == []
    with lab.db.read() as connection:
        assert connection.execute(blobs.select()).first() is None


def test_an_upload_expires_at_the_next_command(bench):
    old, new = (upload(bench, name, table())[:20] for name in ("old.csv", "new.csv"))
    os.utime(bench.home / "uploads" / old, (0, time.time() - 31 * 86_400))
    bench.run("jobs", status=0)
    assert [path.name for path in bench.home.glob("uploads/*")] == [new]


@long
def test_a_daemon_forgets_through_its_routes_and_serves_nothing_of_it(bench, endpoint, either_database):
    endpoint.script = answers
    bench.register("m", endpoint)
    service = bench.serve()
    files = {"file": ("t.csv", table(range(6)))}
    accepted = service.post("/families", files=files, headers={"Prefer": "respond-async"})
    family = finished(service, accepted)["id"]
    finished(service, service.post("/editions", json={"name": "e", "families": [family]}))
    service.wait(service.enqueue("m"))
    assert service.get("/editions/e/results").json()["results"][0]["score"] < 100

    preview = service.get("/forgetting", params={"kind": "edition", "name": "e"}).json()
    assert_problem(service.delete("/batches/e"), 404)
    assert service.delete("/editions/e").json() == preview | {"forgotten": True}
    for route in ("/editions/e", "/runs/official-1", f"/tasks/{accepted.json()['task']}"):
        assert_problem(service.get(route), 404)
    assert (places_with(bench), MARKER in service.log.read_text()) == ([], False)

    endpoint.script = lambda _: '{"sum": 101}'
    service.wait(service.enqueue("m", bench.edition(1)))
    assert service.get("/editions/e/results").json()["results"][0]["score"] == 100
    wanted, expiring = (finished(service, send(service, name, table()))["id"] for name in ("a.csv", "b.csv"))
    assert service.delete(f"/families/{wanted}").json()["kind"] == "upload"
    os.utime(bench.home / "uploads" / expiring[:20], (0, 0))
    wait_for(lambda: not any(bench.home.glob("uploads/*")))


@long
def test_a_daemons_running_job_must_be_cancelled_first(bench, endpoint, either_database):
    endpoint.script = lambda _: endpoint.closing.wait(300) and ""
    bench.register("m", endpoint)
    service = bench.serve()
    job = service.enqueue("m", bench.edition())
    wait_for(lambda: endpoint.requests)
    waiting = service.enqueue(bench.register("n", endpoint))
    assert service.get("/forgetting", params={"kind": "edition", "name": "e"}).json()["blocked_by"] == [job]
    refused = service.delete("/editions/e")
    assert (refused.status_code, f"/jobs/{job}/cancel" in refused.json()["detail"]) == (409, True)
    service.post("/queue/pause")
    service.post(f"/jobs/{job}/cancel")
    wait_for(lambda: service.delete("/editions/e").is_success)
    assert_problem(service.get(f"/jobs/{waiting}"), 404)
    endpoint.script = lambda _: "{}"
    service.post("/queue/resume")
    assert service.wait(service.enqueue("m", bench.edition()))["state"] == "done"
    assert "Traceback" not in service.log.read_text()
