"""Time the judging of HumanEval+ samples against EvalPlus 0.3.1, and compare both with published verdicts.

    python benchmarks/judging.py PROBLEMS.jsonl.gz SAMPLES.jsonl PUBLISHED.json EVALPLUS_ENVIRONMENT

Make that environment from the same interpreter as labbench's: python -m venv DIR && DIR/bin/pip install evalplus==0.3.1
"""

import gzip
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROUNDS = 5
WORKERS = len(os.sched_getaffinity(0))
Verdicts = dict[str, tuple[bool, bool]]
"""By task: whether it passes the base inputs, and both sets."""
Judged = tuple[Verdicts, float]
"""With the time of day at which they were ready."""


def evalplus_verdicts(file: Path) -> Verdicts:
    results = {task: first for task, (first, *_) in json.loads(file.read_bytes())["eval"].items()}
    return {
        task: (each["base_status"] == "pass", each["base_status"] == each["plus_status"] == "pass")
        for task, each in results.items()
    }


def with_evalplus(environment: Path, folder: Path) -> Judged:
    results = folder / "samples_eval_results.json"
    results.unlink(missing_ok=True)
    # EvalPlus has no sandbox of its own. One around all of it costs nothing that can be measured.
    confined = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    confined += ["--bind", folder, folder, "--clearenv"]
    variables = {"HOME": folder, "TMPDIR": folder, "HUMANEVAL_OVERRIDE_PATH": folder / "problems.jsonl"}
    confined += [word for pair in variables.items() for word in ("--setenv", *pair)]
    command = [environment / "bin/python", "-m", "evalplus.evaluate", "humaneval"]
    options = ["--samples", folder / "samples.jsonl", "--parallel", str(WORKERS)]
    subprocess.run([*confined, *command, *options], check=True, capture_output=True)
    # Its process outlives its work by up to 20 s, until a watchdog thread wakes.
    return evalplus_verdicts(results), results.stat().st_mtime


def labbench(*arguments: object) -> str:
    command = [Path(sys.executable).with_name("labbench"), *map(str, arguments), "--json"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def with_labbench(folder: Path) -> Judged:
    cases = json.loads(labbench("judge", folder / "family", "--responses", folder / "samples.jsonl"))["cases"]
    verdicts = {
        case["id"]: (case["outcome"] == "correct" or case["stage"] == "plus", case["outcome"] == "correct")
        for case in cases
    }
    return verdicts, time.time()


def timed(label: str, judge: Callable[[], Judged], published: Verdicts) -> tuple[float, float]:
    """The seconds until the command ended, and until its verdicts were ready."""
    started = time.time()
    verdicts, ready = judge()
    seconds = time.time() - started, ready - started
    base, plus = map(sum, zip(*verdicts.values(), strict=True))
    differing = [task for task in published if verdicts[task] != published[task]]
    times = "ended {:5.1f} s  verdicts {:5.1f} s".format(*seconds)
    print(f"{label:26} {times}  base {base}  plus {plus}  unlike the published: {differing}", flush=True)
    return seconds


def main(problems: Path, samples: Path, published_file: Path, environment: Path) -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # pip has compiled EvalPlus, but not an editable labbench
    published = evalplus_verdicts(published_file)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["LABBENCH_CACHE"] = str(folder / "cache")
        (folder / "problems.jsonl").write_bytes(gzip.decompress(problems.read_bytes()))
        shutil.copy(samples, folder / "samples.jsonl")
        labbench("family", "import", "humaneval", problems, "--out", folder / "family")
        judges = {"EvalPlus": lambda: with_evalplus(environment, folder), "labbench": lambda: with_labbench(folder)}
        for name, judge in judges.items():
            timed(f"{name}, warming up", judge, published)
        rounds = [[timed(name, judge, published) for name, judge in judges.items()] for _ in range(ROUNDS)]
        for index, until in enumerate(("the command ends", "the verdicts are ready")):
            ratios = [theirs[index] / ours[index] for theirs, ours in rounds]
            ratio = f"{statistics.median(ratios):.2f} times as fast ({min(ratios):.2f} to {max(ratios):.2f})"
            print(f"With {WORKERS} workers, until {until}, labbench is {ratio}.")
        spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(WORKERS)]
        try:
            timed("labbench, every core busy", judges["labbench"], published)
        finally:
            for spinner in spinners:
                spinner.kill()


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
