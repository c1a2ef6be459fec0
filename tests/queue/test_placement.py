"""Where jobs go, with workers that are registered and not running."""

from datetime import date

import pytest

from db import jobs, schedules, workers
from db.machines import Machine
from labbench.base.progress import Progress
from labbench.lab import hardware_of
from labbench.queue import firings
from tests.support.optional import long

DEVICES = [Machine("desk", "g0", "Card", 8192), Machine("tower", "g0", "Card", 0), Machine("tower", "g1", "Card", 0)]


@pytest.fixture
def lab(fleet, bench):
    with fleet.lab.db.write() as connection:
        for machine in DEVICES:
            workers.register(connection, machine, hardware_of(fleet.lab.device), 0)
    bench.edition(1)
    bench.run("model", "add", "m", bench.model(), status=0)
    return fleet.lab


def fire(lab, bench, day):
    with lab.db.write() as connection:
        for schedule in schedules.listed(connection):
            schedules.add_firing(connection, schedule, date(2030, 1, day))
    firings.carry_out(lab, Progress())
    return [each["firings"][0]["summary"] for each in bench.json("schedule", "list")["items"]]


def end(lab, state, *job_ids):
    with lab.db.write() as connection:
        for job_id in job_ids:
            jobs.stop(connection, job_id, jobs.ACTIVE, state, None)


@long
def test_a_machine_is_named_as_its_worker_has_it(lab, bench, endpoint):
    assert bench.json("enqueue", "m", "--edition", "e")["machine"] == "desk (Card, 8192 MiB limit)"
    assert "tower/g0, tower/g1" in bench.error("enqueue", "m", "--edition", "e", "--machine", "tower")
    assert len(bench.json("enqueue", "m", "--edition", "e", "--machine", "all")["others"]) == 2
    assert (
        len(bench.json("enqueue", "e", "--base-url", endpoint.url, "--edition", "e", "--machine", "all")["others"]) == 1
    )
    assert bench.json("schedule", "add", "--edition", "e", "--cron", "0 0 * * *")["machine"] == "desk/g0"


def test_a_limited_pass_does_not_stand_in_for_one_on_any_machine(lab, bench):
    bench.json("enqueue", "m", "--edition", "e", "--machine", "any")
    bench.json("enqueue", "m", "--edition", "e", "--memory-limit", "2GiB")
    assert [job["anywhere"] for job in bench.json("jobs")["items"]] == [True, False]


def test_one_machines_trouble_costs_the_others_no_night(lab, bench):
    for machine in ("tower/g1", "all"):
        bench.json("schedule", "add", "--edition", "e", "--cron", "0 0 * * *", "--mode", "dated", "--machine", machine)
    bench.json("machine", "forget", "tower/g1")
    bench.set(machine="tower")
    broken, working = fire(bench.lab(), bench, 1)
    assert (broken.startswith("Nothing was queued. No worker"), working) == (True, "Froze e-2030-01-01. Queued m.")
    end(lab, "faulted", 1, 2)
    assert "Queued m" in fire(lab, bench, 2)[1]
    end(lab, "done", 3)
    assert fire(lab, bench, 3)[1] == "Froze e-2030-01-03. Queued m. Left out tower/g0, which is behind."
    assert fire(lab, bench, 4)[1].startswith("Skipped")


def test_a_second_cancel_ends_a_job_that_nothing_answers_for(lab, bench):
    job = bench.json("enqueue", "m", "--edition", "e", "--machine", "tower/g0")["id"]
    with lab.db.write() as connection:
        jobs.start(connection, jobs.one(connection, job))
    assert [bench.json("cancel", job)["state"] for _ in range(2)] == ["running", "cancelled"]
