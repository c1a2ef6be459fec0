#!/usr/bin/env python3
"""Ask the model one item, as the measured run did, and print its answer with whether it needs a person.

python3 client.py "the item's text" [--url http://127.0.0.1:8081]
"""

import argparse
import json
import os
import re
import runpy
import sys
import urllib.error
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent


def post(url: str, body: dict[str, Any], recipe: dict[str, Any]) -> Iterator[Any]:
    """Each JSON object of the response."""
    key = {"Authorization": f"Bearer {os.environ[recipe['api_key_env']]}"} if recipe["api_key_env"] else {}
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json", **key})
    is_local = url.startswith(("http://127.", "http://localhost"))
    with urllib.request.build_opener(urllib.request.ProxyHandler({} if is_local else None)).open(request) as response:
        for line in response:
            if (data := line.removeprefix(b"data:").strip()).startswith(b"{"):
                yield json.loads(data)


def go_back_to_instructions(url: str, body: dict[str, Any], recipe: dict[str, Any]) -> None:
    """Without this, an answer can depend on the item before it."""
    (text,) = post(f"{url}/apply-template", body | {"stream": False}, recipe)
    (found,) = post(f"{url}/tokenize", {"content": text["prompt"], "add_special": True}, recipe)
    tokens = found["tokens"][: recipe["shared_tokens"]]
    if recipe["restores_state"]:
        restore_state(url, tokens, recipe)
        return
    reading = {"prompt": [*tokens, 0], "n_predict": 0, "temperature": 0}
    (read,) = post(f"{url}/completion", reading | {"cache_prompt": True}, recipe)
    if read["timings"]["cache_n"] != recipe["shared_tokens"]:
        list(post(f"{url}/completion", reading | {"cache_prompt": False}, recipe))


def restore_state(url: str, tokens: list[int], recipe: dict[str, Any]) -> None:
    """This model cannot go back to an earlier token. Where the server keeps no file, it reads them for each item."""

    def transfer(action: str) -> bool:
        try:
            return bool(list(post(f"{url}/slots/0?action={action}", {"filename": "instructions.state"}, recipe)))
        except urllib.error.HTTPError:
            return False

    if not transfer("restore"):
        list(post(f"{url}/completion", {"prompt": tokens, "n_predict": 0, "cache_prompt": False}, recipe))
        if transfer("save"):
            transfer("restore")


def without_envelope(answer: str) -> str:
    """The server's constraint has put a label in quotes, or the answer in an object."""
    try:
        value = json.loads(answer)
    except ValueError:
        return answer
    value = value.get("answer", value) if isinstance(value, dict) else value
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def is_readable(answer: str, schema: dict[str, Any] | None) -> bool:
    """Whether it is one of the labels, or has a JSON object where one is due. No other answer passes the gate."""
    if schema and "enum" in schema:
        return answer.strip("\"'`*. ").casefold() in {label.strip("\"'`*. ").casefold() for label in schema["enum"]}
    if schema and schema.get("type") == "object":
        try:
            json.loads(answer[answer.index("{") : answer.rindex("}") + 1])
        except ValueError:
            return False
    return bool(answer)


def ask(item: str, url: str | None = None) -> dict[str, Any]:
    recipe, body, gate = (json.loads((HERE / f"{name}.json").read_bytes()) for name in ("recipe", "request", "gate"))
    url = (url or recipe["url"]).rstrip("/")
    body["messages"][-1]["content"] = item
    if recipe["shared_tokens"]:
        go_back_to_instructions(url, body, recipe)
    content, ending = "", None
    ratings = runpy.run_path(str(HERE / "confidence.py"))["Ratings"]()
    calls: list[Any] = []
    for chunk in post(url + recipe["path"], body, recipe):
        if "error" in chunk:
            raise RuntimeError(chunk["error"])
        for choice in chunk.get("choices", [chunk]):  # Ollama has none
            said, rated = choice.get("delta") or choice.get("message") or {}, choice.get("logprobs") or []
            content, calls = content + (said.get("content") or ""), calls + (said.get("tool_calls") or [])
            ending = choice.get("finish_reason") or choice.get("done_reason") or ending
            listed = rated.get("content") or [] if isinstance(rated, dict) else rated
            is_reasoning = any(map(said.get, ("reasoning_content", "reasoning", "thinking")))
            ratings.add(said.get("content") or "", listed, is_reasoning=is_reasoning)
    confidence = ratings.confidence(content, recipe["closes_reasoning"], has_envelope=recipe["envelope"])
    # A delegated task has the cut-off 0, which needs no confidence.
    is_sure = bool(gate) and ending in ("stop", "tool_calls") and (confidence or 0) >= gate["cutoff"]
    answer = re.split(recipe["closes_reasoning"], content, flags=re.IGNORECASE)[-1].strip()
    if recipe["envelope"]:
        answer = without_envelope(answer)
    is_sure = is_sure and (bool(calls) or is_readable(answer, recipe["schema"]))
    return {"answer": answer, "confidence": confidence, "automatic": is_sure} | ({"tool_calls": calls} if calls else {})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Ask the model one item.")
    parser.add_argument("item", nargs="?", help="Its text. By default, standard input.")
    parser.add_argument("--url", help="The server's, without /v1.")
    options = parser.parse_args()
    try:
        found = ask(sys.stdin.read() if options.item is None else options.item, options.url)
    except OSError as error:
        sys.exit(f"The server gave no answer: {error}")
    print(json.dumps(found, ensure_ascii=False))
