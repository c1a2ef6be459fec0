"""Plain values as one line of JSON, with tags for what JSON lacks.

Only data crosses. A subclass is read through its base's own methods, so no comparison that delivered code defines is
ever asked for its opinion.
"""

import json
import sys
from collections.abc import Callable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_AS_THEY_ARE = frozenset({str, bool, type(None)})
_LONG = 4096
_EXACT = 2**53
_INFINITY = float("inf")
# By tag: the module, the class, and the methods that write it as text and read it back.
_SPELLED = {
    "$decimal": ("decimal", "Decimal", "__str__", "__call__"),
    "$fraction": ("fractions", "Fraction", "__str__", "__call__"),
    "$datetime": ("datetime", "datetime", "isoformat", "fromisoformat"),
    "$date": ("datetime", "date", "isoformat", "fromisoformat"),
    "$time": ("datetime", "time", "isoformat", "fromisoformat"),
    "$path": ("pathlib", "Path", "__str__", "__call__"),
}
_COLLECTIONS = {"$tuple": tuple, "$set": set, "$frozenset": frozenset}
_write = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def name_type(value: object) -> "Any":
    return {"$other": type(value).__name__}


def dumps(value: object, other: "Callable[[Any], Any]" = name_type) -> str:
    """`other` says what stands for anything that is not plain data."""
    return _write(_tagged(value, other))


def loads(text: str, other: "Callable[[str, Any], Any]" = lambda tag, content: Other(tag, content)) -> "Any":
    if '"$' not in text:
        return json.loads(text)  # several times quicker than with a hook

    def untag(entry: "dict[str, Any]") -> "Any":
        if len(entry) != 1 or not (tag := next(iter(entry))).startswith("$"):
            return entry
        content = entry[tag]
        if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](content)
        if tag in _SPELLED:
            module, name, _, read = _SPELLED[tag]
            kind = getattr(__import__(module), name)
            return kind(content) if read == "__call__" else getattr(kind, read)(content)
        if tag == "$timedelta":
            return __import__("datetime").timedelta(*content)
        return _READERS[tag](content) if tag in _READERS else other(tag, content)

    return json.loads(text, object_hook=untag)


class Other:
    """What arrived in the place of data. It equals nothing."""

    def __init__(self, tag: str, content: object) -> None:
        self._text = f"<{content} object>" if tag == "$other" else "<a long value>"

    def __repr__(self) -> str:
        return self._text


def needs_digest(value: object) -> bool:
    """Whether a value is too long to keep, and has nothing that is compared with a tolerance or in any order."""
    is_long = isinstance(value, str | list | tuple) and len(value) > _LONG
    return _is_exact(value) and (is_long or len(dumps(value)) > _LONG)


def _is_exact(value: "Any") -> bool:
    if type(value) in (list, tuple):
        return all(map(_is_exact, value))
    return type(value) in (str, int, bool) or (type(value) is float and value.is_integer())


def digest(value: object) -> str:
    """A line that stands for a long value. Equal values give the same one, be their whole numbers ints or floats."""
    import hashlib

    return _write({"$sha256": hashlib.sha256(_canonical(value)).hexdigest()})


def _canonical(value: "Any") -> bytes:
    if type(value) is str:
        return b"s" + value.encode(errors="surrogatepass")
    if type(value) is list and set(map(type, value)) <= {int, float, bool} and max(map(abs, value), default=0) < _EXACT:
        from array import array

        packed = array("d", value).tobytes()  # far quicker than text, for lists of millions
        has_minus_zero = array("d", [-0.0]).tobytes() in packed
        return b"n" + (array("d", [number + 0.0 for number in value]).tobytes() if has_minus_zero else packed)
    return b"j" + dumps(_whole(value)).encode()


def _whole(value: "Any") -> "Any":
    if type(value) in (list, tuple):
        return type(value)(map(_whole, value))
    return int(value) if type(value) is bool or (type(value) is float and value.is_integer()) else value


def _tagged(value: "Any", other: "Callable[[Any], Any]") -> "Any":
    kind = type(value)
    if kind in _AS_THEY_ARE:
        return value
    if issubclass(kind, int):
        number = int.__int__(value)
        # Python refuses to write a very long number in decimal, and JavaScript would round it.
        return number if -_EXACT < number < _EXACT else {"$int": hex(number)}
    if issubclass(kind, float):
        real = float.__float__(value)
        return real if -_INFINITY < real < _INFINITY else {"$float": _write(real)}
    if issubclass(kind, list):
        return [_tagged(item, other) for item in list.__iter__(value)]
    if issubclass(kind, dict):
        pairs = [[_tagged(key, other), _tagged(item, other)] for key, item in dict.items(value)]
        is_object = all(type(key) is str and not key.startswith("$") for key, _ in pairs)
        return dict(pairs) if is_object else {"$dict": pairs}
    return _rarer(value, kind, other)


def _rarer(value: "Any", kind: type, other: "Callable[[Any], Any]") -> "Any":
    for tag, base in _COLLECTIONS.items():
        if issubclass(kind, base):
            return {tag: [_tagged(item, other) for item in base.__iter__(value)]}
    if issubclass(kind, str):
        return str.__str__(value)
    if issubclass(kind, bytes | bytearray):
        return {"$bytes": memoryview(value).hex()}
    for tag, (module, name, write, _) in _SPELLED.items():
        if module in sys.modules and issubclass(kind, spelled := getattr(sys.modules[module], name)):
            return {tag: getattr(spelled, write)(value)}
    if "datetime" in sys.modules and kind is sys.modules["datetime"].timedelta:
        return {"$timedelta": [value.days, value.seconds, value.microseconds]}
    return other(value)


_READERS: "dict[str, Callable[[Any], Any]]" = {
    "$int": lambda digits: int(digits, 16),
    "$float": float,
    "$bytes": bytes.fromhex,
    "$dict": dict,
}
