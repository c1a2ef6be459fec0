"""What it costs the engine to give each token's log-probability: the same requests, with and without."""

import argparse
import json
import tempfile
import time
from pathlib import Path

from bare_engine import Engine, call, engine_of, started
from measuring import LABBENCH, require, show_ratio, spread, write_model

PROMPT = "Write a long story about a lighthouse."


def one_reply(engine: Engine, port: int, tokens: int, *, is_rated: bool) -> tuple[str, float]:
    """With its tokens a second, by the clock."""
    body = engine.request | {"messages": [{"role": "user", "content": PROMPT}], "max_tokens": tokens}
    body |= {"stream": True, "cache_prompt": True} | ({"logprobs": True, "top_logprobs": 1} if is_rated else {})
    began = time.perf_counter()
    chunks = call(engine, port, "/v1/chat/completions", body)
    seconds, choices = time.perf_counter() - began, [chunk["choices"][0] for chunk in chunks]
    require(any(each.get("logprobs") for each in choices) == is_rated, "The server ignored the request.")
    return "".join(each["delta"].get("content") or "" for each in choices), tokens / seconds


def main(weights: str, rounds: int, tokens: int, scratch: Path) -> None:
    (cases := scratch / "one.jsonl").write_text(json.dumps({"prompt": "Say yes.", "expected": "yes"}) + "\n")
    engine = engine_of([LABBENCH, "run", write_model(scratch, weights), "--family", cases], scratch / "home")
    speeds: dict[bool, list[float]] = {True: [], False: []}
    with started(engine) as port:
        one_reply(engine, port, 1, is_rated=False)
        texts = set()
        for number in range(rounds):
            for is_rated in (True, False) if number % 2 else (False, True):
                text, speed = one_reply(engine, port, tokens, is_rated=is_rated)
                texts.add(text)
                speeds[is_rated].append(speed)
    require(len(texts) == 1, "The replies differ.")
    print(f"Tokens a second: {spread(speeds[True], 1)} with log-probabilities, {spread(speeds[False], 1)} without")
    show_ratio("With against without", speeds[True], speeds[False], "at least 0.97", 3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", nargs="?", default="starter:Q8_0")
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--tokens", type=int, default=16)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(given.weights, given.rounds, given.tokens, Path(folder))
