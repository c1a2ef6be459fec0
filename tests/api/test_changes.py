"""Changes to what is there already: keys, jobs, schedules and the token."""

from datetime import UTC, datetime, timedelta

import pytest

from labbench.queue.firings import note_due
from tests.api.files import finished, send
from tests.api.test_api import assert_problem
from tests.support.bench import wait_for
from tests.support.endpoint import adds, prompt_of, refuses
from tests.support.optional import long


@long
def test_a_key_is_corrected_as_previewed_or_not_at_all(bench, endpoint):
    replies = {"Add 1 ": '{"sum": "it is 101"}', "Add 2 ": '{"sum": 7}'}
    endpoint.script = lambda request: replies.get(prompt_of(request)[:6]) or adds(request)
    bench.run("run", bench.register("remote", endpoint), "--edition", bench.edition())
    service, path = bench.serve(), "/editions/e/amendments"

    def listed(only):
        return [each["id"] for each in service.get(f"/runs/official-1/cases?only={only}").json()["items"]]

    assert [listed(only) for only in ("wrong", "all_fail", "near_miss")] == [["c1", "c2"], ["c1", "c2"], ["c1"]]
    ours, theirs = ({"values": {"c2": {"sum": value}}, "reason": "A slip."} for value in ("8", "7"))
    stale, fresh = (service.post(path, json=each | {"dry_run": True}).json() for each in (ours, theirs))
    assert fresh["changes"] == [{"id": "c2", "field": "sum", "before": "102", "after": "7"}]
    assert_problem(service.post(path, json=ours | {"previewed": fresh["token"]}), 409, "nothing was stored")
    assert service.post(path, json=theirs | {"previewed": fresh["token"]}).json()["applied"]
    assert_problem(service.post(path, json=ours | {"previewed": stale["token"]}), 409, "nothing was stored")
    assert_problem(service.post(path, json={"values": {"c2": {"total": "1"}}, "reason": "No field."}), 422, "total")
    assert service.post(path, json={"accept": ["official-1:c1"], "reason": "Near enough."}).status_code == 200
    assert listed("wrong") == []

    history = service.get(path).json()["items"]
    assert [(each["reason"], each["changes"][0]["id"]) for each in history] == [
        ("A slip.", "c2"),
        ("Near enough.", "c1"),
    ]
    assert history[0]["changes"] == fresh["changes"]
    family = finished(service, send(service, "sums.xlsx", service.get("/editions/e/table").content))
    assert [each["values"]["sum"] for each in family["preview"]] == ["101", "7", "103"]
    assert "it is 101" in service.get("/editions/e/table?format=csv").text


@long
@pytest.mark.usefixtures("either_database")
def test_jobs_are_reordered_retried_and_dismissed(bench, endpoint):
    endpoint.script = lambda _: refuses(401)
    bench.edition(1)
    models = [bench.register(name, endpoint) for name in "abc"]
    service = bench.serve()

    def waiting():
        return [(job["model"], job["message"]) for job in service.get("/dashboard/queue").json()["queued"]]

    def attention():
        sections = {each["id"]: each for each in service.get("/dashboard/morning").json()}
        rows = sections["attention"]["tables"][0]["groups"][0] if "attention" in sections else []
        return sorted(row[0]["text"] for row in rows)

    service.post("/queue/pause")
    a, b, c = map(service.enqueue, models)
    assert service.patch(f"/jobs/{c}", json={"priority": 2}).json()["priority"] == 2
    assert service.post("/jobs", json={"model": "b", "edition": "e", "priority": 1}).json()["priority"] == 1
    assert waiting() == [(name, "The queue is paused.") for name in "cba"]
    assert_problem(service.post(f"/jobs/{a}/dismiss"), 409, "queued")
    service.post("/queue/resume")
    assert "The queue is paused." not in dict(waiting()).values()
    for job in (a, b, c):
        service.wait(job, "faulted")
    assert attention() == ["a on e", "b on e", "c on e"]

    endpoint.script = adds
    assert service.post(f"/jobs/{a}/retry").status_code == 202
    assert service.post(f"/jobs/{b}/dismiss").json()["state"] == "cancelled"
    assert service.wait(a, "done")["message"] is None
    assert attention() == ["c on e"]
    assert_problem(service.post(f"/jobs/{a}/retry"), 409, "done")
    assert_problem(service.patch(f"/jobs/{a}", json={"priority": 1}), 409, "done")
    assert_problem(service.post("/jobs/99/retry"), 404)


@long
def test_a_schedule_says_when_it_is_idle_or_a_twin_and_its_window_goes_with_it(bench, endpoint):
    bench.edition(1)
    service, now = bench.serve(), datetime.now(UTC)
    closed = f"{now + timedelta(hours=6):%H:00}-{now + timedelta(hours=7):%H:00}"
    nightly = {"edition": "e", "mode": "dated", "cron": "0 0 * * *", "timezone": "UTC", "window": closed}
    assert "No model is registered" in service.post("/schedules", json=nightly).json()["problem"]
    bench.register("remote", endpoint)
    twin = service.post("/schedules", json=nightly | {"cron": "0 3 * * *"}).json()
    assert "Schedule 1 does the same" in twin["problem"]
    service.delete(f"/schedules/{twin['id']}")
    assert [each["problem"] for each in service.get("/schedules").json()["items"]] == [None]

    note_due(bench.lab(), now + timedelta(days=1))
    (job,) = wait_for(lambda: service.get("/jobs").json()["items"])
    assert job["message"].startswith("Waiting for its window")
    service.delete("/schedules/1")
    assert service.wait(job["id"])["state"] == "done"


def test_a_changed_token_holds_at_once_and_ends_the_old_ones_streams(bench):
    bench.set(token="")
    service = bench.serve()

    def signed(token):
        return {"Authorization": f"Bearer {token}"}

    old = (bench.home / "token").read_text().strip()
    with service.stream("GET", "/events", headers=signed(old)) as events:
        lines = events.iter_lines()
        assert next(lines) == "event: queue"
        (bench.home / "token").write_text("a-new-token\n")
        assert "event: queue" not in list(lines)
    assert [service.get("/jobs", headers=signed(each)).status_code for each in (old, "a-new-token")] == [401, 200]
    bench.toml("home/settings.toml", token="from-the-settings")
    statuses = [service.get("/jobs", headers=signed(each)).status_code for each in ("a-new-token", "from-the-settings")]
    assert statuses == [401, 200]
