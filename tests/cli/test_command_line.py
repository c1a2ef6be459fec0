import json
import os
import subprocess

import pytest

from labbench.cli.reference import reference
from tests.support.optional import ROOT, long


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("run --family cases.csv starter", "Put the models first"),
        ("report office.toml", "edition freeze office.toml"),
        ("run starter --family cases.csv", "the column 'tolerance' would be ignored"),
        ("run starter --family folder", "has no cases.jsonl"),
    ],
)
def test_a_slip_gets_its_remedy(bench, arguments, remedy):
    bench.write("cases.csv", "prompt,expected,tolerance\nHow many?,2,1\n")
    bench.write("folder/family.toml", "")
    assert remedy in bench.error(*arguments.split())


def test_an_unknown_device_is_bad_input(bench):
    bench.set(device="gpu")
    assert "LABBENCH_DEVICE" in bench.error("fit", bench.model())


def test_asking_again_raises_a_waiting_jobs_priority_and_never_lowers_it(bench):
    command = ("enqueue", bench.model(), "--edition", bench.edition(), "--priority")
    assert [bench.json(*command, rank)["priority"] for rank in (1, 9, 0)] == [1, 9, 9]


@long
def test_results_are_utf_8_in_any_locale(bench, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    table = bench.write("t.csv", "prompt,expected\nWho is señor Muñoz?,a buyer\n")
    checking = bench.spawn("family", "check", table)
    assert "Who is señor Muñoz?" in checking.communicate()[0]
    assert checking.returncode == 0
    repaired, _ = bench.spawn("repair", "--json", stdin=subprocess.PIPE).communicate('{"who": "Muñoz"}')
    assert json.loads(repaired)["value"] == {"who": "Muñoz"}


def test_help_has_examples(bench):
    assert "labbench run MODEL.gguf --family" in bench.run("--help", status=0).out


@long
def test_the_shell_can_complete_commands_and_options(bench):
    def offered(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" ")), "_LABBENCH_COMPLETE": "complete_bash"}
        return bench.finish(env=os.environ | words).out.split()

    assert (offered("labbench dia"), offered("labbench edition amend --dry")) == (["diagnose"], ["--dry-run"])


def test_the_reference_of_commands_is_up_to_date():
    assert (ROOT / "docs/commands.md").read_text() == reference(), "Run `make docs`."
