import os
import subprocess
import sys

import pytest

from hardware import Contention
from tests.support.bench import wait_for
from tests.support.optional import long

SPINS_ON_ONE_CORE = f"import os; os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])\nwhile True: pass"


@long
def test_an_engine_that_waits_for_its_core_has_shared_the_processor(tmp_path):
    command = [sys.executable, "-c", SPINS_ON_ONE_CORE]
    with subprocess.Popen(command) as engine, subprocess.Popen(command) as other:
        try:
            before = Contention.read([engine.pid], tmp_path)
            assert not before.was_shared_since(before)
            assert wait_for(lambda: Contention.read([engine.pid], tmp_path).was_shared_since(before))
        finally:
            engine.kill()
            other.kill()


@long
@pytest.mark.parametrize(
    ("command", "flags"),
    [
        (("family", "check", "other"), ["shared_processor"]),
        (("edition", "freeze", "f", "--family", "other"), ["shared_processor"]),
        (("judge", "other", "--responses", "replies.jsonl"), ["shared_processor"]),
        (("jobs",), []),
    ],
)
def test_heavy_commands_beside_a_timed_run_leave_a_flag(bench, command, flags):
    model = bench.model(hang_on="Add")
    model.hang()
    bench.sums(2, "other")
    bench.write("replies.jsonl", '{"id": "c1", "content": "7"}\n')
    process = bench.spawn("run", model, "--family", bench.sums(1))
    wait_for(lambda: model.prompts)
    bench.run(*command, status=0)
    model.hang(False)
    assert process.wait(60) == 0
    assert bench.json("report", "sums-1")["results"][0]["flags"] == flags
