"""From the order in which letters stand on a page to the order in which they are read, for Arabic and Hebrew."""

import re
import unicodedata
from collections.abc import Sequence

RIGHT_TO_LEFT = re.compile(
    "[\u05d0-\u05f2\u0620-\u064a\u066e-\u06d3\u06fa-\u08c9\ufb1d-\ufdcf\ufdf0-\ufdfb\ufe70-\ufefc]"
)
_SHAPED = re.compile("[\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc]+")
_BRACKETS = ("()", "[]", "{}")
# The patterns match a letter for each character: R and L for the two directions, 9 for a digit, and so on.
_CLASSES = {"R": "R", "AL": "R", "L": "L", "EN": "9", "AN": "9", "CS": ".", "ES": "-", "ET": "$", "WS": " "}
_NUMBER = r"(?:(?<![^ ])-)?\$*9+(?:[.-]9+)*[$%]*"
_LEFT_TO_RIGHT = re.compile(rf"(?:{_NUMBER}[^RL9]*)*+L(?:[^R]*[L9][$%]*)?|{_NUMBER}")


def is_mostly_right_to_left(text: str) -> bool:
    """By words, since Latin words have more letters."""
    words = re.findall(r"[^\W\d_]+", text)
    return 2 * sum(bool(RIGHT_TO_LEFT.match(word)) for word in words) > len(words)


def reading_order(shown: Sequence[str], *, is_page_right_to_left: bool) -> list[tuple[int, str]]:
    """`shown` runs from left to right. Give each character's place in it, and the character that it stands for."""
    classes = "".join(map(_class_of, shown))
    strong = re.sub("[^RL]", "", classes)
    if "R" not in strong:
        return list(enumerate(shown))
    text = "".join(shown)
    starts_with_a_label = re.search(r"[^\W\d]: ", RIGHT_TO_LEFT.split(text)[0])
    may_start_at_the_right = strong[-1] == "R" and (is_page_right_to_left or strong[0] == "R")
    if not starts_with_a_label and (may_start_at_the_right or is_mostly_right_to_left(text)):
        spans = [(0, len(shown))]
    else:
        spans = [span.span() for span in re.finditer(r"R(?:[^L]*R)?", classes)]
    order = list(range(len(shown)))
    for start, stop in spans:
        order[start:stop] = [start + place for place in _leftwards(classes[start:stop])]
    texts = [unshaped(shown[place]) for place in order]
    return list(zip(order, _with_brackets_turned(texts), strict=True))


def unshaped(text: str) -> str:
    """Some files store the joined form of a letter in the place of the letter."""
    return _SHAPED.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)


def _class_of(text: str) -> str:
    if any(text in pair for pair in _BRACKETS):
        return "("
    if text in "%٪":
        return "%"
    if unicodedata.category(text[0]) == "Mn" and "\u0591" <= text[0] <= "\u08ff":
        return "R"
    return "9" if len(text) > 1 else _CLASSES.get(unicodedata.bidirectional(text), "?")


def _leftwards(classes: str) -> list[int]:
    """Read from the right, but each number and each run of Latin words from its left."""
    order = list(range(len(classes)))
    for run in _LEFT_TO_RIGHT.finditer(classes):
        start, stop = run.span()
        if run[0].count("(") % 2 and classes[stop : stop + 1] == "(":
            stop += 1
        order[start:stop] = reversed(order[start:stop])
    return order[::-1]


def _with_brackets_turned(texts: list[str]) -> list[str]:
    """Files differ on whether a mirrored bracket is stored by its look. So one opens if it clings to what follows."""
    turned = list(texts)
    for pair in _BRACKETS:
        is_open = False
        for place in [place for place, text in enumerate(texts) if text in pair]:
            before, after = texts[place - 1] if place else " ", texts[place + 1] if place + 1 < len(texts) else " "
            ends = after in " .,:;،"
            is_open = not is_open if before.isspace() == ends else not ends
            turned[place] = pair[0] if is_open else pair[1]
    return turned
