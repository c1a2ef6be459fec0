"""The protocol's outcomes and rules, through the command line."""

import csv
import dataclasses
import io
import signal

import pytest

from families import Answer, Request
from families.kinds import fields, registry
from judges import Outcome, Verdict
from tests.support.bench import wait_for
from tests.support.endpoint import Raw, adds, delta, prompt_of, refuses, says
from tests.support.optional import long


@pytest.fixture
def run(bench, endpoint):
    def run(family, *more, status=0):
        return bench.json("run", "m", "--base-url", endpoint.url, "--family", family, *more, status=status)["results"][
            0
        ]

    return run


def by_case(*responses):
    return lambda request: responses[int(prompt_of(request).split()[1]) - 1]


@pytest.mark.usefixtures("either_database")
def test_each_outcome_is_kept_apart_and_all_stay_in_the_denominator(bench, endpoint, run):
    endpoint.script = by_case(
        '{"sum": 101}',
        "```json\n{'sum': 102,}\n```",
        '{"sum": 0}',
        says('{"sum": 104}', "length"),
        says("", reasoning='{"sum": 105}'),
        '<think>{"sum": 106}</think>',
        '{"sum": 107} or {"sum": 1}',
        refuses(400, "the request exceeds the available context size"),
    )
    result = run(bench.sums(8))
    counts = {"correct": 2, "incorrect": 1, "no_delivery": 4, "invalid": 0, "out_of_context": 1, "fault": 0}
    assert (result["outcomes"], result["score"], result["verdict"]) == (counts, 25, "does_not_meet")
    assert (result["repaired"], result["reasoning_observed"]) == (1, 2)
    assert bench.json("show", result["run"])["cases"][1]["fixes"] == ["fence", "single_quotes", "trailing_comma"]


@pytest.mark.usefixtures("either_database")
def test_a_fault_is_neither_scored_nor_dropped_and_only_it_is_asked_again(bench, endpoint, run):
    endpoint.script = by_case('{"sum": 101}', Raw(delta(content='{"su'), complete=False), '{"sum": 0}')
    result = run(bench.sums(), status=1)
    assert (result["verdict"], result["score"], result["outcomes"]["fault"]) == ("incomplete", None, 1)
    assert [case["outcome"] for case in bench.json("show", "official-1")["cases"]] == ["correct", "fault", "incorrect"]
    assert bench.run("report", "sums-1").status == 1
    endpoint.script = adds
    result = run("sums")
    assert (result["run"], result["outcomes"]["correct"], result["outcomes"]["fault"]) == ("official-1", 2, 0)
    assert endpoint.prompts[3:] == ["Add 2 and 100."]


def test_asking_again_returns_the_stored_run(bench, endpoint, run):
    assert run(bench.sums()) == run("sums") == bench.json("report", "sums-1")["results"][0]
    assert len(endpoint.requests) == 3


def test_a_model_without_a_needed_capability_is_omitted(bench, endpoint, run):
    result = run(bench.sums(needs=["tools"]))
    assert (result["verdict"], result["score"], result["not_asked"], endpoint.requests) == ("omitted", None, 0, [])
    assert result["lacks"] == ["tools"]
    said = " ".join(bench.run("report", "sums-1").out.split())
    assert 'it lacks tools, which the task needs. If the model has that, set capabilities = ["tools"] in its' in said
    able = bench.toml("able.toml", base_url=endpoint.url, served_name="m", capabilities=["tools"])
    assert bench.json("run", able, "--family", "sums")["results"][0]["verdict"] == "meets"


@pytest.mark.parametrize(("threshold", "verdict", "status"), [(80, "meets", 0), (80.001, "does_not_meet", 3)])
def test_the_threshold_is_compared_exactly(bench, endpoint, run, threshold, verdict, status):
    # In floats, these weights add up to 79.99999999999999.
    weights = (0.1, 0.7, 0.2)
    cases = [{"prompt": f"Add {n} and 0.", "expected": {"sum": n % 3}, "weight": w} for n, w in enumerate(weights, 1)]
    assert run(bench.family("f", cases, threshold=threshold), "--require", status=status)["verdict"] == verdict


def test_declared_repetitions_are_asked_with_their_own_seeds_and_reported(bench, endpoint, run):
    endpoint.script = lambda request: adds(request) if request["seed"] != 43 else "{}"
    result = run(bench.sums(2, repetitions=4))
    assert (result["cases"], result["repetitions"], result["outcomes"]["correct"], result["score"]) == (2, 4, 6, 75)
    assert "repeated 4 times" in bench.run("report", "sums-1").out


