"""Judge free text by rules: what it must and must not hold, and how long it may be."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import regex

from judges.checks.patterns import PatternError, compile_pattern
from judges.repair.wording import plain_type
from judges.sandbox import SandboxError

_REGEX_SECONDS = 2
# Finding the words of these scripts takes a dictionary, so each has the usual length of a word in its letters.
_UNSPACED = {
    regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ]"): 2,
    regex.compile(r"(?=[\p{L}\p{M}])[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"): 4,
}
_SPACED_WORD = regex.compile(r"[\p{L}\p{N}][^\s，、。]*")


def says_something(rules: Mapping[str, Any]) -> bool:
    """Tell whether the rules ask for any content. Limits on length and banned words let a refusal pass."""
    return bool(rules.get("contains") or rules.get("regex"))


def broken_rules(rules: Mapping[str, Any], text: str) -> Iterator[str]:
    plain, words = plain_type(text), count_words(text)
    if not words:
        yield "is empty"
    yield from (f"lacks {phrase!r}" for phrase in rules.get("contains", ()) if not _holds(plain, phrase))
    yield from (f"has {phrase!r}" for phrase in rules.get("not_contains", ()) if _holds(plain, phrase))
    yield from (f"does not match /{pattern}/" for pattern in rules.get("regex", ()) if not matches(pattern, text))
    if words < rules.get("min_words", 0):
        yield f"has {words:,} words, and needs {rules['min_words']:,}"
    if words > rules.get("max_words", words):
        yield f"has {words:,} words, and may have {rules['max_words']:,}"


def count_words(text: str) -> int:
    """Count what stands between spaces, and estimate the words of scripts that are written without them."""
    if text.isascii():
        return len(text.split())
    words = 0.0
    for piece in text.split():
        rest = piece
        for script, letters_per_word in _UNSPACED.items():
            rest, letters = script.subn(" ", rest)
            words += letters / letters_per_word
        words += 1 if rest == piece else len(_SPACED_WORD.findall(rest))
    return math.ceil(words)


def _holds(plain: str, wanted: str) -> bool:
    """A word may be part of a longer one, as refund is of refunded, but 5 is no part of 25 or of 5.5."""
    wanted = plain_type(wanted)
    before = r"(?<!\d)(?<!\d[.,])" if wanted[:1].isdigit() else ""
    after = r"(?!\d|[.,]0*[1-9]|[.,]000)" if wanted[-1:].isdigit() else ""
    return re.search(before + re.escape(wanted) + after, plain) is not None


def matches(pattern: str, text: str) -> bool:
    try:
        return compile_pattern(pattern).search(text, timeout=_REGEX_SECONDS) is not None
    except PatternError as error:  # an edition that was frozen under another limit
        raise SandboxError(f"{error}, by an amendment.") from None
    except TimeoutError:
        # The reply may well be right, so this is a fault and no verdict.
        raise SandboxError(
            f"The regex /{pattern}/ did not finish on a reply in {_REGEX_SECONDS} s. Simplify it, by an amendment if "
            "the family is frozen."
        ) from None
