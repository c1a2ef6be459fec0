from datetime import date

import pytest

from db import editions
from tests.support.bench import write_gguf
from tests.support.endpoint import adds, prompt_of, refuses, says
from tests.support.optional import long
from tests.support.sums import answer, number_in, wrong_at


def test_a_diagnostic_changes_one_thing_and_reports_what_that_did(either_database, bench, run, endpoint):
    bench.edition(9)
    endpoint.script = wrong_at(*range(1, 9))
    bench.json("run", "m", "--base-url", endpoint.url, "--edition", "e")
    official = endpoint.requests[:]
    endpoint.script = lambda request: says(wrong_at(9)(request), usage=(20, 7))
    found = bench.json("diagnose", "official-1", "--set", "temperature=0.7")
    assert endpoint.requests[9:] == [request | {"temperature": 0.7} for request in official]
    assert (found["run"], found["corrected"], found["broken"]) == (
        "diagnostic-1",
        [f"c{n}" for n in range(1, 9)],
        ["c9"],
    )
    assert (found["p_value"], found["conclusion"]) == (20 / 512, "corrects more than it breaks")
    assert [found[side]["completion_tokens"] for side in ("before", "after")] == [45, 63]
    assert bench.json("diagnose", "official-1", "--set", "temperature=0.70") == found
    assert len(endpoint.requests) == 18


@pytest.mark.parametrize(
    ("change", "sent"),
    [
        ("max_output_tokens=500", {"max_tokens": 500}),
        ("reasoning=off", {"reasoning_effort": "none"}),
        ("reasoning=on", {"reasoning_effort": "medium", "max_tokens": 64 + 4096}),
        ("system_prompt=Be exact: 1 = 1", {}),
    ],
)
def test_each_variable_reaches_the_model(bench, run, endpoint, change, sent):
    bench.edition(1)
    run(adds)
    assert "no detectable difference" in bench.run("diagnose", "official-1", "--set", change, status=0).out
    assert endpoint.requests[0].items() >= sent.items()
    assert endpoint.requests[0]["messages"][0]["content"].startswith("Be exact: 1 = 1\n") == (not sent)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ([], "exactly one variable"),
        (["temperature=1", "retries=2"], "exactly one variable"),
        (["temperature=1", "temperature=2"], "exactly one variable"),
        (["temperature"], "KEY=VALUE"),
        (["temperature=0"], "change nothing"),
        (["temperature=hot"], "valid number"),
        (["temprature=1"], "Did you mean 'temperature'"),
        (["top_p=0.5"], "no effect"),
        (["seed=42"], "change nothing"),
        (["max_output_tokens=64"], "change nothing"),
        (["max_output_tokens=none"], "valid integer"),
        (["reasoning=auto"], "change nothing"),
        (["system_prompt="], "change nothing"),
        (["system_prompt=none"], "change nothing"),
        (["top_k=5"], "does not take"),
        (["retries=0"], "change nothing"),
        (["retries=2"], "no case was lost"),
        (["kv_cache_type=q8_0"], "not an endpoint"),
        (["served_name=other"], "labbench compare"),
    ],
)
def test_none_two_or_an_idle_change_is_refused(bench, run, changes, message):
    bench.edition(1)
    run(adds)
    assert message in bench.error("diagnose", "official-1", *(f"--set={each}" for each in changes))
    assert len(bench.json("jobs")["items"]) == 1


def test_a_change_is_measured_by_its_effect_not_by_its_name(bench, run, endpoint):
    bench.edition(1)
    run(adds, bench.toml("m.toml", base_url=endpoint.url, served_name="m", reasoning_effort="low"))
    assert "change nothing" in bench.error("diagnose", "official-1", "--set", "reasoning=on")
    remarks = bench.json("diagnose", "official-1", "--set", "reasoning=off")["remarks"]
    assert ("from 4096 to 0" in remarks[0], "No reply of either run reasoned" in remarks[1]) == (True, True)
    bench.json("run", bench.model(context_tokens=1024), "--edition", "e")
    assert "change nothing" in bench.error("diagnose", "official-2", "--set", "max_context=4096")
    assert bench.json("diagnose", "official-2", "--set", "max_context=512")["after"]["context_tokens"] == 512


