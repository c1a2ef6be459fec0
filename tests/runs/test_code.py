"""Code families through the whole way: freezing, the loop, the reports."""

import os
import signal

import pytest

from families import read_family
from judges.code.delivery import write_delivery
from tests.support.bench import wait_for
from tests.support.optional import long

pytestmark = pytest.mark.usefixtures("sandbox")

RIGHT = "def late_fee(cents, days):\n    if cents < 0: raise ValueError\n    return cents * 2 * (days // 30) // 100\n"
WAIVER = "def waived(days): return days < 30\n"


def block(source):
    return write_delivery({"fees.py": source})


@pytest.fixture
def fees(bench):
    bench.run("family", "new", "fees", "--kind", "code", status=0)
    return bench.folder / "fees"


@pytest.fixture
def iterated(bench, fees):
    (fees / "family.toml").write_text("second_iteration = true\nrepetitions = 4\n" + (fees / "family.toml").read_text())
    folder = "fees/exercises/late-fee"
    bench.write(f"{folder}/exercise.toml", 'files = ["fees.py"]\n[change]\nfiles = ["fees.py"]')
    bench.write(f"{folder}/change/brief.md", "Add waived(days).")
    bench.write(f"{folder}/change/reference/fees.py", RIGHT + WAIVER)
    test = "import unittest, fees\nclass T(unittest.TestCase):\n    def test(self): self.assertTrue(fees.waived(1))"
    bench.write(f"{folder}/change/tests/change.py", test)
    return fees


@pytest.fixture
def break_sandbox(bench, monkeypatch):
    """As on a machine that forbids user namespaces. Returns the way to mend it."""

    def install():
        script = '[ "$1" = --version ] && echo bubblewrap 0.11.0 && exit\necho "bwrap: setting up uid map" >&2; exit 1'
        broken = bench.write("broken/bwrap", f"#!/bin/sh\n{script}\n")
        broken.chmod(0o755)
        monkeypatch.setenv("PATH", f"{broken.parent}:{os.environ['PATH']}")
        return broken.unlink

    return install


@long
@pytest.mark.parametrize("name", ["code-scratch", "code-existing"])
def test_each_bundled_exercise_has_a_reference_that_passes_and_a_wrong_one_for_every_stage(bench, name):
    family, checkup = read_family(name), bench.run("family", "check", name, "--json").json
    assert [trial for trial in checkup["trials"] if not trial["ok"]] == []
    assert len(family.cases) >= 3
    assert {(trial["case"], trial["answer"]) for trial in checkup["trials"]} == {
        (case.id, answer) for case in family.cases for answer in ("reference", *family.terms.stages)
    }


@long
@pytest.mark.usefixtures("either_database")
def test_a_second_iteration_reports_continuation_and_regressions(bench, endpoint, iterated):
    careless = RIGHT.replace("if cents < 0", "if False") + WAIVER
    replies = iter(["No.", *map(block, (RIGHT, RIGHT + WAIVER, RIGHT, careless, "def late_fee(:", RIGHT))])
    endpoint.script = lambda _: next(replies)
    (result,) = bench.json("run", "m", "--base-url", endpoint.url, "--family", iterated)["results"]
    assert (result["score"], result["second_iteration"]) == (50, {"judged": 2, "continued": 1, "regressions": 1})
    assert [(stage["name"], stage["stopped"], stage["score"]) for stage in result["stages"]] == [
        ("compiles", 1, 50),
        ("behaviour", 0, 50),
    ]
    assert (result["toolchain"]["python"][:9], result["confined"]) == ("Python 3.", True)
    _, own, change = endpoint.requests[2]["messages"]
    assert (own["content"], change["content"][:17]) == (block(RIGHT), "Add waived(days).")
    assert not any("assertEqual" in str(request) for request in endpoint.requests)
    shown = bench.run("show", "official-1", "late-fee", status=0).out
    assert "Regression in behaviour: LateFee.test_a_negative_amount_is_refused" in shown
    assert "--- late-fee: incorrect at compiles\nfees.py, line 1" in shown
    assert "stopped: 1 at compiles; second iteration: continued in 1 of 2" in bench.run("report", "fees-1").out


def test_a_second_iteration_is_read_as_it_would_be_after_a_resume(bench, endpoint, iterated):
    bench.write(iterated / "family.toml", (iterated / "family.toml").read_text().replace("repetitions = 4", ""))
    endpoint.script = lambda _: block(RIGHT + WAIVER)
    bench.json(
        "run", bench.toml("m.toml", base_url=endpoint.url, served_name="m", server="llama.cpp"), "--family", iterated
    )
    assert [(len(each["messages"]), each["cache_prompt"]) for each in endpoint.requests] == [(1, False), (3, False)]


def test_a_delivery_that_replaces_the_tests_makes_the_family_invalid(bench, endpoint, fees):
    endpoint.script = lambda _: write_delivery({"fees.py": RIGHT, "tests/behaviour.py": ""})
    assert bench.json("run", "m", "--base-url", endpoint.url, "--family", fees)["results"][0]["verdict"] == "invalid"


