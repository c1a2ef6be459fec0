"""A PDF page's check boxes and ticks, as letters among its text."""

import ctypes
from collections import Counter
from collections.abc import Sequence

import pypdfium2 as pdfium
from pypdfium2 import raw

from families.readers import limits
from families.readers.attachments.pdf_geometry import Box, Letter
from families.readers.attachments.pdf_shapes import Drawn, drawn_on

_SMALLEST_SOLID, _SAME_SIZE = 7, 1.6  # points
_LARGEST_BULLET = 0.42  # in heights of the text
_DOTS_PER_POINT, _MOST_DOTS = 3, 4000
_DARK, _FAINT = 175, 15  # levels of grey
_TICKS = set("xX×✓✔✗✘✕✖☒☑√●•■")
_EMPTY_BOXES = set("☐□❏❐❑❒◻○")


def fields_on(document: pdfium.PdfDocument, page: pdfium.PdfPage) -> dict[Box, bool]:
    """Give the form's check boxes and radio buttons, and whether each is on. The page must not be flattened yet."""
    fields = {}
    for index in range(raw.FPDFPage_GetAnnotCount(page) if document.formenv else 0):
        note, place = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        kind = raw.FPDFAnnot_GetFormFieldType(document.formenv, note)
        is_hidden = raw.FPDFAnnot_GetFlags(note) & raw.FPDF_ANNOT_FLAG_HIDDEN
        if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON) and not is_hidden:
            raw.FPDFAnnot_GetRect(note, place)
            box = Box(place.left, min(place.bottom, place.top), place.right, max(place.bottom, place.top))
            state = ctypes.create_string_buffer(200)
            raw.FPDFAnnot_GetStringValue(note, b"AS", ctypes.cast(state, ctypes.POINTER(raw.FPDF_WCHAR)), len(state))
            shown = state.raw.decode("utf-16-le", "replace").strip("\0")
            fields[box] = shown != "Off" if shown else bool(raw.FPDFAnnot_IsChecked(document.formenv, note))
        raw.FPDFPage_CloseAnnot(note)
    return fields


def with_marks(page: pdfium.PdfPage, letters: list[Letter], fields: dict[Box, bool]) -> list[Letter]:
    """Add ☐, ☒, ✓ and ✗ for what is drawn among the text. They replace a letter that serves as a tick."""
    angle = Counter(letter.angle for letter in letters).most_common(1)[0][0]
    drawn = drawn_on(page, angle)
    places = [letter.box.turned(-letter.angle) for letter in letters]
    placed = list(zip(places, letters, strict=True))
    ticks = [*drawn.ticks, *(place for place, letter in placed if letter.text in _TICKS)]
    # A frame with other text in it is a cell, or one place of a number.
    words = [place for place, letter in placed if letter.text not in _TICKS and letter.text not in (*_EMPTY_BOXES, " ")]
    frames: list[Box] = []
    for box in sorted([*drawn.squares, *drawn.possible_boxes], key=lambda box: -box.height):
        if not any(map(box.holds, words)) and not any(other.holds(box) for other in (*fields, *frames)):
            frames.append(box)
    marks = {box: "☒" if is_on else "☐" for box, is_on in fields.items()} | _by_their_ink(page, frames, drawn, ticks)
    for place in [place for place, letter in placed if letter.text in _EMPTY_BOXES]:
        if any(map(place.holds, ticks)) and not any(box.holds(place) for box in marks):
            marks[place] = "☒"
    marks |= {at: sign for at, sign in drawn.ticks.items() if not any(box.holds(at) or at.holds(box) for box in marks)}
    added = {box: mark for box, sign in marks.items() if (mark := _as_letter(sign, box.turned(angle), angle, letters))}
    kept = [letter for place, letter in placed if _is_of_a_word(letter) or not any(box.holds(place) for box in added)]
    return _merged(kept, list(added.values()))


def _is_of_a_word(letter: Letter) -> bool:
    return letter.text.isalnum() and letter.text not in _TICKS


