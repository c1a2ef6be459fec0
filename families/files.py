"""Read the text files that users write, with errors that name the file, the line and the remedy."""

import difflib
import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from families.decoding import decode, unfenced, unix_lines
from families.family import FamilyError, Terms
from judges import exact_json

_LITTER = ("__pycache__", ".DS_Store", ".git", ".pytest_cache", ".ruff_cache", ".mypy_cache")
_Model = TypeVar("_Model", bound=BaseModel)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise FamilyError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path, remarks: list[str] | None = None, encoding: str | None = None) -> str:
    text, detected = decode(read_bytes(path), path, encoding)
    if detected and remarks is not None:
        remarks.append(f"{path}: read as {detected}.")
    return text


def read_tree(folder: Path) -> dict[str, str]:
    found = ((path.relative_to(folder), path) for path in sorted(folder.rglob("*")) if path.is_file())
    return {name.as_posix(): read_source(path) for name, path in found if not set(name.parts) & set(_LITTER)}


def read_source(path: Path) -> str:
    # A checkout on Windows must freeze to the same hash.
    return read_text(path).replace("\r\n", "\n")


def read_toml(path: Path, remarks: list[str] | None = None, *, exact_numbers: bool = True) -> dict[str, Any]:
    try:
        text = unfenced(unix_lines(read_text(path, remarks)))
        return tomllib.loads(text, parse_float=Decimal if exact_numbers else float)
    except tomllib.TOMLDecodeError as error:
        raise FamilyError(f"{path} is not valid TOML: {error}.") from None


def read_json_lines(
    path: Path, remarks: list[str] | None = None, encoding: str | None = None
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object and its place, from a file that has one a line or all in one array."""
    text = unfenced(unix_lines(read_text(path, remarks, encoding)))
    # No JSON string runs over two lines, so a line that begins thus is a comment.
    text = re.sub(r"(?m)^[ \t]*//.*", "", text)
    if text.lstrip().startswith("["):
        for number, item in enumerate(_parse(text, str(path)), 1):
            place = f"{path}, item {number}"
            yield place, _as_object(item, place)
        return
    # Not splitlines(), which also splits at characters that a JSON string may hold.
    for number, line in enumerate(text.split("\n"), 1):
        place = f"{path}, line {number}"
        if line.strip() == "{":
            raise FamilyError(f"{place}: an object runs over several lines. Put each on one line, or all in one [ ].")
        if line.strip():
            yield place, parse_object(line.rstrip().removesuffix(","), place)


def parse_object(text: str, place: str) -> dict[str, Any]:
    return _as_object(_parse(text, place), place)


def _parse(text: str, place: str) -> Any:
    try:
        return exact_json.loads(text)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text else ""
        is_comma = text[error.pos :].startswith(("}", "]")) and text[: error.pos].rstrip().endswith(",")
        cause = "there is a comma after the last item. Remove it" if is_comma else error.msg
        raise FamilyError(f"{place}: not valid JSON at {line}character {error.colno}: {cause}.") from None
    except ValueError as error:
        raise FamilyError(f"{place}: {error}.") from None


def _as_object(value: Any, place: str) -> dict[str, Any]:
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
