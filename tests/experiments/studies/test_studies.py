import hashlib
import json
import shutil
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from tests.experiments.studies.conftest import HIDDEN, fixes_if
from tests.support.bench import wait_for
from tests.support.endpoint import calls, turn_of
from tests.support.optional import long


def figures(result, *keys):
    return [[arm[key] for key in keys] for arm in result["arms"]]


@long
def test_a_study_is_killed_resumed_sealed_and_verified(either_database, study, bench, endpoint):
    works, hung = endpoint.script, threading.Event()

    def hangs_in_the_second_arm(request):
        prompt = request["messages"][1]["content"]
        if "Take care" in prompt and "shop-2" in prompt and turn_of(request):
            hung.set()
            endpoint.closing.wait()
        return works(request)

    endpoint.script = hangs_in_the_second_arm
    process = bench.spawn("study", "run", "study")
    wait_for(hung.is_set)
    process.send_signal(signal.SIGKILL)
    process.wait()
    halfway = bench.json("study", "report", "s", status=1)
    assert (halfway["state"], halfway["paired"], figures(halfway, "finished")) == ("unfinished", None, [[3], [1]])
    assert figures(halfway, "resolved_rate", "cost_per_resolved") == [[None, None]] * 2
    assert "cannot be sealed" in bench.error("study", "seal", "s", "--out", "sealed")
    endpoint.script = works
    endpoint.requests.clear()

    result = study.run()
    assert [request["messages"][1]["content"].split("\n\n")[1][:6] for request in endpoint.requests] == [
        "shop-2"
    ] * 2 + ["books-"] * 2
    assert figures(result, "resolved", "resolved_rate", "median_turns", "median_input_tokens") == [
        [1, 1 / 3, 1, 20],
        [3, 1, 2, 40],
    ]
    assert figures(result, "total_cost", "cost_per_resolved") == [[0.12, 0.12], [0.18, 0.06]]
    assert (result["paired"]["corrected"], result["paired"]["p_value"]) == (["shop-2", "books-1"], 0.5)
    assert "+++ b/notes.txt" in study.case("study-2", "shop-2")["final"]["patch"]
    assert (study.run(), len(endpoint.requests)) == (result, 4)
    assert bench.serve().get("/studies/s").json() == result

    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key"], check=True)
    bench.json("study", "seal", "s", "--out", "sealed", "--sign", "key")
    assert bench.json("verify", "sealed", "--key", "key.pub")["signature"] == "verified"
    sealed = json.loads((bench.folder / "sealed/result.json").read_text())
    for key, file in {"protocol_sha256": "protocol.md", "tasks_lock_sha256": "tasks.lock.json"}.items():
        assert sealed[key] == hashlib.sha256((study.folder / file).read_bytes()).hexdigest()
    published = "".join(file.read_text() for file in (bench.folder / "sealed").iterdir())
    assert "b against a: no detectable difference" in published
    assert not any(private in published for private in (str(bench.folder), "VALUE", "Take care", endpoint.root))
    (bench.folder / "sealed/result.md").write_text("b wins")
    bench.run("verify", "sealed", status=1)


@long
def test_a_negative_result_is_told_in_the_same_words(study, bench, endpoint):
    texts = []
    for name, script in {
        "up": fixes_if("Take care"),
        "down": lambda r: fixes_if("" if "care" not in str(r) else "!")(r),
    }.items():
        endpoint.script = script
        study.declare("instructions", {"model": "m.toml"}, {"instructions": "Take care."}, name=name)
        texts.append(bench.run("study", "run", "study", status=0).out.split("\n"))
    assert [line.split("|")[1] for line in texts[0] if "|" in line] == [
        line.split("|")[1] for line in texts[1] if "|" in line
    ]
    assert (
        "only b resolves: 3; only a: 0" in texts[0][4],
        "only b resolves: 0; only a: 3" in texts[1][4],
    ) == (True, True)


@long
def test_a_smoke_run_does_not_count_and_leaves_the_arms_open(study, bench, endpoint):
    assert [[task["id"] for task in arm["tasks"]] for arm in study.run("--smoke")["smoke"]] == [["shop-1"]] * 2
    frozen = bench.json("study", "report", "s", status=1)
    assert (frozen["state"], frozen["arms"], frozen["smoke_runs"]) == ("frozen", [], ["study-1", "study-2"])
    study.declare("instructions", {"model": "m.toml"}, {"instructions": "Be bold."})
    endpoint.script = fixes_if("nothing")
    assert figures(study.run(), "run", "resolved", "cost_per_resolved") == [["study-3", 0, None], ["study-4", 0, None]]
    study.declare("instructions", {"model": "m.toml"}, {"instructions": "Take care."})
    assert "had another instructions" in bench.error("study", "run", "study")


