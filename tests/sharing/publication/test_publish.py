"""`labbench publish` and `labbench verify`."""

import hashlib
import hmac
import json
import os
import re
import subprocess
from pathlib import Path

import pytest

import labbench
from labbench.sharing.provenance import commit_of
from tests.support.endpoint import refuses
from tests.support.optional import long


@pytest.fixture
def edition(bench, endpoint):
    """With one run, which gets everything right."""
    bench.run("run", bench.register("good", endpoint), "--edition", bench.edition(description="Adding."), status=0)
    return "e"


def published(bench, out="site", *options):
    bench.run("publish", "e", "--out", out, *options, status=0)
    return json.loads((bench.folder / out / "result.json").read_text())


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@long
@pytest.mark.usefixtures("either_database")
def test_every_official_result_is_published_as_reported_and_void_runs_stay_listed(bench, endpoint):
    bench.edition(4)
    poor = bench.model("poor", wrong_every=2)
    bench.run("run", poor, "--edition", "e", status=0)
    bench.run("void", "official-1", "--reason", "The fan failed.", status=0)
    bench.run("run", poor, bench.register("good", endpoint), "--edition", "e", status=0)
    endpoint.script = lambda _: refuses(401)
    bench.run("run", bench.register("broken", endpoint), "--edition", "e", status=1)
    bench.run("run", bench.toml("warm.toml", weights=poor, temperature=0.5), "--edition", "e", status=0)

    assert "Published as incomplete: official-4" in bench.run("publish", "e", "--out", "site", status=0).err
    official = json.loads(Path("site/result.json").read_text())["official"]
    reported = bench.json("report", "e", status=1)["results"]
    for public, own in zip(official["results"], reported, strict=True):
        if own["shortfall"]:  # names from the cases stay private
            del own["shortfall"]["field"], own["shortfall"]["name"]
        assert public == {key: own[key] for key in public} | {"machine": "machine 1"}
    assert [(each["model"], each["verdict"], each["score"]) for each in official["results"]] == [
        ("poor", "does_not_meet", 50),
        ("warm", "does_not_meet", 50),
        ("good", "meets", 100),
        ("broken", "incomplete", None),
    ]
    weights = hashlib.sha256(poor.path.read_bytes()).hexdigest()
    assert [(run["void"], run["weights"], run["weights_sha256"]) for run in official["runs"]] == [
        (True, 1, weights),
        (False, 1, weights),
        (False, 2, None),
        (False, 3, None),
        (False, 1, weights),
    ]
    assert re.search(r"official-1</td><td>poor</td>.*\n.*>void<", Path("site/index.html").read_text())


def test_the_hashes_of_the_protocol_the_edition_and_each_amendment_are_embedded(bench, edition):
    frozen = bench.json("edition", "show", edition)
    cases = Path("sums/cases.jsonl")
    cases.write_text(cases.read_text().replace("101", "7"))
    bench.run("edition", "amend", edition, "--family", "sums", "--reason", "A typo.", "--yes", status=0)
    document = published(bench)
    protocol = (Path(labbench.__file__).parent / "protocol.md").read_bytes()
    assert Path("site/protocol.md").read_bytes() == protocol
    assert document["protocol_sha256"] == hashlib.sha256(protocol).hexdigest()
    assert (document["edition_hash"], document["amendment"]) == (frozen["edition_hash"], 1)
    amended = bench.json("edition", "show", edition)
    salt, hashes = bench.lab().salt.encode(), [frozen["key_hash"], amended["key_hash"]]
    salted = [hmac.new(salt, each.encode(), "sha256").hexdigest() for each in hashes]
    assert [each["key_hash"] for each in document["amendments"]] == salted
    assert [each for each in hashes for file in Path("site").iterdir() if each in file.read_text()] == []
    assert document["official"]["results"][0]["outcomes"]["incorrect"] == 1


