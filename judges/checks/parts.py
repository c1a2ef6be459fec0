"""Set an answer beside its key, field by field and item by item. The verdict has been reached already."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from judges import exact_json
from judges.checks.fields import AnswerKey, FieldPath, is_match, member_of, read_answer
from judges.repair.json_repair import Refused
from judges.repair.wording import is_blank
from judges.verdict import ABSENT, Part

_SAME_ROW = 0.5
"""The share of its fields that a row must have right to count as misread, and not as missed."""


def parts_of(key: AnswerKey, content: str | None, *, is_correct: bool) -> list[Part]:
    """Give a part for each field, or one for a plain answer. `content` is None for a reply that was cut off."""
    answer = None if content is None else read_answer(key, content)
    given = ABSENT if answer is None or isinstance(answer, Refused) else answer.value
    parts = _fields(key, given)
    if is_correct:
        return [part._replace(outcome="right") for part in parts]
    # The verdict stands, though a judge that forgave less may have reached it.
    if _all_right(parts):
        parts = _fields(replace(key, exact=True), given)
    if _all_right(parts):
        return [part._replace(outcome="wrong") for part in parts]
    return parts


def _all_right(parts: list[Part]) -> bool:
    return all(part.outcome == "right" for part in parts)


def _fields(key: AnswerKey, given: Any) -> list[Part]:
    if isinstance(key.expected, dict):
        return _members(key, key.expected, given, FieldPath())
    return [_part(key, key.expected, given, FieldPath())]


def _members(key: AnswerKey, expected: dict[str, Any], given: Any, path: FieldPath) -> list[Part]:
    return [
        _part(key, value, member_of(key, expected, given, name), path.member(name)) for name, value in expected.items()
    ]


def _part(key: AnswerKey, expected: Any, given: Any, path: FieldPath) -> Part:
    if given is ABSENT:
        part = Part(path.general, "missing", expected, given)
    else:
        part = Part(path.general, "right" if is_match(key, expected, given, path) else "wrong", expected, given)
    has_parts = isinstance(expected, dict | list) or (expected is None and isinstance(given, list))
    if not has_parts or path.is_in_a_list or key.is_free_text(path):
        return part
    if part.outcome == "right" and path.indexed in key.accept:
        expected = _accepted(key, expected, given, path)
    if isinstance(expected, dict):
        return part._replace(parts=_members(key, expected, given, path))
    return part._replace(parts=_items(key, _listed(expected), _listed(given), path))


def _accepted(key: AnswerKey, expected: Any, given: Any, path: FieldPath) -> Any:
    """Find which of the right answers at this path was given."""
    strict = replace(key, accept={name: others for name, others in key.accept.items() if name != path.indexed})
    return next(right for right in (expected, *key.accept[path.indexed]) if is_match(strict, right, given, path))


def _listed(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    if value is ABSENT or value is None or (isinstance(value, str) and is_blank(value)):
        return []
    return [value]


def _items(key: AnswerKey, expected: list[Any], given: list[Any], path: FieldPath) -> list[Part]:
    """The expected items come first, in their order, and then the extra ones."""
    pairs, parts = _pairs(key, expected, given, path), []
    for index, item in enumerate(expected):
        if index not in pairs:
            parts.append(Part(path.general, "missing", item, ABSENT))
            continue
        part = _part(key, item, given[pairs[index]], path.item(index))
        if part.outcome == "wrong":
            part = part._replace(parts=_members(key, item, part.given, path.item(index)))
        parts.append(part)
    taken = set(pairs.values())
    return parts + [Part(path.general, "extra", ABSENT, item) for place, item in enumerate(given) if place not in taken]


def _pairs(key: AnswerKey, expected: list[Any], given: list[Any], path: FieldPath) -> dict[int, int]:
    """Find each expected item's place among the given ones: as many right as can be, and then the most alike."""
    # An identical item is the best partner, unless a rule lets it suit another item too.
    pairs = {} if key.tolerance or key.similar or key.accept else _identical(expected, given)
    indexes = [index for index in range(len(expected)) if index not in pairs]
    places = sorted(set(range(len(given))) - set(pairs.values()))
    likeness = [
        [_likeness(key, expected[index], given[place], path.item(index)) for place in places] for index in indexes
    ]
    if not any(map(any, likeness)):
        return pairs
    from scipy.optimize import linear_sum_assignment

    worth = [[len(indexes) + 1 if share == 1 else share for share in row] for row in likeness]
    solved = zip(*linear_sum_assignment(worth, maximize=True), strict=True)
    return pairs | {indexes[row]: places[column] for row, column in solved if likeness[row][column]}


def _identical(expected: list[Any], given: list[Any]) -> dict[int, int]:
    places = defaultdict(list)
    for place, item in enumerate(given):
        places[exact_json.dumps(item)].append(place)
    pairs = {}
    for index, item in enumerate(expected):
        if free := places[exact_json.dumps(item)]:
            pairs[index] = free.pop(0)
    return pairs


def _likeness(key: AnswerKey, expected: Any, given: Any, path: FieldPath) -> float:
    """Give 1 if the item is right, the share of its right fields if it is a misread row, and otherwise 0."""
    if not (expected and isinstance(expected, dict) and isinstance(given, dict)):
        return float(is_match(key, expected, given, path))
    if path.indexed in key.accept and is_match(key, expected, given, path):
        return 1.0
    share = sum(cell.outcome == "right" for cell in _members(key, expected, given, path)) / len(expected)
    return share if share >= _SAME_ROW else 0.0
