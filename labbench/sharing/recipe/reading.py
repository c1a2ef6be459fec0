"""Read a reply as `labbench apply` does, or not at all.

A recipe carries a copy of this file and of labbench's format repair, so it imports nothing else. labbench also rewrites
amounts, dates and misspelt labels. An answer that would need that goes to a person here.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import Any

from judges import exact_json
from judges.repair.json_repair import Refused, repair
from judges.repair.wording import fold, is_blank, readings
from judges.repair.wrappers import drop_reasoning, unwrap

_MARKS_AROUND = {"markdown", "quotes", "punctuation"}
_ONE_QUERY = re.compile(r"(?:SELECT\s|WITH +(?:RECURSIVE +)?\S+ +AS\b)[^;`]+;?", re.IGNORECASE)
_TYPES = {type(None): "null", bool: "boolean", exact_json.Number: "number", str: "text", list: "list", dict: "object"}


class UnclearError(Exception):
    """The reply needs a person. The message says why."""


def read(form: Mapping[str, Any], content: str, call_pieces: Sequence[Any]) -> str:
    """Give the answer: a text as it is, and anything else as JSON."""
    if form["kind"] == "calls":
        return exact_json.dumps(_calls(content, call_pieces))
    if form["is_json"]:
        repaired = repair(content)
        if isinstance(repaired, Refused):
            raise UnclearError(f"The reply cannot be read: {repaired.detail}.")
        if not isinstance(repaired.value, dict | list):
            raise UnclearError("The reply is no JSON object or list.")
        return exact_json.dumps(_checked(form, repaired.value, ""))
    if not (text := unwrap(drop_reasoning(content) or "")[0]):
        raise UnclearError("The reply holds no answer.")
    if form["kind"] != "sql":
        return _plain_answer(form, text)
    if not _ONE_QUERY.fullmatch(text):
        raise UnclearError("The reply is not one query alone.")
    return text


def _plain_answer(form: Mapping[str, Any], text: str) -> str:
    field = form["fields"][""]
    if field["is_free"]:
        return text
    layers = [(text, ())] if form["exact"] else list(readings(text, is_whole_reply=True))
    labels = {fold(label): label for label in field["labels"]}
    for bare, fixes in layers if field["is_closed"] else layers[:1]:
        if fold(bare) in labels and set(fixes) <= _MARKS_AROUND:
            return str(labels[fold(bare)])
    if not labels and _spells_a_value(text, field["types"], form["decimal"]):
        return text
    if text == "null" and "null" in field["types"] and not any(map(is_blank, labels)):
        return text
    _check_text(field, [bare for bare, _ in layers], "The answer")
    return text if form["keeps_marks"] else layers[-1][0]


def _spells_a_value(text: str, types: Sequence[str], decimal: str) -> bool:
    if text in ("true", "false"):
        return "boolean" in types
    number = r"-?(?:0|[1-9][0-9]{0,14})" + (r"(?:\.[0-9]+)?" if decimal == "point" else "")
    return "number" in types and re.fullmatch(number, text) is not None


def _checked(form: Mapping[str, Any], value: Any, path: str, *, is_item: bool = False) -> Any:
    field, name = form["fields"][path], path or "The answer"
    is_due_as_list = "list" in field["types"] and not is_item
    if _TYPES[type(value)] not in field["types"] or (value is not None and isinstance(value, list) != is_due_as_list):
        raise UnclearError(f"{name} is not of the type that was asked for.")
    if isinstance(value, list):
        return [_checked(form, item, path, is_item=True) for item in value]
    if isinstance(value, dict):
        if value.keys() != set(field["members"]):
            raise UnclearError(f"{name} has other fields than were asked for.")
        return {one: _checked(form, value[one], f"{path}.{one}" if path else one) for one in field["members"]}
    if isinstance(value, str) and not field["is_free"] and value not in field["labels"]:
        _check_text(field, [bare for bare, _ in readings(value, is_whole_reply=False)], name)
        return value.strip()
    return value


def _check_text(field: Mapping[str, Any], layers: Sequence[str], name: str) -> None:
    """`layers` are the text, and then the same with more and more of the marks around it taken off."""
    types = field["types"]
    if field["labels"]:
        raise UnclearError(f"{name} is not written as one of the labels.")
    if field["is_date"]:
        with suppress(ValueError):
            if date.fromisoformat(layers[0]).isoformat() == layers[0] and layers[0] >= "1900":
                return
        raise UnclearError(f"{name} is not a date written as YYYY-MM-DD.")
    may_be_other = (
        ("null" in types and any(map(is_blank, layers)))
        or ("boolean" in types and any(fold(text) in ("true", "false") for text in layers))
        or ("number" in types and any(map(str.isnumeric, layers[0])))
    )
    if "text" not in types or may_be_other or not layers[0]:
        raise UnclearError(f"{name} is not written as the type that was asked for.")


def _calls(content: str, pieces: Sequence[Any]) -> list[dict[str, Any]]:
    """Join the pieces of a stream. Only its usual form is read, with one index and one name for each call."""
    said = (drop_reasoning(content) or "").strip()
    if not pieces and (not said or re.search(r"[{<\[(]", said)):
        raise UnclearError("The reply is empty, or may hold a call in its text.")
    parts: dict[object, list[Mapping[str, Any]]] = {}
    for place, piece in enumerate(pieces):
        parts.setdefault(piece.get("index", f"piece {place}"), []).append(piece.get("function") or {})
    calls = []
    for first, *others in parts.values():
        written = (part.get("arguments") or "" for part in (first, *others))
        repaired = repair("".join(one if isinstance(one, str) else exact_json.dumps(one) for one in written) or "{}")
        is_one_call = first.get("name") and not any(part.get("name") for part in others)
        if isinstance(repaired, Refused) or not isinstance(repaired.value, dict) or not is_one_call:
            raise UnclearError("A call cannot be read.")
        calls.append({"name": first["name"], "arguments": repaired.value})
    return calls
