"""Find out whether a server cut a prompt without saying so."""

from collections.abc import Callable
from dataclasses import replace

from families import Request, text_of
from labbench.engines.token_counts import fewest_tokens, most_tokens

_SMALLEST_CUT_TOKENS = 100  # a count below any real context is a cache's doing, not a cut
_REMOVED_CHARACTERS = 200
_NEAR_TOKENS = 8


def was_cut(request: Request, counted: int, context_tokens: int | None, count: Callable[[Request], int | None]) -> bool:
    """`counted` is the server's count of the prompt, and `count` has it count another.

    No count of ours is the model's own. So where the server's looks too low, it counts a slightly shorter prompt: that
    of a prompt which was read whole falls, and that of one which was cut stays.
    """
    if counted < _SMALLEST_CUT_TOKENS:
        return False
    text = "\n".join(text_of(message["content"]) for message in request.messages)
    is_too_low, most = counted < fewest_tokens(text), most_tokens(text)
    # Contexts are mostly powers of two, and servers cut to the context or to half of it.
    is_round = min(counted - 2 ** (counted.bit_length() - 1), 2 ** counted.bit_length() - counted) <= _NEAR_TOKENS
    if not (is_too_low or (counted < most and (most > context_tokens if context_tokens else is_round))):
        return False
    shorter, removed = _shortened(request)
    if removed < 4 or (again := count(shorter)) is None:
        return is_too_low
    # A count that falls by half is of the tokens that were not in the server's cache.
    return counted - again < removed / 2 or (is_too_low and again > counted / 2)


def _shortened(request: Request) -> tuple[Request, int]:
    """Without the end of its longest text, and the fewest tokens that this takes away."""
    messages = list(request.messages)
    place = max(range(len(messages)), key=lambda each: len(text_of(messages[each]["content"])))
    text = messages[place]["content"]
    if not isinstance(text, str):
        return request, 0
    messages[place] = {**messages[place], "content": text[:-_REMOVED_CHARACTERS]}
    return replace(request, messages=messages, wants_confidence=False), fewest_tokens(text[-_REMOVED_CHARACTERS:])
