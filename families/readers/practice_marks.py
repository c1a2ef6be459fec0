"""Read the mark with which an author says that a row is a practice case."""

from typing import Any

from families.family import FamilyError
from judges import exact_json

_YES = frozenset(
    "yes y true x 1 ✓ ✔ sí si sim ja oui tak да evet はい 是 verdadero verdadeiro wahr vrai vero practice train".split()  # noqa: SIM905
)
_NO = frozenset(
    "no n false 0 - não nein non nee nej nie нет hayır いいえ 否 falso falsch faux scored test".split()  # noqa: SIM905
)


def is_marked(place: str, title: str, value: Any) -> bool:
    """Read a practice mark. Another word is refused, since guessing would move cases into the score or out of it."""
    meaning = meaning_of(value)
    if meaning is None:
        raise FamilyError(
            f"{place}: {title} is {exact_json.brief(value, 40)}. Write yes for a practice case, and no or nothing for "
            "a scored one."
        )
    return meaning


def meaning_of(value: Any) -> bool | None:
    word = "" if value is None else str(value).strip().casefold()
    if word in _YES:
        return True
    if not word or word in _NO:
        return False
    return None
