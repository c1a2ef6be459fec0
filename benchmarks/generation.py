"""Generation speed of the real starter model through labbench, against the same server command and a bare client."""

import argparse
import json
import sqlite3
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from functools import partial
from itertools import cycle, islice, permutations
from pathlib import Path
from typing import NamedTuple

from bare_engine import Engine, call, engine_of, started
from measuring import LABBENCH, environment, require, show_ratio, spread, whole_process

TOKENS = 128
SUBJECTS = ("a lighthouse", "a bakery", "a glacier", "a railway", "an orchard", "a library")
PROMPTS = [f"Write a long story about {subject}." for subject in SUBJECTS]


class Pass(NamedTuple):
    texts: list[str]
    by_server: float
    """Tokens a second, by the server's own timings of generation."""
    by_clock: float
    """Tokens a second from the first request to the last reply, with all that the client does in between."""


def labbench_run(family: Path) -> list[str]:
    return [str(LABBENCH), "run", "starter:Q8_0", "--family", str(family), "--json"]


def with_labbench(family: Path, home: Path) -> Pass:
    (result,) = json.loads(whole_process(labbench_run(family), environment(home, uses_device=True)).output)["results"]
    require(result["score"] is not None, f"The pass is {result['verdict']}.")
    with closing(sqlite3.connect(home / "labbench.db")) as stored:
        rows = stored.execute("SELECT content, created_at, wall_seconds FROM official_replies ORDER BY id").fetchall()
    seconds = (datetime.fromisoformat(rows[-1][1]) - datetime.fromisoformat(rows[0][1])).total_seconds() + rows[0][2]
    texts = [row[0].decode() for row in rows]
    return Pass(texts, result["generation_tokens_per_second"], result["completion_tokens"] / seconds)


def with_bare_client(engine: Engine, *, stream: bool) -> Pass:
    """Without a stream, nothing but the server runs while it generates."""
    settings = engine.request | {"max_tokens": TOKENS, "cache_prompt": False, "stream": stream}
    settings |= {"logprobs": True, "top_logprobs": 1}
    bodies = [settings | {"messages": [{"role": "user", "content": prompt}]} for prompt in PROMPTS]
    with started(engine) as port:
        began = time.perf_counter()
        replies = [call(engine, port, "/v1/chat/completions", body) for body in bodies]
        seconds = time.perf_counter() - began
    timings = [reply[-1]["timings"] for reply in replies]
    tokens = sum(each["predicted_n"] for each in timings)
    # As in labbench's results: a reply's first token comes out of reading the prompt, and is not timed.
    by_server = (tokens - len(replies)) / sum(each["predicted_ms"] / 1000 for each in timings)
    part = "delta" if stream else "message"
    texts = ["".join(chunk["choices"][0][part].get("content") or "" for chunk in reply) for reply in replies]
    return Pass(texts, by_server, tokens / seconds)


def main(rounds: int, scratch: Path) -> None:
    family = scratch / "stories"
    family.mkdir()
    (family / "family.toml").write_text(f"max_output_tokens = {TOKENS}\ndescribe_fields = false\n")
    (family / "cases.jsonl").write_text("".join(json.dumps({"prompt": p, "expected": p[-9:]}) + "\n" for p in PROMPTS))
    engine = engine_of(labbench_run(family), scratch / "watched")
    print(*engine.command)
    clients: dict[str, Callable[[], Pass]] = {
        "labbench": lambda: with_labbench(family, Path(tempfile.mkdtemp(dir=scratch))),
        "bare client, streamed": partial(with_bare_client, engine, stream=True),
        "bare client, not streamed": partial(with_bare_client, engine, stream=False),
    }
    passes: dict[str, list[Pass]] = {name: [] for name in clients}
    for order in islice(cycle(permutations(clients)), rounds):
        for name in order:
            passes[name].append(clients[name]())
        require(len({tuple(each[-1].texts) for each in passes.values()}) == 1, "The clients got different texts.")
    for label, figure in (("the server's timings", "by_server"), ("the clock", "by_clock")):
        speeds = {name: [getattr(each, figure) for each in found] for name, found in passes.items()}
        ours = speeds.pop("labbench")
        print(f"Tokens a second by {label}: labbench {spread(ours, 1)}")
        for name, theirs in speeds.items():
            show_ratio(f"  {name} {spread(theirs, 1)}", ours, theirs, digits=3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=18)
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args().rounds, Path(folder))