def test_provenance_is_on_by_default_and_never_names_the_users_repository(bench, edition, monkeypatch):
    git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
    for arguments in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "Mine"]):
        subprocess.run([*git, *arguments], check=True)
    theirs = subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()
    site_packages = bench.write(".venv/site-packages/labbench/__init__.py", "").parents[1]
    monkeypatch.setenv("GIT_DIR", str(bench.folder / ".git"))

    found = published(bench)["provenance"]
    assert found["labbench_version"] == labbench.__version__
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", found["timestamp_utc"])
    assert re.fullmatch(r"[0-9a-f]{16}", found["dependency_fingerprint"])
    assert [each["run"] for each in found["engines"]] == ["official-1"]
    assert theirs not in str(found)
    assert (commit_of(site_packages), commit_of(bench.folder)) == (None, None)

    bench.write("labbench/__init__.py", "")
    assert commit_of(bench.folder) == theirs
    subprocess.run(["git", "add", "labbench"], check=True)
    assert commit_of(bench.folder) == f"{theirs}-dirty"


@long
def test_without_metadata_two_publications_have_the_same_bytes(bench, edition, new_key):
    private, _ = new_key()
    document = published(bench, "first", "--no-metadata", "--sign", private)
    bench.set(no_metadata=1, signing_key=private)
    assert bench.finish("publish", edition, "--out", "second", env=os.environ | {"PYTHONHASHSEED": "1"}).status == 0
    assert contents(Path("first")) == contents(Path("second"))
    assert (document["provenance"], document["machines"][0]["hardware"]["system"]) == (None, None)


def test_verify_says_what_it_checked(bench, edition, new_key):
    private, public = new_key()
    digest = bench.json("publish", edition, "--out", "site", "--sign", private)["artifact_sha256"]
    assert "The signature is good" in bench.run("verify", "site", "--key", public, status=0).out
    said = bench.run("verify", "site", status=0).out
    assert "The signature was NOT checked" in said
    assert digest in said
    assert "another key" in bench.run("verify", "site", "--key", new_key("other")[1], status=1).out
    published(bench, "unsigned")
    assert "There is no signature, so none was checked" in bench.run("verify", "unsigned", status=0).out
    assert bench.json("verify", "unsigned", "--key", public, status=1)["signature"] == "absent"


def test_a_change_to_any_published_file_fails(bench, edition, new_key):
    private, public = new_key()
    published(bench, "site", "--sign", private)
    files = contents(Path("site"))
    assert files.keys() == {"index.html", "protocol.md", "result.json", "result.json.sig"}
    for name, whole in files.items():
        Path("site", name).write_bytes(whole + b"\n")
        assert name in bench.run("verify", "site", "--key", public, status=1).out
        Path("site", name).write_bytes(whole)
    assert bench.json("verify", "site", "--key", public)["ok"]


def test_bad_input_is_explained_and_loses_nothing(bench, edition):
    mine = bench.write("mine/index.html", "mine")
    assert "nothing is ever overwritten" in bench.error("publish", edition, "--out", "mine")
    assert contents(mine.parent) == {"index.html": b"mine"}
    assert "No edition is named" in bench.error("publish", "nothing", "--out", "site")
    assert "has no run to publish" in bench.error("publish", bench.edition(name="new"), "--out", "site")
    assert "no key at" in bench.error("publish", edition, "--out", "site", "--sign", "nowhere")
    assert "There is no folder site" in bench.error("verify", "site")
    assert bench.json("verify", "mine", status=1)["problems"] == ["result.json is missing."]


@pytest.mark.usefixtures("sandbox")
def test_a_code_family_is_published_with_the_stages_at_which_cases_stopped(bench, endpoint):
    bench.run("family", "new", "tasks", "--kind", "code", status=0)
    bench.run("edition", "freeze", "e", "--family", "tasks", status=0)
    endpoint.script = lambda _: "```python\ndef MARKreply(:\n```"
    bench.run("run", bench.register("m", endpoint), "--edition", "e", status=0)
    [result] = published(bench)["official"]["results"]
    [stage] = [each for each in result["stages"] if each["stopped"]]
    assert f"stopped: {stage['stopped']} at {stage['name']}" in Path("site/index.html").read_text()
    assert b"MARKreply" not in b"".join(contents(Path("site")).values())
