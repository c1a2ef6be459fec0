"""`labbench choose` on a night when something goes wrong."""

from functools import partial
from types import SimpleNamespace

import pytest

from db import jobs, runs
from db.facts import Source
from db.models import Model
from labbench.queue import job_queue
from labbench.runs.racing import CaseResult, Race
from labbench.runs.run_kinds import Heat
from labbench.strategies.standings import Entrant, Rules, Standings
from labbench.strategies.strategy import JobResult
from tests.experiments.test_choices import (
    PRACTICE,
    SCORED,
    asked_scored,
    by_model,
    choose,
    edition,  # noqa: F401
    loses,
    loses_every,
    skilled,
)
from tests.support.bench import wait_for
from tests.support.endpoint import refuses
from tests.support.optional import long
from tests.support.tickets import printed, ticket, ticket_in

pytestmark = pytest.mark.usefixtures("edition")


def refusing(script, model, is_refused):
    def refuse(request):
        is_hit = request["model"] == model and is_refused(ticket_in(request))
        return refuses(400, "The content was filtered.") if is_hit else script(request)

    return refuse


def test_faults_on_two_cases_do_not_drop_the_best_model(bench, endpoint):
    endpoint.script = refusing(skilled(good=loses(1), fair=loses_every(3)), "good", lambda number: number in (7, 8))
    choice = bench.json(*choose(endpoint, "good", "fair"))
    assert (choice["chosen"], by_model(choice)["good"]["cases"]) == ("good", PRACTICE - 2)


def test_a_change_is_judged_on_the_cases_that_its_rival_has():
    race = Race({case: CaseResult(False, 1) for case in range(10)})
    assert race.standing({case: CaseResult(True, 1) for case in range(12)}) == "better"
    assert race.standing({case: CaseResult(True, 1) for case in range(2, 12)}) == "no better"


@long
def test_the_next_best_stands_in_when_an_official_pass_fails(bench, endpoint):
    answers = skilled(best=loses(), close=loses(1))
    endpoint.script = refusing(answers, "best", lambda number: number >= PRACTICE)
    choice = bench.json(*choose(endpoint, "close", "best"))
    assert (choice["chosen"], [result["model"] for result in choice["results"]]) == ("close", ["close"])
    assert by_model(choice)["best"]["dropped"].startswith("Its official pass failed")
    endpoint.script = answers
    choice = bench.json(*choose(endpoint, "close", "best"))
    assert (choice["chosen"], choice["results"][0]["looks"]) == ("best", 2)


def test_a_worse_model_does_not_stand_in(bench, endpoint):
    endpoint.script = refusing(skilled(best=loses(), bad=loses_every(2)), "best", lambda number: number >= PRACTICE)
    finished = bench.run(*choose(endpoint, "best", "bad"), status=1)
    assert "unfinished or void" in " ".join(finished.out.split())
    assert "bad" not in asked_scored(endpoint)


@long
@pytest.mark.parametrize("answered", [0, 5])
def test_a_candidate_that_hangs_loses_only_its_part_of_the_time(bench, endpoint, monkeypatch, answered):
    monkeypatch.setattr("labbench.runs.clock.Clock.longest_reply", 2)
    answers = skilled(hangs=loses(), good=loses(1))

    def script(request):
        if request["model"] == "hangs" and len(endpoint.requests) > answered:
            endpoint.closing.wait(120)
        return answers(request)

    endpoint.script = script
    choice = bench.json(*choose(endpoint, "hangs", "good"), "--hours", 1)
    assert (choice["chosen"], by_model(choice)["hangs"]["dropped"]) == (
        "good",
        "It was stopped, since a reply took over 2 s.",
    )
    endpoint.requests.clear()
    assert bench.json(*choose(endpoint, "hangs", "good"), "--hours", 1) == choice
    assert endpoint.requests == []


@long
def test_a_load_that_never_ends_is_stopped_with_its_engine(bench, endpoint, monkeypatch):
    monkeypatch.setattr("labbench.runs.clock.Clock.longest_preparation", property(lambda clock: 3))
    endpoint.script = skilled(good=loses())
    stuck, good = (
        bench.model("stuck", seconds_to_load=300),
        bench.toml("good.toml", base_url=endpoint.url, served_name="good"),
    )
    choice = bench.json("choose", stuck, good, "--edition", "e", "--hours", 1)
    assert (choice["chosen"], stuck.live_engines) == ("good", [])
    assert by_model(choice)["stuck"]["dropped"].startswith("Its time ran out")
    bench.run("jobs", status=0)


@long
def test_those_that_lost_to_a_voided_trial_race_again(bench, endpoint):
    answers = skilled(first=loses(), bad=lambda number, _: number % 4 == 0, fair=loses_every(2), last=lambda *_: False)

    def script(request):
        if request["model"] == "last" and not endpoint.voided:
            endpoint.voided = True
            with lab.db.write() as connection:
                runs.void(connection, runs.named(connection, "trial-1"), "It was another model.")
        return answers(request)

    lab, endpoint.voided, endpoint.script = bench.lab(), False, script
    choice = bench.json(*choose(endpoint, "first", "bad", "fair", "last"))
    assert (choice["chosen"], by_model(choice)["fair"]["cases"]) == ("fair", PRACTICE)
    assert by_model(choice)["first"]["dropped"] == "Its trial was voided."


