"""What the benchmarks share: running a whole process, checking its work, and summing up rounds."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

LABBENCH = Path(sys.executable).with_name("labbench")

_TIMER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
figures = os.waitstatus_to_exitcode(status), time.perf_counter() - started, usage[0] + usage[1], usage.ru_maxrss
with open(sys.argv[1], "w") as file:
    print(*figures, file=file)
"""
"""A small process starts the command, whose peak memory would otherwise begin at the benchmark's own."""


class Process(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float
    output: str


def environment(home: Path, *, uses_device: bool = False) -> dict[str, str]:
    """For a lab in this folder, with bytecode caching on, and none of the user's settings but the cache and engine."""
    kept = ("LABBENCH_CACHE", "LABBENCH_LLAMA_SERVER", "LABBENCH_DEVICE")
    dropped = ("LABBENCH_", "PYTHONDONTWRITEBYTECODE")
    inherited = {name: value for name, value in os.environ.items() if name in kept or not name.startswith(dropped)}
    # The instant endpoint uses no device, so it should not wait for another lab's job to let go of one.
    return inherited | {"LABBENCH_HOME": str(home)} | ({} if uses_device else {"LABBENCH_LOCK_DIR": str(home)})


def whole_process(
    command: Sequence[object],
    variables: Mapping[str, str],
    statuses: Sequence[int] = (0,),
    stdin: IO[bytes] | None = None,
) -> Process:
    with (
        tempfile.TemporaryFile("w+") as output,
        tempfile.TemporaryFile("w+") as errors,
        tempfile.NamedTemporaryFile("w+") as figures,
    ):
        timed = [sys.executable, "-S", "-c", _TIMER, figures.name, *map(str, command)]
        subprocess.run(timed, env=variables, stdin=stdin, stdout=output, stderr=errors, check=True)
        status, seconds, cpu_seconds, peak_kib = map(float, figures.read().split())
        output.seek(0)
        errors.seek(0)
        require(status in statuses, f"{command} ended with {status:.0f}: {errors.read()[-2000:]}")
        return Process(seconds, cpu_seconds, peak_kib / 1024, output.read())


def require(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(f"The figures would be wrong. {problem}")


def spread(figures: Iterable[float], digits: int = 2) -> str:
    """The median, with the least and the greatest."""
    found = sorted(figures)
    return f"{statistics.median(found):,.{digits}f} ({found[0]:,.{digits}f} to {found[-1]:,.{digits}f})"


def show_ratio(
    label: str, ours: Iterable[float], theirs: Iterable[float], target: str = "none", digits: int = 2
) -> None:
    """Round by round, so that a slow minute bears on both sides."""
    print(f"{label:52} {spread((a / b for a, b in zip(ours, theirs, strict=True)), digits):26} target: {target}")


def write_model(folder: Path, weights: str, **settings: object) -> Path:
    """A settings file, by default with a small context and without reasoning."""
    place = weights if weights.startswith("starter") else str(Path(weights).absolute())
    stated = {"weights": place, "max_context": 512, "reasoning": "off"} | settings
    (file := folder / "model.toml").write_text("".join(f"{key} = {json.dumps(each)}\n" for key, each in stated.items()))
    return file
