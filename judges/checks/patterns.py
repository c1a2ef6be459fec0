"""Compile a user's regex, unless that would cost too much.

`regex` writes every repeat out as often as it must match, so a pattern of twenty characters can take gigabytes. Its
timeout does not cover that, and it has no limit of its own. So the size is worked out first.
"""

from functools import lru_cache
from importlib import import_module
from typing import Any

import regex

# Private to the library, but any other parser could read a pattern differently, and so miss a repeat.
_parser = import_module("regex._regex_core")

MOST_PATTERN_PARTS = 10_000


class PatternError(ValueError):
    """The pattern is invalid or too large."""


@lru_cache(maxsize=64)
def compile_pattern(pattern: str) -> regex.Pattern[str]:
    try:
        if len(pattern) <= MOST_PATTERN_PARTS and _count_parts(_parse(pattern)) <= MOST_PATTERN_PARTS:
            return regex.compile(pattern, cache_pattern=False)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        raise PatternError(f"The regex /{pattern}/ is not valid: {error}") from None
    shown = pattern if len(pattern) <= 100 else f"{pattern[:100]}..."
    raise PatternError(
        f"The regex /{shown}/ is too large. With its repeats written out, a regex may have {MOST_PATTERN_PARTS:,} "
        "parts, such as characters and groups. Use smaller counts, or fewer repeats inside repeats"
    )


def _parse(pattern: str) -> Any:
    """Parse it as `regex.compile` does."""
    flags = 0
    while True:
        source = _parser.Source(pattern)
        info = _parser.Info(flags, source.char_type, {})
        info.guess_encoding = regex.UNICODE
        source.ignore_space = bool(info.flags & regex.VERBOSE)
        source.use_unicode_space(bool(info.flags & regex.VERSION1))
        try:
            return _parser._parse_pattern(source, info)
        except _parser._UnscopedFlagSet:  # a flag that holds from the start, such as (?V1)
            flags = info.global_flags


def _count_parts(node: Any) -> int:
    if isinstance(node, list | tuple):
        return sum(map(_count_parts, node))
    if not isinstance(node, _parser.RegexBase):
        return 0
    inner = sum(_count_parts(child) for name, child in vars(node).items() if name != "_key")
    if isinstance(node, _parser.GreedyRepeat):  # the lazy and possessive repeats derive from it
        # There is a copy for each match that is required, and one for all the optional ones.
        return 1 + inner * (int(node.min_count) + 1)
    return 1 + inner
