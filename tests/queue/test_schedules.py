import os
import random
from datetime import UTC, date, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import create_engine, select

from db import Database, jobs, schedules, schema, tables
from labbench.base.progress import Progress
from labbench.lab import hardware_of
from labbench.queue import cron as timing
from labbench.queue import firings, worker
from labbench.runs.seat import Seat
from tests.support.bench import wait_for, write_gguf
from tests.support.endpoint import adds, refuses
from tests.support.optional import long
from tests.support.topics import plain_classifier, topics

SANTIAGO = ZoneInfo("America/Santiago")


class Nights:
    """Stands in for the daemon's clock, a night at a time."""

    def __init__(self, bench, *options):
        self.lab, self.moment = bench.lab(), datetime.now(UTC)
        added = bench.json("schedule", "add", "--edition", "e", "--cron", "0 22 * * *", "--timezone", "UTC", *options)
        self.moment, self._bench = datetime.fromisoformat(added["next_at"]) - timedelta(days=1), bench

    def next(self, *, work=True):
        self.moment += timedelta(days=1)
        firings.note_due(self.lab, self.moment)
        firings.carry_out(self.lab, Progress())
        with self.lab.db.read() as connection:
            for job in jobs.active(connection) if work else ():
                worker.attempt(self.lab, job.id, Seat(), Progress(), unattended=True)
        return self._bench.json("schedule", "list")["items"][0]["firings"][0]["summary"]


# In Santiago, 00:30 is skipped one night in September, and 23:30 comes twice one night in April.
def test_one_firing_for_each_local_date_of_a_year_with_restarts_and_outages(bench):
    dice, lab = random.Random(3), bench.lab()
    bench.edition()
    start, end = datetime(2026, 1, 1, tzinfo=SANTIAGO), datetime(2027, 1, 1, tzinfo=SANTIAGO)
    with lab.db.write() as connection:
        common = {"edition_id": 1, "mode": "fill", "timezone": "America/Santiago", "models": [], "created_at": start}
        added = [
            schedules.add(connection, cron=cron, **common) for cron in ("30 0 * * *", "30 23 * * *", "*/20 * * * *")
        ]
    moment = start.astimezone(UTC)
    while moment < end:
        near_a_change = (moment.month, moment.day) in ((4, 4), (4, 5), (9, 5), (9, 6))
        firings.note_due(lab, moment)
        lab = bench.lab() if dice.random() < 0.03 else lab
        # Now and then the clock is set back, or the daemon is down for days.
        moment += timedelta(minutes=20) if near_a_change else timedelta(hours=dice.choice([-2, *[13] * 20, 90]))
    firings.note_due(lab, end - timedelta(seconds=1))
    with lab.db.read() as connection:
        for schedule in added:
            fired = [row.local_date for row in schedules.last_firings(connection, schedule, 1000)]
            assert sorted(fired) == [date(2026, 1, 1) + timedelta(days=n) for n in range(365)]


@pytest.mark.parametrize(
    ("cron", "start", "local_times"),
    [
        ("30 0 * * *", "2026-09-05", ["09-05 00:30 -0400", "09-06 01:30 -0300", "09-07 00:30 -0300"]),
        ("30 23 * * *", "2026-04-03", ["04-03 23:30 -0300", "04-04 23:30 -0300", "04-05 23:30 -0400"]),
        ("0 22 * * 0", "2026-06-01", ["06-07 22:00 -0400", "06-14 22:00 -0400"]),
        ("0 22 * * fri-mon", "2026-06-01", ["06-01 22:00 -0400", "06-05 22:00 -0400", "06-06 22:00 -0400"]),
        ("0 6 3 * 5", "2026-06-01", ["06-03 06:00 -0400", "06-05 06:00 -0400", "06-12 06:00 -0400"]),
        ("0 22 * * sat-sun", "2026-06-01", ["06-06 22:00 -0400", "06-07 22:00 -0400", "06-13 22:00 -0400"]),
        ("0 0 last * *", "2026-05-31", ["05-31 00:00 -0400", "06-30 00:00 -0400"]),
        ("0 6 */2 * mon", "2026-06-01", ["06-01 06:00 -0400", "06-15 06:00 -0400"]),
    ],
)
def test_cron_means_what_it_means_to_cron_on_the_local_clock(cron, start, local_times):
    times = timing.firing_times(cron, "America/Santiago", datetime.fromisoformat(start).replace(tzinfo=SANTIAGO), None)
    assert [
        f"{moment.astimezone(SANTIAGO):%m-%d %R %z}" for _, moment in islice(times, len(local_times))
    ] == local_times