def test_only_a_standing_complete_official_run_is_followed_up(bench, run, endpoint):
    bench.edition()
    run(adds)
    bench.json("diagnose", "official-1", "--set", "temperature=1")
    endpoint.script = lambda request: refuses(400) if number_in(request) == 2 else answer(request)
    bench.run("run", "broken", "--base-url", endpoint.url, "--edition", "e", status=1)
    for name, message in {
        "diagnostic-1": "not an official",
        "official-2": "incomplete",
        "official-9": "no run",
    }.items():
        assert message in bench.error("diagnose", name, "--set", "temperature=2")
        assert message in bench.error("compare", "official-1", name)
    assert "twice" in bench.error("compare", "official-1", "official-1")
    assert "Did you mean 'sums'" in bench.error("diagnose", "official-1", "--set", "temperature=2", "--family", "sum")
    bench.json("void", "official-1", "--reason", "A loose cable.")
    assert "A loose cable" in bench.error("diagnose", "official-1", "--set", "temperature=2")


def test_retries_go_to_lost_cases_only_and_never_give_the_answer_away(either_database, bench, run, endpoint):
    bench.edition(4)
    run(lambda request: "Sorry?" if number_in(request) == 2 else wrong_at(3, 4)(request))
    needed = {2: 1, 3: 2, 4: 99}
    endpoint.script = lambda request: answer(request, right=request["seed"] - 42 >= needed[number_in(request)])
    found = bench.json("diagnose", "official-1", "--set", "retries=3")
    assert list(map(number_in, endpoint.requests)) == [2, 3, 3, 4, 4, 4]
    assert not any(str(100 + number_in(request)) in str(request["messages"]) for request in endpoint.requests)
    assert "could not be used" in endpoint.prompts[0]
    assert '{"sum": 3}\n\nIt is wrong' in endpoint.prompts[1]
    assert (found["corrected"], found["broken"]) == (["c2", "c3"], [])
    assert [(each["id"], each["attempts"]) for each in found["retried"]] == [("c2", 2), ("c3", 3), ("c4", 4)]
    (case,) = bench.json("show", "diagnostic-1", "c3")["cases"]
    assert [turn["messages"][-1]["content"] for turn in case["turns"][1:]] == endpoint.prompts[1:3]
    times = [each["seconds_to_correct"] for each in found["retried"]]
    assert times[1:] == [pytest.approx(sum(turn["wall_seconds"] for turn in case["turns"]), rel=1e-4), None]
    assert found["after"]["prompt_tokens"] - found["before"]["prompt_tokens"] == 6 * 20


def test_interrupted_retries_resume_without_asking_twice(bench, run, endpoint):
    bench.edition(1)
    run(wrong_at(1))
    endpoint.script = lambda request: refuses(400) if request["seed"] == 44 else answer(request, right=False)
    assert "resumes" in bench.error("diagnose", "official-1", "--set", "retries=3", status=1)
    assert bench.json("show", "diagnostic-1")["diagnosis"] is None
    endpoint.script = answer
    assert bench.json("diagnose", "official-1", "--set", "retries=3")["retried"][0]["attempts"] == 3
    # The refused request is tried once without log-probabilities, in case those were the cause.
    asked = [(request["seed"], "logprobs" in request) for request in endpoint.requests]
    assert asked == [(43, True), (44, True), (44, False), (44, True)]


def test_a_retry_of_code_is_told_where_it_failed(bench, run, endpoint, sandbox):
    bench.run("family", "new", "code", "--kind", "code", status=0)
    bench.run("edition", "freeze", "e", "--family", "./code", status=0)
    (solution,) = (file.read_text() for file in bench.folder.glob("code/exercises/*/reference/*"))
    run(lambda request: f"```python\n{solution if 'failed at the stage' in prompt_of(request) else 'def ('}\n```")
    assert len(bench.json("diagnose", "official-1", "--set", "retries=1")["corrected"]) == 1


