import shutil
import signal
import threading
from collections import Counter
from datetime import timedelta

import pytest
from sqlalchemy import func, select

from db import tables
from db.columns import now
from labbench.daemon.postgres_worker import BOOT_ID
from tests.support.bench import LABBENCH, wait_for
from tests.support.endpoint import adds
from tests.support.fleet import registered
from tests.support.optional import long

REPLIES = tables.RUN_TABLES["official"].replies


def stored(fleet):
    with fleet.lab.db.read() as connection:
        return dict(connection.execute(select(REPLIES.c.run_id, func.count()).group_by(REPLIES.c.run_id)).all())


@long
def test_three_workers_outlive_a_kill_and_a_crash_of_the_database(fleet, bench, postgres):
    bench.edition(60)
    model = bench.model(wrong_every=3, seconds_per_reply=0.05, hang_on="Add 50 ")
    copies = {name: fleet.give(name, model) for name in "abc"}
    for copy in copies.values():
        copy.hang()
    fleet.start("a", "b", "c")
    queued = bench.json("enqueue", registered(bench, model), "--edition", "e", "--machine", "all")
    assert [job["machine"] for job in (queued, *queued["others"])] == ["a (CPU)", "b (CPU)", "c (CPU)"]

    wait_for(lambda: len(copies["b"].prompts) > 5)
    fleet.processes["b"].kill()
    wait_for(lambda: "The machine b is gone" in fleet.message(2))
    assert "resumes only there" in bench.serve(command=(LABBENCH, "serve", "--no-worker")).get("/dashboard/queue").text
    wait_for(lambda: all(len(copies[name].prompts) >= 50 for name in "ac"))
    before = stored(fleet)

    def go_on():
        for copy in copies.values():
            copy.hang(on=False)
        wait_for(lambda: not any(copy.live_engines for copy in copies.values()))

    postgres[1](go_on)
    fleet.wait(1, 3)
    assert (fleet.job(2).state, stored(fleet)[fleet.job(2).run_id]) == ("queued", before[fleet.job(2).run_id])
    fleet.start("b")
    fleet.wait(2)

    report = bench.json("report", "e")
    assert sorted(
        (each["machine"], each["outcomes"]["correct"], each["outcomes"]["incorrect"]) for each in report["results"]
    ) == [(f"{name} (CPU)", 40, 20) for name in "abc"]
    assert (report["voided"], stored(fleet)) == ([], {1: 60, 2: 60, 3: 60})
    for copy in copies.values():
        # Only a reply that was under way, and so never stored, is asked for again.
        assert len(set(copy.prompts)) == 60
        assert len(copy.prompts) <= 62


@long
def test_a_job_for_any_machine_goes_only_where_its_weights_are(fleet, bench):
    bench.edition()
    model = bench.model()
    fleet.give("a", bench.model("other"), "m")  # the right name, and other bytes
    fleet.start("a", "b")
    late = model.path.read_bytes()
    job = bench.json("enqueue", registered(bench, model), "--edition", "e")
    assert (job["machine"], job["anywhere"]) == (None, True)
    wait_for(lambda: "hash of its weights, in a model folder, which is not on a, b" in fleet.message(1))
    model.path = model.path.with_name("late.gguf")
    model.path.write_bytes(late)
    model.rescript()
    copy = fleet.give("b", model)
    fleet.wait(1)
    assert (bench.json("report", "e")["results"][0]["machine"], len(copy.prompts)) == ("b (CPU)", 3)
    assert bench.json("enqueue", "m", "--edition", "e", "--machine", "any")["id"] == 1
    fleet.wait(bench.json("diagnose", "official-1", "--set", "temperature=1", "--enqueue")["id"])
    assert len(copy.prompts) == 6
    assert "Did you mean" in bench.error("enqueue", "m", "--edition", "e", "--machine", "bb")
    assert "is running on a" in bench.error("machine", "forget", "a")
    fleet.processes["a"].terminate()
    assert fleet.processes["a"].wait(60) == 0
    bench.json("machine", "forget", "a")
    assert fleet.alive() == {"b": True}