@long
@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("protocol.md", "help", "help much", "protocol of s is not the one frozen"),
        ("tasks.lock.json", '{"instances"', '{ "instances"', "task lock of s is not the one frozen"),
        ("study.toml", 'name = "s"', 'name = "s"\nmax_turns = 99', "a limit of s"),
        ("tasks/shop-1/tests/hidden.py", "test_it", "test_that_it", "study amend"),
    ],
)
def test_what_is_frozen_cannot_change(study, bench, endpoint, file, old, new, message):
    assert bench.json("study", "freeze", "study")["state"] == "frozen"
    (study.folder / file).write_text((study.folder / file).read_text().replace(old, new))
    assert message in bench.error("study", "run", "study")
    assert endpoint.requests == []


@long
def test_an_amendment_is_numbered_and_judges_both_arms_again(study, bench, endpoint):
    study.run()
    endpoint.requests.clear()
    bench.json("study", "amend", "study", "--reason", "We add a secondary endpoint.")
    stricter = (
        HIDDEN
        + "\n    def test_no_litter(self):\n        self.assertFalse(__import__('os').path.exists('notes.txt'))\n"
    )
    bench.write("study/tasks/shop-1/tests/hidden.py", stricter)
    assert len(bench.json("study", "amend", "study", "--reason", "Litter fails.")["corrected_keys"]) == 1
    assert (figures(study.run(), "resolved"), endpoint.requests) == ([[0], [2]], [])
    assert "Amendment A2" in bench.run("study", "report", "s", status=0).out


@long
def test_a_voided_arm_is_run_again_and_stays_on_record(study, bench):
    study.run()
    bench.json("void", "study-1", "--reason", "The network was down.")
    assert bench.json("study", "report", "s", status=1)["state"] == "unfinished"
    result = study.run()
    assert (figures(result, "run"), result["voided_runs"]) == ([["study-3"], ["study-2"]], ["study-1"])


@pytest.mark.parametrize(
    ("varies", "second", "message"),
    [
        ("instructions", {}, "differ in nothing"),
        ("model", {"model": "./m.toml"}, "differ in nothing"),
        ("model", {"model": "n.toml", "instructions": "x"}, "differ in instructions, model"),
        ("model", {"instructions": "x"}, "must differ in model alone"),
        ("prompt", {"instructions": "x"}, "varies is 'prompt'"),
        ("network", {"network": True}, "without an agent"),
        ("agent", {"agent": "nobody"}, "declares no agent"),
    ],
)
def test_the_arms_differ_in_the_one_declared_thing(study, bench, endpoint, varies, second, message):
    bench.toml("study/n.toml", base_url=endpoint.url, served_name="n", capabilities=["tools"])
    study.declare(varies, {"model": "m.toml"}, second)
    assert message in bench.error("study", "run", "study")


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("reference.patch", "nonsense\n", "stops at applies"),
        ("tests/hidden.py", HIDDEN.replace("VALUE, 1", "VALUE >= 0, True"), "empty reply"),
    ],
)
def test_hidden_tests_must_fail_before_and_pass_after(study, bench, file, text, message):
    bench.write(f"study/tasks/shop-2/{file}", text)
    assert message in bench.error("study", "freeze", "study")


def test_preflight_reports_every_lack_before_anything_is_spent(study, bench, endpoint, monkeypatch):
    assert bench.run("study", "preflight", "study", status=0).out.count("PASS") == 8
    study.with_agent(
        "flags",
        {"flags": ["-x"]},
        {"environment": ["ABSENT_KEY"]},
        repositories={"shop": "../shop", "books": "../gone"},
    )
    (study.folder / "agent").unlink()
    shutil.rmtree(bench.folder / "cache/references/commits")
    nearly_full = shutil.disk_usage("/")._replace(free=2**20)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    failed = [check["name"] for check in study.run(status=1)["checks"] if not check["ok"]]
    assert failed == ["disk", "agent of a", "keys of a", "agent of b", "keys of b", f"repository {bench.folder}/gone"]
    assert (bench.json("jobs")["items"], bench.json("study", "list")["items"], endpoint.requests) == ([], [], [])


@long
def test_a_study_is_no_edition_and_no_caller_of_the_api_can_start_one(study, bench):
    study.run("--enqueue")
    service = bench.serve()
    assert [service.wait(job)["state"] for job in (1, 2)] == ["done", "done"]
    assert service.get("/studies").json()["items"][0]["state"] == "complete"
    assert (service.get("/editions").json()["items"], service.get("/runs").json()["items"]) == ([], [])
    assert service.post("/studies", json={}).status_code == 405
    assert "is a study" in bench.error("run", "study/m.toml", "--edition", "s")
    assert "not an official run" in bench.error("diagnose", "study-1", "--set", "retries=1")
    folder = Path(bench.json("export")["folder"]) / "s"
    assert json.loads((folder / "results.json").read_text())["study"]["state"] == "complete"
    assert "+++ b/notes.txt" in (folder / "study-replies.jsonl").read_text()


@long
def test_a_patch_of_a_reply_that_was_cut_off_resolves_nothing(study, endpoint):
    works = endpoint.script
    endpoint.script = lambda request: (
        calls(("run", "{"), finish_reason="length") if turn_of(request) else works(request)
    )
    assert figures(study.run(), "resolved", "stopped_at_a_limit") == [[0, 1], [0, 3]]
