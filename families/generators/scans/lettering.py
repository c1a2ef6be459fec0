"""Text in Pillow's built-in font, which is the same on every machine but has little beyond ASCII.

Accents, the inverted question mark and the currency signs are therefore composed here.
"""

import unicodedata
from functools import cache

from PIL import Image, ImageDraw, ImageFont

_EM = 100
"""Every letter is drawn once at this size, in a cell two ems square, and scaled down."""
_CELL, _LEFT, _BASELINE = 200, 40, 140
_SLANT = 0.2

# Strokes, from the middle of the letter's top.
_ACCENTS = {
    "\N{COMBINING ACUTE ACCENT}": [[(-4, -8), (12, -24)]],
    "\N{COMBINING TILDE}": [[(-19, -10), (-13, -18), (-6, -19), (6, -12), (13, -13), (19, -21)]],
    "\N{COMBINING DIAERESIS}": [[(-11, -9), (-11, -19)], [(11, -9), (11, -19)]],
}
# The letter that each is built on, and strokes from the start of the baseline.
_SIGNS = {
    "€": ("C", [[(-3, -43), (44, -43)], [(-3, -28), (41, -28)]]),
    "£": (
        "",
        [
            [(52, -58), (46, -66), (35, -68), (24, -64), (19, -53), (21, -24), (17, -12), (8, -4), (55, -4)],
            [(5, -35), (42, -35)],
        ],
    ),
}


def width_of(text: str, size: int) -> float:
    return sum(_advance(letter) for letter in text) * size / _EM


def write(image: Image.Image, x: float, y: int, text: str, size: int, style: str, ink: str | int) -> None:
    """From `x`, on the baseline `y`."""
    draw = ImageDraw.Draw(image)
    for letter in text:
        whole, third = divmod(round(x * 3), 3)
        if letter != " ":
            corner = (whole - _LEFT * size // _EM, y - _BASELINE * size // _EM)
            draw.bitmap(corner, _scaled(letter, size, style, third), fill=ink)
        x += _advance(letter) * size / _EM


@cache
def _font() -> ImageFont.FreeTypeFont:
    font = ImageFont.load_default(_EM)
    if not isinstance(font, ImageFont.FreeTypeFont):
        raise RuntimeError("This Pillow has no FreeType, so it cannot draw text. Install Pillow from its wheel.")
    return font


@cache
def _advance(letter: str) -> float:
    stand_in = {"€": "C", "£": "0", "¿": "?"}.get(letter) or unicodedata.normalize("NFD", letter)[0]
    # A little tracking keeps bold letters apart, and a wider space keeps words apart when blurred.
    return _font().getlength(stand_in) + (8 if letter == " " else 2)


@cache
def _scaled(letter: str, size: int, style: str, third: int) -> Image.Image:
    """Shifted by thirds of a pixel, since whole ones space small letters unevenly."""
    cell = _master(letter, style == "bold")
    if style in ("pen", "struck"):
        shear = (1, _SLANT, -_SLANT * _BASELINE, 0, 1, 0)
        cell = cell.transform(cell.size, Image.Transform.AFFINE, shear, Image.Resampling.BILINEAR)
    step, side = _EM / size, size * 17 // 10
    left = _LEFT - (_LEFT * size // _EM + third / 3) * step + _EM / 10
    top = _BASELINE - _BASELINE * size // _EM * step
    padded = cell.crop((-_EM // 10, 0, _CELL, _CELL))
    return padded.resize(
        (side, side), Image.Resampling.LANCZOS, (left, max(top, 0), left + side * step, top + side * step)
    )


@cache
def _master(letter: str, bold: bool) -> Image.Image:
    if letter == "¿":
        middle = (_LEFT + _advance("?") / 2, _BASELINE - 26)
        return _master("?", bold).rotate(180, center=middle)
    base, *accents = list(unicodedata.normalize("NFD", letter))
    base, strokes = _SIGNS.get(letter, (base, []))
    if not (base.isascii() and base.isprintable()) or any(accent not in _ACCENTS for accent in accents):
        raise ValueError(f"There is no glyph for {letter!r}. Compose one, or reword the page.")
    cell = Image.new("L", (_CELL, _CELL))
    draw = ImageDraw.Draw(cell)
    draw.text((_LEFT, _BASELINE), base, 255, _font(), "ls", stroke_width=2 if bold else 0)
    for accent in accents:
        if base == "i":
            draw.rectangle((0, 0, _CELL, _BASELINE - 56), 0)
        x, y = round(_font().getlength(base) / 2), -72 if base.isupper() else -54
        strokes = strokes + [[(x + dx, y + dy) for dx, dy in stroke] for stroke in _ACCENTS[accent]]
    for stroke in strokes:
        draw.line([(_LEFT + x, _BASELINE + y) for x, y in stroke], 255, 11 if bold else 7, "curve")
    return cell
