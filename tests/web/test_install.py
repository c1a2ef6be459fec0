"""As a stranger would: another user, a clean environment, and a folder whose files have our packages' names."""

import json
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.bench import TOKEN
from tests.support.optional import ROOT, long, need

DECOYS = ("db.py", "service.py", "hardware.py", "families/__init__.py", "editions/__init__.py", "judges.py")


@pytest.fixture(scope="module")
def stranger():
    """The arguments that start a process as that user, in that folder."""
    with tempfile.TemporaryDirectory(prefix="labbench-stranger-") as home:
        kept = {
            k: v
            for k, v in os.environ.items()
            if not k.startswith(("LABBENCH_", "XDG_", "PYTHON", "HF_HOME", "PIP_CACHE"))
        }
        options = {
            "cwd": Path(home, "work"),
            "env": kept | {"HOME": home, "PATH": "/usr/bin:/bin", "LABBENCH_TOKEN": TOKEN},
        }
        for decoy in DECOYS:
            (options["cwd"] / decoy).parent.mkdir(parents=True, exist_ok=True)
            (options["cwd"] / decoy).write_text(f"raise SystemExit('The decoy {decoy} was imported.')\n")
        shutil.copy(ROOT / "requirements.lock", home)
        build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", home, ROOT]
        subprocess.run(build, check=True)
        subprocess.run(["git", "clone", "--quiet", "--bare", "--no-local", ROOT, f"{home}/source.git"], check=True)
        if os.geteuid() == 0:  # root's own Python may be out of another user's reach
            nobody = pwd.getpwnam("nobody")
            subprocess.run(["chown", "-R", "nobody", home], check=True)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        yield Path(home), options


@long
@pytest.mark.timeout(1500)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_labbench_runs_the_demo_and_serves_its_page(stranger, source, bench, tab):
    home, options = stranger
    python = (
        need(shutil.which("python3", path="/usr/bin"), "the system has no Python")
        if "user" in options
        else sys.executable
    )
    options = options | {"env": options["env"] | {"LABBENCH_HOME": str(home / f"lab-{source}")}}
    wanted = next(home.glob("*.whl")) if source == "wheel" else f"git+file://{home}/source.git"
    programs = home / source / "bin"

    def call(*command):
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    call(python, "-I", "-m", "venv", home / source)
    call(programs / "pip", "install", "--quiet", "--constraint", home / "requirements.lock", wanted)
    demo = json.loads(call(programs / "labbench", "demo", "--json"))["results"]
    assert any(result["score"] for result in demo)
    # Which engine the package brings depends on the processor, so both kinds are held to their rule.
    for result in demo:
        assert (result["generation_tokens_per_second"] is None) == ("scalar_engine" in result["flags"]), result
    assert "agentic" in call(programs / "python", "-m", "labbench", "family", "list")
    call(programs / "labbench", "publish", "smoke", "--out", f"site-{source}")
    call(programs / "labbench", "family", "new", f"chores-{source}", "--kind", "agentic")
    tab.open(bench.serve(command=(programs / "labbench", "serve"), **options), "results")
    tab.unfold("Scores and advice")
    expect(tab.rows("Scores")).to_contain_text(["starter:Q8_0", "starter:Q8_0+schema", "starter:Q4_K_M"])