def test_a_local_diagnostic_keeps_the_context_unless_the_change_is_to_memory(bench, monkeypatch):
    model = bench.model(context_tokens=2048, mib_per_step=10)
    (result,) = bench.json("run", model, "--edition", bench.edition(), "--memory-limit", "70MiB")["results"]
    assert result["limited_by"] == "memory"
    model.rescript(mib_per_step=5)
    same = bench.json("diagnose", "official-1", "--set", "temperature=1")
    assert (same["after"]["context_tokens"], same["remarks"]) == (result["context_tokens"], [])
    roomier = bench.json("diagnose", "official-1", "--set", "kv_cache_type=q8_0")
    assert roomier["after"]["context_tokens"] > result["context_tokens"]
    assert "The context went from" in roomier["remarks"][0]
    assert "q8_0" in model.log("started")[-1]["started"]
    monkeypatch.setenv("SCRIPTED_BUILD", "2 (bbbbbbb)")
    assert "two things would differ" in bench.error("diagnose", "official-1", "--set", "temperature=2")


def test_compare_says_when_it_can_tell_no_difference(bench, run):
    bench.edition(12)
    for name, wrong in {"a": range(1, 7), "b": [6, 7], "c": []}.items():
        run(wrong_at(*wrong), name)
    near, far = bench.json("compare", "official-1", "official-2"), bench.json("compare", "official-3", "official-1")
    assert (near["run"], len(near["corrected"]), near["broken"]) == ("official-2", 5, ["c7"])
    assert (near["p_value"], near["conclusion"]) == (14 / 64, "no detectable difference")
    assert (far["p_value"], far["conclusion"]) == (2 / 64, "breaks more than it corrects")


def test_repetitions_of_a_case_are_one_piece_of_evidence(bench, run):
    bench.edition(2, repetitions=8)
    run(wrong_at(1), "a")
    run(adds, "b")
    found = bench.json("compare", "official-1", "official-2")
    assert (found["corrected"], found["p_value"]) == (["c1"], 1)


def test_compare_takes_dated_repeats_and_refuses_an_edition_with_no_case_in_common(bench, run):
    bench.edition()
    other = bench.family("sums", [{"prompt": "Add 7 and 100.", "expected": {"sum": 107}}])
    bench.run("edition", "freeze", "other", "--family", other, status=0)
    with bench.lab().db.write() as connection:
        editions.add_dated(connection, editions.named(connection, "e"), date(2026, 3, 1))
    for edition in ("e", "e-2026-03-01", "other"):
        run(wrong_at(1) if edition == "e" else adds, edition=edition)
    assert bench.json("compare", "official-1", "official-2")["corrected"] == ["c1"]
    assert "two editions" in bench.run("compare", "official-1", "official-2").out
    assert "no case in common" in bench.error("compare", "official-1", "official-3")


@long
def test_the_api_queues_a_diagnostic_for_the_daemon(bench, run):
    bench.edition()
    run(lambda request: answer(request, right=request["temperature"] > 0))
    service = bench.serve()
    for refused in ({}, {"temperature": 1, "retries": 1}, {"base_url": "http://127.0.0.1:1/v1"}):
        assert service.post("/diagnostics", json={"run": "official-1", "set": refused}).status_code == 422
    response = service.post("/diagnostics", json={"run": "official-1", "set": {"temperature": 1}})
    assert (response.status_code, service.wait(response.json()["id"])["run"]) == (202, "diagnostic-1")
    assert service.post("/diagnostics", json={"run": "official-1", "set": "temperature=1.0"}).status_code == 200
    (listed,) = service.get("/diagnostics", params={"edition": "e"}).json()["items"]
    assert (listed["results"], listed["diagnosis"]["corrected"]) == ([], ["c1", "c2", "c3"])
    run(adds, "other")
    assert service.get("/runs/official-1/compare/official-2").json() == bench.json(
        "compare", "official-1", "official-2"
    )


@long
def test_the_api_cannot_name_a_draft_outside_the_model_folders(bench):
    bench.json("run", bench.model(), "--edition", bench.edition(1))
    outside = write_gguf(bench.folder / "outside.gguf")
    response = bench.serve().post("/diagnostics", json={"run": "official-1", "set": {"draft": str(outside)}})
    assert (response.status_code, len(bench.json("jobs")["items"])) == (422, 1)