@long
def test_a_worker_that_comes_back_late_writes_nothing_twice(fleet, bench, endpoint, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    thaw = threading.Event()

    def script(request):
        if len(endpoint.requests) == 2:
            thaw.wait(120)
            return '{"sum": "from the late one"}'
        return adds(request)

    endpoint.script = script
    bench.edition()
    # Short for 127.0.0.1, which labbench takes for another computer: such a job belongs to no machine.
    bench.run("model", "add", "m", "m", "--base-url", endpoint.url.replace("127.0.0.1", "127.1"), status=0)
    bench.json("enqueue", "m", "--edition", "e")
    fleet.start("a")
    wait_for(lambda: len(endpoint.requests) == 2)
    fleet.processes["a"].send_signal(signal.SIGSTOP)
    fleet.start("b")
    wait_for(lambda: fleet.job(1).state == "queued")
    assert (fleet.job(1).pinned_to, len(endpoint.requests)) == ("a", 2)
    bench.json("cancel", 1)
    bench.json("enqueue", "m", "--edition", "e")
    fleet.wait(1)
    thaw.set()
    fleet.processes["a"].send_signal(signal.SIGCONT)
    wait_for(lambda: "stores nothing more" in (bench.folder / "a.log").read_text())
    wait_for(lambda: fleet.alive()["a"])
    assert (bench.json("report", "e")["results"][0]["score"], stored(fleet), fleet.job(1).state) == (
        100,
        {1: 3},
        "done",
    )


@long
def test_a_schedule_fires_once_however_many_workers_run(fleet, bench, endpoint):
    bench.edition()
    bench.register("m", endpoint)
    fleet.start("a", "b", "c")
    bench.json("schedule", "add", "--edition", "e", "--mode", "dated", "--cron", "* * * * *", "--machine", "all")
    with fleet.lab.db.write() as connection:
        connection.execute(tables.schedules.update().values(created_at=now() - timedelta(minutes=2)))
    wait_for(lambda: len(bench.json("jobs")["items"]) == 3)
    fleet.wait(1, 2, 3)
    fired = [(bench.folder / f"{name}.log").read_text().count("schedule fired") for name in "abc"]
    days = len(bench.json("schedule", "list")["items"][0]["firings"])  # two, just after midnight
    assert (sum(fired), Counter(endpoint.prompts).most_common(1)[0][1]) == (days, 3)


@long
def test_a_job_for_any_machine_leaves_one_that_is_too_small(fleet, bench):
    model = bench.model(base_mib=60)
    fleet.start("small", memory_limit="30MiB")
    command = ("enqueue", model, "--edition", bench.edition(1), "--machine", "any")
    bench.json(*command)
    wait_for(lambda: fleet.job(1).state == "faulted")
    assert bench.json(*command)["id"] == 2
    wait_for(lambda: "on which it has faulted" in fleet.message(2))
    fleet.start("large")
    fleet.wait(2)


@long
def test_priority_and_the_pause_of_one_machine_hold(fleet, bench, endpoint):
    bench.edition(1)
    fleet.start("a", "b")
    bench.json("pause", "--machine", "a")
    for name, priority, machine in (("low", 0, "a"), ("high", 9, "a"), ("free", 0, "any")):
        bench.json(
            "enqueue", name, "--base-url", endpoint.url, "--edition", "e", "--priority", priority, "--machine", machine
        )
    fleet.wait(3)
    wait_for(lambda: fleet.message(1) == "The queue is paused.")
    assert (fleet.job(3).machine.name, [fleet.job(each).state for each in (1, 2)]) == ("b", ["queued"] * 2)
    bench.json("resume")
    fleet.wait(1, 2)
    assert [request["model"] for request in endpoint.requests] == ["free", "high", "low"]


@long
def test_running_a_pass_here_takes_over_its_job_for_any_machine(fleet, bench):
    model = bench.model()
    assert bench.json("enqueue", model, "--edition", bench.edition())["anywhere"]
    assert bench.json("run", model, "--edition", "e")["results"][0]["machine"] == "desk (CPU)"
    assert [job["state"] for job in bench.json("jobs")["items"]] == ["done"]


def test_a_worker_needs_postgresql(bench):
    assert "labbench serve" in bench.error("worker")


@long
@pytest.mark.parametrize("has_copied_home", [False, True])
def test_a_second_computer_with_the_same_name_stands_by(fleet, bench, has_copied_home):
    bench.edition(6)
    model = bench.model(hang_on="Add 3 ")
    first, second = fleet.give("a", model), fleet.give("twin", model)
    first.hang()
    fleet.start("a")
    bench.json("enqueue", registered(bench, model), "--edition", "e", "--machine", "a")
    wait_for(lambda: len(first.prompts) == 3)
    if has_copied_home:
        claims = shutil.copytree(bench.folder / "a/claims", bench.folder / "twin/claims")
        (mark,) = claims.glob("worker-*.mark")
        mark.write_text(mark.read_text().replace(BOOT_ID.read_text().strip(), "another computer"))
    fleet.spawn("twin", machine="a")
    wait_for(lambda: "LABBENCH_MACHINE" in (bench.folder / "twin.log").read_text())
    first.hang(on=False)
    fleet.wait(1)
    assert (len(first.prompts), fleet.job(1).starts) == (6, 1)

    fleet.processes["a"].terminate()
    assert fleet.processes["a"].wait(60) == 0
    first.path.unlink()  # the two share a file system here
    fleet.wait(bench.json("diagnose", "official-1", "--set", "temperature=1", "--enqueue")["id"])
    assert len(second.prompts) == 6
