import shutil
import sqlite3
import warnings
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, func, select, text
from sqlalchemy.exc import IntegrityError

from db import Database, jobs, runs, schema, tables
from labbench.queue import placement
from tests.support.endpoint import says
from tests.support.optional import long

both = pytest.mark.usefixtures("either_database")
OFFICIAL = tables.RUN_TABLES["official"]


@pytest.fixture
def lab(bench, endpoint):
    """With one finished run."""
    bench.json("run", "m", "--base-url", endpoint.url, "--edition", bench.edition())
    return bench.lab()


def first_row(lab, table):
    with lab.db.read() as connection:
        row = dict(connection.execute(select(table)).mappings().first())
    del row["id"]
    return row


def refused(lab, statement):
    with pytest.raises(IntegrityError), lab.db.write() as connection:
        connection.execute(statement)


@both
def test_the_migrations_produce_the_declared_schema(bench):
    with bench.lab().db.read() as connection, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*expression-based index")  # SQLite cannot reflect them; tested below
        differences = compare_metadata(MigrationContext.configure(connection), tables.metadata)
    assert differences == []


@long
@pytest.mark.parametrize("daemon", [False, True])
def test_after_a_clean_stop_the_file_alone_is_the_whole_lab(bench, endpoint, daemon):
    service = bench.serve() if daemon else None
    assert bench.finish("run", "m", "--base-url", endpoint.url, "--family", bench.sums()).status == 0
    assert service is None or service.stop() == 0
    (bench.folder / "copy").mkdir()
    shutil.copy(bench.home / "labbench.db", bench.folder / "copy")
    bench.set(home=bench.folder / "copy")
    assert bench.json("report", "sums-1")["results"][0]["outcomes"]["correct"] == 3


def test_official_evidence_cannot_be_edited_or_deleted(either_database, lab):
    with lab.db.write() as connection:
        runs.add_note(connection, runs.named(connection, "official-1"), "resumed", "x")
    for table in (
        OFFICIAL.runs,
        OFFICIAL.replies,
        OFFICIAL.verdicts,
        OFFICIAL.notes,
        tables.editions,
        tables.answer_keys,
    ):
        refused(lab, table.delete())
        for column in table.c:
            if not column.name.startswith("void"):
                refused(lab, table.update().values({column: column}))
    refused(lab, tables.blobs.update().values(content=b""))


@pytest.mark.parametrize("remote", [False, True])
def test_the_database_allows_one_pass_until_it_is_voided(either_database, lab, remote):
    again = OFFICIAL.runs.insert().values(first_row(lab, OFFICIAL.runs) | ({"machine_id": None} if remote else {}))
    with lab.db.write() as connection:
        if remote:
            connection.execute(again)
        standing = runs.listed(connection, "official")[-1]
    refused(lab, again)
    with lab.db.write() as connection:
        runs.void(connection, standing, "The cable was loose.")
        connection.execute(again)
    refused(lab, OFFICIAL.runs.update().filter_by(id=standing.id).values(voided_at=None, void_reason=None))


def test_a_reply_a_verdict_and_a_job_each_exist_once(either_database, lab):
    for table in (OFFICIAL.replies, OFFICIAL.verdicts, tables.jobs):
        refused(lab, table.insert().values(first_row(lab, table)))
    verdict = first_row(lab, OFFICIAL.verdicts) | {"case_id": "other"}
    refused(lab, OFFICIAL.verdicts.insert().values(verdict | {"outcome": "fault"}))
    refused(lab, OFFICIAL.verdicts.insert().values(verdict | {"edition_id": 99}))


def test_a_device_runs_one_job(either_database, lab, bench, endpoint):
    job = bench.json("enqueue", "other", "--base-url", endpoint.url, "--edition", "e")
    with lab.db.write() as connection:
        assert placement.take(lab, connection, job["id"])  # until then, a job for any machine has no device
    refused(lab, tables.jobs.update().values(state="running"))