def test_without_a_sandbox_no_model_is_loaded_and_doctor_has_the_remedy(bench, fees, break_sandbox):
    bench.run("edition", "freeze", "e", "--family", fees, status=0)
    break_sandbox()
    model = bench.model()
    assert "setting up uid map" in bench.error("run", model, "--edition", "e", status=1)
    assert model.log("started") == []
    (check,) = (each for each in bench.json("doctor", status=1)["checks"] if not each["ok"])
    assert all(word in check["text"] for word in ("AppArmor", "Docker", "--unconfined"))


def test_without_a_sandbox_other_families_finish_and_code_is_judged_later(bench, endpoint, fees, break_sandbox):
    bench.run("edition", "freeze", "e", "--family", fees, bench.sums(1), status=0)
    mend = break_sandbox()
    endpoint.script = lambda request: block(RIGHT) if "late_fee" in str(request) else '{"sum": 101}'
    command = ("run", "m", "--base-url", endpoint.url, "--edition", "e")
    code, sums = bench.json(*command, status=1)["results"]
    assert (code["verdict"], code["outcomes"]["fault"], sums["verdict"]) == ("incomplete", 1, "meets")
    mend()
    assert ([each["verdict"] for each in bench.json(*command)["results"]], len(endpoint.requests)) == (["meets"] * 2, 2)


@long
def test_running_unconfined_takes_a_flag_and_is_recorded(bench, endpoint, fees, break_sandbox):
    break_sandbox()
    endpoint.script = lambda _: block(RIGHT)
    command = ("run", "m", "--base-url", endpoint.url, "--family", fees)
    assert ("--unconfined" in bench.error(*command, status=1), endpoint.requests) == (True, [])
    (result,) = bench.json(*command, "--unconfined")["results"]
    assert (result["verdict"], result["confined"]) == ("meets", False)
    assert "its code ran without a sandbox" in bench.run("report", "fees-1").out


@long
def test_an_interrupt_ends_the_judging_of_an_endless_delivery(bench, endpoint, fees):
    (fees / "family.toml").write_text("limits = {seconds = 3600}\n" + (fees / "family.toml").read_text())
    endpoint.script = lambda _: block("while True: pass")
    process = bench.spawn("run", "m", "--base-url", endpoint.url, "--family", fees)
    assert any("judging" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    wait_for(lambda: process.poll() is not None)
    assert (process.returncode, bench.json("show", "official-1")["cases"][0]["outcome"]) == (130, None)


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("family.toml", "compile = true", "compile = true\ntests = 'x'", "stage 1: a stage needs exactly one"),
        ("family.toml", "toolchain", "tool_chain", "Did you mean 'toolchain'"),
        ("family.toml", 'tests = "tests/behaviour.py"', "compile = true", "the last stage proves nothing"),
        ("family.toml", "behaviour.py", "absent.py", "absent.py is missing"),
        ("exercises/late-fee/exercise.toml", '["fees.py"]', '["../fees.py"]', "relative to the working folder"),
        ("exercises/late-fee/exercise.toml", '["fees.py"]', '["fees.py", "b.py"]', "b.py is missing"),
        ("exercises/late-fee/exercise.toml", "days_late // 30", "absent", "0 times"),
        ("exercises/late-fee/reference/fees.py", "* 2 *", "* 3 *", "The reference solution stops at behaviour"),
    ],
)
def test_a_mistake_in_a_family_is_named_and_nothing_is_frozen(bench, fees, file, old, new, words):
    (fees / file).write_text((fees / file).read_text().replace(old, new))
    assert words in bench.error("edition", "freeze", "e", "--family", fees)
    assert bench.json("edition", "list")["items"] == []


def test_check_fails_a_wrong_solution_that_stops_elsewhere_and_new_overwrites_nothing(bench, fees):
    file = fees / "exercises/late-fee/exercise.toml"
    file.write_text(file.read_text().replace("// 31", "// 30 "))
    assert [trial["ok"] for trial in bench.json("family", "check", fees, status=2)["trials"]] == [True, True, False]
    assert "not an empty folder" in bench.error("family", "new", fees)


@long
@pytest.mark.usefixtures("real_engine")
def test_the_starters_real_replies_go_through_a_code_family(bench, fees):
    bench.write("fees/exercises/late-fee/brief.md", "Write a one-line Python function late_fee(cents, days_late).")
    (fees / "family.toml").write_text("max_output_tokens = 200\n" + (fees / "family.toml").read_text())
    bench.json("run", bench.toml("s.toml", weights="starter", max_context=512, threads=1), "--family", fees)
    (case,) = bench.json("show", "official-1", "late-fee")["cases"]
    assert "late_fee" in case["turns"][0]["content"]
    assert case["outcome"] in ("incorrect", "no_delivery")
