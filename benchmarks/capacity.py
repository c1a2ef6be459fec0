"""The throughput that `probe capacity` reports, against a bare concurrent client's on the same server command."""

import argparse
import json
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bare_engine import Engine, call, engine_of, started
from measuring import LABBENCH, environment, require, show_ratio, spread, whole_process, write_model

USERS, CASES = 4, 16


def with_bare_client(engine: Engine, bodies: list[dict[str, object]]) -> float:
    with started(engine) as port, ThreadPoolExecutor(USERS) as users:
        greeting = bodies[0] | {"messages": [{"role": "user", "content": "Hello."}]}  # as the probe warms up
        list(users.map(lambda body: call(engine, port, "/v1/chat/completions", body), [greeting] * USERS))
        began = time.perf_counter()
        replies = list(users.map(lambda body: call(engine, port, "/v1/chat/completions", body), bodies))
        seconds = time.perf_counter() - began
    require(all("timings" in reply[-1] for reply in replies), "A request failed.")
    return 3600 * len(bodies) / seconds


def main(weights: str, rounds: int, scratch: Path) -> None:
    def labbench(*arguments: object, home: Path = scratch / "home") -> str:
        return whole_process([LABBENCH, *arguments, "--json"], environment(home, uses_device=True)).output

    def unprobed(name: object) -> Path:
        """A lab answers a repeated probe from what it has stored."""
        return shutil.copytree(scratch / "home", scratch / f"home-{name}")

    (family := scratch / "stories").mkdir()
    (family / "family.toml").write_text("max_output_tokens = 32\ndescribe_fields = false\n")
    cases = [{"id": f"c{n}", "prompt": f"Write a story about {n + 2} cats.", "expected": "x"} for n in range(CASES)]
    (family / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    labbench("run", write_model(scratch, weights), "--family", family)
    shown = [json.loads(labbench("show", "official-1", case["id"])) for case in cases]
    bodies = [each["cases"][0]["requests"][0] | {"cache_prompt": True} for each in shown]
    probe = ["probe", "capacity", "official-1", "--users", USERS, "--cases", CASES]
    engine = engine_of([LABBENCH, *probe], unprobed("watched"))
    ours, theirs = [], []
    for number in range(rounds):
        theirs.append(with_bare_client(engine, bodies))
        ours.append(json.loads(labbench(*probe, home=unprobed(number)))["levels"][0]["items_per_hour"])
    require(len(set(ours)) == rounds, "The probe was not made anew.")
    print(f"Items an hour with {USERS} users: labbench {spread(ours, 0)}, bare client {spread(theirs, 0)}")
    show_ratio("labbench against the bare client", ours, theirs, "0.95 to 1.05", 3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", nargs="?", default="starter:Q8_0")
    parser.add_argument("--rounds", type=int, default=7)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(given.weights, given.rounds, Path(folder))
