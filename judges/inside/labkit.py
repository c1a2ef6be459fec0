"""What a hidden test can do with a delivery besides importing it. Tests know this module as `labkit`."""

import ast
import itertools
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from .remote import Ended, Host

hidden: dict[str, str] = {}
"""The exercise's hidden files, by path. They are never on disk."""

_seeds = itertools.count()  # the same at each judging, and another after a restart
_HERE = Path(__file__).parent
_START_HOST = f"import sys; sys.path.insert(0, {str(_HERE.parent)!r}); from inside.host import main; main()"


def python(module: str) -> Any:
    """A delivered module, imported afresh in a new process."""
    return python_host().ask("import", module)


def python_host() -> Host:
    return Host([sys.executable, "-P", "-u", "-c", _START_HOST, str(next(_seeds))])


def javascript(path: str) -> Any:
    """A delivered module, imported afresh in a new Node process. Promises are awaited, and calling a class is `new`."""
    return Host(["node", str(_HERE / "host.mjs")]).ask("import", path)


def run(
    *command: str, stdin: str = "", env: Mapping[str, str] = {}, cwd: str = "."
) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, **env}
    return subprocess.run(
        command, input=stdin, capture_output=True, encoding="utf-8", errors="replace", env=environment, cwd=cwd
    )


@contextmanager
def serve(*command: str, env: Mapping[str, str] = {}) -> Iterator[str]:
    """Start a server, with `{port}` in its arguments or variables filled in, and give its address once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    arguments = [word.replace("{port}", str(port)) for word in command]
    variables = {name: value.replace("{port}", str(port)) for name, value in env.items()}
    with subprocess.Popen(arguments, env={**os.environ, **variables}, start_new_session=True) as server:
        try:
            # No deadline of its own: the stage's allows for a busy machine.
            while not _listens(port):
                if server.poll() is not None:
                    raise Ended(f"the server ended with status {server.returncode} before it listened")
                time.sleep(0.02)
            yield f"http://127.0.0.1:{port}"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


def check_own_tests(path: str, *, at_least: int, covering: str) -> None:
    """The delivered unittest file passes, and fails once each public function in the file `covering` does nothing."""
    with tempfile.TemporaryDirectory() as scratch:
        sound, gutted = (shutil.copytree(".", f"{scratch}/{name}") for name in ("sound", "gutted"))
        passed, log = _unittest(path, sound)
        if passed is None:
            first = re.search(r"^(?:FAIL|ERROR): \S+", log, re.MULTILINE)
            raise AssertionError(f"{path} does not pass ({first[0] if first else 'no result'})\n{log[-1000:]}")
        if passed < at_least:
            raise AssertionError(f"{path} has {passed} passing tests, and needs {at_least}")
        tree = ast.parse(Path(covering).read_bytes())
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and not node.name.startswith("_"):
                node.body[:0] = ast.parse("if '_is_loaded' in globals(): return").body
        # Loading and constructing still work, or tests that check nothing would fail too.
        tree.body += ast.parse("_is_loaded = True").body
        Path(gutted, covering).write_text(ast.unparse(tree), encoding="utf-8")
        if _unittest(path, gutted)[0] is not None:
            raise AssertionError(f"{path} still passes when the functions of {covering} do nothing")


def _unittest(path: str, folder: str) -> tuple[int | None, str]:
    """How many tests passed, or None unless all did."""
    done = run(sys.executable, "-m", "unittest", "-b", path, cwd=folder)
    summary = re.search(r"^Ran (\d+) tests? in \S+\n\nOK(?: \((.*)\))?$", done.stderr, re.MULTILINE)
    not_passed = sum(map(int, re.findall(r"\d+", summary[2] or ""))) if summary else 0
    return (int(summary[1]) - not_passed if summary and not done.returncode else None), done.stderr.replace(folder, ".")


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
