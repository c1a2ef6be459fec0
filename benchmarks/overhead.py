"""What the harness itself costs: whole processes against an instant endpoint, beside lm-eval.

Make its environment from the same interpreter as labbench's:
python -m venv DIR && DIR/bin/pip install 'lm-eval[api]==0.4.13'
"""

import argparse
import json
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from instant import Endpoint, endpoint, right_answers, write_cases
from measuring import LABBENCH, Process, environment, require, show_ratio, spread, whole_process

CASES = 2000
PEERS = Path(__file__).parent / "peers"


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


def with_lm_eval_api(peers: Path, server: Endpoint, cases: Path, count: int, home: Path) -> Process:
    command = [peers / "bin/python", PEERS / "with_lm_eval.py", server.url, cases]
    process = whole_process(command, _offline(home))
    require(process.output.split()[-1] == str(right_answers(count)), f"lm-eval counted {process.output}.")
    return process


def with_lm_eval_command(peers: Path, server: Endpoint, cases: Path, count: int, home: Path) -> Process:
    """As its manual runs it, and keeping each reply as labbench does, so that it too can resume."""
    task = json.loads((PEERS / "sums.json").read_text())
    task |= {"dataset_path": "json", "dataset_kwargs": {"data_files": {"test": str(cases)}}}
    (home / "sums.yaml").write_text(json.dumps(task))
    command = [peers / "bin/lm-eval", "run", "--model", "local-chat-completions", "--apply_chat_template"]
    command += ["--model_args", f"model=instant,base_url={server.url}/chat/completions,num_concurrent=1"]
    command += ["--include_path", home, "--tasks", "sums", "--use_cache", home / "replies"]
    process = whole_process([*command, "--log_samples", "--output_path", home / "out"], _offline(home))
    (results,) = home.glob("out/**/results_*.json")
    score = json.loads(results.read_text())["results"]["sums"]["exact_match,none"]
    require(round(score * count) == right_answers(count), f"lm-eval scored {score}.")
    return process


def _offline(home: Path) -> dict[str, str]:
    switches = ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_HUB_DISABLE_TELEMETRY")
    return environment(home) | {"HF_HOME": str(home)} | dict.fromkeys(switches, "1")


def main(peers: Path, rounds: int, scratch: Path) -> None:
    harnesses: dict[str, Callable[[Endpoint, Path, int, Path], Process]] = {
        "labbench": with_labbench,
        "lm-eval's command": partial(with_lm_eval_command, peers),
        "lm-eval's API": partial(with_lm_eval_api, peers),
    }
    taken: dict[str, list[Process]] = {name: [] for name in harnesses}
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
            for name in harnesses:
                taken[name].append(once(name, CASES))
    seconds = {name: [each.seconds for each in processes] for name, processes in taken.items()}
    for name, processes in taken.items():
        print(f"{name:20}{spread(seconds[name])} s, at most {max(each.peak_mib for each in processes):.0f} MiB")
    for name, target in {"lm-eval's command": "at most 1, in under 150 MiB", "lm-eval's API": "none"}.items():
        show_ratio(f"Time against {name}", seconds["labbench"], seconds[name], target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peers", type=Path, help="the environment with lm-eval")
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(arguments.peers.absolute(), arguments.rounds, Path(folder))
