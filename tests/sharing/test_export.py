"""The private export, by the command line and over HTTP."""

import io
import json
import sys
import tracemalloc
import zipfile
from datetime import UTC, datetime
from itertools import chain, repeat
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from labbench.base.text import spelled_out
from labbench.sharing.export import folder, texts
from tests.support.endpoint import adds, prompt_of, refuses, says
from tests.support.optional import long

UNRULY = 'a\x00b\x1b[2J\ud83d <x> ]]> & \uffff\u2028ñ"\r\n'
FILES = ["chart.txt", "junit.xml", "results.json", "summary.txt"]
FILES += [f"{kind}-replies.jsonl" for kind in ("official", "diagnostic", "probe", "trial")]
KILLED_AT = """
import os, pathlib, sys
from labbench.cli.main import main
moves, replace = [], pathlib.Path.replace
def replace_or_die(path, target):
    moves.append(path)
    return os.kill(os.getpid(), 9) if len(moves) == int(sys.argv[1]) else replace(path, target)
pathlib.Path.replace = replace_or_die
main(["export"])
"""


def export(bench, *arguments):
    return Path(bench.json("export", *arguments)["folder"])


def lines(file):
    return list(map(json.loads, file.read_text().splitlines()))


def wrong_at_2(request):
    return '{"sum": 0}' if "Add 2 " in prompt_of(request) else adds(request)


@pytest.fixture
def run(bench, endpoint):
    def made(script, model="m", edition="e"):
        endpoint.script = script
        return bench.run("run", model, "--base-url", endpoint.url, "--edition", edition)

    return made


@pytest.fixture
def busy(bench, endpoint, run):
    """In e, official-1 lost c2, official-2 lost nothing and official-3 is void. The edition other has official-4."""
    bench.edition(3)
    for script, model in ((wrong_at_2, "weak"), (adds, "strong"), (adds, "gone")):
        run(script, model)
    run(adds, "elsewhere", bench.edition(1, "other"))
    bench.run("void", "official-3", "--reason", "The fan was off.", status=0)
    endpoint.script = lambda request: '{"sum": 102}'
    bench.run("diagnose", "official-1", "--set", "retries=1", status=0)
    bench.run("probe", "format", "official-1", status=0)


@long
def test_editions_and_kinds_of_run_stay_apart_and_void_runs_are_marked(either_database, busy, bench):
    made = export(bench)
    assert made.parent == bench.home / "exports"
    assert json.loads((made.parent / "latest_results.json").read_text()) == {
        "id": made.name,
        "editions": ["e", "other"],
    }
    assert sorted(file.name for file in (made / "e").iterdir()) == sorted(FILES)
    details = json.loads((made / "e/results.json").read_text())
    assert details["report"] == bench.json("report", "e")
    assert {kind: [(run["run"], run["void_reason"]) for run in details[kind]] for kind in list(details)[2:5]} == {
        "official": [("official-1", None), ("official-2", None), ("official-3", "The fan was off.")],
        "diagnostics": [("diagnostic-1", None)],
        "probes": [("probe-1", None)],
    }
    assert [case["outcome"] for case in details["official"][0]["cases"]] == ["correct", "incorrect", "correct"]
    for kind in ("official", "diagnostic", "probe"):
        assert {line["kind"] for line in lines(made / f"e/{kind}-replies.jsonl")} == {kind}
    official = lines(made / "e/official-replies.jsonl")
    assert [line["void_reason"] for line in official] == [None] * 6 + ["The fan was off."] * 3
    assert [file.name for file in (made / "e").iterdir() if "elsewhere" in file.read_text()] == []

    counted, _, apart = (made / "e/summary.txt").read_text().partition("DIAGNOSTICS: they count in no official result")
    assert "keep with a person" in counted
    assert "official-3 (gone) is void. The fan was off." in counted
    assert "diagnostic-1" not in counted
    assert "no detectable difference: 1 corrected and 0 broken, of 3" in apart
    suites = ElementTree.parse(made / "e/junit.xml").getroot()
    assert [(suite.get("name"), suite.get("failures")) for suite in suites] == [
        ("e: weak (official-1): sums", "1"),
        ("e: strong (official-2): sums", "0"),
    ]


