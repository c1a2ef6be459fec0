"""A prompt is a text, or a list of texts and images in the order in which the model sees them."""

from collections.abc import Callable, Sequence
from typing import Any

from families.images import Image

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
