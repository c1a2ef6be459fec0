"""The letters of a PDF page, without those that are struck out, and with each stacked fraction as one."""

import ctypes
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce

import pypdfium2 as pdfium
from pypdfium2 import raw

from families.readers import notation
from families.readers.attachments.pdf_geometry import Box, Letter
from families.readers.attachments.pdf_shapes import LARGEST_BOX
from families.readers.attachments.right_to_left import RIGHT_TO_LEFT
from families.readers.attachments.symbols import in_font, is_symbol_font

_THICKEST_STRIKE = 3  # points
_WIDEST_FRACTION = 15  # in heights of the text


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


def rules_on(page: pdfium.PdfPage) -> list[Box]:
    """The upright lines that may divide a table's cells, from left to right."""
    rules = []
    for path in page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1):
        box = Box(*path.get_bounds())
        is_check_box = box.width > _THICKEST_STRIKE and max(box.width, box.height) < LARGEST_BOX
        if box.height > 2 * _THICKEST_STRIKE and not is_check_box and raw.FPDFPath_CountSegments(path) <= 5:
            edges = [box.centre] if box.width <= _THICKEST_STRIKE else [box.left, box.right]
            rules += [box._replace(left=edge, right=edge) for edge in edges]
    return sorted(rules)


def letters_on(page: pdfium.PdfPage) -> tuple[list[Letter], int]:
    """Give them in the order in which they are stored, and the number whose font does not say what they are."""
    text, visible = page.get_textpage(), Box(*page.get_bbox())
    characters = [chr(raw.FPDFText_GetUnicode(text, index)) for index in range(text.count_chars())]
    has_right_to_left = bool(RIGHT_TO_LEFT.search("".join(characters)))
    has_symbols = any(is_symbol_font(font) for font in _fonts_on(page))
    letters, unmapped, follows_space = [], 0, False
    x, y = ctypes.c_double(), ctypes.c_double()
    for index, character in enumerate(characters):
        box = Box(*text.get_charbox(index, loose=True))
        is_seen = (
            box.left <= visible.right and box.right >= visible.left and visible.bottom <= box.middle <= visible.top
        )
        # On a page that runs both ways, a space counts by its place.
        is_placed_space = has_right_to_left and character == " " and box.right - box.left > box.height / 10
        if character.isspace() and not is_placed_space:
            follows_space = True
        elif is_seen:
            font = _font_of(text, index) if has_symbols else ""
            unmapped += raw.FPDFText_HasUnicodeMapError(text, index) == 1 and not is_symbol_font(font)
            # PDFium has two marks of its own for a hyphen at the end of a line.
            character = "-" if character in "\x02\ufffe" else character
            if "\uf000" <= character <= "\uf0ff" or "symbol" not in font.lower():
                character = in_font(character, font)
            degrees = math.degrees(raw.FPDFText_GetCharAngle(text, index))
            upright = round(degrees / 90) * 90
            # Slanted letters, and the text layer of a crooked scan, are still on their lines.
            angle = (upright if abs(degrees - upright) < 25 else round(degrees)) % 360
            raw.FPDFText_GetCharOrigin(text, index, x, y)
            baseline = y.value
            if angle:
                box, baseline = box.turned(angle), Box(x.value, y.value, x.value, y.value).turned(angle).middle
            if has_right_to_left:
                box = _of_full_height(box, baseline, text, index)
            letters.append(Letter(character, box, baseline, angle, follows_space))
            follows_space = False
    return letters, unmapped


def _fonts_on(page: pdfium.PdfPage) -> set[str]:
    names, name = set(), ctypes.create_string_buffer(200)
    for piece in page.get_objects([raw.FPDF_PAGEOBJ_TEXT]):
        raw.FPDFFont_GetBaseFontName(raw.FPDFTextObj_GetFont(piece), name, len(name))
        names.add(name.value.decode(errors="replace"))
    return names


def _font_of(text: pdfium.PdfTextPage, index: int) -> str:
    name = ctypes.create_string_buffer(200)
    raw.FPDFText_GetFontInfo(text, index, name, len(name), None)
    return name.value.decode(errors="replace")


def _of_full_height(box: Box, baseline: float, text: pdfium.PdfTextPage, index: int) -> Box:
    """A joined letter of Arabic often has only the box of its own ink."""
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text, index, matrix)
    size = raw.FPDFText_GetFontSize(text, index) * math.hypot(matrix.c, matrix.d)
    is_plausible = box.height / 3 < size < 30 * box.height
    return box._replace(bottom=baseline - 0.23 * size, top=baseline + 0.92 * size) if is_plausible else box


def crossed_by(lines: Sequence[Box], letters: Sequence[Letter]) -> tuple[list[Letter], bool]:
    """Apply the thin lines among the letters. Give the letters that are left, and whether any was struck out."""
    rows: defaultdict[int, list[int]] = defaultdict(list)
    for index, letter in enumerate(letters if lines else ()):
        if not (letter.angle or letter.text.isspace()):
            rows[round(letter.box.middle)].append(index)

    def near(line: Box, points: float) -> Iterator[tuple[int, Box]]:
        reach = min(round(points), 50)
        levels = range(round(line.middle) - reach, round(line.middle) + reach + 1)
        return ((index, letters[index].box) for level in levels for index in rows.get(level, ()))

    struck, replaced = set[int](), dict[int, Letter | None]()
    reach = max((letter.box.height for letter in letters), default=0) / 5 + 1
    for line in lines:
        level = {
            index: box for index, box in near(line, reach) if abs(box.middle - line.middle) <= box.height / 5 + 0.5
        }
        crossed = {index: box for index, box in level.items() if line.left < box.centre < line.right}
        if crossed:
            # A strike ends with its letters. A table's rule runs on.
            whole = reduce(Box.joined, crossed.values())
            if max(whole.left - line.left, line.right - whole.right) < whole.height:
                struck |= crossed.keys()
        elif beside := [letters[index] for index, box in level.items() if _is_beside(line, box)]:
            stacked = {
                index: box for index, box in near(line, beside[0].box.height) if line.left < box.centre < line.right
            }
            replaced |= _fraction(line, beside[0], {index: letters[index] for index in sorted(stacked)})
    kept = (replaced.get(index, letter) for index, letter in enumerate(letters) if index not in struck)
    return [letter for letter in kept if letter], bool(struck)


def _is_beside(line: Box, box: Box) -> bool:
    is_short = line.right - line.left < _WIDEST_FRACTION * box.height
    return is_short and max(box.left - line.right, line.left - box.right) < box.height


def _fraction(bar: Box, neighbour: Letter, stacked: dict[int, Letter]) -> dict[int, Letter | None]:
    """The bar is level with the text beside it, unlike the rule under a sum, and as wide as what it divides."""
    above = [letter for letter in stacked.values() if letter.box.middle > bar.middle]
    below = [letter for letter in stacked.values() if letter.box.middle < bar.middle]
    if not (above and below):
        return {}
    boxes = [reduce(Box.joined, (letter.box for letter in half)) for half in (above, below)]
    leeway = neighbour.box.height / 2
    is_centred = all(abs(box.centre - bar.centre) < leeway / 2 for box in boxes)
    if not is_centred or bar.right - bar.left - max(box.right - box.left for box in boxes) > 2 * leeway:
        return {}
    texts = (
        "".join(" " + letter.text if letter.follows_space else letter.text for letter in half)
        for half in (above, below)
    )
    box = neighbour.box._replace(left=bar.left, right=bar.right)
    return dict.fromkeys(stacked) | {min(stacked): Letter(notation.fraction(*texts), box, neighbour.baseline, 0, True)}
