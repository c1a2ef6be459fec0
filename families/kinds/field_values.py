"""Read a `fields` case field by field: what it expects, which fields are labels, and what a reply gave for each."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from families.family import Case, FamilyError
from families.field_paths import within
from judges import AnswerKey, exact_json
from judges.checks.dates import date_readings
from judges.checks.numbers import written_number
from judges.repair.wording import fold

_MOST_LABELS = 100
_GRADES = set(map(str, range(11)))  # priorities and ratings are labels, and larger numbers are amounts
_FEWEST_CASES_PER_LABEL = 3
_LONGEST_LABEL = 80


def values(case: Case) -> dict[str, Any]:
    expected = case.key["expected"]
    return expected if isinstance(expected, dict) else {"": expected}


def expected_texts(case: Case) -> list[str]:
    """List the texts that a case of any kind expects."""
    return [value for value in values(case).values() if isinstance(value, str)] if "expected" in case.key else []


def decimal_of(case: Case) -> str:
    return case.key.get("decimal") or "point"


def has_closed_list(case: Case) -> bool:
    return bool(case.key.get("labels"))


def alternatives(case: Case) -> dict[str, list[str]]:
    """Give the other right answers, without the spellings of the value itself that a table brings along unasked."""
    expected = AnswerKey(case.key["expected"]).values()
    by_path = {}
    for path, others in case.key.get("accept", {}).items():
        texts = [text for text in map(as_typed, others) if text and text != as_typed(expected.get(path))]
        if texts:
            by_path[path] = list(dict.fromkeys(texts))
    return by_path


def declared_labels(cases: Sequence[Case]) -> Mapping[str, Sequence[str]]:
    """Give the closed lists by path. All of a family's cases have the same."""
    declared: Mapping[str, Sequence[str]] = cases[0].key.get("labels", {}) if cases else {}
    return declared


def labelled(cases: Sequence[Case]) -> list[str]:
    """Name the fields declared to hold labels, and those with few texts, truth values or grades that repeat."""
    return _labelled(cases, lambda case: values(case).items())


def labelled_in_lists(cases: Sequence[Case]) -> list[str]:
    """Do the same for the items of lists and the fields of their rows, by path."""

    def listed_values(case: Case) -> Iterator[tuple[str, Any]]:
        for path, items in lists_in(values(case)):
            for item in items:
                yield from cells_of(path, item)

    return _labelled(cases, listed_values)


def lists_in(fields: Mapping[str, Any], parent: str = "") -> Iterator[tuple[str, list[Any]]]:
    for name, value in fields.items():
        if isinstance(value, list):
            yield within(parent, name), value
        elif isinstance(value, dict):
            yield from lists_in(value, within(parent, name))


def cells_of(path: str, item: Any) -> list[tuple[str, Any]]:
    """List the fields of a list's row, each with its path. Any other item is one cell."""
    return [(within(path, name), value) for name, value in item.items()] if isinstance(item, dict) else [(path, item)]


def could_be_label(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) <= _LONGEST_LABEL
    return isinstance(value, bool) or (exact_json.is_number(value) and as_typed(value) in _GRADES)


def _labelled(cases: Sequence[Case], values_of: Callable[[Case], Iterable[tuple[str, Any]]]) -> list[str]:
    seen: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
    for case in cases:
        free = {*case.key.get("date_fields", ()), *case.key.get("semantic_fields", ()), *case.key.get("check", ())}
        for name, value in values_of(case):
            if value is not None:
                seen[name][fold(str(value)) if could_be_label(value) and name not in free else None] += 1
    declared = declared_labels(cases)
    return [
        name
        for name, labels in seen.items()
        if None not in labels
        and (name in declared or 2 <= len(labels) <= min(_MOST_LABELS, labels.total() / _FEWEST_CASES_PER_LABEL))
    ]


def typed_values(case: Case, typed: Mapping[str, str]) -> dict[str, Any]:
    """Give the case's values, with these fields as a person typed them."""
    old, schema = values(case), case.material.get("schema") or {}
    if unknown := sorted(typed.keys() - old.keys()):
        raise FamilyError(f"{case.id} has no field {unknown[0]!r}. It has: {', '.join(old) or 'one plain answer'}.")
    return old | {
        name: _typed(case, name, text.strip(), schema.get("properties", {}).get(name, schema), old[name])
        for name, text in typed.items()
        if text != as_typed_in(case, old[name])
    }


def typed_like(case: Case, path: str, text: str, like: Any) -> Any:
    """Read another right value for this path, of the type of the expected one."""
    return _typed(case, path, text.strip(), {}, like)


def as_typed(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else exact_json.dumps(value)


def as_typed_in(case: Case, value: Any) -> str:
    """Under a decimal comma, a typed 1.099 is over a thousand. So a number that would be misread gets its comma."""
    text = as_typed(value)
    number = written_number(text) if exact_json.is_number(value) and case.key.get("decimal") == "comma" else None
    return text.replace(".", ",") if number and number.value("comma") != value else text


def typed_key(case: Case, typed: Mapping[str, str]) -> dict[str, Any]:
    """The other spellings of a changed value go with it."""
    old, new, key, schema = values(case), typed_values(case, typed), dict(case.key), case.material.get("schema") or {}
    changed = {name for name in new if exact_json.dumps(new[name]) != exact_json.dumps(old[name])}
    accept = {
        path: others for path, others in key.get("accept", {}).items() if not {path, path.partition(".")[0]} & changed
    }
    dates = [name for name in key.get("date_fields", ()) if name not in changed or new[name] is not None]
    dates += [name for name in changed if name not in dates and _is_date_field(schema, name) and new[name] is not None]
    expected = new if isinstance(key["expected"], dict) else new[""]
    return key | {"expected": expected, "accept": accept, "date_fields": dates}


def _options(schema: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return list(schema.get("anyOf", [schema]))


def _is_date_field(schema: Mapping[str, Any], name: str) -> bool:
    return any("format" in option for option in _options(schema.get("properties", {}).get(name, {})))


def _typed(case: Case, name: str, text: str, schema: Mapping[str, Any], old: Any) -> Any:
    """Read the text as a value of the type that the model was asked for."""
    types = {option.get("type") for option in _options(schema)} - {None, "null"}
    place = f"{name or 'The answer'} of {case.id}"
    if not text:
        return None
    if name in case.key.get("date_fields", ()) or any("format" in option for option in _options(schema)):
        if len(days := set(date_readings(text).values())) != 1:
            raise FamilyError(f"{place} is a date, and {text!r} is not one, or could be two. Write it as YYYY-MM-DD.")
        return days.pop().isoformat()
    if types == {"string"} or (not types and isinstance(old, str)):
        return text
    if (number := written_number(text)) and (len(text) == 1 or not text.isdigit() or text[0] != "0"):
        return exact_json.Number(f"{number.value(decimal_of(case)):f}")
    with suppress(ValueError):
        return exact_json.loads(text.lower() if text.isalpha() else text)
    if types and "string" not in types:
        raise FamilyError(f"{place} must be of the type {' or '.join(sorted(map(str, types)))}, and {text!r} is not.")
    return text
