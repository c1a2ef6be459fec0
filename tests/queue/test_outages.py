"""Nobody is there at night: a job outlasts its server's trouble, and holds up no other."""

from datetime import UTC, datetime, timedelta

import pytest

from db import jobs, tables
from labbench.base.progress import Progress
from labbench.queue import worker
from labbench.runs.seat import Seat
from tests.support.bench import wait_for
from tests.support.endpoint import Endpoint, adds, as_json, refuses
from tests.support.optional import long


@pytest.fixture
def unhurried(monkeypatch):
    monkeypatch.setattr(Progress, "sleep", lambda *_: None)


def attempted(lab):
    """Job 1, as the daemon would leave it once its pause is over."""
    worker.attempt(lab, 1, Seat(), Progress(), unattended=True)
    with lab.db.read() as connection:
        return jobs.one(connection, 1)


@long
def test_the_daemon_waits_as_told_and_works_other_jobs_meanwhile(bench, endpoint):
    bench.edition()
    endpoint.script = lambda request: (
        refuses(429, **{"Retry-After": "900"}) if request["model"] == "a" else adds(request)
    )
    service = bench.serve()
    limited, other = (service.enqueue(bench.register(name, endpoint)) for name in "ab")
    assert service.wait(other)["state"] == "done"
    job = service.job(limited)
    assert (job["state"], [each["model"] for each in endpoint.requests]) == ("queued", ["a", "b", "b", "b"])
    assert "It asks for a wait of 900 s. The job waits until" in job["message"]
    endpoint.script = adds
    with bench.lab().db.write() as connection:
        assert jobs.one(connection, limited).not_before > datetime.now(UTC) + timedelta(seconds=700)
        connection.execute(tables.jobs.update().values(not_before=None))
    wait_for(lambda: service.job(limited)["state"] == "done")


@pytest.mark.usefixtures("unhurried")
def test_a_stopped_server_is_waited_for_all_night_but_not_in_a_terminal(bench):
    stopped = Endpoint()
    bench.run("enqueue", bench.register("m", stopped), "--edition", bench.edition(), status=0)
    stopped.close()
    lab, waited = bench.lab(), timedelta()
    while (job := attempted(lab)).state == "queued":
        assert "does not answer" in job.message
        waited += job.not_before - datetime.now(UTC)
    assert (job.state, timedelta(hours=10) < waited < timedelta(hours=12)) == ("faulted", True)
    assert "Check that it is running" in bench.error("run", "m", "--edition", "e", status=1)


@pytest.mark.usefixtures("unhurried")
def test_failing_to_ask_what_a_server_is_voids_nothing(bench, endpoint):
    listing = as_json({"data": [{"id": "m", "owned_by": "vllm", "max_model_len": 4096}]})
    endpoint.routes["/v1/models"] = listing
    endpoint.script = lambda request: refuses(503) if len(endpoint.requests) > 2 else adds(request)
    bench.run("enqueue", bench.register("m", endpoint), "--edition", bench.edition(), status=0)
    lab = bench.lab()
    assert attempted(lab).state == "queued"
    endpoint.routes["/v1/models"], endpoint.script = refuses(500), adds
    assert "/v1/models answered HTTP 500" in attempted(lab).message
    endpoint.routes["/v1/models"] = listing
    endpoint.requests.clear()
    assert (attempted(lab).run_name, endpoint.prompts) == ("official-1", ["Add 3 and 100."])
    assert bench.json("report", "e")["results"][0]["score"] == 100
