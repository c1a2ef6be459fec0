"""From a page's description, and nothing else, to a PNG."""

import io
import json
from typing import Any

from PIL import Image, ImageChops, ImageDraw, ImageFilter

from families.generators.dice import Dice
from families.generators.scans.lettering import width_of, write

_SIXTEEN_GREYS = [(tone + 8) // 17 * 17 for tone in range(256)]
_SHARE_BEFORE = {"left": 0, "centre": 0.5, "right": 1}


def render(description: str) -> bytes:
    page = json.loads(description)
    image = Image.new("L" if page["wear"]["grey"] else "RGB", (page["width"], page["height"]), "white")
    for mark in page["marks"]:
        _draw(image, mark)
    image, png = _worn(image, page["wear"]), io.BytesIO()
    # Few tones make a far smaller file, and every lab stores these.
    few = image.point(_SIXTEEN_GREYS) if image.mode == "L" else image.quantize(128, Image.Quantize.FASTOCTREE)
    few.save(png, "PNG", compress_level=3)
    return png.getvalue()


def _draw(image: Image.Image, mark: dict[str, Any]) -> None:
    draw = ImageDraw.Draw(image)
    match mark["kind"]:
        case "text":
            _text(image, mark)
        case "line":
            draw.line([tuple(point) for point in mark["points"]], mark["ink"], mark["width"], "curve")
        case "box":
            draw.rectangle(mark["edges"], mark["fill"], mark["ink"], 2 if mark["ink"] else 0)
        case "disc":
            draw.circle((mark["x"], mark["y"]), mark["radius"], mark["fill"])
        case "wedge":
            x, y, radius, (start, end) = mark["x"], mark["y"], mark["radius"], mark["degrees"]
            draw.pieslice(
                (x - radius, y - radius, x + radius, y + radius), start - 90, end - 90, mark["fill"], "white", 2
            )
        case "stamp":
            _stamp(image, mark)


def _text(image: Image.Image, mark: dict[str, Any]) -> None:
    y, size = mark["y"], mark["size"]
    width = width_of(mark["text"], size)
    left = mark["x"] - width * _SHARE_BEFORE[mark["align"]]
    write(image, left, y, mark["text"], size, mark["style"], mark["ink"])
    if mark["style"] == "struck":
        for rise in (size // 5, size * 2 // 5):
            ImageDraw.Draw(image).line((left - 6, y - rise, left + width + 8, y - rise - 3), mark["ink"], 2)


def _stamp(image: Image.Image, mark: dict[str, Any]) -> None:
    width, height, size = mark["width"], mark["height"], mark["size"]
    ink = Image.new("L", (width, height))
    ImageDraw.Draw(ink).rounded_rectangle((2, 2, width - 3, height - 3), 10, outline=210, width=4)
    write(ink, (width - width_of(mark["text"], size)) / 2, height // 2 + size * 3 // 8, mark["text"], size, "bold", 210)
    ink = ink.rotate(mark["tilt_degrees"], Image.Resampling.BICUBIC, expand=True)
    image.paste(mark["ink"], (mark["x"] - ink.width // 2, mark["y"] - ink.height // 2), ink)


def _worn(image: Image.Image, wear: dict[str, Any]) -> Image.Image:
    if wear["skew_tenths"]:
        image = image.rotate(wear["skew_tenths"] / 10, Image.Resampling.BILINEAR, fillcolor="#d0d0d0")
    if wear["blur_tenths"]:
        image = image.filter(ImageFilter.BoxBlur(wear["blur_tenths"] / 20))
    if not wear["shadow"]:
        return image
    shades = bytes(255 - wear["shadow"] * x // image.width for x in range(image.width))
    dirt = Image.frombytes("L", image.size, shades * image.height)
    draw, dice = ImageDraw.Draw(dirt), Dice("specks", wear["speck_seed"])
    for x in wear["streaks"]:
        draw.line((x, 0, x, image.height), 205)
    # Single pale pixels, so that none passes for a decimal point.
    for _ in range(wear["specks"]):
        y, x = divmod(dice.between(0, image.width * image.height - 1), image.width)
        draw.point((x, y), 140 + (x + y) % 60)
    return ImageChops.multiply(image, dirt.convert(image.mode))