def test_a_stored_expression_keeps_its_meaning_through_the_migration(tmp_path):
    rewritten = {
        "0 22 * * Fri-Mon": "0 22 * * Fri-Mon",
        "*/20  1-5/2 last * 1-5/2": "*/20  1-5/2 last * 1-5/2",
        "0 3 * * mon/2": "0 3 * * 1,3,5",
        "0 3 * * */6,fri-tue/2": "0 3 * * */6,5,0,2",
        "0 3 lastday jan-jun/2 *": "0 3 last jan-jun *",
    }
    with create_engine(f"sqlite:///{tmp_path}/old.db").begin() as connection:
        schema.upgrade(connection, "0005")
        common = {"edition_id": 1, "mode": "fill", "timezone": "UTC", "models": [], "machine": "any"}
        rows = [common | {"id": number, "cron": cron} for number, cron in enumerate(rewritten, 1)]
        connection.execute(tables.schedules.insert(), rows)
    with Database(tmp_path / "old.db").read() as connection:
        stored = connection.scalars(select(tables.schedules.c.cron).order_by(tables.schedules.c.id)).all()
    assert stored == list(rewritten.values())


@pytest.mark.parametrize(("clock", "is_open"), [("21:59", False), ("22:00", True), ("06:59", True), ("07:00", False)])
def test_a_window_runs_over_midnight_in_its_own_zone(clock, is_open):
    moment = datetime.fromisoformat(f"2026-06-01 {clock}").replace(tzinfo=SANTIAGO).astimezone(UTC)
    assert timing.is_open("22:00-07:00", "America/Santiago", moment) == is_open


@pytest.mark.usefixtures("either_database")
def test_fill_takes_what_lacks_a_pass_and_gives_up_on_what_keeps_faulting(bench, endpoint):
    bench.edition(1)
    bench.run("model", "add", "tuned", bench.toml("t.toml", weights=bench.model("known"), temperature=1), status=0)
    bench.register("broken", endpoint)
    endpoint.script = lambda _: refuses(401)
    partial, _ = bench.model("partial"), bench.model("new")
    whole = partial.path.read_bytes()
    partial.path.write_bytes(whole[:-9])
    write_gguf(bench.models / "mmproj.gguf", context_tokens=None, architecture="clip")

    def settled():
        for file in bench.models.iterdir():
            os.utime(file, (0, 0))
        return nights.next()

    nights = Nights(bench)
    assert settled().startswith(f"Queued tuned, broken, new. Passed over: {partial} is cut off")
    partial.path.write_bytes(whole)
    assert settled() == "Queued broken, partial."
    assert (
        settled()
        == "Nothing to queue. Left out for faulting again and again, until queued by hand on this edition: broken."
    )
    assert len(endpoint.requests) == 2


@pytest.mark.usefixtures("either_database")
def test_dated_editions_show_drift_and_stay_out_of_the_base(bench, monkeypatch):
    bench.edition(4)
    model, lab = bench.model(), bench.lab()
    bench.run("model", "add", "m", model, status=0)
    bench.run("model", "add", "unchosen", bench.model("unchosen"), status=0)
    with lab.db.write() as connection:
        key = connection.execute(tables.answer_keys.select()).mappings().one()
        connection.execute(tables.answer_keys.insert().values({**key, "amendment": 1, "reason": "A slip."}))
    nights = Nights(bench, "--mode", "dated", "--model", "m")
    assert nights.next(work=False) == f"Froze e-{nights.moment:%F}. Queued m."
    first = f"e-{nights.moment:%F}"
    assert nights.next() == f"Skipped, because {first} is unfinished."
    model.rescript(wrong_every=2)
    monkeypatch.setenv("SCRIPTED_BUILD", "2 (bbbbbbb)")
    was = hardware_of(lab.device).computer
    monkeypatch.setattr("hardware.description.processor_name", lambda: "Other 9000")
    moved = f"processor: {was} → Other 9000 with {os.cpu_count()} threads"
    nights.moment += timedelta(days=2)
    nights.next()
    assert [each["summary"][:6] for each in bench.json("schedule", "list")["items"][0]["firings"]] == [
        *("Froze ", "Missed", "Missed", "Skippe", "Froze ")
    ]
    base, dated = bench.json("report", "e"), bench.json("report", first)
    assert (base["results"], dated["edition_hash"], dated["amendment"]) == ([], base["edition_hash"], 1)
    (series,) = bench.json("trends", "e")["series"]
    assert [(point["result"]["score"], point["replies_changed"], point["changes"]) for point in series["points"]] == [
        (100, None, []),
        (50, 2, ["engine build: 1 (aaaaaaa) → 2 (bbbbbbb)", moved]),
    ]
    assert "2 (bbbbbbb)" in bench.run("trends", "e", status=0).out


def test_a_dated_schedule_gives_up_on_a_model_that_keeps_faulting(bench, endpoint):
    bench.edition(1)
    bench.register("broken", endpoint)
    endpoint.script = lambda _: refuses(401)
    nights = Nights(bench, "--mode", "dated")
    assert ["Left out" in nights.next() for _ in range(4)] == [False, False, True, True]
    assert len(endpoint.requests) == 2


