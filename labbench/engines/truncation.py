"""Find out whether a server cut a prompt without saying so."""

from collections.abc import Callable
from dataclasses import replace

from families import Request, text_of
from labbench.engines.token_counts import fewest_tokens, most_tokens

_SMALLEST_CUT_TOKENS = 100  # a count below any real context is a cache's doing, not a cut
_ADDED_WORDS = 8
_NEAR_TOKENS = 8


def was_cut(request: Request, counted: int, context_tokens: int | None, count: Callable[[Request], int | None]) -> bool:
    """`counted` is the server's count of the prompt, and `count` has it count another.

    No count of ours is the model's own. So where the server's looks too low, it counts a slightly longer prompt: that
    of a prompt which was read whole rises, and that of one which was cut stays.
    """
    if counted < _SMALLEST_CUT_TOKENS:
        return False
    text = "\n".join(text_of(message["content"]) for message in request.messages)
    is_too_low, most = counted < fewest_tokens(text), most_tokens(text)
    # Contexts are mostly powers of two, and servers cut to the context or to half of it.
    is_round = min(counted - 2 ** (counted.bit_length() - 1), 2 ** counted.bit_length() - counted) <= _NEAR_TOKENS
    if not (is_too_low or (counted < most and (most > context_tokens if context_tokens else is_round))):
        return False
    if (again := count(_lengthened(request))) is None:
        return is_too_low
    # A count that falls by half is of the tokens that were not in the server's cache.
    return again > counted / 2 and (is_too_low or again - counted < _ADDED_WORDS / 2)


def _lengthened(request: Request) -> Request:
    """In its longest message, which a server may have left out whole."""
    messages, added = list(request.messages), " and so" * (_ADDED_WORDS // 2)
    place = max(range(len(messages)), key=lambda each: len(text_of(messages[each]["content"])))
    content = messages[place]["content"]
    messages[place] = {**messages[place], "content": content + added if isinstance(content, str) else [*content, added]}
    return replace(request, messages=messages, wants_confidence=False)
