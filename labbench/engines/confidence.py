"""A model's confidence in its answer: the product of the probabilities of the answer's own tokens.

A recipe carries a copy of this file, so it imports only from the standard library.
"""

import math
import re
from collections.abc import Sequence

# A text that is no member's name, a number or a literal.
_JSON_VALUE = re.compile(r'"(?:[^"\\]|\\.)*+"(\s*:)?|(?:-?\d[\d.eE+-]*|true|false|null).?|\[\s*\]', re.DOTALL)
_JSON_START = re.compile(r'\{\s*"|\A\s*(?:```\w*\s*)?\[')
# An enforced list of labels forces these quotes on a model that would seldom have written them.
_IN_QUOTES = re.compile(r'\s*"((?:[^"\\]|\\.)++)"\s*')


def confidence_in(tokens: Sequence[tuple[str, float]], closes_reasoning: str) -> float | None:
    """From each token of a reply's content, with its log-probability. `closes_reasoning` is a regular expression."""
    logprobs = answer_logprobs(tokens, closes_reasoning)
    return None if logprobs is None else math.exp(sum(logprobs))


def answer_logprobs(tokens: Sequence[tuple[str, float]], closes_reasoning: str) -> list[float] | None:
    """Pick out the answer's own tokens. None if there is no answer.

    Reasoning does not count. Of JSON only the values do, since doubt about its layout is no doubt about the answer.
    """
    text = "".join(token for token, _ in tokens)
    start = max((tag.end() for tag in re.finditer(closes_reasoning, text, re.IGNORECASE)), default=0)
    if not text[start:].strip():
        return None
    spans = [(len(text) - len(text[start:].lstrip()), len(text) + 1)]
    if quoted := _IN_QUOTES.fullmatch(text, start):
        spans = [quoted.span(1)]
    elif opening := _JSON_START.search(text[start:]):
        values = _JSON_VALUE.finditer(text, start + opening.start())
        spans = [value.span() for value in values if not value[1]] or spans
    logprobs, at, place = [], 0, 0
    for token, logprob in tokens:
        while place < len(spans) and spans[place][1] <= at:
            place += 1
        if place < len(spans) and at + max(len(token), 1) > spans[place][0]:
            logprobs.append(min(logprob, 0.0))
        at += len(token)
    return logprobs
