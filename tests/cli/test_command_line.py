import json
import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("run --family cases.csv starter", "Put the models first"),
        ("report office.toml", "edition freeze office.toml"),
        ("run starter --family cases.csv", "the column 'accept' would be ignored"),
        ("run starter --family folder", "has no cases.jsonl"),
    ],
)
def test_a_slip_gets_its_remedy(bench, arguments, remedy):
    bench.write("cases.csv", "prompt,expected,accept\nHello?,yes,y\n")
    bench.write("folder/family.toml", "")
    assert remedy in bench.error(*arguments.split())


def test_an_unknown_device_is_bad_input(bench):
    bench.set(device="gpu")
    assert "LABBENCH_DEVICE" in bench.error("fit", bench.model())


def test_asking_again_raises_a_waiting_jobs_priority_and_never_lowers_it(bench):
    command = ("enqueue", bench.model(), "--edition", bench.edition(), "--priority")
    assert [bench.json(*command, rank)["priority"] for rank in (1, 9, 0)] == [1, 9, 9]


def test_results_are_utf_8_in_any_locale(bench, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    table = bench.write("t.csv", "prompt,expected\nWho is señor Muñoz?,a buyer\n")
    checking = bench.spawn("family", "check", table)
    assert "Who is señor Muñoz?" in checking.communicate()[0]
    assert checking.returncode == 0
    repaired, _ = bench.spawn("repair", "--json", stdin=subprocess.PIPE).communicate('{"who": "Muñoz"}')
    assert json.loads(repaired)["value"] == {"who": "Muñoz"}


def test_help_has_examples_and_loads_nothing_heavy(bench):
    finished = bench.finish("-X", "importtime", "-m", "labbench", "--help", command=[sys.executable])
    imported = {line.rpartition("| ")[2].strip().partition(".")[0] for line in finished.err.splitlines()}
    assert "labbench run MODEL.gguf --family" in finished.out
    assert "typer" in imported
    assert imported & {"sqlalchemy", "pydantic", "fastapi", "httpx2", "rich", "db", "families"} == set()


def test_a_run_loads_only_the_judges_that_it_needs(bench, endpoint):
    command = ("run", "m", "--base-url", endpoint.url, "--family", bench.sums(1))
    finished = bench.finish("-X", "importtime", "-m", "labbench", *command, command=[sys.executable])
    imported = {line.rpartition("| ")[2].strip() for line in finished.err.splitlines()}
    assert (finished.status, "judges.fields" in imported) == (0, True)
    assert imported & {"judges.stages", "judges.delivery", "families.tool_loop"} == set()


def test_the_shell_can_complete_commands_and_options(bench):
    def offered(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" ")), "_LABBENCH_COMPLETE": "complete_bash"}
        return bench.finish(env=os.environ | words).out.split()

    assert (offered("labbench dia"), offered("labbench edition amend --dry")) == (["diagnose"], ["--dry-run"])
