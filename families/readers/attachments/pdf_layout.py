"""The text of a PDF page as it stands on the page: line under line, and column under column.

A PDF stores pieces of text in any order, each with its place. A page in Arabic or Hebrew is mirrored, so that its first
column comes first.
"""

import heapq
import statistics
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from families.readers.attachments.pdf_geometry import Box, Letter
from families.readers.attachments.pdf_phrases import from_the_left, text_of
from families.readers.attachments.right_to_left import RIGHT_TO_LEFT, is_mostly_right_to_left

# In heights of the text.
_BETWEEN_COLUMNS = 0.75
_BETWEEN_WORDS = 0.12
_BETWEEN_PARAGRAPHS = 1.8
_WIDEST = 200  # characters


@dataclass(slots=True)
class _Phrase:
    letters: list[Letter]
    box: Box
    text: str = ""
    column: int = 0


def laid_out(letters: Sequence[Letter], rules: Sequence[Box]) -> str:
    """Text that runs another way follows the main text."""
    is_right_to_left = None
    if RIGHT_TO_LEFT.search("".join(letter.text for letter in letters)):
        letters = _by_their_places(letters)
        stored = "".join(f" {letter.text}" if letter.follows_space else letter.text for letter in letters)
        is_right_to_left = is_mostly_right_to_left(stored)
    blocks = sorted(_phrases(letters, rules), key=lambda phrases: -sum(len(phrase.letters) for phrase in phrases))
    texts = []
    for phrases in blocks:
        lines = _lines(phrases, rules)
        for line in lines:
            for phrase in line:
                phrase.text = text_of(phrase.letters, is_page_right_to_left=is_right_to_left)
                if is_right_to_left:
                    phrase.box = phrase.box._replace(left=-phrase.box.right, right=-phrase.box.left)
        texts.append(_text_of([line[::-1] for line in lines] if is_right_to_left else lines))
    return "\n\n".join(texts).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _by_their_places(letters: Sequence[Letter]) -> list[Letter]:
    stored_at = {id(letter): place for place, letter in enumerate(letters)}
    lines: list[list[Letter]] = []
    slanted = [letter for letter in letters if letter.angle % 90]
    upright = [letter for letter in letters if not letter.angle % 90]
    for letter in sorted(upright, key=lambda letter: (letter.angle, -round(letter.box.middle, 1))):
        first = lines[-1][0] if lines else None
        if first and first.angle == letter.angle and _is_on_one_line(first.box, letter.box):
            lines[-1].append(letter)
        else:
            lines.append([letter])
    for line in lines:
        line.sort(key=lambda letter: stored_at[id(letter)])
    return [*(letter for line in lines for letter in from_the_left(line)), *slanted]


def _is_on_one_line(one: Box, other: Box) -> bool:
    """A small letter may be raised by most of its height."""
    leeway = 0.7 if min(one.height, other.height) < 0.88 * max(one.height, other.height) else 0.5
    return abs(one.middle - other.middle) < leeway * min(one.height, other.height)


def _phrases(letters: Sequence[Letter], rules: Sequence[Box]) -> list[list[_Phrase]]:
    """Join the letters that follow each other both in the file and on the page. Give a list for each angle."""
    by_angle: defaultdict[int, list[_Phrase]] = defaultdict(list)
    last_angle = None
    for letter in letters:
        phrases, box = by_angle[letter.angle], letter.box
        last = phrases[-1] if letter.angle == last_angle else None
        if last and (letter.angle % 90 or (_continues(last, box) and not _is_divided(last, letter, rules))):
            last.letters.append(letter)
            last.box = last.box.joined(box)
        else:
            phrases.append(_Phrase([letter], box))
        last_angle = letter.angle
    return list(by_angle.values())


def _continues(phrase: _Phrase, box: Box) -> bool:
    gap, previous = phrase.box.gap_to(box), phrase.letters[-1].box
    if box.right <= phrase.box.left:
        return False
    if phrase.box.is_level_with(box):
        return gap < _BETWEEN_COLUMNS
    return abs(box.left - previous.right) < box.height / 2 and _is_on_one_line(previous, box)


def _is_divided(phrase: _Phrase, letter: Letter, rules: Sequence[Box]) -> bool:
    """In a tight table, only a line tells the gap between two cells from a space."""
    if letter.angle or letter.box.left - phrase.box.right < _BETWEEN_WORDS * letter.box.height:
        return False
    start, stop = (bisect(rules, edge, key=lambda rule: rule.left) for edge in (phrase.box.right, letter.box.left))
    return any(rule.bottom < letter.box.middle < rule.top for rule in rules[start:stop])


def _lines(phrases: Sequence[_Phrase], rules: Sequence[Box]) -> list[list[_Phrase]]:
    level: list[list[_Phrase]] = []
    for phrase in sorted(phrases, key=lambda phrase: -phrase.box.middle):
        if not (level and level[-1][0].box.is_level_with(phrase.box)):
            level.append([])
        level[-1].append(phrase)
    lines = []
    for group in level:
        first, *others = sorted(group, key=lambda phrase: phrase.box.left)
        lines.append(line := [first])
        for phrase in others:
            gap, (start, *rest) = line[-1].box.gap_to(phrase.box), phrase.letters
            if gap < _BETWEEN_COLUMNS and not _is_divided(line[-1], start, rules):
                line[-1].letters += [start._replace(follows_space=abs(gap) > _BETWEEN_WORDS), *rest]
                line[-1].box = line[-1].box.joined(phrase.box)
            else:
                line.append(phrase)
    return lines


def _text_of(lines: list[list[_Phrase]]) -> str:
    """A phrase starts after every one that is left of it on any line, so an empty cell keeps its room."""
    phrases = sorted((phrase for line in lines for phrase in line), key=lambda phrase: phrase.box.left)
    height, margin = statistics.median(phrase.box.height for phrase in phrases), phrases[0].box.left
    ends: list[tuple[float, int]] = []
    free = 0
    for phrase in phrases:
        while ends and ends[0][0] <= phrase.box.left:
            free = max(free, heapq.heappop(ends)[1])
        # Half as wide as on the page keeps the distances apart, and costs fewer tokens.
        phrase.column = max(free, min(round((phrase.box.left - margin) / height), _WIDEST))
        heapq.heappush(ends, (phrase.box.right, phrase.column + len(phrase.text) + 2))
    written = []
    for above, line in zip([lines[0], *lines], lines, strict=False):
        if above[0].box.middle - line[0].box.middle > _BETWEEN_PARAGRAPHS * line[0].box.height:
            written.append("")
        written.append(reduce(lambda text, phrase: text.ljust(phrase.column) + phrase.text, line, ""))
    return "\n".join(written)
