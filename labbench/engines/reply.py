"""A reply, put together from the chunks of an OpenAI chat stream."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from judges import MAX_REPLY_CHARS, drop_reasoning, exact_json, has_reasoning
from labbench.base.errors import FaultError

TOO_LONG = "too_long"
"""Our own finish reason, for a reply that we hung up on."""
ENVELOPE = "answer"

_REASONING_FIELDS = ("reasoning_content", "reasoning")
# Signed or encrypted reasoning, which its server wants back with the results of the calls.
_OPAQUE_FIELDS = ("reasoning_details", "thinking_blocks", "extra_content")
_MAX_EVENT_BYTES = 8 * MAX_REPLY_CHARS
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)  # `json.loads` would make one for each token


@dataclass(frozen=True, slots=True)
class Reply:
    """Counts and times are the server's. What it does not report is None."""

    content: str = ""
    reasoning: str = ""
    tool_calls: list[dict[str, Any]] | None = None
    """Each has `id`, `name` and `arguments`, and `opaque` if the server sent more with it."""
    finish_reason: str = ""
    cut_off: str | None = None
    out_of_context: str | None = None
    reasoned: bool = False
    reported: Mapping[str, Any] = field(default_factory=dict)
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    read_tokens: int | None = None
    """Prompt tokens that were computed, not taken from a cache."""
    read_seconds: float | None = None
    timed_tokens: int | None = None
    """Tokens generated during `generation_seconds`: all but the first, which comes out of reading the prompt."""
    generation_seconds: float | None = None
    draft_tokens: int | None = None
    draft_accepted_tokens: int | None = None
    wall_seconds: float = 0.0

    @property
    def reasoning_tokens(self) -> int | None:
        return _reasoning_tokens(self.reported)


class ServerRefusalError(Exception):
    """An error that the server sent, as a status or inside a stream."""

    def __init__(self, status: int, body: object, retry_after: float | None = None) -> None:
        error = body.get("error", body) if isinstance(body, dict) else body
        details = error if isinstance(error, dict) else {"message": error}
        super().__init__(" ".join(str(details.get("message") or error).split())[:500])
        self.status = status
        self.retry_after = retry_after
        self.code = f"{details.get('type')} {details.get('code')}"
        self.prompt_tokens = _count(details.get("n_prompt_tokens"))