@long
def test_the_daemon_fires_a_missed_night_and_keeps_to_the_window(bench, endpoint):
    bench.edition()
    bench.register("m", endpoint)
    service, lab = bench.serve(), bench.lab()

    def change(**values):
        with lab.db.write() as connection:
            connection.execute(tables.schedules.update().values(**values))

    def window(from_hours, to_hours):
        return "-".join(f"{datetime.now(UTC) + timedelta(hours=hours):%R}" for hours in (from_hours, to_hours))

    def window_ends_during_first_case(request):
        endpoint.script = adds
        change(window=window(2, 3))
        endpoint.closing.wait(1.5)  # several of the worker's looks at the clock
        return adds(request)

    endpoint.script = window_ends_during_first_case
    body = {"edition": "e", "cron": "0 0 * * *", "timezone": "UTC", "window": window(-1, 1)}
    assert service.post("/schedules", json=body).status_code == 201
    change(created_at=datetime.now(UTC) - timedelta(days=1))
    wait_for(
        lambda: any("Waiting for its window" in (job["message"] or "") for job in service.get("/jobs").json()["items"])
    )
    assert service.get("/editions/e/results").json()["results"][0]["outcomes"]["correct"] == len(endpoint.requests) == 1
    change(window=window(-1, 1))
    assert (service.wait(1)["state"], len(endpoint.requests)) == ("done", 3)
    assert [service.delete("/schedules/1").status_code for _ in range(2)] == [204, 404]
    assert service.get("/schedules").json()["items"] == []


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--cron", "0 25 * * *", "not a cron expression"),
        ("--cron", "0 22 * *", "not a cron expression"),
        ("--cron", "0 0 22 * * *", "not a cron expression"),
        ("--cron", "0 0 31 2 *", "never comes"),
        ("--timezone", "America/Santigo", "no time zone"),
        ("--window", "22-7", "22:00-07:00"),
        ("--model", "absent", "No model is registered"),
    ],
)
def test_a_mistake_in_a_schedule_is_named(bench, option, value, message):
    usual = ("--edition", "smoke", "--cron", "0 22 * * *", "--mode", "dated")
    assert message in bench.error("schedule", "add", *usual, option, value)
    assert bench.json("schedule", "list")["items"] == []


def test_a_model_that_a_dated_schedule_dropped_returns_when_it_is_enqueued(bench, endpoint):
    bench.edition(1)
    bench.register("m", endpoint)
    endpoint.script = lambda _: refuses(401)
    nights = Nights(bench, "--mode", "dated")
    assert "Left out" in [nights.next() for _ in range(3)][-1]
    endpoint.script = adds
    bench.run("enqueue", "m", "--edition", "e", status=0)
    assert nights.next().endswith("Queued m.")


def test_the_night_after_a_fault_is_compared_with_the_last_complete_one(bench, endpoint):
    bench.edition(4)
    bench.register("m", endpoint)
    nights = Nights(bench, "--mode", "dated")
    for endpoint.script in (adds, lambda _: refuses(401), lambda _: '{"sum": 101}'):
        nights.next()
    (series,) = bench.json("trends", "e")["series"]
    last, (missed,) = series["points"][-1], series["missed"]
    assert (last["replies_changed"], last["against"], last["drift"]) == (3, "official-1", True)
    assert (missed["date"], "HTTP 401" in missed["why"]) == (f"{nights.moment - timedelta(days=1):%F}", True)


def test_a_machines_missed_night_is_not_explained_by_another_machines_job(bench, endpoint):
    bench.edition(1)
    bench.register("m", endpoint)
    nights = Nights(bench, "--mode", "dated")

    def run_elsewhere(status):
        bench.set(machine="elsewhere")
        bench.run("run", "m", "--edition", f"e-{nights.moment:%F}", status=status)

    nights.next()
    run_elsewhere(0)
    nights.next()
    endpoint.script = lambda _: refuses(401)
    run_elsewhere(1)
    endpoint.script = adds
    nights.next()
    own, other = bench.json("trends", "e")["series"]
    faulted, left_out = (each["why"] for each in other["missed"])
    assert (own["missed"], "HTTP 401" in faulted) == ([], True)
    assert left_out == "The model was queued only for another machine."


@pytest.mark.parametrize("mode", ["fill", "dated"])
@pytest.mark.parametrize(("practice", "said", "states"), [(30, "Queued words.", ["done"]), (0, "Left out words", [])])
def test_the_classifier_is_scheduled_only_where_it_can_learn(bench, mode, practice, said, states):
    bench.run("edition", "freeze", "e", "--family", topics(bench, practice), status=0)
    bench.run("model", "add", "words", plain_classifier(bench), status=0)
    assert said in Nights(bench, "--mode", mode).next()
    assert [job["state"] for job in bench.json("jobs")["items"]] == states
