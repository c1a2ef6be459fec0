"""Make again, in a case that was read from a file, the corrections that its key had in an earlier edition."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from families.family import Case, Terms
from families.field_paths import is_under
from families.kinds.field_values import as_typed
from families.kinds.registry import kind_of
from judges import exact_json

_OF_THE_FILE = ("labels", "names_in_any_case", "exact", "decimal", "tags", "judge", "notes")
"""These parts of a key are always the file's, since nobody corrects them case by case."""
_OF_THE_ANSWER = ("expected", "assertions", "threshold")


def version_answered(terms: Terms, written: Case, versions: Sequence[Case]) -> Case | None:
    """Find the latest of a case's versions whose answer the file has. None means that the file has changed it."""
    return next((version for version in reversed(versions) if _has_answer_of(terms, written, version)), None)


def with_corrections(terms: Terms, written: Case, versions: Sequence[Case]) -> Case:
    """`versions` run from the case as it was frozen to its last correction. The file must have the answer of one.

    A case that needs no correction is returned itself.
    """
    answered, latest = version_answered(terms, written, versions), versions[-1]
    assert answered
    if kind_of(terms.kind).with_key is None:
        return written if written.has_key_of(latest) else replace(written, key=latest.key)
    key = _merged(_rules(written), [_rules(version) for version in versions]) or {}
    key = {name: value for name, value in latest.key.items() if name in _OF_THE_ANSWER} | key
    key["expected"], corrected = _corrected(*(case.key["expected"] for case in (written, answered, latest)))
    # The file's other spellings of a corrected value would keep the wrong one right.
    accept = {path: others for path, others in key.pop("accept", {}).items() if not is_under(path, corrected)}
    accept |= {path: others for path, others in latest.key.get("accept", {}).items() if is_under(path, corrected)}
    if isinstance(key["expected"], dict):
        accept = {path: others for path, others in accept.items() if not path or is_under(path, key["expected"])}
    key |= {"accept": accept} if accept else {}
    key |= {name: value for name, value in written.key.items() if name in _OF_THE_FILE}
    if exact_json.same(key, dict(written.key)):
        return written
    return replace(written, key=latest.key if exact_json.same(key, dict(latest.key)) else key)


def require_fit(terms: Terms, written: Case, corrected: Case) -> None:
    """Raise FamilyError if a model could not give the corrected answer, as with a label that is no longer listed."""
    kind = kind_of(terms.kind)
    if kind.with_key and not exact_json.same(written.key["expected"], corrected.key["expected"]):
        bare = {name: value for name, value in written.key.items() if name != "accept"}
        kind.with_key(replace(written, key=bare), kind.expected(corrected))


def _has_answer_of(terms: Terms, written: Case, version: Case) -> bool:
    if kind_of(terms.kind).with_key is None:
        return written.has_key_of(version)
    ours, theirs = written.key["expected"], version.key["expected"]
    if not all(exact_json.same(written.key.get(name), version.key.get(name)) for name in ("assertions", "threshold")):
        return False
    if isinstance(ours, dict) and isinstance(theirs, dict):
        # A table may have gained or lost a column.
        shared = ours.keys() & theirs.keys()
        return bool(shared) and all(_is_same(ours[name], theirs[name]) for name in shared)
    return _is_same(ours, theirs)


def _is_same(one: Any, other: Any) -> bool:
    """The cell 7 is a text or a number, as the rest of its column decides."""
    return exact_json.same(one, other) or as_typed(one) == as_typed(other)


def _corrected(written: Any, before: Any, after: Any) -> tuple[Any, list[str]]:
    """Give the corrected answer, and its fields that were corrected. The empty name stands for all of it."""
    if all(isinstance(answer, dict) for answer in (written, before, after)):
        names = [name for name in written if name in after and not exact_json.same(before.get(name), after[name])]
        return written | {name: after[name] for name in names}, names
    return (written, []) if exact_json.same(before, after) else (after, [""])


def _rules(case: Case) -> dict[str, Any]:
    return {name: value for name, value in case.key.items() if name not in (*_OF_THE_FILE, *_OF_THE_ANSWER)}


def _merged(written: Any, versions: Sequence[Any]) -> Any:
    """Keep both what the file and what the amendments changed, and the file's where they clash. None is absence."""
    first, latest = versions[0], versions[-1]
    if _is_among(written, versions):
        return latest
    if all(isinstance(value, Mapping | None) for value in (written, *versions)):
        members = {
            name: _merged((written or {}).get(name), [(version or {}).get(name) for version in versions])
            for name in {**(written or {}), **(latest or {})}
        }
        return {name: value for name, value in members.items() if value is not None} or None
    if all(isinstance(value, list | None) for value in (written, *versions)):
        removed = [item for version in versions for item in version or () if not _is_among(item, latest or ())]
        kept = [item for item in written or () if not _is_among(item, removed)]
        return kept + [item for item in latest or () if not _is_among(item, [*(first or ()), *kept])] or None
    return written


def _is_among(value: Any, others: Iterable[Any]) -> bool:
    return any(exact_json.same(value, other) for other in others)
