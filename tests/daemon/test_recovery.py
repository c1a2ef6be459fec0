import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress

import pytest

from db import jobs, runs
from tests.support.bench import wait_for
from tests.support.endpoint import adds
from tests.support.native import build_library
from tests.support.optional import long

KILLS = 24
VARYING = {
    "run",
    "model",
    "model_hash",
    "weights_hash",
    "wall_seconds",
    "seconds_per_correct",
    "peak_memory_mib",
    "bound_mib",
    "budget_mib",
}


def stored_prompts(lab, run):
    with lab.db.read() as connection:
        found = runs.named(connection, run)
        return (
            {f"Add {slot.case_id[1:]} and 100." for slot in runs.replied_slots(connection, found)} if found else set()
        )


@long
@pytest.mark.usefixtures("either_database")
def test_kills_at_random_points_lose_nothing_and_repeat_nothing(bench):
    dice = random.Random(7)
    bench.edition(120)
    bench.run("run", bench.model("calm", wrong_every=3), "--edition", "e", status=0)
    model, lab = bench.model(wrong_every=3, seconds_per_reply=0.03), bench.lab()
    job = bench.json("enqueue", model, "--edition", "e")["id"]
    bystander = bench.spawn(600, command=["sleep"])
    service, checkpoints, victims = bench.serve(), [], Counter()
    starts_before = 0
    for number in range(KILLS):
        if number % 8 == 7:  # a job that is killed twelve times without storing anything faults, as it should
            wait_for(lambda: len(stored_prompts(lab, "official-2")) > len(checkpoints[-1][0]))
        # From the engine's start, a kill lands in the search, a load or the first cases; from a request, in a reply or
        # between its two writes.
        landmark = dice.choice(["started", "prompt"])
        seen = starts_before if landmark == "started" else len(model.prompts)
        wait_for(lambda: len(model.log(landmark)) > seen)  # noqa: B023
        time.sleep(dice.uniform(0, 0.25 if landmark == "started" else 0.08))
        starts_before, engines = len(model.log("started")), model.live_engines
        victim = dice.choice(["daemon", "engine"]) if engines else "daemon"
        victims[victim] += 1
        if victim == "daemon":
            service.stop(signal.SIGKILL)
        else:
            with suppress(ProcessLookupError):
                os.kill(engines[0], signal.SIGKILL)
        wait_for(lambda: not set(engines) & set(model.live_engines))  # noqa: B023
        checkpoints.append((stored_prompts(lab, "official-2"), len(model.prompts)))
        assert bench.json("jobs")["items"][-1]["state"] in ("queued", "running")
        service = bench.serve() if victim == "daemon" else service
    assert service.wait(job)["state"] == "done"
    assert min(victims["daemon"], victims["engine"]) >= 5
    for stored, asked_so_far in checkpoints:
        assert not stored & set(model.prompts[asked_so_far:])
    undisturbed, result = bench.json("report", "e")["results"]
    assert {key: result[key] for key in result.keys() - VARYING} == {
        key: undisturbed[key] for key in result.keys() - VARYING
    }
    assert (result["run"], model.live_engines, bystander.poll()) == ("official-2", [], None)


@pytest.fixture
def filler(bench, endpoint, monkeypatch):
    """A file that appears during the third case. While it exists, the lab's disk is full for spawned processes."""
    marker = bench.home / "filler"
    monkeypatch.setenv("DISK_FULL", str(marker))
    monkeypatch.setenv("LD_PRELOAD", str(build_library("full_disk.c", bench.folder / "full_disk.so")))

    def script(request):
        if len(endpoint.requests) == 3:
            marker.touch()
        return adds(request) + " " * 200_000  # more than any room left inside the database's files

    endpoint.script = script
    return marker


@long
def test_the_daemon_waits_out_a_full_disk(bench, endpoint, filler):
    bench.edition(6)
    bench.register("m", endpoint)
    service = bench.serve()
    job = service.enqueue("m")
    wait_for(lambda: "is full" in service.log.read_text())
    assert service.job(job)["state"] in ("queued", "running")
    filler.unlink()
    assert service.wait(job)["state"] == "done"
    assert service.get("/editions/e/results").json()["results"][0]["score"] == 100
    assert len(endpoint.requests) == 7  # only the reply that could not be stored is asked for again


def test_a_full_disk_gets_one_message_and_the_same_command_resumes(bench, endpoint, filler):
    command = ("run", "m", "--base-url", endpoint.url, "--edition", bench.edition(6))
    stopped = bench.finish(*command)
    assert (stopped.status, stopped.err.count("Error")) == (1, 1)
    assert "labbench.db is full. Free some space" in stopped.err
    filler.unlink()
    assert (bench.json(*command)["results"][0]["score"], len(endpoint.requests)) == (100, 7)


@long
def test_a_stored_reply_clears_the_count_of_fruitless_attempts_before_the_next_is_asked(bench, endpoint):
    bench.edition(3)
    bench.register("m", endpoint)
    job, lab, counts = bench.json("enqueue", "m", "--edition", "e")["id"], bench.lab(), []
    with lab.db.write() as connection:
        jobs.change(connection, job, ("queued",), failures=2, interruptions=11)

    def script(request):
        with lab.db.read() as connection:
            found = jobs.one(connection, job)
        counts.append((found.failures, found.interruptions))
        return adds(request)

    endpoint.script = script
    assert bench.serve().wait(job)["state"] == "done"
    assert counts == [(2, 11), (0, 0), (0, 0)]


def test_a_killed_run_is_not_listed_as_running(bench):
    model = bench.model(seconds_per_reply=1)
    running = bench.spawn("run", model, "--edition", bench.edition(60))
    wait_for(lambda: model.prompts)
    assert bench.json("jobs")["items"][0]["state"] == "running"
    running.kill()
    running.wait()
    wait_for(lambda: not model.live_engines)
    assert [(job["state"], job["message"]) for job in bench.json("jobs")["items"]] == [("queued", "Its worker died.")]
