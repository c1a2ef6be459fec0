"""A picture as every engine can take it: PNG or JPEG, upright, opaque and no larger than the limit."""

import io

import PIL.Image
from PIL import ExifTags, ImageOps, ImageSequence

from families.family import FamilyError
from families.prompts import MAX_IMAGE_SIDE, Image

_PHOTOGRAPHS = ("JPEG", "MPO")


def read_picture(data: bytes, name: str, remarks: list[str]) -> list[Image]:
    try:
        with PIL.Image.open(io.BytesIO(data)) as picture:
            picture.load()
            is_large = max(picture.size) > MAX_IMAGE_SIDE
            is_turned = picture.getexif().get(ExifTags.Base.Orientation, 1) != 1
            is_plain = picture.mode in ("RGB", "L") and not picture.has_transparency_data
            if picture.format not in (*_PHOTOGRAPHS, "TIFF") and getattr(picture, "is_animated", False):
                remarks.append(f"{name}: only the first frame is shown.")
            if picture.format in ("PNG", "JPEG") and is_plain and not (is_large or is_turned):
                return [Image.of(data, "image/png" if picture.format == "PNG" else "image/jpeg")]
            # The frames of a TIFF are the pages of a scan.
            frames = ImageSequence.Iterator(picture) if picture.format == "TIFF" else [picture]
            as_jpeg = picture.format in _PHOTOGRAPHS
            return [encoded(_fitted(frame, name, remarks), as_jpeg=as_jpeg) for frame in frames]
    except (OSError, ValueError, TypeError, SyntaxError, EOFError, PIL.Image.DecompressionBombError):
        raise FamilyError(f"{name} is damaged, too large or not an image. Save it again as PNG or JPEG.") from None


def encoded(picture: PIL.Image.Image, *, as_jpeg: bool = False) -> Image:
    file = io.BytesIO()
    picture.save(file, "JPEG" if as_jpeg else "PNG", quality=92)
    return Image.of(file.getvalue(), "image/jpeg" if as_jpeg else "image/png")


def _fitted(frame: PIL.Image.Image, name: str, remarks: list[str]) -> PIL.Image.Image:
    picture = ImageOps.exif_transpose(frame)
    if picture.mode.startswith("I;16"):
        picture = picture.convert("I").point(lambda level: level / 256)  # a plain conversion clips to white
    if picture.has_transparency_data:
        # Engines drop the alpha channel, which leaves black ink on black.
        picture = PIL.Image.alpha_composite(PIL.Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    picture = picture.convert("RGB")
    picture.info.clear()
    if max(picture.size) > MAX_IMAGE_SIDE:
        picture.thumbnail((MAX_IMAGE_SIDE, MAX_IMAGE_SIDE), PIL.Image.Resampling.LANCZOS)
        remarks.append(f"{name}: scaled down to {MAX_IMAGE_SIDE:,} pixels on the longer side.")
    return picture
