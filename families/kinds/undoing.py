"""Take back what one amendment did to a key, and keep what later ones did."""

from dataclasses import replace
from typing import Any

from families.family import Case
from judges import AnswerKey, exact_json

_ABSENT: Any = object()


class OvertakenError(Exception):
    """A later amendment has changed the same part of the key, or builds on it."""


def undone(now: Case, before: Case, after: Case) -> Case:
    """`before` and `after` are the case on either side of the amendment. If nothing of it stands, give `now` itself."""
    if now.has_key_of(before):
        return now
    if now.has_key_of(after):
        return now.keyed_like(before)
    # Files, and assertions with the answer that follows from them, only hold together as they were stored.
    if "expected" not in now.key or "assertions" in now.key:
        raise OvertakenError
    versions = (now, before, after)
    key = _merged(*({name: part for name, part in case.key.items() if name != "expected"} for case in versions))
    key = {"expected": _answer(*(case.key["expected"] for case in versions))} | ({} if key is _ABSENT else key)
    merged = replace(now, key=key)
    has_lost_its_rules = key.get("check", {}).keys() not in [case.key.get("check", {}).keys() for case in (now, before)]
    if has_lost_its_rules or not _spellings(merged) <= _spellings(now) | _spellings(before):
        raise OvertakenError
    return now if exact_json.same(key, dict(now.key)) else merged


def _is_same(one: Any, other: Any) -> bool:
    return one is other or (one is not _ABSENT and other is not _ABSENT and exact_json.same(one, other))


def _whole(now: Any, before: Any, after: Any) -> Any:
    if _is_same(before, after) or _is_same(now, before):
        return now
    if _is_same(now, after):
        return before
    raise OvertakenError


def _answer(now: Any, before: Any, after: Any) -> Any:
    if all(isinstance(answer, dict) for answer in (now, before, after)) and now.keys() == before.keys() == after.keys():
        return {name: _whole(now[name], before[name], after[name]) for name in now}
    return _whole(now, before, after)


def _merged(now: Any, before: Any, after: Any) -> Any:
    """Merge rules, in whose lists each item stands for itself."""
    if _is_same(before, after):
        return now
    present = [value for value in (now, before, after) if value is not _ABSENT]
    if all(isinstance(value, dict) for value in present):
        versions: list[dict[str, Any]] = [{} if value is _ABSENT else value for value in (now, before, after)]
        names = {**versions[0], **versions[1]}
        members = {name: _merged(*(version.get(name, _ABSENT) for version in versions)) for name in names}
        return {name: value for name, value in members.items() if value is not _ABSENT} or _ABSENT
    if all(isinstance(value, list) for value in present):
        ours, old, new = (
            {} if value is _ABSENT else {exact_json.dumps(item): item for item in value}
            for value in (now, before, after)
        )
        kept = {text: item for text, item in ours.items() if text in old or text not in new}
        return list((kept | {text: item for text, item in old.items() if text not in new}).values()) or _ABSENT
    return _whole(now, before, after)


def _spellings(case: Case) -> set[str]:
    """Pair each accepted spelling with its value. Beside another value it would keep a wrong answer right."""
    expected = case.key["expected"]
    values = AnswerKey(expected).values()
    return {
        exact_json.dumps([path, values.get(path, expected), other])
        for path, others in case.key.get("accept", {}).items()
        for other in others
    }
