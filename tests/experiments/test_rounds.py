"""An experiment moves on whoever works its jobs, and whatever befalls them."""

import signal
import threading

import pytest

from db import editions, experiments
from db.models import Model
from labbench.base.progress import Progress
from labbench.catalog.models import resolve
from labbench.queue import experiments as experiment_queue
from labbench.queue import worker
from labbench.runs.run_kinds import Trial
from labbench.runs.seat import Seat
from labbench.runs.variation import Official
from labbench.strategies.strategy import NextJob, Strategy
from tests.support.bench import wait_for
from tests.support.endpoint import refuses
from tests.support.optional import long
from tests.support.tickets import LABELS, routes, tickets

PRACTICE_CASES = 12


@pytest.fixture
def edition(bench):
    bench.run("edition", "freeze", "e", "--family", tickets(bench, 30, labels=LABELS, practice=0.4), status=0)


def has_examples(request):
    return any(message["role"] == "assistant" for message in request["messages"])


def is_constrained(request):
    return "response_format" in request


def tune(bench, endpoint, name="m"):
    return "tune", bench.register(name, endpoint), "--edition", "e", "--out", f"{name}.toml"


def outline(tuning):
    return [(trial["change"], trial["cases"], trial["correct"], trial["kept"]) for trial in tuning["trials"]]


def hang_at(endpoint, number):
    """Leave that request unanswered. The event tells that it has come."""
    has_come, script = threading.Event(), endpoint.script

    def hanging(request):
        if len(endpoint.requests) == number and not has_come.is_set():
            has_come.set()
            endpoint.closing.wait()
        return script(request)

    endpoint.requests.clear()
    endpoint.script = hanging
    return has_come


@long
@pytest.mark.parametrize("worked_by", ["command", "daemon"])
def test_a_killed_tuning_ends_as_an_undisturbed_one(bench, either_database, edition, endpoint, worked_by):
    endpoint.script = routes(has_examples)
    undisturbed = bench.json(*tune(bench, endpoint, "calm"))
    requests, command = len(endpoint.requests), tune(bench, endpoint)
    has_come = hang_at(endpoint, PRACTICE_CASES + 3)
    if worked_by == "command":
        process = bench.spawn(*command)
        wait_for(has_come.is_set)
        process.kill()
        process.wait()
        tuning = bench.json(*command)
    else:
        service = bench.serve()
        path = f"/tunings/{service.post('/tunings', json={'model': 'm', 'edition': 'e'}).json()['id']}"
        wait_for(has_come.is_set)
        service.stop(signal.SIGKILL)
        service = bench.serve()
        wait_for(lambda: service.get(path).json()["finished"], 200)
        tuning = service.get(path).json()
    assert outline(tuning) == outline(undisturbed)
    assert len(endpoint.requests) == requests + 1


def test_a_repeated_trial_that_now_wins_replaces_the_later_ones(bench, either_database, edition, endpoint):
    endpoint.script = lambda request: refuses(400) if has_examples(request) else routes(lambda _: False)(request)
    command = tune(bench, endpoint)
    before = bench.json(*command)
    assert [trial["change"] for trial in before["trials"] if trial["kept"]] == ["as given"]

    endpoint.script = routes(has_examples)
    after = bench.json(*command)
    assert (after["id"], after["finished"]) == (before["id"], True)
    assert [trial["change"] for trial in after["trials"] if trial["kept"]] == ["as given", "examples=6"]
    old, new = before["trials"][-1], after["trials"][-1]
    assert old["change"] == new["change"]
    assert old["job"] != new["job"]


def test_a_repeated_trial_that_still_loses_leaves_the_later_ones(bench, edition, endpoint):
    endpoint.script = lambda request: refuses(400) if is_constrained(request) else routes(has_examples)(request)
    command = tune(bench, endpoint)
    before = bench.json(*command)
    endpoint.requests.clear()
    endpoint.script = routes(has_examples)
    after = bench.json(*command)
    assert [trial["job"] for trial in after["trials"]] == [trial["job"] for trial in before["trials"]]
    assert {trial["state"] for trial in after["trials"]} == {"done"}
    assert all(map(is_constrained, endpoint.requests))


def test_a_void_trial_is_made_again(bench, edition, endpoint):
    endpoint.script = routes(has_examples)
    command = tune(bench, endpoint)
    before = bench.json(*command)
    (voided,) = (trial for trial in before["trials"][1:] if trial["kept"])
    bench.run("void", voided["run"], "--reason", "The cable was loose.", status=0)
    endpoint.requests.clear()
    assert outline(bench.json(*command)) == outline(before)
    assert len(endpoint.requests) == voided["cases"]


def test_tunings_with_other_candidates_are_apart(bench, edition, endpoint):
    endpoint.script = routes()
    command = tune(bench, endpoint)
    plain, other = bench.json(*command), bench.json(*command, "--try", "temperature=0.3")
    assert not {trial["job"] for trial in plain["trials"]} & {trial["job"] for trial in other["trials"]}
    assert bench.json(*command) == plain


def test_a_tuning_is_unfinished_while_its_best_trial_is_half_made_again(bench, edition, endpoint):
    endpoint.script = routes()
    command = tune(bench, endpoint)
    bench.run("void", bench.json(*command)["trials"][0]["run"], "--reason", "The cable was loose.", status=0)
    endpoint.requests.clear()
    endpoint.script = lambda request: refuses(401) if len(endpoint.requests) > 2 else routes()(request)
    tuning = bench.json(*command, status=1)
    assert (tuning["finished"], tuning["trials"][0]["state"], tuning["trials"][0]["cases"]) == (False, "faulted", 2)


class Heat(Strategy):
    """All take a trial at once, and the best takes its official pass."""

    kind = "tuning"

    models: list[Model]

    def identity(self):
        return [model.hash for model in self.models]

    def next_jobs(self, experiment_id, results, change):
        if not results:
            trial = Trial(experiment=experiment_id, position=0, change="as given")
            return [NextJob(model, None, trial) for model in self.models]
        if results[-1].job.kind == "official":
            return []
        best = max(results, key=lambda result: sum(case.is_correct for case in result.cases.values()))
        return [NextJob(best.model, None, Official())]


def test_a_round_of_several_jobs_is_decided_when_its_last_ends(bench, either_database, edition, endpoint, monkeypatch):
    monkeypatch.setitem(experiment_queue._STRATEGIES, "tuning", Heat)
    endpoint.script = routes(lambda request: request["model"] == "good")
    lab = bench.lab()
    heat = Heat(models=[resolve(lab, bench.register(name, endpoint), Progress()) for name in ("poor", "good")])
    with lab.db.write() as connection:
        first, _ = experiment_queue.submit(lab, connection, editions.named(connection, "e").id, heat)
        experiment = experiments.begun_by(connection, "tuning", first.id)

    worked = []
    while True:
        with lab.db.read() as connection:
            waiting = experiment_queue.open_jobs(connection, experiment)
        if not waiting:
            break
        worked.append([(job.kind, job.model_name) for job in waiting])
        assert worker.attempt(lab, waiting[0].id, Seat(), Progress(), unattended=False) is None
    assert worked == [[("trial", "poor"), ("trial", "good")], [("trial", "good")], [("official", "good")]]