@pytest.mark.usefixtures("either_database")
def test_speeds_are_summed_tokens_over_summed_time(bench, endpoint, run):
    def timed(read, read_ms, generated, generated_ms):
        timings = {"cache_n": 50, "prompt_n": read, "prompt_ms": read_ms, "predicted_n": generated}
        return says("{}", timings=timings | {"predicted_ms": generated_ms})

    endpoint.script = by_case(timed(10, 1000, 1, 0), timed(90, 500, 11, 1000), timed(100, 500, 51, 1000))
    result = run(bench.sums())
    assert (result["prompt_tokens_per_second"], result["generation_tokens_per_second"]) == (100, 30)
    assert (result["prompt_tokens"], result["completion_tokens"]) == (60, 15)


def test_what_the_server_does_not_report_is_null(bench, endpoint, run):
    endpoint.script = by_case(says("{}"), says("{}", usage=None))
    result = run(bench.sums(2))
    unknown = (
        "prompt_tokens",
        "prompt_tokens_per_second",
        "generation_tokens_per_second",
        "peak_memory_mib",
        "context_tokens",
    )
    assert [result[key] for key in unknown] == [None] * 5
    assert result["wall_seconds"] > 0


def test_local_and_paid_models_face_the_same_messages(bench, endpoint, run):
    model = bench.model()
    run(bench.sums(1))
    bench.json("run", model, "--family", "sums")
    assert model.log("prompt")[0]["body"]["messages"] == endpoint.requests[0]["messages"]


def test_a_report_keeps_models_that_share_weights_together_in_every_format(bench, endpoint):
    warm = bench.toml("=warm.toml", base_url=endpoint.url, served_name="a", temperature=1)
    bench.json("run", "a", "b", "--base-url", endpoint.url, "--edition", bench.edition())
    assert len(bench.json("run", warm, "--edition", "e")["results"]) == 1
    assert [result["model"] for result in bench.json("report", "e")["results"]] == ["a", "=warm", "b"]
    rows = list(csv.DictReader(io.StringIO(bench.run("report", "e", "--format", "csv").out)))
    assert [(row["model"], row["score"], row["no_delivery"]) for row in rows][:2] == [
        ("a", "100.0", "0"),
        ("'=warm", "100.0", "0"),
    ]
    assert "| b | sums | meets | 100.0 | 80 | 3 correct |" in bench.run("report", "e", "--format", "md").out
    assert "own sampling" in bench.run("report", "e").out


def test_a_score_below_the_threshold_is_never_rounded_up_to_it(bench, endpoint, run):
    cases = [
        {"prompt": "Add 1.", "expected": {"sum": total}, "weight": weight} for total, weight in ((1, 7999), (0, 2001))
    ]
    run(bench.family("f", cases))
    assert "79.9 where 80 is needed" in bench.run("report", "f-1").out


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_loses_nothing_and_the_same_command_resumes_it(bench, number):
    model = bench.model(hang_on="Add 3 ")
    model.hang()
    arguments = ("run", model, "--family", bench.sums(4))
    process = bench.spawn(*arguments)
    wait_for(lambda: len(model.prompts) == 3)
    process.send_signal(number)
    assert f"To resume: labbench run {model} --family" in process.communicate()[1]
    assert (process.returncode, model.live_engines, bench.json("jobs")["items"][0]["state"]) == (130, [], "cancelled")
    model.hang(False)
    (result,) = bench.json(*arguments)["results"]
    assert (result["run"], result["score"]) == ("official-1", 100)
    assert [prompt.split()[1] for prompt in model.prompts] == ["1", "2", "3", "3", "4"]


def test_a_resume_on_another_engine_build_voids_the_run_and_starts_anew(bench, monkeypatch):
    model = bench.model(crash_on="Add 2 ")
    bench.run("run", model, "--family", bench.sums(2), status=1)
    model.rescript()
    monkeypatch.setenv("SCRIPTED_BUILD", "2 (bbbbbbb)")
    assert bench.json("run", model, "--family", "sums")["results"][0]["run"] == "official-2"
    (voided,) = bench.json("report", "sums-1")["voided"]
    assert "engine build changed from 1 (aaaaaaa) to 2 (bbbbbbb)" in voided["reason"]
    assert model.prompts.count("Add 1 and 100.") == 2


