"""Where the key is another model's answers, a lost case is a disagreement, and either model may be the wrong one."""

import re
from collections.abc import Callable, Iterable

Say = Callable[[str], str]
"""It words a fixed text of the sheet. Give it no name of a model, label or field, which may hold any word."""

_OF_AGREEMENT = {
    "wrong": "different",
    "incorrect": "different",
    "correct": "matching",
    "right": "matching",
    "never gets right": "never matches",
    "an error": "a disagreement",
    "error": "disagreement",
    "errors": "disagreements",
    "errs": "disagrees",
    "People's own errors": "People's own errors",
}
_WORD = re.compile(rf"\b(?:{'|'.join(sorted(_OF_AGREEMENT, key=len, reverse=True))})\b", re.IGNORECASE)


def wording(answered_by: Iterable[str | None]) -> Say:
    """Give the wording for a text about these families, from the model whose answers are each one's key."""
    names = list(answered_by)
    return _of_agreement if names and all(names) else str


def _of_agreement(text: str) -> str:
    def replaced(word: re.Match[str]) -> str:
        other = _OF_AGREEMENT.get(word[0].lower(), word[0])
        return other.capitalize() if word[0][0].isupper() else other

    return _WORD.sub(replaced, text)
