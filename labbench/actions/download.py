"""An action can give a file instead of writing it."""

from typing import NamedTuple


class Download(NamedTuple):
    name: str
    content: bytes
