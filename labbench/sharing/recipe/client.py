#!/usr/bin/env python3
"""Ask the model one item, as the measured run did, and print its answer with whether it needs a person.

python3 client.py "the item's text" [--url http://127.0.0.1:8081]

It calls an answer automatic only where `labbench apply` would give the same one as automatic.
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
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent

FILE_NAME = re.compile(
    r"(?:\S*|[~./\\].*|[A-Za-z]:\\.*)\.(?:pdf|png|jpe?g|tiff?|gif|bmp|webp|heic|docx?|xlsx?|pptx?|eml|msg|txt|zip)",
    re.IGNORECASE,
)
UNCOUNTED_TOKENS = 4  # A server may count the end token beyond the limit.


class RefusedError(Exception):
    """The item cannot be asked as the measured cases were."""


@dataclass
class Reply:
    content: str = ""
    ending: str | None = None
    confidence: float | None = None
    has_reasoned: bool = False
    call_pieces: list[Any] = field(default_factory=list)
    usage: dict[str, Any] = field(default_factory=dict)
    model: str | None = None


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


def as_prompt(item: str, recipe: dict[str, Any]) -> str:
    if recipe["trims_items"]:
        item = item.replace("\r\n", "\n").strip()
    if not item.strip():
        raise RefusedError("The item is empty.")
    if re.search(r"[\0\ud800-\udfff]", item):
        raise RefusedError("The item is not text in UTF-8.")
    if FILE_NAME.fullmatch(item.strip()) or (re.search(r"[./]", item) and os.path.isfile(item.strip())):  # noqa: PTH113
        raise RefusedError("The item is the name of a file, and this client sends only text.")
    if recipe["refusal"]:
        raise RefusedError(recipe["refusal"])
    return item


def receive(url: str, body: dict[str, Any], recipe: dict[str, Any]) -> Reply:
    reply, ratings = Reply(), runpy.run_path(str(HERE / "confidence.py"))["Ratings"]()
    for chunk in post(url + recipe["path"], body, recipe):
        choices = chunk.get("choices", [chunk]) or []  # Ollama has none
        if error := next((part["error"] for part in (chunk, *choices) if part.get("error")), None):
            raise OSError(error)
        reply.model = chunk.get("model") or reply.model
        reply.usage |= chunk.get("usage") or {}
        if "eval_count" in chunk:
            reply.usage["completion_tokens"] = chunk["eval_count"]
        for choice in choices:
            said, rated = choice.get("delta") or choice.get("message") or {}, choice.get("logprobs") or []
            if not isinstance(text := said.get("content") or "", str):
                raise OSError("its content is not a text")
            reply.content += text
            reply.call_pieces += said.get("tool_calls") or []
            reply.ending = choice.get("finish_reason") or choice.get("done_reason") or reply.ending
            is_reasoning = any(map(said.get, ("reasoning_content", "reasoning", "thinking")))
            reply.has_reasoned |= is_reasoning
            ratings.add(
                text, rated.get("content") or [] if isinstance(rated, dict) else rated, is_reasoning=is_reasoning
            )
    # The two halves of an escaped emoji can arrive in different chunks.
    reply.content = reply.content.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
    reply.confidence = ratings.confidence(reply.content, recipe["closes_reasoning"], has_envelope=recipe["envelope"])
    return reply


def passed_a_limit(reply: Reply, answer: str, recipe: dict[str, Any]) -> bool:
    """Where the server's counts do not tell, a token is taken to be one byte."""
    written = reply.usage.get("completion_tokens")
    spent = len((answer + json.dumps(reply.call_pieces or "")).encode(errors="replace"))
    if written is not None:
        reasoning = (reply.usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
        has_reasoned = reply.has_reasoned or re.search(recipe["closes_reasoning"], reply.content, re.IGNORECASE)
        spent = written - (reasoning or 0) if reasoning or not has_reasoned else min(spent, written)
    total = (reply.usage.get("prompt_tokens") or 0) + (written or 0)
    allowed = recipe["max_output_tokens"] + recipe["reasoning_budget"] + UNCOUNTED_TOKENS
    is_over_context = total > (recipe["context_tokens"] or total)
    return bool(spent > recipe["max_output_tokens"] or (written or 0) > allowed or is_over_context)


def doubt_about(item: str, reply: Reply, answer: str, recipe: dict[str, Any], gate: Any) -> str | None:
    """Say why a person is needed, whatever the answer says."""
    if recipe["doubt"]:
        return str(recipe["doubt"])
    if not gate:
        return "The run's advice lets no answer pass without a person."
    if reply.ending not in ("stop", "tool_calls") or passed_a_limit(reply, answer, recipe):
        return "The reply was cut off, or passed a limit."
    if recipe["model"] and reply.model and reply.model != recipe["model"]:
        return f"The server names the model {reply.model}, and {recipe['model']} was measured."
    if len(item) > (recipe["longest_item"] or len(item)):
        return "The item is longer than those that were measured, and the server may have cut it."
    # A delegated task has the cut-off 0, which needs no confidence.
    if (reply.confidence or 0) < gate["cutoff"]:
        return "The model is not sure enough."
    return None


def ask(item: str, url: str | None = None) -> dict[str, Any]:
    if str(HERE) not in sys.path:
        sys.path.insert(0, str(HERE))  # for the copy of labbench's format repair
    from judges.repair.envelope import without_envelope

    reading = runpy.run_path(str(HERE / "reading.py"))
    recipe, body, gate = (json.loads((HERE / f"{name}.json").read_bytes()) for name in ("recipe", "request", "gate"))
    url, item = (url or recipe["url"]).rstrip("/"), as_prompt(item, recipe)
    body["messages"][-1]["content"] = item
    if recipe["shared_tokens"]:
        go_back_to_instructions(url, body, recipe)
    reply = receive(url, body, recipe)
    content = without_envelope(reply.content) if recipe["envelope"] else reply.content
    answer = re.split(recipe["closes_reasoning"], content, flags=re.IGNORECASE)[-1].strip()
    doubt = doubt_about(item, reply, answer, recipe, gate)
    if {"role": "user", "content": item} in body["messages"][:-1]:
        doubt = doubt or "The item is one of the model's examples, which labbench would have left out."
    try:
        answer = reading["read"](recipe["form"], content, reply.call_pieces) if recipe["form"] else answer
    except reading["UnclearError"] as unclear:
        doubt = doubt or str(unclear)
    found = {"answer": answer, "confidence": reply.confidence, "automatic": doubt is None}
    return found | ({"tool_calls": reply.call_pieces} if reply.call_pieces else {}) | ({"why": doubt} if doubt else {})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Ask the model one item.")
    parser.add_argument("item", nargs="?", help="Its text. By default, standard input.")
    parser.add_argument("--url", help="The server's, without /v1.")
    options = parser.parse_args()
    given = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape") if options.item is None else options.item
    try:
        found = ask(given, options.url)
    except RefusedError as refusal:
        print(f"{refusal}\nFor documents and scans, use `labbench apply`.", file=sys.stderr)
        sys.exit(2)
    except (OSError, ValueError) as error:
        sys.exit(f"The server gave no answer: {error}")
    sys.stdout.buffer.write(json.dumps(found, ensure_ascii=False).encode(errors="backslashreplace") + b"\n")
