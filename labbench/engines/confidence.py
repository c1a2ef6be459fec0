"""A model's confidence in its answer: the product of the probabilities of the answer's own tokens.

A recipe carries a copy of this file, so it imports only from the standard library.
"""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

Token = tuple[str, float | None]
"""Its text and its log-probability, which is None where the server has not told it."""

# A text that is no member's name, a number or a literal.
_JSON_VALUE = re.compile(r'"(?:[^"\\]|\\.)*+"(\s*:)?|(?:-?\d[\d.eE+-]*|true|false|null).?|\[\s*\]', re.DOTALL)
_JSON_START = re.compile(r'\{\s*"|\A\s*(?:```\w*\s*)?\[')
# An enforced list of labels forces these quotes on a model that would seldom have written them.
_LABEL = r'"((?:[^"\\]|\\.)++)"'
_IN_QUOTES = re.compile(rf"\s*(?:```\w*\s*)?{_LABEL}\s*(?:```\s*)?")
_IN_ENVELOPE = re.compile(rf'\s*\{{\s*"\w+"\s*:\s*{_LABEL}\s*\}}\s*')
# The text before an answer or a value: nothing, a quote, or the end of reasoning or of a lead-in.
_BEFORE_A_VALUE = re.compile(r"""(?:\A|["'`*>\]:\uff1a\u300c])\s*\Z""")
_LONGEST_BLANK = 40


class Ratings:
    """The tokens of one reply's content, from the pieces in which a server sends it."""

    def __init__(self) -> None:
        self._listed: list[Token] = []
        self._with_gaps: list[Token] = []
        self._lists_alternatives = False
        self._last_text = ""

    def add(self, content: str, entries: Sequence[Mapping[str, Any]], *, is_reasoning: bool) -> None:
        """`entries` are those of the piece's log-probabilities."""
        self._lists_alternatives = self._lists_alternatives or any(entry.get("top_logprobs") for entry in entries)
        tokens = [(str(entry["token"]), self._logprob(entry)) for entry in entries]
        self._last_text = (self._last_text + content)[-_LONGEST_BLANK:]
        text = "".join(token for token, _ in tokens)
        # Before the content, only the first bytes of a character belong to it.
        if not content and (is_reasoning or (not self._with_gaps and text.strip("\ufffd"))):
            return
        # llama.cpp leaves out tokens whose text it held back, and some builds all those that were speculated.
        if (text or not tokens) and content.endswith(text) and (gap := content.removesuffix(text)):
            self._with_gaps.append((gap, None if gap.strip() else 0.0))
        self._listed += tokens
        self._with_gaps += tokens

    def confidence(self, content: str, closes_reasoning: str, *, has_envelope: bool) -> float | None:
        """None unless every token of the answer is rated. `closes_reasoning` is a regular expression."""
        listed = _without_spelled_end(self._listed, content)
        # Some servers list a token in another piece than its text, which leaves no gap after all.
        start = "".join(token for token, _ in listed).rfind(content.strip())
        tokens = listed if start >= 0 else _without_spelled_end(self._with_gaps, content)
        # A reply that comes whole lists the tokens of its reasoning too.
        while tokens and len(tokens[0][0]) <= start > 0:
            start, tokens = start - len(tokens[0][0]), tokens[1:]
        logprobs = answer_logprobs(tokens, closes_reasoning, has_envelope=has_envelope) if self._listed else None
        return None if logprobs is None else math.exp(sum(logprobs))

    def _logprob(self, entry: Mapping[str, Any]) -> float | None:
        alternatives = entry.get("top_logprobs")
        # A speculated token may be passed off as certain. Unlike the first, it has no alternatives.
        if entry["logprob"] == 0 and self._lists_alternatives and not alternatives:
            return None
        # Of a character in several tokens, llama.cpp gives the whole text with the last token's probability, and has
        # no way to give the others. That will do inside a value, but its beginning is where the model chooses.
        if alternatives and _begins_inside_a_character(alternatives[0]) and not _begins_inside_a_character(entry):
            leading = "".join(takewhile(str.isascii, entry["token"]))
            if _BEFORE_A_VALUE.search(self._last_text + leading):
                return None
        return -math.inf if entry["logprob"] is None else entry["logprob"] + 0.0


def answer_logprobs(
    tokens: Sequence[Token], closes_reasoning: str, *, has_envelope: bool = False
) -> list[float] | None:
    """Pick out the answer's own tokens. None if there is no answer, or one of them is not rated.

    Reasoning does not count. Of JSON only the values do, since doubt about its layout is no doubt about the answer.
    """
    text = "".join(token for token, _ in tokens)
    start = max((tag.end() for tag in re.finditer(closes_reasoning, text, re.IGNORECASE)), default=0)
    if not text[start:].strip():
        return None
    spans = [(len(text) - len(text[start:].lstrip()), len(text) + 1)]
    if quoted := _IN_QUOTES.fullmatch(text, start) or (has_envelope and _IN_ENVELOPE.fullmatch(text, start)):
        spans = [quoted.span(1)]
    elif opening := _JSON_START.search(text[start:]):
        values = _JSON_VALUE.finditer(text, start + opening.start())
        spans = [value.span() for value in values if not value[1]] or spans
    logprobs, at, place = [], 0, 0
    for token, logprob in tokens:
        while place < len(spans) and spans[place][1] <= at:
            place += 1
        if place < len(spans) and at + max(len(token), 1) > spans[place][0]:
            if logprob is None:
                return None
            logprobs.append(min(logprob, 0.0))
        at += len(token)
    return logprobs


def _without_spelled_end(tokens: list[Token], content: str) -> list[Token]:
    """vLLM spells out the end token, which is no part of the text."""
    if tokens and re.fullmatch(r"<\S+>|\[\S+[\[\]]", tokens[-1][0]) and not content.endswith(tokens[-1][0]):
        return [*tokens[:-1], ("", tokens[-1][1])]
    return tokens


def _begins_inside_a_character(entry: Mapping[str, Any]) -> bool:
    """Ollama passes on only the text, in which such a byte has been replaced."""
    first, *_ = entry.get("bytes") or [0]
    return bool(0x80 <= first < 0xC0) or str(entry.get("token")).startswith("\ufffd")
