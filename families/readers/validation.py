"""Check what a user wrote against a model, with a message that names the key and the remedy."""

import difflib
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from families.family import FamilyError, Terms

_Model = TypeVar("_Model", bound=BaseModel)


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
