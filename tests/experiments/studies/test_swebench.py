import hashlib
import json
import os
import random
import subprocess
from pathlib import Path

import pytest

from tests.experiments.studies.test_studies import figures
from tests.support.optional import long, need, outside_data


def test_a_published_lock_loads_as_it_is_and_the_rule_selects_it_again(study, bench):
    published = outside_data("data/lean-ctx/tasks.lock.json")
    arms = ("instructions", {"model": "m.toml"}, {"instructions": "x"})
    study.declare(*arms, judge="swebench", lock=str(published), repositories={})
    frozen = bench.json("study", "freeze", "study")
    assert (frozen["n_tasks"], frozen["tasks_lock_sha256"]) == (15, hashlib.sha256(published.read_bytes()).hexdigest())

    chosen = json.loads(published.read_text())["instances"]
    # Of the nine repositories that gave one task, a further one is too late for the second round.
    later = [each | {"instance_id": f"{each['instance_id']}z", "patch": "the solution"} for each in chosen[3:]]
    candidates = random.Random(0).sample(chosen + later, k=27)
    bench.write("study/all.jsonl", "".join(json.dumps(each) + "\n" for each in candidates))
    study.declare(
        *arms, name="t", judge="swebench", lock="new.json", select={"source": "all.jsonl", "n": 15}, repositories={}
    )
    bench.json("study", "freeze", "study")
    lock = (study.folder / "new.json").read_bytes()
    assert json.loads(lock)["instances"] == chosen

    bench.write("study/all.jsonl", "".join(json.dumps(each) + "\n" for each in later))
    bench.json("study", "freeze", "study")
    assert (study.folder / "new.json").read_bytes() == lock
    (study.folder / "new.json").unlink()
    assert bench.json("study", "freeze", "study")["tasks_lock_sha256"] == hashlib.sha256(lock).hexdigest()


@pytest.fixture
def awaiting(study, bench):
    """Both arms have run, and their predictions are in a.jsonl and b.jsonl."""
    study.declare("instructions", {"model": "m.toml"}, {"instructions": "Take care."}, judge="swebench")
    assert study.run()["state"] == "awaiting_harness"
    for arm in "ab":
        bench.json("study", "predictions", "s", "--arm", arm, "--out", f"{arm}.jsonl")


def test_verdicts_come_from_the_harnesss_report(either_database, awaiting, study, bench):
    def report(name, **lists):
        return bench.write(f"{name}.run1.json", json.dumps({"schema_version": 2} | lists))

    lines = list(map(json.loads, (bench.folder / "a.jsonl").read_text().splitlines()))
    assert [(each["instance_id"], bool(each["model_patch"])) for each in lines] == [
        ("shop-1", True),
        ("shop-2", False),
        ("books-1", False),
    ]
    refused = {
        "names its report": report("s-b-study-2", resolved_ids=["shop-1"]),
        "not about this arm's patches": report("s-a-study-1.x", resolved_ids=["shop-1", "shop-2"]),
        "no verdict on shop-1": report("s-a-study-1.y", resolved_ids=[], unresolved_ids=[]),
    }
    for message, file in refused.items():
        assert message in bench.error("study", "import", "s", file, "--arm", "a")
    bench.json("study", "import", "s", report("s-a-study-1", resolved_ids=["shop-1"]), "--arm", "a")
    assert bench.json("study", "report", "s", status=1)["state"] == "awaiting_harness"
    last = report("s-b-study-2", resolved_ids=["shop-1"], unresolved_ids=["shop-2"], error_ids=["books-1"])
    bench.json("study", "import", "s", last, "--arm", "b")
    assert "already" in bench.error("study", "import", "s", last, "--arm", "b")
    result = study.run()
    assert (result["state"], figures(result, "resolved", "harness_errors")) == ("complete", [[1, 0], [1, 1]])
    assert hashlib.sha256(last.read_bytes()).hexdigest() in result["amendments"][-1]["reason"]


@long
def test_swebenchs_own_loader_takes_the_predictions_and_git_their_patches(awaiting, bench):
    python = (
        Path(need(os.environ.get("LABBENCH_TEST_PEERS"), "set LABBENCH_TEST_PEERS, as .ci/run does")) / "bin/python"
    )
    load = "from swebench.harness.utils import get_predictions_from_file as load; import json"
    code = f"{load}; print(json.dumps(load('b.jsonl', 'unused', 'test')))"
    loaded = json.loads(
        subprocess.check_output([python, "-c", code], env={"HF_HUB_OFFLINE": "1", "HOME": str(bench.folder)})
    )
    assert [set(each) for each in loaded] == [{"instance_id", "model_name_or_path", "model_patch"}] * 3
    subprocess.run(["git", "checkout", "--quiet", "--force", "HEAD~"], cwd="shop", check=True)
    subprocess.run(["git", "apply"], input=loaded[0]["model_patch"], text=True, cwd="shop", check=True)
    assert Path("shop/value.py").read_text() == "VALUE = 1\n"
