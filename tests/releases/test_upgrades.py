"""What each release stored and offered must hold in this one. `record.py` writes a release's folder."""

import copy
import gzip
import json
import re
from pathlib import Path

import pytest

from db.tables import RUN_TABLES
from judges import FIELDS_VERSION
from labbench import __version__
from tests.releases.surface import answer_to, breaks, command_facts, losses, openapi, route_facts
from tests.support.endpoint import adds
from tests.support.optional import long

HERE = Path(__file__).parent
# Each has its upgrade step in the changelog.
CHANGED_ON_PURPOSE = (
    ".next_diagnostic: 'retries=2' is now None",
    "Amend e, which judges its replies again with no inference.'",
)
every_release = pytest.mark.parametrize("release", sorted(HERE.glob("[0-9]*")), ids=lambda folder: folder.name)


def restore(bench, release):
    (bench.home / "labbench.db").write_bytes(gzip.decompress((release / "labbench.db.gz").read_bytes()))
    return json.loads((release / "answers.json").read_text())


def lost_answers(bench, answers):
    found = (losses(answer, answer_to(bench, command), command) for command, answer in answers.items())
    return [loss for each in found for loss in each if not loss.endswith(CHANGED_ON_PURPOSE)]


def test_this_release_is_on_record_with_every_kind_of_run():
    answers = json.loads((HERE / __version__ / "answers.json").read_text())
    shown = {answer["kind"] for command, answer in answers.items() if command.startswith("show")}
    assert shown == set(RUN_TABLES) - {"batch"}  # a batch's replies are never shown, or its audit would not be blind


@every_release
def test_its_lab_opens_and_gives_the_same_answers(bench, release):
    assert lost_answers(bench, restore(bench, release)) == []
    assert bench.json("verify", release / "publication")["ok"]


@long
@every_release
def test_its_lab_moves_to_postgresql_with_the_same_answers_and_goes_on(bench, release, postgres_url, endpoint):
    answers = restore(bench, release)
    passes = [int(number) for number in re.findall(r"^show official-(\d+)$", "\n".join(answers), re.MULTILINE)]
    assert bench.json("db", "copy", postgres_url)["rows"]["official_runs"] == len(passes)
    assert "holds a lab already" in bench.error("db", "copy", postgres_url)
    assert "postgresql://" in bench.error("db", "copy", "other.db")
    bench.set(database_url=postgres_url)
    assert lost_answers(bench, answers) == []
    endpoint.script = adds
    assert (
        bench.json("run", "new", "--base-url", endpoint.url, "--family", bench.sums())["results"][0]["run"]
        == f"official-{max(passes) + 1}"
    )


@every_release
def test_no_command_option_route_or_key_of_it_is_gone(bench, release):
    assert breaks(set((release / "commands.txt").read_text().splitlines()), command_facts()) == []
    assert (
        breaks(route_facts(json.loads((release / "openapi.json").read_text())), route_facts(openapi(bench.lab()))) == []
    )


def test_a_removal_or_a_new_demand_would_be_noticed(bench):
    now = openapi(bench.lab())
    cut = copy.deepcopy(now)
    del cut["paths"]["/api/v1/queue/pause"], cut["components"]["schemas"]["Interval"]["properties"]["low"]
    cut["components"]["schemas"]["NewJob"]["required"].append("priority")
    found = "\n".join(breaks(route_facts(now), route_facts(cut)))
    for sign in ("POST /api/v1/queue/pause", ".results[].interval.low", "needs priority"):
        assert sign in found
    assert breaks(route_facts(cut), route_facts(now)) == []
    assert breaks(command_facts() | {"labbench run --gone"}, command_facts()) == ["labbench run --gone"]
    assert losses({"a": [1, {"b": 2}]}, {"a": [1, {"c": 2}], "d": 0}) == [".a[1].b: 2 is now 'missing'"]


@pytest.mark.parametrize("release", [HERE / "0.1.0", HERE / "0.2.0"], ids=lambda folder: folder.name)
def test_its_edition_takes_a_run_after_the_changelogs_amendment(bench, release, endpoint):
    restore(bench, release)
    endpoint.script = adds
    run = ["run", bench.register("new", endpoint), "--edition", "e"]
    assert "edition amend" in bench.error(*run)
    amendment = bench.json("edition", "amend", "e", "--reason", "upgrade")
    assert FIELDS_VERSION in amendment["judges"].values()
    assert sum(judged["judged"] for judged in amendment["runs"]) > 0
    assert [case for judged in amendment["runs"] for case in judged["cases"] if case["before"] == "correct"] == []
    assert bench.json(*run)["results"]
    assert not any(schedule["problem"] for schedule in bench.json("schedule", "list")["items"])


@every_release
def test_its_verdicts_get_their_parts_and_its_runs_their_looks(bench, release):
    restore(bench, release)
    (case,) = bench.json("show", "official-1", "c3")["cases"]
    assert case["fields"] == [{"field": "sum", "expected": "103", "given": "101", "correct": False}]
    assert [result["looks"] for result in bench.json("report", "e")["results"] if result["family"] == "sums"] == [3, 3]