@long
@pytest.mark.parametrize(
    ("reading", "value", "said"),
    [
        ("hardware.description.processor_name", "Other 9000", "to Other 9000 with"),
        ("psutil.cpu_count", 999, "999 threads"),
    ],
)
def test_a_lab_that_moves_to_another_computer_never_mixes_the_two(bench, monkeypatch, reading, value, said):
    model = bench.model(crash_on="Add 2 ")
    bench.run("run", model, "--family", bench.sums(2), status=1)
    model.rescript()
    with monkeypatch.context() as moved:
        moved.setattr(reading, lambda **_: value)
        moved.setattr("hardware.devices.Host.free_mib", lambda _: 900)
        (result,) = bench.json("run", model, "--family", "sums")["results"]
    assert result["run"] == "official-2"
    assert result["budget_mib"] <= 900
    (voided,) = bench.json("report", "sums-1")["voided"]
    assert "its processor changed from" in voided["reason"]
    assert said in voided["reason"]
    assert model.prompts.count("Add 1 and 100.") == 2
    assert "official-2 ran on the processor" in bench.error("diagnose", "official-2", "--set", "temperature=1")


@long
def test_a_dead_endpoint_is_reported_and_the_next_model_still_runs(bench, endpoint):
    dead = bench.toml("dead.toml", base_url=endpoint.url, served_name="m")
    endpoint.close()
    finished = bench.run("run", dead, bench.model(), "--family", bench.sums(), "--json", status=1)
    assert f"{endpoint.root} does not answer" in finished.json["unfinished"][0]["message"]
    assert [result["model"] for result in finished.json["results"]] == ["m"]


def test_a_key_is_sent_and_never_stored_or_shown(bench, endpoint, run, monkeypatch):
    assert "MY_KEY" in bench.error(
        "run", "m", "--base-url", endpoint.url, "--api-key-env", "MY_KEY", "--edition", "smoke"
    )
    monkeypatch.setenv("MY_KEY", "sk-marker")
    endpoint.script = lambda _: refuses(401, "Incorrect key: sk-marker")
    finished = bench.run(
        "run", "m", "--base-url", endpoint.url, "--api-key-env", "MY_KEY", "--edition", "smoke", status=1
    )
    assert [headers["Authorization"] for headers in endpoint.headers] == ["Bearer sk-marker"]
    assert "sk-marker" not in finished.out + finished.err
    assert not any(b"sk-marker" in file.read_bytes() for file in bench.home.rglob("*") if file.is_file())


def test_a_changed_judge_cannot_add_to_an_editions_verdicts(bench, endpoint, monkeypatch):
    bench.edition()
    monkeypatch.setitem(registry.KINDS, "fields", dataclasses.replace(fields.KIND, judge_version="fields-99"))
    assert "fields-99" in bench.error("run", "m", "--base-url", endpoint.url, "--edition", "e")


def test_a_new_kind_needs_only_its_registration(bench, endpoint, run, monkeypatch):
    def converse(terms, case):
        first = yield Request([{"role": "user", "content": case.material["prompt"]}], 8)
        yield Request([{"role": "user", "content": f"Again: {first.content}"}], 8)

    def judge(terms, case, answers, sandboxes):
        return Verdict({"yes": Outcome.CORRECT, "cheat": Outcome.INVALID}.get(answers[-1].content, Outcome.INCORRECT))

    own = {"converse": converse, "judge": judge, "reference": lambda _: [Answer("yes")]}
    kind = dataclasses.replace(fields.KIND, **own, deepest=lambda *_: None, judges_inline=False)
    monkeypatch.setitem(registry.KINDS, "twice", kind)
    replies = iter(["one", refuses(401), "two", "cheat", "yes"])
    endpoint.script = lambda _: next(replies)
    run(bench.sums(2, kind="twice", threshold=50), status=1)
    result = run("sums")
    assert (result["verdict"], result["outcomes"]["invalid"], result["outcomes"]["correct"]) == ("invalid", 1, 1)
    assert endpoint.prompts == ["Add 1 and 100.", "Again: one", "Add 2 and 100.", "Again: two", "Again: one"]


@pytest.mark.usefixtures("sandbox")
def test_labbench_works_beside_the_users_own_modules(bench):
    for decoy in ("db.py", "service.py", "families/__init__.py", "judges.py"):
        bench.write(decoy, "raise SystemExit('the decoy was imported')")
    assert bench.finish("doctor", "--json").json["ok"]
