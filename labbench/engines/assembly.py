"""Put a reply together from the chunks of an OpenAI chat stream, in the forms that servers really send."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from judges import MAX_REPLY_CHARS, has_reasoning
from judges.repair.wrappers import CLOSES_REASONING
from labbench.base.errors import FaultError
from labbench.base.text import quoted
from labbench.engines.confidence import Ratings
from labbench.engines.refusals import ServerRefusalError
from labbench.engines.reply import LOOPED, TOO_LONG, Reply, as_count

_REASONING_FIELDS = ("reasoning_content", "reasoning")
# Signed or encrypted reasoning, which its server wants back with the results of the calls.
_OPAQUE_FIELDS = ("reasoning_details", "thinking_blocks", "extra_content")
_CACHED_APART = ("cache_read_input_tokens", "cache_creation_input_tokens")
_UNCOUNTED_TOKENS = 4  # such as the end token, which a server may have in its total alone
_PIECES_IN_A_LOOP = 25  # Ollama gives up after 31 equal tokens
_MAX_EVENT_BYTES = 8 * MAX_REPLY_CHARS
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)  # `json.loads` would make one for each token


class Assembly:
    def __init__(
        self, most_pieces: float = math.inf, *, has_envelope: bool = False, may_ask_twice: bool = False
    ) -> None:
        """A stream with more pieces of text than that has long passed its budget.

        With a schema, Ollama may let a model reason, ask it again with that as its prompt, and count only the second.
        """
        self._most_pieces = most_pieces
        self._has_envelope, self._may_ask_twice = has_envelope, may_ask_twice
        self._pieces = 0
        self._text: dict[str, list[str]] = {"content": [], "reasoning": [], "refusal": []}
        self._calls: list[dict[str, Any]] = []
        self._open_calls: dict[object, dict[str, Any]] = {}
        self._ratings = Ratings()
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
            if chunk.get("error") or "error" in (chunk.get("object"), chunk.get("type")):
                raise ServerRefusalError(200, chunk)
            self._reported |= {key: dict(chunk[key]) for key in ("usage", "timings") if chunk.get(key)}
            self._reported |= {key: str(chunk[key])[:200] for key in ("model", "provider") if chunk.get(key)}
            self._prompt_progress = chunk.get("prompt_progress", self._prompt_progress)
            for choice in chunk.get("choices") or ():
                if choice.get("error"):
                    raise ServerRefusalError(200, choice)
                self._add_choice(choice)
        except (AttributeError, TypeError, KeyError, ValueError):
            raise FaultError(
                f"The server sent no chat reply, but {quoted(str(chunk)[:200])}.", case_only=True
            ) from None
        self._pieces += self.characters > before[0]
        if self.characters > MAX_REPLY_CHARS or self._pieces > self._most_pieces:
            self.finish_reason = TOO_LONG
        return before != (self.characters, self._prompt_progress)

    def end_if_looping(self) -> None:
        """For a stream that closed without an ending. After a row of equal tokens, that is the model's doing."""
        last = (self._text["content"] or self._text["reasoning"])[-_PIECES_IN_A_LOOP:]
        if len(last) == _PIECES_IN_A_LOOP and len({piece.strip() for piece in last}) == 1:
            self.finish_reason = LOOPED

    def reply(self, wall_seconds: float) -> Reply:
        content, reasoning, refusal = map(_join, self._text.values())
        if self._calls:
            sent_with_calls = {"reasoning_field": self._reasoning_field, "opaque": self._opaque}
            self._reported |= {key: value for key, value in sent_with_calls.items() if value}
        usage, timings = self._reported.get("usage", {}), self._reported.get("timings", {})
        read, cached, generated = (as_count(timings.get(key)) for key in ("prompt_n", "cache_n", "predicted_n"))
        completion, hidden = as_count(usage.get("completion_tokens", generated)), _hidden_tokens(usage)
        self._reported |= {"hidden_tokens": hidden} if hidden else {}
        if self._reported.keys() >= {"model", "provider"}:  # another provider has other weights under the same name
            self._reported["model"] += f" at {self._reported['provider']}"
        reply = Reply(
            content=content or refusal,
            reasoning=reasoning,
            tool_calls=self._calls or None,
            finish_reason="refusal" if refusal and not content else self.finish_reason,
            reported=self._reported,
            prompt_tokens=_prompt_tokens(usage) or (None if read is None or cached is None else read + cached),
            completion_tokens=None if completion is None else completion + hidden,
            read_tokens=read,
            read_seconds=_seconds(timings.get("prompt_ms")),
            timed_tokens=generated and generated - 1,
            generation_seconds=_seconds(timings.get("predicted_ms")),
            draft_tokens=as_count(timings.get("draft_n")),
            draft_accepted_tokens=as_count(timings.get("draft_n_accepted")),
            wall_seconds=wall_seconds,
            confidence=self._ratings.confidence(content, CLOSES_REASONING.pattern, has_envelope=self._has_envelope),
        )
        if self._may_ask_twice and reasoning and (completion or 0) < self._pieces:
            reply = replace(reply, prompt_tokens=None, completion_tokens=None, read_tokens=None, read_seconds=None)
        return replace(reply, reasoned=bool(reasoning.strip() or reply.reasoning_tokens) or has_reasoning(content))

    def _add_choice(self, choice: Mapping[str, Any]) -> None:
        message = choice.get("delta") or choice.get("message") or {}
        before = len(self._text["content"])
        self._add_message(message)
        self.finish_reason = str(choice.get("finish_reason") or self.finish_reason).lower()
        self._ratings.add(
            "".join(self._text["content"][before:]),
            (choice.get("logprobs") or {}).get("content") or (),
            is_reasoning=any(map(message.get, _REASONING_FIELDS)),
        )

    def _add_message(self, message: Mapping[str, Any]) -> None:
        content = message.get("content") or ""
        # Some APIs send typed parts, with the reasoning among them.
        for part in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if part["type"] in ("text", "output_text"):
                self._add_text("content", part["text"])
            elif part["type"] == "refusal":
                self._add_text("refusal", part["refusal"])
            elif "thinking" in part["type"] or "reasoning" in part["type"]:
                self._add_text("reasoning", json.dumps(part))
            else:
                raise ValueError  # it may hold the answer
        self._add_text("refusal", message.get("refusal") or "")
        if name := next(filter(message.get, _REASONING_FIELDS), None):
            self._reasoning_field = name
            self._add_text("reasoning", message[name])
        for name in filter(message.get, _OPAQUE_FIELDS):
            _keep(self._opaque, name, message[name])
        for piece in message.get("tool_calls") or ():
            self._add_call(piece)

    def _add_call(self, piece: Mapping[str, Any]) -> None:
        function = piece.get("function") or {}
        name, arguments = function.get("name") or "", function.get("arguments")
        arguments = arguments if isinstance(arguments, str | None) else json.dumps(arguments, ensure_ascii=False)
        call = self._open_calls.get(piece.get("index"))
        if call is None or (name and _begins_another(call, piece.get("id"), arguments)):
            call = self._open_calls[piece.get("index")] = {"id": "", "name": "", "arguments": ""}
            self._calls.append(call)
        call["id"] = call["id"] or piece.get("id") or ""
        if name != call["name"]:  # some servers repeat it in every piece
            call["name"] += name
        call["arguments"] += arguments or ""
        self.characters += len(name) + len(arguments or "")
        for key in filter(piece.get, piece.keys() - {"index", "id", "type", "function"}):
            _keep(call.setdefault("opaque", {}), key, piece[key])

    def _add_text(self, part: str, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError
        if text:
            self._text[part].append(text)
            self.characters += len(text)


class EventStream:
    """Server-sent events, or JSON lines. Chat servers write one line for each."""

    def __init__(self) -> None:
        self._pending = bytearray()
        self._is_error = False
        self.other_text = b""
        """The beginning of what was neither, such as a web page."""

    def feed(self, piece: bytes) -> list[tuple[bytes, bool]]:
        """The data of each event that this piece completes, and whether it is an error."""
        self._pending += piece
        if b"\n" not in piece:
            if len(self._pending) > _MAX_EVENT_BYTES:
                raise FaultError("The server sent a line that never ends.", case_only=True)
            return []
        *lines, self._pending = self._pending.split(b"\n")
        events = []
        for line in map(bytes, lines):
            name, _, data = (b"data", b"", line) if line.startswith(b'{"') else line.partition(b":")
            if name == b"event" or not line.strip():
                self._is_error = data.strip() == b"error"
            elif name in (b"data", b"error") and data.strip():
                events.append((data.strip(), self._is_error or name == b"error"))
            elif name not in (b"", b"data", b"id", b"retry"):
                self.other_text = (self.other_text + line)[:2000]
        return events


def parse_json(data: bytes) -> Any:
    """Text that is not JSON is returned as it is, for the message that will quote it."""
    text = data.decode(errors="surrogateescape")
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return text


def _begins_another(call: Mapping[str, Any], new_id: str | None, arguments: str | None) -> bool:
    """For a piece with a name. Some servers give all their calls one index, or none."""
    if new_id and call["id"] and new_id != call["id"]:
        return True
    is_whole = isinstance(parse_json(call["arguments"].encode(errors="replace")), dict)
    return is_whole and not (new_id and not arguments)


def _hidden_tokens(usage: Mapping[str, Any]) -> int:
    """Reasoning that is billed and only in the total, as Gemini counts it."""
    total, prompt, written = (as_count(usage.get(f"{name}_tokens")) for name in ("total", "prompt", "completion"))
    if total is None or prompt is None or written is None:
        return 0
    surplus, cached = total - prompt - written, sum(as_count(usage.get(name)) or 0 for name in _CACHED_APART)
    is_cache = surplus in (cached, (_prompt_tokens(usage) or 0) - prompt)
    return surplus if surplus > _UNCOUNTED_TOKENS and not is_cache else 0


def _prompt_tokens(usage: Mapping[str, Any]) -> int | None:
    """With those from a cache, which some servers count apart."""
    counted, details = as_count(usage.get("prompt_tokens")), usage.get("prompt_tokens_details")
    cached = sum(as_count(usage.get(name)) or 0 for name in _CACHED_APART)
    cached = cached or (isinstance(details, dict) and as_count(details.get("cached_tokens"))) or 0
    return counted + cached if counted is not None and cached > counted else counted


def _keep(kept: dict[str, Any], name: str, value: Any) -> None:
    # A list comes in pieces, one in each chunk.
    if isinstance(value, list) and isinstance(kept.get(name), list):
        kept[name] += value
    else:
        kept[name] = value


def _join(pieces: list[str]) -> str:
    # The two halves of an escaped emoji can arrive in different chunks.
    return "".join(pieces).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def _seconds(milliseconds: object) -> float | None:
    if isinstance(milliseconds, int | float) and 0 <= milliseconds < math.inf:
        return milliseconds / 1000
    return None
