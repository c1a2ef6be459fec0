"""A picture as every engine can take it: PNG or JPEG, upright, opaque and no larger than the limit."""

import hashlib
import io
from collections.abc import Iterator
from numbers import Real
from typing import Any

import pi_heif
import PIL.Image
from PIL import ExifTags, ImageChops, ImageOps, ImageSequence

from families.family import FamilyError
from families.prompts import MAX_IMAGE_SIDE, Image
from families.readers import limits

_PHOTOGRAPHS = ("JPEG", "MPO", "HEIF")
_GROWTH = 2
_SMALL_BYTES = 16_000
_FAINT_COLOUR = 24
_MOST_STRETCH = 8
_SIDEWAYS = (5, 6, 7, 8)  # orientations


def read_picture(data: bytes, name: str, remarks: list[str]) -> list[Image]:
    pi_heif.register_heif_opener()
    try:
        with PIL.Image.open(io.BytesIO(data)) as picture:
            frame_count = getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
            limits.require(name, frame_count, limits.PAGES, "pages")
            require_pixels(name, picture.size)
            if picture.format != "TIFF":  # loading would turn its first page, and forget that it did
                picture.load()
            is_large = max(picture.size) > MAX_IMAGE_SIDE
            is_turned = picture.getexif().get(ExifTags.Base.Orientation, 1) != 1
            # A download names its pictures by their hashes. They were prepared here, some with four greys.
            modes = ("RGB", "L", "P") if hashlib.sha256(data).hexdigest() in name else ("RGB", "L")
            is_plain = picture.mode in modes and not picture.has_transparency_data
            if picture.format not in (*_PHOTOGRAPHS, "TIFF") and getattr(picture, "is_animated", False):
                remarks.append(f"{name}: only the first frame is shown.")
            if (
                picture.format in ("PNG", "JPEG")
                and is_plain
                and not (is_large or is_turned)
                and _stretch(picture) == 1
            ):
                return [Image.of(data, "image/png" if picture.format == "PNG" else "image/jpeg")]
            # The frames of a TIFF are the pages of a scan.
            frames = ImageSequence.Iterator(picture) if picture.format == "TIFF" else [picture]
            share, is_lossy = len(data) / frame_count, picture.format in _PHOTOGRAPHS
            return [encoded(_fitted(frame, name, remarks), share, is_lossy=is_lossy) for frame in frames]
    except PIL.Image.DecompressionBombError:
        require_pixels(name, (limits.PIXELS, 2))
        raise
    except (OSError, ValueError, TypeError, SyntaxError, EOFError, RuntimeError):
        raise FamilyError(f"{name} is damaged or is not an image. Save it again as PNG or JPEG.") from None


def require_pixels(name: str, size: tuple[int, int]) -> None:
    limits.require(name, size[0] * size[1], limits.PIXELS, "pixels in one image", "Save it at a lower resolution.")


def encoded(picture: PIL.Image.Image, source_bytes: float, *, is_lossy: bool = False) -> Image:
    """In the most faithful form that is at most twice as large as its source, or else in the smallest."""
    tried = []
    for form, options in _forms(picture, is_lossy=is_lossy):
        form.save(file := io.BytesIO(), **options)
        tried.append((file.getvalue(), options["format"]))
        if file.tell() <= max(_GROWTH * source_bytes, _SMALL_BYTES):
            break
    data, name = min(tried, key=lambda each: len(each[0]))
    return Image.of(data, "image/jpeg" if name == "JPEG" else "image/png")


def _forms(picture: PIL.Image.Image, *, is_lossy: bool) -> Iterator[tuple[PIL.Image.Image, dict[str, Any]]]:
    if not is_lossy:
        yield picture, {"format": "PNG"}
    for quality in (90, 75, 55):
        yield picture, {"format": "JPEG", "quality": quality, "optimize": True}
    # A black and white scan is far smaller than any JPEG of it. Four greys keep the edges of its letters.
    grey = picture.convert("L")
    if not any(ImageChops.difference(picture, grey.convert("RGB")).convert("L").histogram()[_FAINT_COLOUR:]):
        levels = grey.point(lambda level: round(level / 85))
        levels.putpalette([85 * level for level in range(4) for _ in "rgb"])
        yield levels, {"format": "PNG", "bits": 2}


def _stretch(frame: PIL.Image.Image) -> float:
    """How much taller than wide its pixels are once it is upright. A fax has 204 to the inch across, and 98 down."""
    tags = frame.getexif()
    in_tags = tags.get(ExifTags.Base.XResolution), tags.get(ExifTags.Base.YResolution)
    # A TIFF's `info` may still be that of the page before.
    in_header = [] if frame.format == "TIFF" else [frame.info.get(key) for key in ("dpi", "jfif_density", "aspect")]
    for resolution in (*in_header, in_tags):
        if isinstance(resolution, tuple) and all(isinstance(dots, Real) and float(dots) > 0 for dots in resolution):
            stretch = float(resolution[0]) / float(resolution[1])
            if 1.02 < max(stretch, 1 / stretch) <= _MOST_STRETCH:
                return 1 / stretch if tags.get(ExifTags.Base.Orientation) in _SIDEWAYS else stretch
    return 1


def _fitted(frame: PIL.Image.Image, name: str, remarks: list[str]) -> PIL.Image.Image:
    require_pixels(name, frame.size)
    stretch = _stretch(frame)
    frame.load()
    picture = ImageOps.exif_transpose(frame)
    if picture.mode.startswith("I;16"):
        picture = picture.convert("I").point(lambda level: level / 256)  # a plain conversion clips to white
    if picture.has_transparency_data:
        # Engines drop the alpha channel, which leaves black ink on black.
        picture = PIL.Image.alpha_composite(PIL.Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    picture = picture.convert("RGB")
    picture.info.clear()
    if stretch != 1:
        width, height = picture.width * max(1 / stretch, 1), picture.height * max(stretch, 1)
        scale = min(MAX_IMAGE_SIDE / max(width, height), 1)
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        picture = picture.resize(size, PIL.Image.Resampling.LANCZOS)
        remarks.append(f"{name}: its resolution differs across and down, so it is stretched to its true shape.")
    elif max(picture.size) > MAX_IMAGE_SIDE:
        picture.thumbnail((MAX_IMAGE_SIDE, MAX_IMAGE_SIDE), PIL.Image.Resampling.LANCZOS)
        remarks.append(f"{name}: scaled down to {MAX_IMAGE_SIDE:,} pixels on the longer side.")
    return picture