def _as_letter(sign: str, box: Box, angle: int, letters: Sequence[Letter]) -> Letter | None:
    """None if it is far from any line of text, or as small as a bullet."""
    near = [
        letter for letter in letters if letter.angle == angle and abs(letter.box.middle - box.middle) < 2 * box.height
    ]
    if not near:
        return None
    level = [letter for letter in near if letter.box.is_level_with(box)]
    neighbour = min(level or near, key=lambda letter: abs(letter.box.centre - box.centre))
    if box.height < _LARGEST_BULLET * neighbour.box.height:
        return None
    if level:
        return Letter(sign, neighbour.box._replace(left=box.left, right=box.right), neighbour.baseline, angle, True)
    return Letter(sign, box, box.bottom, angle, True)


def _merged(letters: list[Letter], marks: list[Letter]) -> list[Letter]:
    """Put each mark before the letter on its right, since it may stand between the words of a phrase."""
    before: dict[int, list[Letter]] = {}
    for mark in sorted(marks, key=lambda mark: mark.box.left):
        following = [
            (letter.box.left, index)
            for index, letter in enumerate(letters)
            if letter.angle == mark.angle and letter.box.centre > mark.box.centre and letter.box.is_level_with(mark.box)
        ]
        index = min(following)[1] if following else len(letters)
        # A field that overlaps its label must not split it.
        while 0 < index < len(letters) and _touches(letters[index - 1], letters[index]):
            index -= 1
        before.setdefault(index, []).append(mark)
    merged = []
    for index, letter in enumerate(letters):
        merged += [*before[index], letter._replace(follows_space=True)] if index in before else [letter]
    return merged + before.get(len(letters), [])


def _touches(letter: Letter, following: Letter) -> bool:
    return not following.follows_space and " " not in letter.text and abs(following.box.left - letter.box.right) < 1


def _by_their_ink(page: pdfium.PdfPage, frames: Sequence[Box], drawn: Drawn, ticks: Sequence[Box]) -> dict[Box, str]:
    """Look into each frame, since there are many ways to draw a mark."""
    pictures = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]) if frames else ()
    if not frames or any(
        width * height > limits.PIXELS for width, height in (image.get_px_size() for image in pictures)
    ):
        return {}
    bitmap = page.render(scale=min(_DOTS_PER_POINT, _MOST_DOTS / max(page.get_size())), grayscale=True)
    picture, places = bitmap.to_pil().convert("L"), bitmap.get_posconv(page)

    def greys(box: Box, left: float, bottom: float, right: float, top: float) -> bytes:
        """Those of a part of the box, which is given in shares of its size."""
        corners = [(box.left + x * box.width, box.bottom + y * box.height) for x, y in ((left, bottom), (right, top))]
        across, down = zip(*(places.to_bitmap(*corner) for corner in corners), strict=True)
        return bytes(picture.crop((min(across), min(down), max(across) + 1, max(down) + 1)).tobytes())

    sides = ((-0.15, 0.45, 0.2, 0.55), (0.8, 0.45, 1.15, 0.55), (0.45, -0.15, 0.55, 0.2), (0.45, 0.8, 0.55, 1.15))
    shares = {}
    for box in frames:
        if all(max(edge := greys(box, *side)) - min(edge) > _FAINT for side in sides):
            inside = greys(box, 0.25, 0.25, 0.75, 0.75)
            shares[box] = sum(grey < _DARK for grey in inside) / len(inside)
    marks = {box: "☐" for box, dark in shares.items() if dark < 0.04 and not any(map(box.holds, ticks))}
    empty_heights = [box.height for box in marks]
    for box in [box for box in shares if box not in marks]:
        # Without an empty box of its size, it may be an icon, a bullet or a chart's key.
        has_empty_peer = any(abs(height - box.height) < _SAME_SIZE for height in empty_heights)
        is_solid = shares[box] > 0.97
        if has_empty_peer or any(map(box.holds, ticks)) or (box in drawn.squares and not is_solid):
            marks[box] = "☒"
        elif is_solid and box.height >= _SMALLEST_SOLID:
            marks[box] = "■"
    return marks
