"""The text of a few letters that stand side by side: in their order of reading, with raised and lowered ones marked."""

import re
import unicodedata
from collections.abc import Sequence
from functools import reduce
from itertools import groupby

from families.readers import notation
from families.readers.attachments.pdf_geometry import Box, Letter
from families.readers.attachments.right_to_left import RIGHT_TO_LEFT, reading_order

# In heights of the text.
_BETWEEN_WORDS = 0.19
_TOUCHING = 0.12
_SAME_BASELINE = 0.04
_SMALLER = 0.88
_LONGEST_SCRIPT = 12  # letters
_LIGATURE = re.compile("ل[اأإآ]|ا?لله")


def text_of(letters: Sequence[Letter], *, is_page_right_to_left: bool | None) -> str:
    """The page's direction is None if it has only text that runs from left to right."""
    shown: list[str] = []
    scripts: list[int] = []
    marks = _scripts(letters)
    for place, letter in enumerate(letters):
        # PDFium puts a space wherever the baseline moves.
        is_at_script = place and marks[place] != marks[place - 1]
        if (
            place
            and letter.follows_space
            and not (is_at_script and letters[place - 1].box.gap_to(letter.box) < _TOUCHING)
        ):
            shown.append(" ")
            scripts.append(marks[place] if marks[place] == marks[place - 1] else 0)
        shown.append(letter.text)
        scripts.append(marks[place])
    ordered = list(enumerate(shown))
    if is_page_right_to_left is not None:
        ordered = reading_order(shown, is_page_right_to_left=is_page_right_to_left)
    pieces = []
    for script, run in groupby(ordered, key=lambda placed: scripts[placed[0]]):
        text = "".join(character for _, character in run)
        pieces.append(notation.raised(text) if script > 0 else notation.lowered(text) if script < 0 else text)
    return notation.settled("".join(pieces))


def from_the_left(line: Sequence[Letter]) -> list[Letter]:
    """Put a line's letters in the order in which they stand, and find its spaces anew.

    PDFium's own order is no guide where text runs both ways: it turns some words round, and not others.
    """
    bases = [letter for letter in line if not _is_accent(letter)]
    if len(bases) < len(line) and not any(RIGHT_TO_LEFT.match(letter.text) for letter in line):
        # The signs of Thai or Hindi do not stand in the order in which they are written.
        spaced = zip([line[0], *line], line, strict=False)
        return [
            letter._replace(follows_space=letter.follows_space or before.text == " ")
            for before, letter in spaced
            if letter.text != " "
        ]

    def place(letter: Letter) -> tuple[float, int]:
        """An accent follows its letter, and so comes left of it in Arabic or Hebrew."""
        if not (_is_accent(letter) and bases):
            return letter.box.centre, 0
        under = [base for base in bases if base.box.left - 0.1 <= letter.box.centre <= base.box.right]
        base = min(under or [base for base in bases if base.box.centre > letter.box.centre] or bases[-1:], key=_centre)
        return base.box.centre, -1 if letter.text >= "\u0591" else 1

    letters: list[Letter] = []
    is_after_space, edge = False, None
    for _, group in groupby(sorted(line, key=place), key=lambda letter: letter.box):
        # The letters of a ligature share a box, and come in either order.
        ligature = list(group)
        for letter in ligature[::-1] if _LIGATURE.fullmatch("".join(part.text for part in ligature)) else ligature:
            if letter.text == " ":
                is_after_space = True
                continue
            is_apart = edge is not None and letter.box.left - edge > _BETWEEN_WORDS * letter.box.height
            letters.append(letter._replace(follows_space=is_after_space or is_apart))
            is_after_space, edge = False, letter.box.right if edge is None else max(edge, letter.box.right)
    return letters


def _centre(letter: Letter) -> float:
    return letter.box.centre


def _is_accent(letter: Letter) -> bool:
    return unicodedata.category(letter.text[0]) == "Mn"


def _scripts(letters: Sequence[Letter]) -> list[int]:
    """Give 1 for each letter that is raised, -1 for each that is lowered, and otherwise 0."""
    runs = [[letters[0]]]
    for letter in letters[1:]:
        last = runs[-1][0]
        if _is_accent(letter) or abs(letter.baseline - last.baseline) <= _SAME_BASELINE * last.box.height:
            runs[-1].append(letter)
        else:
            runs.append([letter])
    if len(runs) == 1 or letters[0].angle % 90:
        return [0] * len(letters)
    marks, body = list[int](), None
    for place, run in enumerate(runs):
        neighbours = runs[max(place - 1, 0) : place] + runs[place + 1 : place + 2]
        is_attached = any(_box_of(run).gap_to(_box_of(other)) < _TOUCHING for other in neighbours)
        if body:
            script = _script(run, body, is_attached=is_attached)
        else:
            following = runs[place + 1 : place + 2]
            script = (
                _script(run, following[0], is_attached=is_attached)
                if following and _is_smaller(run, following[0])
                else 0
            )
        body = body if script else run
        marks += [script] * len(run)
    return marks


def _script(run: Sequence[Letter], body: Sequence[Letter], *, is_attached: bool) -> int:
    """What is typed into a form also sits off the line, but it does not touch its label."""
    shift = (run[0].baseline - body[0].baseline) / max(letter.box.height for letter in body)
    is_several_words = len(run) > 4 and any(letter.follows_space for letter in run[1:])
    if len(run) > _LONGEST_SCRIPT or is_several_words or _is_accent(run[0]):
        return 0
    if not _is_smaller(run, body):
        is_digits = re.fullmatch(r"[-−]?\d{1,2}", "".join(letter.text for letter in run))
        return (1 if shift > 0 else -1) if is_attached and is_digits and abs(shift) > 0.2 else 0
    if is_attached:
        return 1 if shift > 0.15 else -1 if shift < -0.05 else 0
    return int(len(run) <= 2 and shift > 0.25)


def _is_smaller(run: Sequence[Letter], body: Sequence[Letter]) -> bool:
    return max(letter.box.height for letter in run) < _SMALLER * max(letter.box.height for letter in body)


def _box_of(run: Sequence[Letter]) -> Box:
    return reduce(Box.joined, (letter.box for letter in run))
