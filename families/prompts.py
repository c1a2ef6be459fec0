"""A prompt is a text, or a list of texts and images in the order in which the model sees them."""

import hashlib
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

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


Part = str | Image


def frozen_prompt(parts: Sequence[Part]) -> tuple[str | list[Any], dict[str, Callable[[], bytes]]]:
    """The prompt as a case's material holds it, and its images by hash."""
    merged: list[Any] = []
    for part in parts:
        if isinstance(part, Image):
            merged.append({"image": part.hash, "media_type": part.media_type})
        elif merged and isinstance(merged[-1], str):
            merged[-1] += f"\n\n{part}"
        else:
            merged.append(part)
    images = {part.hash: part.load for part in parts if isinstance(part, Image)}
    return (merged if images else "".join(merged)), images


def text_of(content: str | Sequence[Any], image: str = "") -> str:
    """A message's content as text, with `image` in the place of each."""
    if isinstance(content, str):
        return content
    return "\n\n".join(filter(None, (part if isinstance(part, str) else image for part in content)))


def images_in(content: str | Sequence[Any]) -> list[str]:
    return [] if isinstance(content, str) else [part["image"] for part in content if not isinstance(part, str)]
