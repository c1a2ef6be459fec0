"""A model's reply, with what the server reported about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from judges.repair.envelope import without_envelope

# Our own finish reasons.
TOO_LONG = "too_long"
"""We hung up on it."""
REFUSED = "refused"
"""The server did not read the prompt."""
UNPARSED = "unparsed"
"""The server could not parse what the model wrote, and kept it."""
LOOPED = "looped"
"""The server gave up on a model that repeated one token."""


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
    confidence: float | None = None
    sent: Mapping[str, Any] | None = None
    """The request's body without its messages, which follow from the case and the model's settings."""

    @property
    def reasoning_tokens(self) -> int | None:
        details = self.reported.get("usage", {}).get("completion_tokens_details")
        stated = as_count(details.get("reasoning_tokens")) if isinstance(details, dict) else None
        return as_count(self.reported.get("hidden_tokens")) or stated


def answer_text(reply: Any) -> str:
    """Of a reply, fresh or stored: its content, without the envelope that our own constraint put it in."""
    content: str = reply.content
    return without_envelope(content) if reply.reported.get("envelope") else content


def to_send_back(reply: Any) -> dict[str, Any]:
    """Of a reply with tool calls, fresh or stored: the fields that its message has in the next request."""
    field_name = reply.reported.get("reasoning_field")
    return {**reply.reported.get("opaque", {}), **({field_name: reply.reasoning} if field_name else {})}


def as_count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**31 else None
