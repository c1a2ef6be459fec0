"""Work on an upload while it is under way: it is listed, cancelled, bounded, or killed."""

import psutil
import pytest

from tests.api.files import finished, send, sums
from tests.support.bench import wait_for
from tests.support.optional import long

pytestmark = long

AT_ONCE = {"Prefer": "respond-async"}


@pytest.fixture
def hanging(bench, endpoint):
    endpoint.script = lambda _: endpoint.closing.wait() and ""
    return bench.register("hanging", endpoint)


def start_try(service, model):
    family = finished(service, send(service, "sums.csv", sums(3)))
    return service.post(f"/families/{family['id']}/tries", json={"model": model}, headers=AT_ONCE).json()["task"]


def ended(service, task):
    return wait_for(lambda: (record := service.get(f"/tasks/{task}").json())["state"] != "running" and record)


def test_a_hanging_try_is_listed_until_it_is_cancelled_and_the_queue_then_moves(bench, endpoint, hanging):
    bench.model("m")
    edition, service = bench.edition(), bench.serve()
    task = start_try(service, hanging)
    wait_for(lambda: endpoint.requests)
    job = service.enqueue("m.gguf", edition)
    assert [(shown["task"], shown["model"]) for shown in service.get("/dashboard/queue").json()["tries"]] == [
        (task, "hanging")
    ]
    assert [shown["task"] for shown in service.get("/tasks").json()["items"]] == [task]
    assert service.post(f"/tasks/{task}/cancel").json()["problem"]["detail"] == "It was cancelled."
    assert service.get("/dashboard/queue").json()["tries"] == []
    assert service.wait(job)["state"] == "done"


def test_a_hanging_try_ends_by_itself(bench, hanging):
    bench.set(try_seconds=1)
    service = bench.serve()
    assert "hanging gave no answer in 1 s" in ended(service, start_try(service, hanging))["problem"]["detail"]


def test_a_killed_freeze_is_not_blamed_on_the_upload(bench):
    service = bench.serve()
    family = finished(service, send(service, "sums.csv", sums(3)))
    daemon = psutil.Process(service.process.pid)
    wait_for(lambda: not daemon.children())
    task = service.post("/editions", json={"families": [family["id"]]}, headers=AT_ONCE).json()["task"]
    (freezing,) = wait_for(daemon.children)
    freezing.kill()
    problem = ended(service, task)["problem"]
    assert problem["status"] == 503
    assert "No fault was found in your file" in problem["detail"]
    assert finished(service, service.post("/editions", json={"families": [family["id"]]}))["name"] == "sums-1"