def test_a_retried_cases_verdict_stands_only_beside_the_attempt_that_earned_it(busy, bench):
    retried = [line for line in lines(export(bench) / "e/diagnostic-replies.jsonl") if line["case_id"] == "c2"]
    assert [(line["content"], line["verdict"] and line["verdict"]["outcome"]) for line in retried] == [
        ('{"sum": 0}', None),
        ('{"sum": 102}', "correct"),
    ]


@long
def test_the_chart_does_not_rank_and_a_bar_reaches_the_threshold_only_if_its_score_does(bench, run):
    bench.edition(3, threshold=66.7)
    run(wrong_at_2, "weak")
    run(adds, "strong")
    run(wrong_at_2, "weak", bench.edition(3, "lower", threshold=66.6))
    made = export(bench)
    assert (made / "e/chart.txt").read_text().splitlines()[-2:] == [
        f"  weak    [{'#' * 33}.|{'.' * 16}]  66.6  does not meet, 0 no delivery",
        f"  strong  [{'#' * 34}|{'#' * 16}] 100.0  meets, 0 no delivery",
    ]
    assert "#|." in (made / "lower/chart.txt").read_text()


def test_replies_are_exact_and_no_character_breaks_the_other_files(either_database, bench, run):
    bench.edition(2)
    answers = {"Add 1 ": says(UNRULY, reasoning=UNRULY[::-1]), "Add 2 ": json.dumps({"sum": UNRULY})}
    run(lambda request: next(said for asked, said in answers.items() if asked in prompt_of(request)))
    run(adds, "void")
    bench.run("void", "official-2", "--reason", "a\x1b[2Jb", status=0)
    made = export(bench) / "e"
    first = lines(made / "official-replies.jsonl")[0]
    assert (first["content"], first["reasoning"], first["verdict"]["outcome"]) == (UNRULY, UNRULY[::-1], "no_delivery")
    assert ElementTree.parse(made / "junit.xml").getroot().get("failures") == "2"
    assert "is void. a\\x1b[2Jb" in (made / "summary.txt").read_text()


def test_xml_can_hold_every_character_once_it_is_spelled_out():
    spelled = spelled_out("".join(map(chr, range(0x10100))))
    written = ElementTree.tostring(ElementTree.Element("a", message=spelled), encoding="unicode").encode()
    assert ElementTree.fromstring(written).get("message") == spelled


def test_junit_has_faults_as_errors_and_what_was_not_asked_as_skipped(bench, run):
    families = [bench.sums(3), bench.sums(1, "twice", repetitions=2), bench.sums(2, "sight", needs=["vision"])]
    bench.run("edition", "freeze", "e", "--family", *families, status=0)
    run(lambda request: refuses(400, UNRULY) if "Add 3 " in prompt_of(request) else wrong_at_2(request))
    run(lambda request: refuses(401) if "Add 2 " in prompt_of(request) else adds(request), "locked")
    root = ElementTree.parse(export(bench) / "e/junit.xml").getroot()
    found = {
        suite.get("name"): {case.get("name"): [each.tag for each in case] for case in suite.iter("testcase")}
        for suite in root
    }
    assert found["e: m (official-1): sums"] == {"c1": [], "c2": ["failure"], "c3": ["error"]}
    assert found["e: m (official-1): twice"] == {"c1 (repetition 1)": [], "c1 (repetition 2)": []}
    assert found["e: m (official-1): sight"] == {"c1": ["skipped"], "c2": ["skipped"]}
    assert found["e: locked (official-2): sums"]["c3"] == ["skipped"]
    for count, tag in {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}.items():
        assert int(root.get(count)) == sum(int(suite.get(count)) for suite in root) == len(list(root.iter(tag)))


def test_it_is_private_holds_no_key_and_has_provenance_unless_told(bench, endpoint, monkeypatch):
    monkeypatch.setenv("THE_KEY", "marker-of-the-key")
    paid = bench.toml("paid.toml", served_name="m", base_url=endpoint.url, api_key_env="THE_KEY")
    bench.run("run", paid, "--edition", bench.edition(1), status=0)
    bench.edition(1, "other")
    made = export(bench, "--out", "a/b", "--edition", "e")
    assert [each.name for each in made.iterdir()] == ["e"]
    written = [made.parent, *made.parent.rglob("*")]
    assert [each for each in written if each.stat().st_mode & 0o077] == []
    assert [each for each in written if each.is_file() and "marker-of" in each.read_text()] == []
    assert json.loads((made / "e/results.json").read_text())["provenance"]["engines"][0]["run"] == "official-1"
    assert "python_version" in (made / "e/summary.txt").read_text()
    by_flag = export(bench, "--no-metadata")
    bench.set(no_metadata=1)
    for bare in (by_flag, export(bench)):
        assert json.loads((bare / "e/results.json").read_text())["provenance"] is None
        assert "python_version" not in (bare / "e/summary.txt").read_text()


