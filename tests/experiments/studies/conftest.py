import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.endpoint import calls, turn_of

TASKS = {"shop-1": "easy", "shop-2": "hard", "books-1": "hard"}
HIDDEN = """import unittest

import value


class Value(unittest.TestCase):
    def test_it_is_one(self):
        self.assertEqual(value.VALUE, 1)
"""
FIX = "echo 'VALUE = 1' > value.py; echo new > notes.txt"


def fixes_if(*words):
    """A model for our tool loop that does the task if its prompt has one of the words."""

    def script(request):
        is_able = any(word in request["messages"][1]["content"] for word in words)
        return calls(("run", {"command": FIX})) if is_able and not turn_of(request) else "Done."

    return script


class Study:
    """Two local repositories, each with a later commit that holds the solution."""

    def __init__(self, bench, endpoint):
        self._bench = bench
        self.folder = bench.folder / "study"
        commits = {repo: self._repository(repo) for repo in ("shop", "books")}
        instances = []
        for name, level in TASKS.items():
            repo = name.partition("-")[0]
            commit, patch = commits[repo]
            statement = f"{name} is {level}: VALUE must be 1."
            instances.append({"instance_id": name, "repo": repo, "base_commit": commit, "problem_statement": statement})
            bench.write(f"study/tasks/{name}/tests/hidden.py", HIDDEN)
            bench.write(f"study/tasks/{name}/reference.patch", patch)
        bench.write("study/tasks.lock.json", json.dumps({"instances": instances}))
        bench.write("study/protocol.md", "# Does it help?\n")
        prices = {"input_price_per_million": 1000, "output_price_per_million": 2000}
        bench.toml("study/m.toml", base_url=endpoint.url, served_name="m", capabilities=["tools"], **prices)
        self.declare("instructions", {"model": "m.toml"}, {"instructions": "Take care."})

    def declare(self, varies, both, second, **more):
        repositories = {repo: f"../{repo}" for repo in ("shop", "books")}
        stated = {
            "name": "s",
            "repositories": repositories,
            "varies": varies,
            "both": both,
            "arms": {"a": {}, "b": second},
        }
        self._bench.toml("study/study.toml", **stated | more)

    def with_agent(self, varies, second, both=None, variables=None, **more):
        script = Path(__file__).with_name("stand_in_agent.py").read_text()
        self._bench.write("study/agent", f"#!{Path(sys.executable).resolve()}\n{script}").chmod(0o755)
        command = ["./agent", "{prompt}", "{mcp_config}", "{report}"]
        agents = {"stand-in": {"command": command, "usage": "json", "variables": variables or {}}}
        self.declare(varies, {"agent": "stand-in"} | (both or {}), second, agents=agents, **more)

    def run(self, *more, status=0):
        return self._bench.json("study", "run", "study", *more, status=status)

    def case(self, run, task):
        return self._bench.json("show", run, task)["cases"][0]

    def _repository(self, name):
        def git(*arguments):
            identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
            return subprocess.check_output(["git", *identity, *arguments], cwd=self._bench.folder / name, text=True)

        self._bench.write(f"{name}/README", name)
        git("init", "--quiet")
        # Committed before its rule, so git would call it changed though nobody touches it.
        (self._bench.folder / name / "run.bat").write_bytes(b"echo\r\n")
        git("add", "run.bat")
        git("commit", "--quiet", "--message", "Start")
        self._bench.write(f"{name}/.gitattributes", "*.bat text eol=crlf\n")
        for value in (-1, 0, 1):
            self._bench.write(f"{name}/value.py", f"VALUE = {value}\n")
            git("add", "value.py", "README", ".gitattributes")
            git("commit", "--quiet", "--message", f"Set it to {value}")
        return git("rev-parse", "HEAD~").strip(), git("diff", "HEAD~", "HEAD")


@pytest.fixture
def study(bench, endpoint, sandbox):
    endpoint.script = fixes_if("easy", "Take care")
    return Study(bench, endpoint)
