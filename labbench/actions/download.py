"""A file that an action gives instead of writing it."""

from typing import NamedTuple


class Download(NamedTuple):
    name: str
    content: bytes
