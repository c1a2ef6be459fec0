"""A path names a part of an answer, as `lines.0.price` does. The empty one is the whole answer."""

import re
from collections.abc import Iterable

_INDEX = re.compile(r"(?:^|\.)[0-9]+(?=\.|$)")


def within(parent: str, name: str) -> str:
    return f"{parent}.{name}" if parent else name


def without_indexes(path: str) -> str:
    return _INDEX.sub("", path).lstrip(".")


def is_under(path: str, fields: Iterable[str]) -> bool:
    return any(name in ("", path) or path.startswith(f"{name}.") for name in fields)
