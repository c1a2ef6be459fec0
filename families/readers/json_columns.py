"""Apply a table's options to JSON lines, whose keys stand for its columns: roles, lists and labels."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from families.family import FamilyError
from families.readers import several
from families.readers.files import read_json_lines
from families.readers.labels import with_labels_from
from families.readers.practice_marks import is_marked
from families.readers.tables.header import known_role
from families.readers.tables.options import TableOptions
from families.readers.validation import suggest
from families.remedies import Import, Option
from judges import AnswerKey, exact_json

_Placed = tuple[str, dict[str, Any]]
_ABSENT = object()
_FIRST_ROWS, _MOST_KEYS = 100, 200


def json_keys(path: Path, encoding: str) -> list[str]:
    """List the keys of its first cases, for a person to choose among."""
    rows = islice(read_json_lines(path, encoding), _FIRST_ROWS)
    return list(dict.fromkeys(key for _, row in rows for key in row))[:_MOST_KEYS]


def is_for_another_file(rows: Sequence[_Placed], mapped: Mapping[str, list[str]]) -> bool:
    """One command may name a table together with JSON lines that need none of its options."""
    titles = [title for titles in mapped.values() for title in titles]
    is_complete = all("prompt" in row or "attachments" in row for _, row in rows)
    is_unknown = all(_at(row, title) is _ABSENT for _, row in rows for title in titles)
    return is_complete and is_unknown and mapped.keys() - {"practice"} != set()


def with_options(
    given: Sequence[_Placed], options: TableOptions, declared: dict[str, Any]
) -> tuple[list[_Placed], dict[str, Any]]:
    """Give the rows as cases, and the declaration with the labels that they hold."""
    rows = list(with_roles(given, options.column))
    lists, labelled, as_text = (
        [_field_named(written, options.column) for written in names]
        for names in (options.lists, options.labels_from, options.as_text)
    )
    for name in lists:
        _split(rows, name, is_empty_none=declared.get("blank") == "null")
    leaves = [(place, *leaf) for place, row in rows for leaf in AnswerKey(row.get("expected")).leaves()]
    texts = {}
    for name in labelled:
        placed = [(place, value) for place, path, value in leaves if path == name and isinstance(value, str)]
        if name not in (*lists, *as_text):
            several.refuse_undeclared(f"expected.{name}".rstrip("."), placed, is_closed=True)
        texts[name] = [text for _, text in placed]
    return rows, declared | ({"labels": with_labels_from(texts, declared)} if texts else {})


def _field_named(written: str, mapped: Mapping[str, list[str]]) -> str:
    """Find the field that the user means, by its name or by the key that holds it."""
    role = next((role for role, titles in mapped.items() if written in titles and role.startswith("expected")), written)
    return "" if role == "expected" else role.removeprefix("expected.")


def _split(rows: Sequence[_Placed], name: str, *, is_empty_none: bool) -> None:
    """Make the field a list in any order, where it is a text with bars."""
    for place, row in rows:
        holder, key = (row.get("expected"), name) if name else (row, "expected")
        value = holder.get(key, _ABSENT) if isinstance(holder, dict) else _ABSENT
        if holder is None or (not name and value in (_ABSENT, None, "") and not is_empty_none):
            continue  # it has no answer, and the kind asks what that means
        if isinstance(value, dict) or (name and value is _ABSENT):
            raise FamilyError(
                f"{place}: its answer has no {name or 'single value'!r} to be a list. Name a field that it has.",
                Option("list", "FIELD"),
            )
        holder[key] = several.items_of(value) if isinstance(value, str) else _listed(value)
        unordered = row.get("unordered") or []
        row["unordered"] = [*unordered, name] if isinstance(unordered, list) else unordered


def with_roles(rows: Sequence[_Placed], mapped: Mapping[str, list[str]]) -> Iterator[_Placed]:
    """A title is a key, or a path with dots into a nested object. A role replaces the key of its own name."""
    roles = {known_role(written, titles[0]): titles for written, titles in mapped.items()}
    for role, titles in roles.items():
        _require_keys(rows, role, titles)
    if "expected" in roles and any(role.startswith("expected.") for role in roles):
        raise FamilyError("Give either the role 'expected', or one 'expected.FIELD' per field, and not both.")
    used = {title for titles in roles.values() for title in titles}
    replaced = {role.partition(".")[0] for role in roles} - {"accept", "check"}
    for place, row in rows:
        case = {key: value for key, value in row.items() if key not in used | replaced}
        for role, titles in roles.items():
            values = {title: _at(row, title) for title in titles}
            _assign(case, place, role, {title: value for title, value in values.items() if value is not _ABSENT})
        yield place, case


def _require_keys(rows: Sequence[_Placed], role: str, titles: list[str]) -> None:
    if len(titles) > 1 and role not in ("prompt", "attachment"):
        raise FamilyError(f"Both {titles[0]!r} and {titles[1]!r} are given as the {role}. Name one.")
    for title in titles:
        if title.startswith("__expected"):
            raise FamilyError(
                f"{title} holds promptfoo's assertions, and no answers. Save the tests as CSV, and import them.",
                Import("promptfoo"),
            )
        if rows and all(_at(row, title) is _ABSENT for _, row in rows):
            keys = {key for _, row in rows for key in row}
            raise FamilyError(
                f"{rows[0][0]}: no case has the key {title!r}, to be the {role}. {suggest(title, keys)} Name another.",
                Option("column", f"{role}=KEY"),
            )


def _at(value: Any, title: str) -> Any:
    if not isinstance(value, dict):
        return _ABSENT
    if title in value:
        return value[title]
    first, dot, rest = title.partition(".")
    return _at(value.get(first), rest) if dot else _ABSENT


def _assign(case: dict[str, Any], place: str, role: str, values: Mapping[str, Any]) -> None:
    key, _, name = role.partition(".")
    title, value = next(iter(values.items()), (role, None))
    if key == "prompt":
        case["prompt"] = _prompt(values)
    elif key == "attachment":
        case["attachments"] = [file for files in values.values() for file in _listed(files)]
    elif key == "practice":
        case["practice"] = is_marked(place, title, value)
    elif key == "expected" and name:
        case.setdefault("expected", {})[name] = value
    elif value is None:
        return
    elif key == "accept":
        case["accept"] = _object(place, case, key) | {name: _listed(value)}
    elif key == "check":
        field, _, rule = name.rpartition(".")
        checks = _object(place, case, key)
        case["check"] = checks | {field: _object(place, checks, field) | {rule: value}}
    else:
        case[key] = value


def _prompt(values: Mapping[str, Any]) -> list[str]:
    texts = {
        title: value if isinstance(value, str) else exact_json.dumps(value)
        for title, value in values.items()
        if value not in (None, "")
    }
    return [f"{title}: {text}" if len(values) > 1 else text for title, text in texts.items()]


def _listed(value: Any) -> list[Any]:
    if value in (None, "", _ABSENT):
        return []
    return value if isinstance(value, list) else [value]


def _object(place: str, holder: Mapping[str, Any], key: str) -> dict[str, Any]:
    value = holder.get(key) or {}
    if not isinstance(value, dict):
        raise FamilyError(f"{place}: {key!r} is given both in the case and as a column. Keep one.")
    return value
