"""What the harness itself costs: whole processes against an instant endpoint, beside a bare httpx loop and lm-eval.

Make the peers' environment from the same interpreter as labbench's:
python -m venv DIR && DIR/bin/pip install 'lm-eval[api]==0.4.13' httpx
"""

import argparse
import json
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from instant import Endpoint, endpoint, right_answers, write_cases
from measuring import LABBENCH, Process, environment, require, show_ratio, spread, whole_process

ROUND = (
    ("bare loop", 2000),
    ("labbench", 2000),
    ("lm-eval", 2000),
    ("labbench", 1),
    ("lm-eval", 1),
    ("labbench", 20_000),
)


def with_labbench(server: Endpoint, cases: Path, count: int, home: Path) -> Process:
    command = [LABBENCH, "run", "instant", "--base-url", server.url, "--family", cases, "--json"]
    process = whole_process(command, environment(home))
    (result,) = json.loads(process.output)["results"]
    due = {"correct": right_answers(count), "incorrect": count - right_answers(count)}
    require(result["outcomes"] == dict.fromkeys(result["outcomes"], 0) | due, f"labbench found {result['outcomes']}.")
    with closing(sqlite3.connect(home / "labbench.db")) as stored:
        for table in ("official_replies", "official_verdicts"):
            (rows,) = stored.execute(f"SELECT count(*) FROM {table}").fetchone()
            require(rows == count, f"{table} has {rows} rows of {count}.")
    return process


def with_peer(peers: Path, script: str, server: Endpoint, cases: Path, count: int, home: Path) -> Process:
    command = [peers / "bin/python", Path(__file__).parent / "peers" / script, server.url, cases]
    process = whole_process(command, environment(home) | {"HF_HOME": str(home), "HF_HUB_OFFLINE": "1"})
    require(process.output.split()[-1] == str(right_answers(count)), f"{script} counted {process.output}.")
    return process


def main(peers: Path, rounds: int, scratch: Path) -> None:
    harnesses: dict[str, Callable[[Endpoint, Path, int, Path], Process]] = {
        "labbench": with_labbench,
        "bare loop": partial(with_peer, peers, "bare_loop.py"),
        "lm-eval": partial(with_peer, peers, "with_lm_eval.py"),
    }
    taken: defaultdict[tuple[str, int], list[Process]] = defaultdict(list)
    with endpoint() as server:

        def once(name: str, count: int) -> Process:
            before = server.answered
            with tempfile.TemporaryDirectory(dir=scratch) as home:
                process = harnesses[name](server, write_cases(scratch / "sums.jsonl", count), count, Path(home))
            require(server.answered - before == count, f"{name} asked {server.answered - before} cases of {count}.")
            return process

        for name in harnesses:
            once(name, 1)  # fills the caches of bytecode and of files
        for _ in range(rounds):
            for work in ROUND:
                taken[work].append(once(*work))
    seconds = {work: [each.seconds for each in processes] for work, processes in taken.items()}
    mib = {work: [each.peak_mib for each in processes] for work, processes in taken.items()}
    print(f"{'':24}{'Seconds':26}{'CPU seconds':26}Peak MiB")
    for work, processes in taken.items():
        cpu = spread(each.cpu_seconds for each in processes)
        print(f"{work[0]:10}{work[1]:7,}{'':7}{spread(seconds[work]):26}{cpu:26}{spread(mib[work], 0)}")
    ours, many = ("labbench", 2000), ("labbench", 20_000)
    show_ratio("2,000 cases, time against lm-eval", seconds[ours], seconds["lm-eval", 2000], "at most 0.67")
    show_ratio("2,000 cases, time against the bare loop", seconds[ours], seconds["bare loop", 2000], "at most 2.2")
    show_ratio("One case, time against lm-eval", seconds["labbench", 1], seconds["lm-eval", 1], "at most 0.5")
    show_ratio("20,000 cases, time against 2,000", seconds[many], seconds[ours], "at most 11")
    show_ratio("20,000 cases, memory against 2,000", mib[many], mib[ours], "at most 1.5")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peers", type=Path, help="the environment with lm-eval and httpx")
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(arguments.peers.absolute(), arguments.rounds, Path(folder))
