"""Images in a prompt. A case names each by a hash, and its bytes are stored beside the edition's content."""

import hashlib
import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self

MAX_IMAGE_SIDE = 2048
"""In pixels. The context search proves its memory on an image of this size, so none may be larger."""

MediaType = Literal["image/png", "image/jpeg"]


@dataclass(frozen=True, slots=True)
class Image:
    hash: str
    media_type: MediaType
    load: Callable[[], bytes]

    @classmethod
    def of(cls, data: bytes, media_type: MediaType) -> Self:
        return cls(hashlib.sha256(data).hexdigest(), media_type, lambda: data)

    @classmethod
    def drawn(cls, description: str, render: Callable[[], bytes]) -> Self:
        """A PNG that is known by what is drawn, since its pixels vary with the font library. A lab keeps its first."""
        return cls(hashlib.sha256(f"drawing\n{description}".encode()).hexdigest(), "image/png", render)


def largest_image() -> Image:
    from PIL.Image import new

    file = io.BytesIO()
    new("RGB", (MAX_IMAGE_SIDE, MAX_IMAGE_SIDE), "white").save(file, "PNG")
    return Image.of(file.getvalue(), "image/png")
