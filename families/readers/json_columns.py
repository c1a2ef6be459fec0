"""Give the keys of JSON lines their roles, as `--column` does for the columns of a table."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from families.family import FamilyError
from families.readers.practice_marks import is_marked
from families.readers.tables.header import known_role
from families.readers.validation import suggest
from families.remedies import Option
from judges import exact_json

_Placed = tuple[str, dict[str, Any]]
_ABSENT = object()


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
    if value in (None, ""):
        return []
    return value if isinstance(value, list) else [value]


def _object(place: str, holder: Mapping[str, Any], key: str) -> dict[str, Any]:
    value = holder.get(key) or {}
    if not isinstance(value, dict):
        raise FamilyError(f"{place}: {key!r} is given both in the case and as a column. Keep one.")
    return value
