"""Read a text that holds several values, such as `card|pin`, and notice one that nobody declared."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from families.family import FamilyError
from families.remedies import Option
from judges import exact_json
from judges.repair.wording import fold

_LONGEST = 100_000
_BAR = re.compile(r"[|｜]")
_OTHER_MARK = re.compile(r"[,;\n，、；]")
_LIKE_A_LABEL = re.compile(r"[^\s=<>*\\^{}]{1,60}(?: [^\s=<>*\\^{}]{1,30}){0,4}")


def items_of(text: str) -> list[str]:
    """The values are separated by bars, or are a list as JSON or Python writes it."""
    written = _bracketed(text)
    return [item.strip() for item in (_BAR.split(text) if written is None else written) if item.strip()]


def refuse_undeclared(title: str, texts: Sequence[tuple[str, str]], *, is_closed: bool) -> None:
    """Read as one text, `card|pin` would be a label of its own, and `pin|card` another. Each text has its place."""
    alone = {fold(text) for _, text in texts}
    reordered = _reordered(alone) if is_closed else set()
    for place, text in texts:
        if _has_bars(text) or _is_other_list(text, is_closed=is_closed) or fold(text) in reordered:
            raise FamilyError(
                f"{place}: {title} is {text[:60]!r}, which looks like several values. If any one of them would do, "
                "move the others to a column 'accept'. Otherwise say whether it is a list or one text.",
                Option("list", title),
                Option("as_text", title),
            )
        if _joins(text, alone):
            raise FamilyError(
                f"{place}: {title} is {text[:60]!r}, and each part of that is an answer in other rows. For several "
                "values, put | between them. Say whether it is a list or one text.",
                Option("list", title),
                Option("as_text", title),
            )


def refuse_other_marks(title: str, items: Sequence[tuple[str, str]], *, has_several: bool) -> None:
    """In a declared list, `card, pin` would be one item. `has_several` says whether any cell was read as a list."""
    alone = {fold(item) for _, item in items}
    for place, item in items:
        if not has_several and len(_worded_parts(item)) > 1:
            raise FamilyError(
                f"{place}: {title} has {item[:60]!r} as one value, and no cell has several. Put | between values, "
                "or keep them as they are written.",
                Option("as_text", title),
            )
        if _joins(item, alone):
            raise FamilyError(
                f"{place}: {title} has {item[:60]!r} as one value, and each part of that is a value in other rows. "
                "Put | between values, or keep them as they are written.",
                Option("as_text", title),
            )


def _has_bars(text: str) -> bool:
    parts = [part.strip() for part in _BAR.split(text) if part.strip()]
    return len(parts) > 1 and not text.startswith(("[", "{")) and all(map(_LIKE_A_LABEL.fullmatch, parts))


def _is_other_list(text: str, *, is_closed: bool) -> bool:
    """A list in JSON needs no declaration, except among labels."""
    return bool(_bracketed(text)) and (is_closed or text.startswith("['"))


def _joins(text: str, alone: set[str]) -> bool:
    parts = _worded_parts(text)
    return len(parts) > 1 and all(fold(part) in alone for part in parts)


def _worded_parts(text: str) -> list[str]:
    """1,5 is a number, even where other rows have 1 and 5."""
    parts = [part.strip() for part in _OTHER_MARK.split(text) if part.strip()]
    return parts if all(any(map(str.isalpha, part)) for part in parts) else [text]


def _reordered(labels: set[str]) -> set[str]:
    """Find those that have the parts of another in another order, as `card/pin` and `pin/card` do."""
    parts = {label: tuple(_worded_parts(label.replace("/", ","))) for label in labels}
    orders = Counter(frozenset(order) for order in set(parts.values()))
    return {label for label in labels if orders[frozenset(parts[label])] > 1}


def _bracketed(text: str) -> list[str] | None:
    if not (text.startswith("[") and text.endswith("]") and len(text) < _LONGEST):
        return None
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        items = ast.literal_eval(text) if text.startswith("['") else exact_json.loads(text)
        if isinstance(items, list) and not any(isinstance(item, dict | list) or item is None for item in items):
            return [str(item) for item in items]
    return None