@long
def test_an_amendment_during_the_race_does_not_crown_a_candidate_on_a_few_cases(bench, endpoint):
    """The first key is wrong throughout, and only one model gives its answers."""
    answers = skilled(good=loses(), last=lambda *_: False)

    def family(word):
        cases = [ticket(n, expected=f"{word} {n}", practice=n < PRACTICE) for n in range(PRACTICE + SCORED)]
        return bench.family("g", cases, instructions="Answer.")

    def script(request):
        if request["model"] == "last" and not cancelled:
            with lab.db.write() as connection:
                cancelled.extend(jobs.active(connection))
                jobs.cancel(connection, cancelled[0].id)
            wait_for(lambda: job_queue.find(lab, cancelled[0].id).state == "cancelled")
        return f"reply {ticket_in(request)}" if request["model"] == "first" else answers(request)

    lab, cancelled, endpoint.script = bench.lab(), [], script
    # With nearest examples, a corrected practice case would make them other models, and the race would start again.
    models = [
        bench.toml(f"{name}.toml", base_url=endpoint.url, served_name=name, nearest_examples=0)
        for name in ("first", "good", "last")
    ]
    assert bench.json("choose", *models, "--family", family("reply"), status=1)["state"] == "stopped"
    bench.run("edition", "amend", "g-1", "--family", family("answer"), "--reason", "a wrong key", status=0)
    choice = bench.json("choose", *models, "--edition", "g-1")
    assert not [job for job in bench.json("jobs")["items"] if job["state"] == "queued"]
    assert (choice["chosen"], by_model(choice)["good"]["cases"], choice["results"][0]["score"]) == ("good", 60, 100)


def test_a_leader_with_few_cases_does_not_hide_that_a_cheap_one_is_worse():
    def heat(place, cases, is_right, seconds):
        variation = Heat(experiment=1, entrant=place, position=0, change="", cases=300).stored()
        job = SimpleNamespace(id=place, state="done", message=None, variation=variation, finished_at=None)
        job.source = Source()
        return JobResult(job, model, {case: CaseResult(is_right(case), 1, seconds) for case in range(cases)}, [])

    model = Model("m", "", "", {}, Source())
    entrants = [Entrant(model=model, machine=None, size_mib=1, gains={}, changes=[])] * 3
    rules = Rules(seconds=10_000, race_cases=300, official_requests=100, needs=[], finalists=1)
    slow, good = heat(0, 20, lambda _: True, 9), heat(2, 300, lambda _: True, 2)
    cheap = heat(1, 300, lambda case: case < 20 or case % 5 > 0, 1)
    assert [runner.place for runner in Standings(rules, entrants, [slow, cheap, good]).finalists()] == [2]


@long
def test_candidates_with_one_name_are_told_apart(bench, endpoint):
    endpoint.script = skilled(fair=loses_every(3), good=loses())
    for folder in "ab":
        (bench.folder / folder).mkdir()
    models = [
        bench.toml(f"{folder}/m.toml", base_url=endpoint.url, served_name=name)
        for folder, name in (("a", "fair"), ("b", "good"))
    ]
    said = printed(bench, "choose", *models, "--edition", "e")
    assert ("Chosen: m-2" in said, "Worse than m-2" in said) == (True, True)


@long
def test_two_candidates_that_come_to_the_same_settings_are_one_finalist(bench, endpoint):
    endpoint.script = skilled(m=loses())
    served = {"base_url": endpoint.url, "served_name": "m"}
    models = bench.toml("a.toml", **served), bench.toml("b.toml", nearest_examples=8, encoder="none", **served)
    choice = bench.json("choose", *models, "--edition", "e", "--finalists", 2)
    assert [candidate["stage"] == "finalist" for candidate in choice["candidates"]].count(True) == 1
    assert asked_scored(endpoint) == {"m": SCORED}


@long
def test_reused_replies_take_none_of_the_time(bench, endpoint):
    endpoint.script = skilled(m=loses())
    bench.json(*choose(endpoint, "m"))
    with bench.lab().db.write() as connection:
        replies = runs.named(connection, "trial-1").tables.replies
        connection.execute(replies.update().values(wall_seconds=1000))
    assert bench.json(*choose(endpoint, "m"), "--finalists", 2)["seconds"] < 1000 * PRACTICE / 2


@long
def test_a_choice_that_takes_another_course_leaves_no_job_behind(bench, endpoint):
    answers = skilled(away=loses(), fair=loses_every(3))
    endpoint.script = refusing(answers, "away", lambda _: True)
    bench.json(*choose(endpoint, "away", "fair"))
    bench.run("void", "official-1", "--reason", "a test", status=0)
    with bench.lab().db.write() as connection:
        (official,) = (
            job for job in map(partial(jobs.get, connection), range(1, 20)) if job and job.kind == "official"
        )
        jobs.change(connection, official.id, ("done",), state="queued")
    endpoint.script = answers
    assert bench.json(*choose(endpoint, "away", "fair"))["chosen"] == "away"
    assert not [job for job in bench.json("jobs")["items"] if job["state"] == "queued"]
