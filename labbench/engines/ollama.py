"""Ollama's own chat API, to and from OpenAI's form. Only it lets a request set the context and forbid truncation."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from labbench.engines.reply import as_count


def limits_and_form(
    sampling: Mapping[str, Any], tokens: int, context_tokens: int, schema: Mapping[str, Any] | None
) -> dict[str, Any]:
    options = {**sampling, "num_predict": tokens, "num_ctx": context_tokens}
    return {"options": options, "truncate": False, "shift": False, **({"format": schema} if schema else {})}


def own_messages(messages: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    tools = {call["id"]: call["function"]["name"] for each in messages for call in each.get("tool_calls", ())}
    return [piece for message in messages for piece in _pieces(message, tools)]


def as_chunk(line: Any, *, is_read_whole: bool) -> Any:
    """Ollama counts the tokens that it took from its cache as read, so its reading speed holds only without any."""
    if not (isinstance(line, dict) and isinstance(message := line.get("message"), dict)):
        return line
    delta = {"content": message.get("content"), "reasoning": message.get("thinking")}
    choice: dict[str, Any] = {
        "delta": delta | {"tool_calls": message.get("tool_calls")},
        "logprobs": {"content": line.get("logprobs")},
    }
    chunk = {"model": line.get("model"), "choices": [choice]}
    if not line.get("done"):
        return chunk
    choice["finish_reason"] = line.get("done_reason") or "stop"
    prompt, written = as_count(line.get("prompt_eval_count")), as_count(line.get("eval_count"))
    cached = as_count(line.get("prompt_eval_cached_count", 0 if is_read_whole else None))
    timings = {
        "prompt_n": None if prompt is None or cached is None else prompt - cached,
        "prompt_ms": _milliseconds(line.get("prompt_eval_duration")),
        "predicted_n": written,
        "predicted_ms": _milliseconds(line.get("eval_duration")),
    }
    return chunk | {"usage": {"prompt_tokens": prompt, "completion_tokens": written}, "timings": timings}


def _pieces(message: Mapping[str, Any], tools: Mapping[str, str]) -> list[dict[str, Any]]:
    role, content = message["role"], message["content"]
    if not isinstance(content, str):
        # A message has its images before its text, so each part becomes one, as on Ollama's OpenAI route.
        return [
            {"role": role, "content": part["text"]}
            if part["type"] == "text"
            else {"role": role, "content": "", "images": [part["image_url"]["url"].partition(",")[2]]}
            for part in content
        ]
    calls = [
        {"id": call["id"], "function": {**call["function"], "arguments": json.loads(call["function"]["arguments"])}}
        for call in message.get("tool_calls", ())
    ]
    answered = message.get("tool_call_id")
    more = {"thinking": message.get("reasoning"), "tool_calls": calls, "tool_call_id": answered}
    more["tool_name"] = answered and tools[answered]
    return [{"role": role, "content": content} | {name: value for name, value in more.items() if value}]


def _milliseconds(nanoseconds: object) -> float | None:
    return nanoseconds / 1e6 if isinstance(nanoseconds, int) else None
