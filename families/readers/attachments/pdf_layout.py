"""The text of a PDF page as it stands on the page: line under line, and column under column.

A PDF stores pieces of text in any order, each with its place. PDFium gives the letters, and joins them into words in
the order of reading, also for scripts that run from right to left.
"""

import heapq
import math
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

# In heights of the text.
_BETWEEN_COLUMNS = 0.75
_BETWEEN_WORDS = 0.12
_BETWEEN_PARAGRAPHS = 1.8
_THICKEST_STRIKE = 3  # points
_WIDEST = 200  # characters


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def height(self) -> float:
        return max(self.top - self.bottom, 1)

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def turned(self, degrees: int) -> "Box":
        """Anticlockwise, about the page's corner."""
        sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
        x, y = (self.left + self.right) / 2, self.middle
        x, y = x * cosine - y * sine, x * sine + y * cosine
        across, up = (self.right - self.left) / 2, (self.top - self.bottom) / 2
        across, up = (up, across) if degrees % 180 == 90 else (across, up)
        return Box(x - across, y - up, x + across, y + up)

    def joined(self, other: "Box") -> "Box":
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def gap_to(self, other: "Box") -> float:
        return max(other.left - self.right, self.left - other.right) / min(self.height, other.height)

    def is_level_with(self, other: "Box") -> bool:
        return abs(self.middle - other.middle) < min(self.height, other.height) / 2


@dataclass(slots=True)
class _Phrase:
    text: str
    box: Box
    column: int = 0


def strikes_on(page: pdfium.PdfPage) -> list[Box]:
    """Lines that may strike text out: drawn ones, and a reviewer's. The page must not be flattened yet."""
    drawn = (Box(*path.get_bounds()) for path in page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1))
    strikes = [box for box in drawn if box.top - box.bottom <= _THICKEST_STRIKE < box.right - box.left]
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note, corners = raw.FPDFPage_GetAnnot(page, index), raw.FS_QUADPOINTSF()
        is_strike = raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_STRIKEOUT
        for number in range(raw.FPDFAnnot_CountAttachmentPoints(note) if is_strike else 0):
            raw.FPDFAnnot_GetAttachmentPoints(note, number, corners)
            strikes.append(Box(corners.x3, corners.y3, corners.x2, corners.y2))
        raw.FPDFPage_CloseAnnot(note)
    return strikes


def laid_out(page: pdfium.PdfPage, strikes: Sequence[Box]) -> tuple[str, bool]:
    """The text, and whether any was left out as struck. Text that runs another way follows the main text."""
    by_angle: defaultdict[int, list[_Phrase]] = defaultdict(list)
    letters, last_angle, space = list(_letters(page)), None, ""
    struck = _struck(letters, strikes)
    for index, (letter, box, angle) in enumerate(letters):
        if letter.isspace() or index in struck:
            if letter.isspace() and not space:
                space = " "
            continue
        phrases, box = by_angle[angle], box.turned(angle)
        last = phrases[-1] if angle == last_angle else None
        if last and (angle % 90 or (last.box.is_level_with(box) and last.box.gap_to(box) < _BETWEEN_COLUMNS)):
            last.text, last.box = last.text + space + letter, last.box.joined(box)
        else:
            phrases.append(_Phrase(letter, box))
        last_angle, space = angle, ""
    blocks = sorted(by_angle.values(), key=lambda phrases: -sum(len(phrase.text) for phrase in phrases))
    text = "\n\n".join(_text_of(_lines(phrases)) for phrases in blocks)
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace"), bool(struck)


def _letters(page: pdfium.PdfPage) -> Iterator[tuple[str, Box, int]]:
    """Each with its place, and the degrees by which it is turned clockwise."""
    text, visible = page.get_textpage(), Box(*page.get_bbox())
    for index in range(text.count_chars()):
        letter, box = chr(raw.FPDFText_GetUnicode(text, index)), Box(*text.get_charbox(index, loose=True))
        degrees = math.degrees(raw.FPDFText_GetCharAngle(text, index))
        upright = round(degrees / 90) * 90
        # Slanted letters, and the text layer of a crooked scan, are still on their lines.
        angle = upright if abs(degrees - upright) < 25 else round(degrees)
        is_seen = (
            box.left <= visible.right and box.right >= visible.left and visible.bottom <= box.middle <= visible.top
        )
        if is_seen or letter.isspace():
            # PDFium has two marks of its own for a hyphen at the end of a line.
            yield "-" if letter in "\x02\ufffe" else letter, box, angle % 360


def _struck(letters: Sequence[tuple[str, Box, int]], strikes: Sequence[Box]) -> set[int]:
    """A strike runs through the middle of its letters and ends with them. A table's rule runs on."""
    rows: defaultdict[int, list[int]] = defaultdict(list)
    for index, (letter, box, angle) in enumerate(letters if strikes else ()):
        if angle or letter.isspace():
            continue
        for level in range(round(box.middle - box.height / 5), round(box.middle + box.height / 5) + 1)[:50]:
            rows[level].append(index)
    struck: set[int] = set()
    for line in strikes:
        crossed = {n: letters[n][1] for n in rows[round(line.middle)]}
        crossed = {n: box for n, box in crossed.items() if line.left < (box.left + box.right) / 2 < line.right}
        if crossed:
            whole = reduce(Box.joined, crossed.values())
            if max(whole.left - line.left, line.right - whole.right) < whole.height:
                struck |= crossed.keys()
    return struck


def _lines(phrases: Sequence[_Phrase]) -> list[list[_Phrase]]:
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
            if (gap := line[-1].box.gap_to(phrase.box)) < _BETWEEN_COLUMNS:
                if abs(gap) > _BETWEEN_WORDS:
                    line[-1].text += " "
                line[-1].text += phrase.text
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
