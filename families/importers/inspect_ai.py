"""Import a dataset of Inspect. Its solver and scorer are in the task's code, so the dataset names neither."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from string import ascii_uppercase
from typing import Any, Literal

from families.family import FamilyError
from families.importers.imported import Imported, UnusableError, tags_from
from families.importers.messages import asked, checked_messages
from families.importers.tabular import read_csv
from families.readers.files import parse_object, read_json_lines, read_text
from families.readers.validation import suggest
from families.remedies import Option
from judges import exact_json

Scorer = Literal["exact", "includes"]

_FIELDS = ("input", "target", "choices", "id", "metadata")
_OF_A_SANDBOX = ("sandbox", "files", "setup")
_ONE_CHOICE = "Reply with the letter of the right choice alone."
_SOME_CHOICES = 'Reply with the letters of all the right choices alone, as a JSON list such as ["A", "B"].'
_SCORED = {
    "exact": "A dataset names no scorer, so the whole reply must be the target, and no model is told so. If the task "
    "had a system message, add it to family.toml as instructions. If it only looked for the target in the reply, "
    "import it with the scorer includes.",
    "includes": "A reply is correct if it holds a target, in any letter case, as with Inspect's includes().",
}


def read_dataset(
    path: Path, *, columns: Mapping[str, list[str]] = {}, scorer: Scorer = "exact", encoding: str | None = None
) -> Imported:
    records, imported = list(_records(path, encoding or "")), Imported(path, {"describe_fields": False})
    names = _names(path, records, columns)
    samples = [(place, {ours: record.get(theirs) for ours, theirs in names.items()}) for place, record in records]
    # Or a case would tell whether it has one right choice or several.
    has_several = any(sample["choices"] and len(_targets(sample)) > 1 for _, sample in samples)
    tags = tags_from([_metadata(sample) for _, sample in samples])
    for number, (place, sample) in enumerate(samples):
        try:
            if any(records[number][1].get(name) for name in _OF_A_SANDBOX):
                raise UnusableError("it needs Inspect's sandbox, files or setup")
            row = _row(place, sample, imported, scorer, has_several=has_several)
        except UnusableError as reason:
            imported.leave_out(place, reason)
            continue
        own_id = None if sample["id"] is None else str(sample["id"])
        row |= {"tags": tags[number]} if tags[number] else {}
        imported.rows.append((place, {"id": str(number + 1), "own_id": own_id, **row}))
    if any(sample["choices"] for _, sample in samples):
        imported.remarks.append("The choices follow the question in their own order, and a model is asked for letters.")
    if not all(sample["choices"] for _, sample in samples):
        imported.remarks.append(_SCORED[scorer])
    return imported


def _records(path: Path, encoding: str) -> Iterator[tuple[str, Mapping[str, Any]]]:
    if path.suffix.lower() in (".csv", ".tsv"):
        return read_csv(path, encoding)
    if path.suffix.lower() == ".eval":
        raise FamilyError(f"{path} is the log of an evaluation. Give its dataset, as .jsonl, .json or .csv.")
    if path.suffix.lower() == ".json" and re.match(r"\s*\{\s*\n", text := read_text(path, encoding)):
        return iter([(str(path), parse_object(text, str(path)))])
    return read_json_lines(path, encoding)


def _names(
    path: Path, records: Sequence[tuple[str, Mapping[str, Any]]], columns: Mapping[str, list[str]]
) -> dict[str, str]:
    """Give the dataset's name for each field of a sample, as a `FieldSpec` does."""
    for role, titles in columns.items():
        if role not in _FIELDS or len(titles) > 1:
            raise FamilyError(f"A sample has no field {role!r}, or it is given twice. {suggest(role, _FIELDS)}")
    names = {role: columns.get(role, [role])[0] for role in _FIELDS}
    present = list(dict.fromkeys(key for _, record in records for key in record))
    for role in dict.fromkeys(("input", "target", *columns)):
        if records and names[role] not in present:
            raise FamilyError(
                f"{path} has no {names[role]!r}. It has: {', '.join(present[:20])}. Name the {role}.",
                Option("column", f"{role}=KEY"),
            )
    return names


def _as_text(value: Any) -> str:
    """Inspect reads a target as Python would print it."""
    return exact_json.dumps(value) if isinstance(value, dict | list) else str(getattr(value, "text", value)).strip()


def _targets(sample: Mapping[str, Any]) -> list[str]:
    written = sample["target"] if isinstance(sample["target"], list) else [sample["target"]]
    return list(filter(None, (_as_text(target) for target in written if target is not None)))


def _row(
    place: str, sample: Mapping[str, Any], imported: Imported, scorer: Scorer, *, has_several: bool
) -> dict[str, Any]:
    written, targets = sample["input"], _targets(sample)
    if not (written and targets):
        raise UnusableError("it has no input, or no target")
    messages = [{"role": "user", "content": written}] if isinstance(written, str) else checked_messages(place, written)
    row = asked(messages, imported)
    if choices := _choices(sample["choices"]):
        listed = "\n".join(f"{letter}) {text}" for letter, text in choices.items())
        note = f"{listed}\n\n{_SOME_CHOICES if has_several else _ONE_CHOICE}"
        row["prompt"] = f"{row['prompt']}\n\n{note}" if isinstance(row["prompt"], str) else [*row["prompt"], note]
        return row | _chosen(choices, targets, has_several=has_several)
    if scorer == "includes":
        return row | {"expected": targets[0], "check": {"regex": "(?i)" + "|".join(map(re.escape, targets))}}
    if exact_json.is_number(sample["target"]) or (isinstance(sample["target"], dict) and sample["target"]):
        return row | {"expected": sample["target"]}
    return row | {"expected": targets[0]} | ({"accept": targets[1:]} if targets[1:] else {})


def _choices(written: Any) -> dict[str, str]:
    """Give them by letter. A text is split at its commas, or if it has none, at its spaces."""
    if isinstance(written, str):
        written = written.split(",") if "," in written else written.split()
    if not isinstance(written, list | None):
        raise UnusableError("its choices are no list")
    texts = list(map(_as_text, written or ()))
    while texts and not texts[-1]:
        texts.pop()
    if len(texts) > len(ascii_uppercase) or "" in texts:
        raise UnusableError("it has an empty choice, or more than 26")
    return dict(zip(ascii_uppercase, texts, strict=False))


def _chosen(choices: Mapping[str, str], targets: Sequence[str], *, has_several: bool) -> dict[str, Any]:
    by_text = {text: letter for letter, text in choices.items()}
    # A number may be a choice's text, or its place counted from 0 or from 1.
    letters = [target if target in choices else None if target.isdigit() else by_text.get(target) for target in targets]
    if not all(letters):
        raise UnusableError("its target is not the letter of one of its choices")
    if has_several:
        return {"expected": letters, "unordered": True}
    letter = str(letters[0])
    text = choices[letter]
    is_distinct = text.upper() not in choices and [*map(str.casefold, choices.values())].count(text.casefold()) == 1
    spellings = [f"{letter})", f"({letter})", f"{letter}) {text}"]
    return {"expected": letter, "accept": [*spellings, text] if is_distinct else spellings}


def _metadata(sample: Mapping[str, Any]) -> Mapping[str, Any]:
    written = sample["metadata"]
    if isinstance(written, str) and written:
        with suppress(ValueError):
            written = exact_json.loads(written)
    if isinstance(written, dict):
        return written
    return {"metadata": written} if written else {}
