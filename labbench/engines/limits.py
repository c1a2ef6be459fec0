"""Tell from a reply and the server's counts whether a limit, and which, spoiled the case."""

import re
from collections.abc import Callable
from dataclasses import replace

from families import Request, text_of
from judges import MAX_REPLY_CHARS, drop_reasoning
from labbench.engines.dialects import Dialect
from labbench.engines.reply import TOO_LONG, Reply, ServerRefusalError

_CONTEXT_ERROR = re.compile(
    r"exceed_context_size|context_length_exceeded|maximum (context|model) length|prompt is too long"
    r"|(exceed|overflow|greater|longer|larger).{0,60}context|context.{0,30}(exceeded|overflow)",
    re.IGNORECASE,
)
_NATURAL_ENDS = ("stop", "tool_calls", "function_call", "eos", "eos_token", "end_turn", "stop_sequence", "")
_FEWEST_TOKENS_PER_WORD = 0.9
_SMALLEST_CUT_TOKENS = 128  # a count below any real context is a cache's doing, not a cut


def is_context_refusal(refusal: ServerRefusalError) -> bool:
    return refusal.status != 429 and _CONTEXT_ERROR.search(f"{refusal.code} {refusal}") is not None


def is_unreadable_call(refusal: ServerRefusalError) -> bool:
    """llama-server reports a tool call that it cannot parse as an error of its own, though the model wrote it."""
    return str(refusal).startswith(("Failed to parse input", "Failed to parse tool call"))


def room_left(refusal: ServerRefusalError) -> int | None:
    """Some servers refuse a prompt that fits, because the whole output budget would not. This much would."""
    context = re.search(r"maximum context length is (\d+)", str(refusal))
    prompt = re.search(r"(\d+) (?:in the messages|input tokens)", str(refusal))
    return max(int(context[1]) - int(prompt[1]), 0) or None if context and prompt else None


def why_cut_off(finish_reason: str) -> str | None:
    known = {"length": "by the output budget", TOO_LONG: f"at {MAX_REPLY_CHARS:,} characters"}
    if finish_reason in _NATURAL_ENDS:
        return None
    return "cut off " + known.get(finish_reason, f"by the server ({finish_reason})")


def is_over_budget(reason: str) -> bool:
    """Whether a `no_delivery` with this reason is the output budget's doing."""
    return reason.startswith(("cut off by the output budget", "cut off at ", "the answer took "))


def ran_out_of_reasoning(reply: Reply, dialect: Dialect) -> bool:
    """Whether the server ended the reasoning at its budget, or it went on until no room for an answer was left."""
    if not (dialect.reasoning_budget and reply.reasoned):
        return False
    if dialect.budget_message and dialect.budget_message.strip() in reply.reasoning + reply.content:
        return True
    if not (reply.cut_off and reply.finish_reason == "length"):
        return False
    has_answered = reply.tool_calls or (drop_reasoning(reply.content) or "").strip()
    return not has_answered or (reply.reasoning_tokens or 0) > dialect.reasoning_budget


def mark_limits(
    reply: Reply,
    request: Request,
    *,
    reasoning_budget: int,
    context_tokens: int | None,
    count_tokens: Callable[[str], int] | None = None,
) -> Reply:
    allowed = request.max_output_tokens + reasoning_budget
    if overflow := _overflow(reply, request, allowed, context_tokens):
        return replace(reply, out_of_context=overflow)
    # A server that names no reason may have stopped at the limit all the same.
    if cut_off := why_cut_off(reply.finish_reason or ("length" if (reply.completion_tokens or 0) >= allowed else "")):
        all_reasoning = ", all of it reasoning" if reply.reasoned and not reply.content.strip() else ""
        return replace(reply, cut_off=cut_off + all_reasoning)
    if reasoning_budget and (spent := _answer_tokens(reply, request, count_tokens)) > request.max_output_tokens:
        budget = request.max_output_tokens
        return replace(reply, cut_off=f"the answer took {spent:,} tokens of an output budget of {budget:,}")
    return reply


def _overflow(reply: Reply, request: Request, allowed: int, context_tokens: int | None) -> str | None:
    if reply.prompt_tokens is None:
        return None
    if reply.prompt_tokens >= _SMALLEST_CUT_TOKENS:
        words = sum(len(text_of(message["content"]).split()) for message in request.messages)
        if reply.prompt_tokens < words * _FEWEST_TOKENS_PER_WORD:
            return f"the server cut the prompt: it read {reply.prompt_tokens:,} tokens of {words:,} words"
    if context_tokens is None:
        return None
    completion = reply.completion_tokens or 0
    total = reply.prompt_tokens + completion
    # A total beyond the context means that the server dropped earlier tokens to go on.
    if total > context_tokens or (
        reply.finish_reason == "length" and total >= context_tokens - 1 and completion < allowed
    ):
        return f"the context of {context_tokens:,} tokens filled before the reply ended"
    return None


def _answer_tokens(reply: Reply, request: Request, count_tokens: Callable[[str], int] | None) -> int:
    """The reasoning budget must not lengthen the answer. Where the two cannot be told apart, this is 0."""
    total = reply.completion_tokens or 0
    if total <= request.max_output_tokens or reply.reasoning_tokens is not None:
        return total - (reply.reasoning_tokens or 0)
    if count_tokens is None:
        return 0
    return count_tokens(drop_reasoning(reply.content) or "")
