"""A document, and the forms in which its text is searched and measured."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

Measure = Callable[[str], int]

# By the yardstick, English prose has over four bytes to a token and Spanish about three.
BYTES_PER_TOKEN = 3

_PUNCTUATION_TO_SPACES = bytes(byte if byte > 127 or chr(byte).isalnum() else ord(" ") for byte in range(256))


@dataclass(frozen=True, eq=False)
class Document:
    name: str
    """For messages. The model never sees it."""
    text: str
    tokens: int

    @cached_property
    def bare(self) -> str:
        return bare(self.text)


def bare(text: str) -> str:
    """The words alone. Two passages that differ only in case, accents or punctuation count as the same."""
    if not text.isascii():
        text = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
        text = re.sub(r"[^\x00-\x7f\w]", " ", text)
    # As bytes, which is several times faster than matching each word.
    return b" ".join(text.casefold().encode().translate(_PUNCTUATION_TO_SPACES).split()).decode()


def estimated_tokens(text: str) -> int:
    return -(-len(text.encode(errors="replace")) // BYTES_PER_TOKEN)
