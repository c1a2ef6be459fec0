"""Tell from a reply's ending and the server's counts whether a limit, and which, spoiled the case."""

from collections.abc import Callable
from dataclasses import replace

from families import Request
from judges import MAX_REPLY_CHARS, drop_reasoning
from labbench.base.errors import FaultError
from labbench.base.text import quoted
from labbench.engines.dialects import Dialect
from labbench.engines.reply import LOOPED, TOO_LONG, UNPARSED, Reply

BY_POLICY = "refused by the server's content policy"
BY_PARSER = "the server could not parse what the model wrote"
BY_LOOP = "the model repeated one token until the server gave up"

_BY_BUDGET = "cut off by the output budget"
_ENDINGS: dict[str, str | None] = {
    **dict.fromkeys(("", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete")),
    **dict.fromkeys(("tool_calls", "tool_call", "tool_use", "function_call")),
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens", "model_length"), _BY_BUDGET),
    **dict.fromkeys(("content_filter", "refusal", "safety", "recitation", "prohibited_content"), BY_POLICY),
    **dict.fromkeys((UNPARSED, "malformed_function_call"), BY_PARSER),
    LOOPED: BY_LOOP,
}
_UNCOUNTED_TOKENS = 4  # a server may count the end token, and the marks around reasoning, beyond the limit


def is_known_ending(finish_reason: str) -> bool:
    # Gemini adds its reason after a colon.
    return finish_reason.partition(":")[0] in (*_ENDINGS, TOO_LONG)


def why_cut_off(finish_reason: str) -> str | None:
    """For a reply from elsewhere, whose ending may be any."""
    return _ENDINGS.get(finish_reason.lower(), f"cut off by the server ({finish_reason})")


def is_over_budget(reason: str) -> bool:
    """Whether a `no_delivery` with this reason is the output budget's doing."""
    return reason.startswith((_BY_BUDGET, "cut off at ", "the answer took "))


def ran_out_of_reasoning(reply: Reply, dialect: Dialect) -> bool:
    """Whether the server ended the reasoning at its budget, or it went on until no room for an answer was left."""
    if not (dialect.reasoning_budget and reply.reasoned):
        return False
    if dialect.budget_message and dialect.budget_message.strip() in reply.reasoning + reply.content:
        return True
    if not (reply.cut_off or "").startswith(_BY_BUDGET):
        return False
    has_answered = reply.tool_calls or (drop_reasoning(reply.content) or "").strip()
    return not has_answered or (reply.reasoning_tokens or 0) > dialect.reasoning_budget


def mark_limits(
    reply: Reply, request: Request, *, allowed: int, context_tokens: int | None, count_tokens: Callable[[str], int]
) -> Reply:
    """`allowed` is the output and reasoning budgets together. An ending that we do not know is a fault."""
    if reply.finish_reason == TOO_LONG:
        is_huge = len(reply.content) + len(reply.reasoning) >= MAX_REPLY_CHARS
        return replace(reply, cut_off=f"cut off at {MAX_REPLY_CHARS:,} characters" if is_huge else _BY_BUDGET)
    if not is_known_ending(reply.finish_reason):
        message = f"The server ended its reply for a reason of its own: {quoted(reply.finish_reason[:100])}."
        raise FaultError(message, case_only=True, outage="possible")
    ending, completion = reply.finish_reason.partition(":")[0], reply.completion_tokens or 0
    # A server that names no reason may have stopped at the limit all the same.
    cut_off = _ENDINGS[ending or ("length" if completion >= allowed else "")]
    if context_tokens and reply.prompt_tokens is not None:
        total = reply.prompt_tokens + completion
        # A total beyond the context means that the server dropped earlier tokens to go on.
        if total > context_tokens or (cut_off == _BY_BUDGET and total >= context_tokens - 1 and completion < allowed):
            filled = f"the context of {context_tokens:,} tokens filled before the reply ended"
            return replace(reply, out_of_context=filled)
    if cut_off:
        if cut_off == _BY_BUDGET and reply.reasoned and not reply.content.strip():
            cut_off += ", all of it reasoning"
        return replace(reply, cut_off=cut_off)
    budget, spent = request.max_output_tokens, _answer_tokens(reply, request, count_tokens)
    if spent <= budget and completion > allowed + _UNCOUNTED_TOKENS:
        budget, spent = allowed, completion
    over = f"the answer took {spent:,} tokens of an output budget of {budget:,}"
    return replace(reply, cut_off=over) if spent > budget else reply


def _answer_tokens(reply: Reply, request: Request, count_tokens: Callable[[str], int]) -> int:
    """Neither the reasoning budget nor a server that ignores the limit may lengthen the answer."""
    answer = (drop_reasoning(reply.content) or "") + "".join(call["arguments"] for call in reply.tool_calls or ())
    total = len(answer) if reply.completion_tokens is None else reply.completion_tokens
    if total <= request.max_output_tokens:
        return total
    if reply.completion_tokens is not None and reply.reasoning_tokens:
        return total - reply.reasoning_tokens
    return count_tokens(answer)
