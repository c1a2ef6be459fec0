import json
import threading

import pytest

from hardware import DeviceLock
from tests.support.bench import wait_for
from tests.support.endpoint import Raw, adds, as_json, delta, refuses
from tests.support.optional import long


@long
@pytest.mark.usefixtures("either_database")
def test_priorities_pause_and_cancel(bench, endpoint):
    bench.edition(2)
    service = bench.serve()
    service.post("/queue/pause")
    wanted = {"low": -1, "first": 0, "second": 0, "dropped": 9, "urgent": 5}
    jobs = {name: service.enqueue(bench.register(name, endpoint), priority=rank) for name, rank in wanted.items()}
    assert bench.json("cancel", jobs["dropped"])["state"] == "cancelled"
    wait_for(lambda: service.job(jobs["low"])["message"] == "The queue is paused.")
    assert endpoint.requests == []

    def pause_during_first_case(request):
        endpoint.script = adds
        service.post("/queue/pause")
        endpoint.closing.wait(1.5)  # several of the worker's looks at the queue
        return adds(request)

    endpoint.script = pause_during_first_case
    bench.run("resume", status=0)
    wait_for(lambda: (job := service.job(jobs["urgent"]))["run"] and job["state"] == "queued")
    assert service.get("/editions/e/results").json()["results"][0]["outcomes"]["correct"] == 1
    service.post("/queue/resume")
    service.wait(jobs["low"], "done")
    assert [request["model"] for request in endpoint.requests] == [
        n for n in ("urgent", "first", "second", "low") for _ in "12"
    ]


@long
@pytest.mark.usefixtures("either_database")
def test_of_equal_jobs_the_oldest_goes_first_also_after_its_priority_was_changed_back(bench, endpoint):
    bench.edition(1)
    service, may_end = bench.serve(), threading.Event()
    service.post("/queue/pause")
    _, older, newer = (service.enqueue(bench.register(name, endpoint)) for name in ("busy", "older", "newer"))
    endpoint.script = lambda request: may_end.wait(60) and adds(request)
    service.post("/queue/resume")
    wait_for(lambda: endpoint.requests)
    for priority in (-1, 0):
        assert service.patch(f"/jobs/{older}", json={"priority": priority}).json()["priority"] == priority
        endpoint.closing.wait(1.5)  # several of the worker's looks at the queue
    may_end.set()
    service.wait(older, "done")
    service.wait(newer, "done")
    assert [request["model"] for request in endpoint.requests] == ["busy", "older", "newer"]


@long
def test_cancel_and_sigterm_end_a_generation_and_the_job_resumes(bench):
    bench.edition()
    model = bench.model(hang_on="Add 2 ", ignores_sigterm=True)
    model.hang()
    service = bench.serve()
    job = service.enqueue(model)
    wait_for(lambda: len(model.prompts) == 2)
    service.post(f"/jobs/{job}/cancel")
    assert (service.wait(job)["state"], model.live_engines) == ("cancelled", [])
    assert service.enqueue(model) == job
    wait_for(lambda: len(model.prompts) == 3)
    assert (service.stop(), model.live_engines, bench.json("jobs")["items"][0]["state"]) == (0, [], "queued")
    model.hang(False)
    assert bench.serve().wait(job)["state"] == "done"
    assert [prompt.split()[1] for prompt in model.prompts] == ["1", "2", "2", "2", "3"]


def test_a_running_job_whose_worker_is_dead_can_be_cancelled(bench):
    model = bench.model(hang_on="Add")
    model.hang()
    process = bench.spawn("run", model, "--family", bench.sums())
    wait_for(lambda: model.prompts)
    process.kill()
    process.wait()
    assert bench.json("cancel", 1)["state"] == "cancelled"


@long
def test_a_model_that_always_crashes_faults_the_queue_moves_on_and_the_webhook_hears(bench, endpoint):
    heard, answers = [], iter([refuses(500)])
    endpoint.routes["/hook/secret"] = lambda _, body: (heard.append(json.loads(body)), next(answers, as_json({})))[1]
    bench.set(webhook_url=endpoint.root + "/hook/secret")
    bench.edition()
    broken, service = bench.model("broken", dies=["assertion failed", -6]), bench.serve()
    first, second = service.enqueue(broken), service.enqueue(bench.model("sound"))
    assert "crashed (SIGABRT)" in service.wait(first, "faulted")["message"]
    assert (len(broken.log("started")), service.wait(second)["state"]) == (3, "done")
    wait_for(lambda: len(heard) == 3)
    by_event = {body["event"]: body for body in heard[1:]}
    assert (by_event["job.faulted"]["job"]["id"], by_event["job.done"]["results"][0]["score"]) == (first, 100)
    assert "secret" not in service.log.read_text()


@long
def test_a_stalled_stream_is_given_up_and_the_job_still_finishes(bench, endpoint):
    def stalls(_):
        endpoint.script = adds
        yield delta(content="{")
        endpoint.closing.wait()

    bench.set(stall_seconds=0.3)
    endpoint.script = lambda request: Raw(stalls(request))
    service = bench.serve()
    assert service.wait(service.enqueue(bench.register("m", endpoint), bench.edition()))["state"] == "done"
    assert [prompt.split()[1] for prompt in endpoint.prompts] == ["1", "2", "3", "1"]


@long
def test_run_beside_a_daemon_takes_its_turn_before_the_daemons_next_job(bench, endpoint):
    bench.edition(1)
    holder, service = bench.model(hang_on="Add"), bench.serve()
    holder.hang()
    service.enqueue(holder)
    wait_for(lambda: holder.prompts)
    last = service.enqueue(bench.register("later", endpoint))
    guest = bench.spawn("run", "guest", "--base-url", endpoint.url, "--edition", "e")
    joiner = bench.spawn("run", holder, "--edition", "e")
    assert any("another labbench process has the device" in line for line in guest.stderr)
    assert any("is working job 1" in line for line in joiner.stderr)
    holder.hang(False)
    service.wait(last, "done")
    assert [request["model"] for request in endpoint.requests] == ["guest", "later"]
    assert (guest.wait(), joiner.wait(), len(holder.prompts)) == (0, 0, 1)


@long
def test_a_job_that_waits_for_the_device_gives_way_to_a_more_urgent_one(bench, endpoint):
    bench.edition(1)
    service = bench.serve()
    with DeviceLock(bench.folder, "cpu") as lock:
        assert lock.try_acquire()
        ordinary = service.enqueue(bench.register("ordinary", endpoint))
        wait_for(lambda: service.job(ordinary)["progress"])
        urgent = service.enqueue(bench.register("urgent", endpoint), priority=1)
        wait_for(lambda: service.job(urgent)["progress"])
    service.wait(ordinary, "done")
    assert [request["model"] for request in endpoint.requests] == ["urgent", "ordinary"]