def test_probes_and_diagnostics_never_reach_a_report(either_database, lab, bench):
    before = bench.json("report", "e")
    run, verdict = first_row(lab, OFFICIAL.runs), first_row(lab, OFFICIAL.verdicts)
    own = {
        "probe": {"question": "layout", "cases": {"sums": ["c1"]}, "variants": {"sums": ["interleaved", "all-first"]}},
        "diagnostic": {"variable": "temperature", "value": 1, "families": ["sums"]},
    }
    with lab.db.write() as connection:
        for kind, variation in own.items():
            follows = {"official_run_id": 1, "variation": variation | {"official_run_id": 1}}
            added = runs.add(connection, kind, runs.named(connection, "official-1"), **run, **follows)
            runs.add_verdicts(connection, added, {runs.Slot("sums", "c1", 0): verdict | {"outcome": "incorrect"}})
    assert bench.json("report", "e") == before
    assert bench.json("show", "diagnostic-1")["cases"][0]["outcome"] == "incorrect"


@both
def test_a_reply_is_stored_exactly(bench, endpoint):
    odd = " nul \x00, half a pair \ud83d, 😀, \u2028 and CRLF\r\n"
    endpoint.script = lambda _: says(odd, reasoning=odd)
    bench.json("run", "m", "--base-url", endpoint.url, "--edition", bench.edition(1))
    row = first_row(bench.lab(), OFFICIAL.replies)
    assert (row["content"], row["reasoning"]) == (odd, odd)
    assert "nul \\x00" in bench.run("show", "official-1", "c1", status=0).out


@both
def test_content_is_stored_once(bench):
    def blob_count():
        with bench.lab().db.read() as connection:
            return connection.scalar(select(func.count()).select_from(tables.blobs))

    bench.edition(name="a")
    before = blob_count()
    bench.edition(name="b")
    assert blob_count() == before


@long
@both
def test_processes_that_start_together_create_one_lab_and_one_job(bench, endpoint):
    arguments = ("enqueue", "m", "--base-url", endpoint.url, "--edition", "smoke")
    racers = [bench.spawn(*arguments) for _ in range(3)]
    assert [(racer.communicate()[1], racer.returncode) for racer in racers] == [("", 0)] * 3
    assert len(bench.json("jobs")["items"]) == 1


def test_a_migration_keeps_the_data_and_takes_a_backup_first(tmp_path):
    with create_engine(f"sqlite:///{tmp_path}/old.db").begin() as connection:
        schema.upgrade(connection, "0001")
        connection.execute(text("INSERT INTO blobs VALUES ('h', x'00')"))
    with Database(tmp_path / "old.db").read() as connection:
        assert schema.revision_of(connection) == schema.known_revisions()[-1]
        assert connection.scalars(select(tables.blobs.c.hash)).all() == ["h"]
    (backup,) = tmp_path.glob("old-before-*.db")
    with closing(sqlite3.connect(backup)) as copy:
        assert copy.execute("SELECT * FROM alembic_version, blobs").fetchall() == [("0001", "h", b"\0")]


def test_a_backup_is_whole_while_a_write_is_under_way(lab, bench):
    report = bench.json("report", "e")
    with lab.db.write() as connection:
        jobs.set_paused(connection, "uncommitted", paused=True)
        path = bench.json("backup")["path"]
    assert "overwrites nothing" in bench.error("backup", path)
    bench.set(database_url=f"sqlite:///{path}")
    assert bench.json("report", "e") == report
    with bench.lab().db.read() as connection:
        assert not jobs.is_paused(connection, "uncommitted")


def test_a_database_from_a_newer_labbench_is_left_alone(bench):
    with bench.lab().db.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    assert "newer labbench" in bench.error("jobs", status=1)


def test_a_broken_database_gets_a_message_without_its_password(bench):
    (bench.home / "labbench.db").write_text("not a database" * 100)
    assert "labbench.db" in bench.error("jobs", status=1)
    bench.set(database_url=f"postgresql://lab:hunter2@/lab?host={bench.folder}")
    message = bench.error("jobs", status=1)
    assert "LABBENCH_DATABASE_URL" in message
    assert "hunter2" not in message
