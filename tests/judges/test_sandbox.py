"""Each limit, against files and servers that the test makes. Every specimen is bounded, should its limit fail."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import uuid
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from judges import Invocation, Limits, SandboxError, Sandboxes
from labbench.base.progress import Progress
from labbench.base.settings import load_settings
from labbench.downloads.toolchains import open_sandboxes
from tests.support.bench import wait_for
from tests.support.optional import long


def run(sandboxes, source, seconds=30, **limits):
    with sandboxes.open(["python"], Limits(**limits)) as box:
        return box.run(Invocation("command", {"line": "exec python3 try.py"}, {"try.py": source}), seconds)


def processes_with(marker):
    return [each for each in psutil.process_iter(["cmdline"]) if marker in (each.info["cmdline"] or ())]


def detached(marker):
    sleeper = f"[sys.executable, '-c', 'import time; time.sleep(120)', {marker!r}]"
    return f"import subprocess, sys, time\nsubprocess.Popen({sleeper}, start_new_session=True)\n"


def test_it_has_a_loopback_of_its_own_and_not_ours(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        source = f"""
import socket
print(socket.socket().connect_ex(("127.0.0.1", {ours.getsockname()[1]})) != 0)
own = socket.create_server(("127.0.0.1", 0))
print(socket.socket().connect_ex(("localhost", own.getsockname()[1])) == 0)
"""
        assert run(sandbox, source).log.split() == ["True", "True"]


def test_it_sees_no_file_or_variable_of_ours_even_inside_a_shared_folder(bench, sandbox, monkeypatch):
    monkeypatch.setenv("HOME", str(bench.folder / "user"))
    monkeypatch.setenv("OUR_SECRET", "1")
    files = [bench.write(name, "x") for name in ("user/notes", "home/token", "cache/key", "tools/shared")]
    source = f"import os\nprint(*map(os.path.exists, {list(map(str, files))}), 'OUR_SECRET' in os.environ)"
    assert run(sandbox, source).log.split() == ["False"] * 5
    bench.folder.chmod(0o755)
    bench.set(sandbox_dirs=bench.folder)
    assert run(open_sandboxes(load_settings(), Progress()), source).log.split() == ["False"] * 3 + ["True", "False"]


def test_only_its_own_folder_is_writable_and_it_is_never_root(sandbox):
    source = """
import os, sys
print(os.geteuid() != 0, *(os.access(folder, os.W_OK) for folder in (".", "/", "/dev", "/usr", "/etc", sys.prefix)))
open("left", "w").close()
"""
    assert run(sandbox, source).log.split() == ["True", "True"] + ["False"] * 5
    assert run(sandbox, "import os; print(os.listdir())").log == "['try.py']"


def test_packages_beside_the_interpreter_are_out_of_reach(sandbox):
    assert "No module named 'pip'" in run(sandbox, "import pip").log


@pytest.mark.parametrize("waste", ["while time.process_time() < 60: pass", "time.sleep(60)"])
def test_time(sandbox, waste):
    assert run(sandbox, f"import time\n{waste}", seconds=0.3).exceeded == "the time limit"


def test_memory_of_one_process_and_of_the_tree(sandbox):
    assert "MemoryError" in run(sandbox, "b'x' * (400 << 20)", memory_mib=128).log
    together = "import os, time\nos.fork(); os.fork()\nheld = b'x' * (70 << 20)\ntime.sleep(20)"
    shared = "import mmap, time\nheld = mmap.mmap(-1, 300 << 20)\n"
    shared += "for _ in range(300): held.write(bytes(1 << 20))\ntime.sleep(20)"
    for source in (together, shared):
        assert run(sandbox, source, memory_mib=128).exceeded == "the memory limit of 128 MiB"
    assert "not implemented" in run(sandbox, "import os; os.memfd_create('uncounted')").log


def test_processes(sandbox):
    source = """
import os, time
try:
    for started in range(60):
        if os.fork() == 0:
            time.sleep(20)
            os._exit(0)
except BlockingIOError:
    print(started)
"""
    assert 10 <= int(run(sandbox, source, processes=16).log) < 16


@pytest.mark.parametrize("folder", [".", "/tmp", "/dev/shm"])
def test_disk(sandbox, folder):
    source = f"for n in range(12):\n    with open(f'{folder}/{{n}}', 'wb') as file: file.write(bytes(500_000))"
    assert "No space left" in run(sandbox, source, disk_mib=2).log


def test_output(sandbox):
    ran = run(sandbox, "for _ in range(5000): print('x' * 1000)", output_mib=1)
    assert (ran.exceeded, len(ran.log) < 7000) == ("the output limit of 1 MiB", True)


def test_the_tree_dies_with_its_job_and_the_sandbox_takes_the_next(sandbox):
    marker = uuid.uuid4().hex
    with sandbox.open(["python"], Limits()) as box:
        for ending, exceeded in (("", None), ("time.sleep(60)", "the time limit")):
            ran = box.run(Invocation("command", {"line": "python3 try.py"}, {"try.py": detached(marker) + ending}), 1)
            assert (ran.exceeded, processes_with(marker)) == (exceeded, [])


@long
def test_the_tree_dies_with_labbench(bench, sandbox):
    marker = uuid.uuid4().hex
    bench.run("family", "new", "f", "--kind", "code", status=0)
    bench.write("f/exercises/late-fee/reference/fees.py", detached(marker) + "time.sleep(120)")
    bench.write("f/exercises/late-fee/exercise.toml", 'files = ["fees.py"]')
    process = bench.spawn("family", "check", "f")
    wait_for(lambda: processes_with(marker))
    process.kill()
    wait_for(lambda: not processes_with(marker))


def test_it_works_where_a_fresh_proc_is_refused(bench, sandbox):
    refusal = 'case "$*" in *--proc*) echo "bwrap: Can\'t mount proc" >&2; exit 1;; esac'
    wrapper = bench.write("bwrap", f'#!/bin/sh\n{refusal}\nexec {shutil.which("bwrap")} "$@"\n')
    wrapper.chmod(0o755)
    assert run(Sandboxes(lambda _: wrapper, bench.folder), "import os; print(os.path.exists('/proc'))").log == "False"


def test_a_missing_tool_is_named(sandbox):
    with pytest.raises(SandboxError, match="needs no-such-compiler, which is not on PATH"):
        sandbox.versions(["no-such-compiler"])


def test_it_works_for_a_user_who_is_not_root(sandbox):
    is_root = os.geteuid() == 0
    python = "/usr/bin/python3" if is_root else sys.executable  # root's own may lie in root's home
    if Path(python).resolve().name != Path(sys.executable).resolve().name:
        pytest.skip("the system has no Python of this version for another user to run")
    script = """
import os, pathlib, shutil
from judges import Invocation, Limits, Sandboxes
workshop = Sandboxes(lambda name: pathlib.Path(shutil.which(name)).resolve(), pathlib.Path())
with workshop.open([], Limits(processes=8)) as box:
    print(os.geteuid() != 0, box.run(Invocation("command", {"line": "for n in $(seq 30); do sleep 9 & done"}), 30).log)
"""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        needed = ("judges", "psutil", "regex", "yaml", "pydantic", "pydantic_core", "annotated_types")
        for name in (*needed, "typing_inspection"):
            shutil.copytree(Path(find_spec(name).origin).parent, Path(folder, name))
        shutil.copy(find_spec("typing_extensions").origin, folder)
        user = "nobody" if is_root else None
        done = subprocess.run([python, "-c", script], cwd=folder, user=user, capture_output=True, text=True)
    assert done.stdout.startswith("True"), done.stderr
    assert "fork" in done.stdout