@long
def test_what_is_stored_during_an_export_is_in_none_of_its_files(either_database, busy, bench, monkeypatch):
    summary, pending = texts.summary, ["official-4"]

    def void_meanwhile(details):
        while pending:
            assert bench.finish("void", pending.pop(), "--reason", "Meanwhile.").status == 0
        return summary(details)

    bench.edition(1, "later")
    monkeypatch.setattr(texts, "summary", void_meanwhile)
    made = export(bench)
    assert [each.name for each in made.glob("*/*") if "Meanwhile." in each.read_text()] == []
    assert len(json.loads((made / "other/results.json").read_text())["report"]["results"]) == 1
    assert "Meanwhile." in (export(bench) / "other/summary.txt").read_text()


def test_replies_are_never_all_in_memory(bench, run):
    bench.edition(40)
    run(lambda request: says(adds(request), reasoning="x" * 200_000))
    export(bench)  # so that imports are not measured
    tracemalloc.start()
    try:
        made = export(bench, "--no-metadata")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 4_000_000 < 8_000_000 < (made / "e/official-replies.jsonl").stat().st_size


@long
@pytest.mark.parametrize(("move", "folders"), [(1, 1), (2, 2)])
def test_a_kill_leaves_only_whole_folders_and_the_last_pointer(bench, run, move, folders):
    run(adds, edition=bench.edition(1))
    first = export(bench)
    assert bench.finish(move, command=(sys.executable, "-c", KILLED_AT)).status == -9
    assert [len(list(each.glob("e/*"))) for each in first.parent.glob("[0-9]*")] == [len(FILES)] * folders
    assert json.loads((first.parent / "latest_results.json").read_text())["id"] == first.name
    export(bench)
    assert [each for each in first.parent.glob(".*") if each.is_dir()] == []


@long
def test_exports_at_one_moment_do_not_collide(bench, monkeypatch):
    bench.edition(1)
    racing = [bench.spawn("export", "--json") for _ in range(3)]
    names = {json.loads(process.communicate()[0])["id"] for process in racing}
    assert len(names) == 3
    assert json.loads((bench.home / "exports/latest_results.json").read_text())["id"] == max(names)
    noon = datetime(2030, 1, 1, 12, tzinfo=UTC)
    ticks = chain(repeat(noon, 3), [noon.replace(microsecond=1)])
    monkeypatch.setattr(folder, "datetime", SimpleNamespace(now=lambda _: next(ticks)))
    assert [export(bench).name for _ in range(2)] == ["20300101_120000_000000", "20300101_120000_000001"]


def test_bad_input_is_explained_and_writes_nothing(bench):
    assert "nothing to export" in bench.error("export")
    bench.edition(1)
    assert "No edition is named 'absent'" in bench.error("export", "--edition", "absent")
    taken = bench.write("taken", "mine")
    for out in (taken, taken / "below"):
        assert "is a file" in bench.error("export", "--out", out)
    assert (taken.read_text(), (bench.home / "exports").exists()) == ("mine", False)


@long
def test_the_api_exports_into_the_home_folder_and_gives_a_zip(busy, bench):
    service = bench.serve()
    assert service.post("/exports").json()["editions"] == ["e", "other"]
    response = service.post("/exports", json={"edition": "e"})
    assert response.status_code == 201
    name = response.json()["id"]
    archive = zipfile.ZipFile(io.BytesIO(service.get(f"/exports/{name}").content))
    assert {each: archive.read(each) for each in archive.namelist() if not each.endswith("/")} == {
        f"{name}/e/{file}": (bench.home / "exports" / name / "e" / file).read_bytes() for file in FILES
    }
    assert service.post("/exports", json={"out": "elsewhere"}).status_code == 422
    assert service.post("/exports", json={"edition": "absent"}).status_code == 404
    for absent in ("20200101_000000_000000", "latest_results.json", "%2E%2E"):
        assert service.get(f"/exports/{absent}").status_code == 404
    assert service.get(f"/exports/{name}", headers={"Authorization": ""}).status_code == 401
