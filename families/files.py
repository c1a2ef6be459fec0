"""Read the text files that users write, with errors that name the file, the line and the remedy."""

import difflib
import json
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from families.family import FamilyError, Terms
from judges import exact_json

_Model = TypeVar("_Model", bound=BaseModel)


def read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise FamilyError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FamilyError(f"{path}, line {line}: the text is not UTF-8. Save the file as UTF-8.") from None


def read_toml(path: Path, *, exact_numbers: bool = True) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path), parse_float=Decimal if exact_numbers else float)
    except tomllib.TOMLDecodeError as error:
        raise FamilyError(f"{path} is not valid TOML: {error}.") from None


def read_json_lines(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each line's place and object."""
    # Not splitlines(), which also splits at characters that a JSON string may hold.
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            place = f"{path}, line {number}"
            yield place, parse_object(line, place)


def parse_object(text: str, place: str) -> dict[str, Any]:
    try:
        value = exact_json.loads(text)
    except json.JSONDecodeError as error:
        raise FamilyError(f"{place}: not valid JSON at character {error.pos + 1}: {error.msg}.") from None
    except ValueError as error:
        raise FamilyError(f"{place}: {error}.") from None
    if not isinstance(value, dict):
        raise FamilyError(f"{place}: expected a JSON object, found {exact_json.brief(value, 40)}.")
    return value


def suggest(word: str, known: Iterable[str]) -> str:
    choices = sorted(known)
    if close := difflib.get_close_matches(word, choices, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Known: {', '.join(choices[:40])}." if choices else "There are none yet."


def validate(model: type[_Model], data: Mapping[str, Any], place: object, keys: Iterable[str] = ()) -> _Model:
    """`keys` are all that the file may hold, where that is more than this model's."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise FamilyError(explain_invalid(place, error, keys or model.model_fields)) from None


def split_terms(declared: Mapping[str, Any], options: type[_Model], place: object) -> tuple[Terms, _Model]:
    """The keys of a `family.toml` that every kind has, and those that are one kind's own."""
    common = Terms.model_fields.keys() - {"stages", "toolchain", "second_iteration"}
    keys = [*common, *options.model_fields]
    own = validate(options, {key: value for key, value in declared.items() if key not in common}, place, keys)
    return validate(Terms, {key: value for key, value in declared.items() if key in common}, place, keys), own


def explain_invalid(place: object, error: ValidationError, keys: Iterable[str]) -> str:
    """One sentence on the first problem. A misspelt key comes first, since it is often why another is missing."""
    problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    key = str(problem["loc"][0]) if problem["loc"] else ""
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        return f"{place}: unknown key {key!r}. {suggest(key, keys)}"
    if problem["type"] == "missing":
        return f"{place}: {key!r} is missing. Add it."
    if not key:
        return f"{place}: {message}."
    if problem["type"] == "string_pattern_mismatch" and key == "name":
        message = "Use letters, digits, dots and hyphens, without spaces"
    found = problem["input"]
    return f"{place}: {key} is {str(found if isinstance(found, Decimal) else repr(found))[:60]}. {message}."
