"""Read tokens and cost as an outside agent's runtime reported them. What it did not report is None."""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from pydantic import BaseModel


class Usage(BaseModel):
    input_tokens: int | None = None
    """Cached ones included."""
    output_tokens: int | None = None
    cached_tokens: int | None = None
    turns: int | None = None
    cost_usd: float | None = None


def read_usage(form: str | None, transcript: str, report: str) -> Usage:
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        if form:
            return _READERS[form](transcript, report)
    return Usage()


def _claude_code(transcript: str, _: str) -> Usage:
    """Read the last line of `--output-format json` or `stream-json`."""
    result = [event for event in _json_lines(transcript) if event.get("type") == "result"][-1]
    usage = result.get("usage", {})
    cached = [usage.get(f"cache_{kind}_input_tokens", 0) for kind in ("read", "creation")]
    return Usage(
        input_tokens=_total([usage.get("input_tokens"), *cached]),
        output_tokens=_total([usage.get("output_tokens")]),
        cached_tokens=_total([usage.get("cache_read_input_tokens")]),
        turns=_total([result.get("num_turns")]),
        cost_usd=_cost([result.get("total_cost_usd")]),
    )


def _aider(_: str, report: str) -> Usage:
    """Read the file of `--analytics-log`."""
    sent = [event["properties"] for event in _json_lines(report) if event.get("event") == "message_send"]
    return _of_calls(sent, len(sent) or None, _cost(call.get("cost") for call in sent))


def _mini_swe_agent(_: str, report: str) -> Usage:
    """Read the trajectory of `--output`."""
    trajectory = json.loads(report)
    stats = trajectory["info"]["model_stats"]
    responses = [
        message["extra"]["response"] for message in trajectory["messages"] if "response" in message.get("extra", {})
    ]
    calls = [(response.get("usage") if isinstance(response, dict) else None) or {} for response in responses]
    return _of_calls(calls, _total([stats.get("api_calls")]), _cost([stats.get("instance_cost")]))


def _plain(_: str, report: str) -> Usage:
    stated = json.loads(report)
    counts = {name: _total([stated.get(name)]) for name in Usage.model_fields if name != "cost_usd"}
    return Usage(**counts, cost_usd=0 if stated.get("cost_usd") == 0 else _cost([stated.get("cost_usd")]))


def _of_calls(calls: list[dict[str, Any]], turns: int | None, cost: float | None) -> Usage:
    # These runtimes write 0 for a count that the server left out, and no prompt is empty.
    are_counted = all(call.get("prompt_tokens") for call in calls)
    read, written = (
        _total(call.get(name) for call in calls) if are_counted else None
        for name in ("prompt_tokens", "completion_tokens")
    )
    return Usage(input_tokens=read, output_tokens=written, turns=turns, cost_usd=cost)


def _total(counts: Iterable[object]) -> int | None:
    given = list(counts)
    whole = [count for count in given if type(count) is int and 0 <= count < 2**48]
    return sum(whole) if given and len(whole) == len(given) else None


def _cost(amounts: Iterable[object]) -> float | None:
    """A runtime that knows no price for a model reports 0, which is no cost of zero."""
    given = list(amounts)
    known = [amount for amount in given if isinstance(amount, int | float) and 0 < amount < math.inf]
    return sum(known) if given and len(known) == len(given) else None


def _json_lines(text: str) -> Iterator[dict[str, Any]]:
    for line in text.split("\n"):
        with suppress(ValueError):
            if line.startswith("{"):
                yield json.loads(line)


_READERS: dict[str, Callable[[str, str], Usage]] = {
    "claude-code": _claude_code,
    "aider": _aider,
    "mini-swe-agent": _mini_swe_agent,
    "json": _plain,
}