class Assembly:
    def __init__(self) -> None:
        self._text: dict[str, list[str]] = {"content": [], "reasoning": []}
        self._calls: dict[int, dict[str, Any]] = {}
        self._reasoning_field: str | None = None
        self._opaque: dict[str, Any] = {}
        self._reported: dict[str, Any] = {}
        self._prompt_progress: object = None
        self.characters = 0
        self.finish_reason = ""

    def add(self, chunk: Any) -> bool:
        """Take in a chunk, or a whole reply. True if it shows progress, which an empty keep-alive does not."""
        before = (self.characters, self._prompt_progress)
        try:
            if chunk.get("error") or chunk.get("object") == "error":
                raise ServerRefusalError(200, chunk)
            self._reported |= {key: dict(chunk[key]) for key in ("usage", "timings") if chunk.get(key)}
            self._prompt_progress = chunk.get("prompt_progress", self._prompt_progress)
            for choice in chunk.get("choices") or ():
                self._add_message(choice.get("delta") or choice.get("message") or {})
                self.finish_reason = str(choice.get("finish_reason") or self.finish_reason)
        except (AttributeError, TypeError, KeyError, ValueError):
            raise FaultError(f"The server sent no chat reply, but: {str(chunk)[:200]}", case_only=True) from None
        if self.characters > MAX_REPLY_CHARS:
            self.finish_reason = TOO_LONG
        return before != (self.characters, self._prompt_progress)

    def reply(self, wall_seconds: float) -> Reply:
        content, reasoning = (_join(self._text[part]) for part in ("content", "reasoning"))
        if self._calls:
            sent_with_calls = {"reasoning_field": self._reasoning_field, "opaque": self._opaque}
            self._reported |= {key: value for key, value in sent_with_calls.items() if value}
        usage, timings = self._reported.get("usage", {}), self._reported.get("timings", {})
        read, cached, generated = (_count(timings.get(key)) for key in ("prompt_n", "cache_n", "predicted_n"))
        prompt_tokens = None if read is None or cached is None else read + cached
        return Reply(
            content=content,
            reasoning=reasoning,
            tool_calls=list(self._calls.values()) or None,
            finish_reason=self.finish_reason,
            reasoned=bool(reasoning.strip() or _reasoning_tokens(self._reported)) or has_reasoning(content),
            reported=self._reported,
            prompt_tokens=_count(usage.get("prompt_tokens", prompt_tokens)),
            completion_tokens=_count(usage.get("completion_tokens", generated)),
            read_tokens=read,
            read_seconds=_seconds(timings.get("prompt_ms")),
            timed_tokens=generated and generated - 1,
            generation_seconds=_seconds(timings.get("predicted_ms")),
            draft_tokens=_count(timings.get("draft_n")),
            draft_accepted_tokens=_count(timings.get("draft_n_accepted")),
            wall_seconds=wall_seconds,
        )

    def _add_message(self, message: Mapping[str, Any]) -> None:
        content = message.get("content") or ""
        # Some APIs send typed parts, with the reasoning among them.
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        for part in parts:
            is_text = part["type"] == "text"
            self._add_text("content" if is_text else "reasoning", part["text"] if is_text else json.dumps(part))
        if name := next(filter(message.get, _REASONING_FIELDS), None):
            self._reasoning_field = name
            self._add_text("reasoning", message[name])
        for name in filter(message.get, _OPAQUE_FIELDS):
            _keep(self._opaque, name, message[name])
        for position, piece in enumerate(message.get("tool_calls") or ()):
            call = self._calls.setdefault(piece.get("index", position), {"id": "", "name": "", "arguments": ""})
            function = piece.get("function") or {}
            call["id"] = piece.get("id") or call["id"]
            for key in ("name", "arguments"):
                call[key] += function.get(key) or ""
                self.characters += len(function.get(key) or "")
            for name in filter(piece.get, piece.keys() - {"index", "id", "type", "function"}):
                _keep(call.setdefault("opaque", {}), name, piece[name])

    def _add_text(self, part: str, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError
        if text:
            self._text[part].append(text)
            self.characters += len(text)


def answer_text(reply: Any) -> str:
    """Of a reply, fresh or stored: its content, without the envelope that our own constraint put it in."""
    content: str = reply.content
    with suppress(ValueError):
        value = exact_json.loads(drop_reasoning(content) or "") if reply.reported.get("envelope") else None
        value = value.get(ENVELOPE) if isinstance(value, dict) else value
        if isinstance(value, str | list):
            return value if isinstance(value, str) else exact_json.dumps(value)
    return content


def to_send_back(reply: Any) -> dict[str, Any]:
    """Of a reply with tool calls, fresh or stored: the fields that its message has in the next request."""
    field_name = reply.reported.get("reasoning_field")
    return {**reply.reported.get("opaque", {}), **({field_name: reply.reasoning} if field_name else {})}


class EventStream:
    """Server-sent events. Chat servers write one line for each."""

    def __init__(self) -> None:
        self._pending = bytearray()

    def feed(self, piece: bytes) -> list[bytes]:
        """The data of each event that this piece completes."""
        self._pending += piece
        if b"\n" not in piece:
            if len(self._pending) > _MAX_EVENT_BYTES:
                raise FaultError("The server sent a line that never ends.", case_only=True)
            return []
        *lines, self._pending = self._pending.split(b"\n")
        return [bytes(line[5:].strip()) for line in lines if line.startswith(b"data:") and line[5:].strip()]


def parse_json(data: bytes) -> Any:
    """Text that is not JSON is returned as it is, for the message that will quote it."""
    text = data.decode(errors="surrogateescape")
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return text


def _keep(kept: dict[str, Any], name: str, value: Any) -> None:
    # A list comes in pieces, one in each chunk.
    if isinstance(value, list) and isinstance(kept.get(name), list):
        kept[name] += value
    else:
        kept[name] = value


def _join(pieces: list[str]) -> str:
    # The two halves of an escaped emoji can arrive in different chunks.
    return "".join(pieces).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def _reasoning_tokens(reported: Mapping[str, Any]) -> int | None:
    details = reported.get("usage", {}).get("completion_tokens_details")
    return _count(details.get("reasoning_tokens")) if isinstance(details, dict) else None


def _count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**31 else None


def _seconds(milliseconds: object) -> float | None:
    if isinstance(milliseconds, int | float) and 0 <= milliseconds < math.inf:
        return milliseconds / 1000
    return None
