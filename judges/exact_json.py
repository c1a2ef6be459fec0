"""JSON in which numbers keep their digits and `true` is not `1`."""

import json
from decimal import Decimal, InvalidOperation
from typing import Any, NoReturn, Self

MAX_DEPTH = 100


class Number(Decimal):
    """A decimal that remembers how it was written, which `Decimal` does not do for `0.0000001` or `1e3`."""

    __slots__ = ("text",)
    text: str

    def __new__(cls, text: str) -> Self:
        try:
            number = super().__new__(cls, text)
        except InvalidOperation:
            raise ValueError(f"the exponent of {text[:40]} is too large") from None
        number.text = text
        return number


class TooDeepError(ValueError):
    def __init__(self) -> None:
        super().__init__(f"the value is nested more than {MAX_DEPTH} levels deep")


def loads(text: str) -> Any:
    """Parse strict JSON. NaN, a key with two values and nesting beyond MAX_DEPTH raise ValueError too."""
    try:
        value = _DECODER.decode(text)
    except RecursionError:
        raise TooDeepError from None
    if text.count("[") + text.count("{") > MAX_DEPTH:
        check_depth(value)
    return value


def dumps(value: Any) -> str:
    """Write JSON on one line, in the given key order. The result can always be encoded as UTF-8."""
    return _write(value).encode(errors="backslashreplace").decode()


def brief(value: Any, limit: int = 80) -> str:
    text = dumps(value)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def same(left: Any, right: Any) -> bool:
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(item, right[key]) for key, item in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def is_number(value: Any) -> bool:
    return isinstance(value, Decimal | int) and not isinstance(value, bool)


def build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        first = members.setdefault(key, value)
        if first is not value and not same(first, value):
            raise ValueError(f"the key {brief(key)} has two different values")
    return members


def _write(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_write(key)}: {_write(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_write, value)) + "]"
    if isinstance(value, Decimal):
        return value.text if isinstance(value, Number) else str(value)
    return _ENCODER.encode(value)


def check_depth(value: Any, depth: int = 1) -> None:
    if isinstance(value, dict | list):
        if depth > MAX_DEPTH:
            raise TooDeepError
        for item in value.values() if isinstance(value, dict) else value:
            check_depth(item, depth + 1)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False)
_DECODER = json.JSONDecoder(
    parse_float=Number, parse_int=Number, parse_constant=_refuse_constant, object_pairs_hook=build_object
)


def plain(value: Any) -> Any:
    """With Python's own numbers, for a library that takes no others."""
    return json.loads(dumps(value))
