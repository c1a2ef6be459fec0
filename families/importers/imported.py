"""Gather what an importer reads, leave out the cases that could not be frozen, and give the family's files."""

import hashlib
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli_w

from families.checks import Flaws
from families.family import Family, FamilyError, Rows, Terms
from families.kinds.registry import kind_of
from families.scaffolds import write_folder
from judges import Sandboxes, exact_json

_MOST_TAG_VALUES = 30
_BYTES_PER_TOKEN = 2  # few enough for digits and for most scripts


class UnusableError(Exception):
    """This one record makes no case, and the others may. The message is a clause that says why."""


@dataclass(slots=True)
class Imported:
    source: Path
    declared: dict[str, Any] = field(default_factory=dict)
    rows: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    """Each with the place that it was read from."""
    files: dict[str, bytes] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=dict)
    """The places, by the reason."""

    def leave_out(self, place: str, reason: object) -> None:
        self.left_out.setdefault(str(reason), []).append(place)

    def attach(self, data: bytes, suffix: str) -> dict[str, str]:
        """Keep a file, and give the piece of a prompt that names it."""
        path = f"files/{hashlib.sha256(data).hexdigest()[:16]}{suffix}"
        self.files[path] = data
        return {"file": path}

    def omissions(self) -> list[str]:
        return [
            f"Left out {len(places):,}, such as {places[0]}: {reason.rstrip('.')}."
            for reason, places in self.left_out.items()
        ]


def tags_from(metadata: Sequence[Mapping[str, Any]]) -> list[list[str]]:
    """Make a tag of each short value whose key divides the cases into a few groups."""
    texts = [
        {name: str(value) for name, value in own.items() if not isinstance(value, dict | list | None)}
        for own in metadata
    ]
    values = Counter(name for name, _ in {pair for own in texts for pair in own.items()})
    grouping = {name for name, count in values.items() if count <= min(_MOST_TAG_VALUES, len(metadata) / 2)}
    return [
        [f"{name}={text}" for name, text in own.items() if name in grouping and 0 < len(text) <= 60] for own in texts
    ]


def write_family(imported: Imported, folder: Path, sandboxes: Sandboxes) -> list[str]:
    _settle_ids(imported)
    with tempfile.TemporaryDirectory() as scratch:
        if imported.files:
            write_folder(Path(scratch), imported.files.items())
        imported.rows = list(_fit_to_freeze(imported, Path(scratch), sandboxes))
    if not imported.rows:
        raise FamilyError(" ".join([f"{imported.source} gives no case.", *imported.omissions()[:5]]))
    _share_system_prompt(imported)
    if shared := _count_shared_turns([row.get("earlier_turns", []) for _, row in imported.rows]):
        imported.declared["shared_turns"] = shared
    longest = max(len(exact_json.dumps(row.get("expected")).encode()) for _, row in imported.rows)
    if longest // _BYTES_PER_TOKEN > Terms.model_fields["max_output_tokens"].default:
        imported.declared["max_output_tokens"] = longest // _BYTES_PER_TOKEN
    files: dict[str, str | bytes] = {
        "family.toml": tomli_w.dumps(imported.declared),
        "cases.jsonl": "".join(exact_json.dumps(row) + "\n" for _, row in imported.rows),
    }
    return write_folder(folder, (files | imported.files).items())


def _settle_ids(imported: Imported) -> None:
    """Keep the file's own ids if they tell all the cases apart. Otherwise a case's id is its record's number."""
    own = [str(row.pop("own_id", None) or "").strip() for _, row in imported.rows]
    if len(set(own)) == len(own) and all(0 < len(name) <= 200 and name.isprintable() for name in own):
        for (_, row), name in zip(imported.rows, own, strict=True):
            row["id"] = name


def _fit_to_freeze(imported: Imported, folder: Path, sandboxes: Sandboxes) -> Iterator[tuple[str, dict[str, Any]]]:
    kind = kind_of(imported.declared.get("kind", "fields"))
    # Rules for the whole family may name a field that some of its rows lack.
    declared = {name: imported.declared[name] for name in ("kind", "describe_fields") if name in imported.declared}

    def families(rows: list[tuple[str, dict[str, Any]]]) -> Iterator[Family]:
        """Read the rows, by halves where some cannot be read."""
        assert kind.from_rows
        # Reading may change a row's answer.
        copies = [(place, exact_json.loads(exact_json.dumps(row))) for place, row in rows]
        try:
            yield kind.from_rows(Rows(imported.source, declared | {"name": "imported"}, copies, (), folder))
        except FamilyError as error:
            if len(rows) == 1:
                imported.leave_out(rows[0][0], str(error).removeprefix(f"{rows[0][0]}: "))
            else:
                yield from families(rows[: len(rows) // 2])
                yield from families(rows[len(rows) // 2 :])

    fit = set()
    for family in families(imported.rows) if imported.rows else ():
        flaws = Flaws(family, sandboxes)
        for case in family.cases:
            if flaw := flaws.of(case):
                imported.leave_out(case.origin, flaw[0].lower() + flaw[1:].partition(". ")[0])
            else:
                fit.add(case.id)
    return ((place, row) for place, row in imported.rows if row["id"] in fit)


def _count_shared_turns(conversations: Sequence[Sequence[Any]]) -> int:
    """Count those that all begin with, such as worked examples, up to the last answer among them."""
    shared = 0
    for number, (first, *others) in enumerate(zip(*conversations, strict=False), 1):
        if not others or any(turn != first for turn in others):
            break
        if first["role"] == "assistant":
            shared = number
    return shared


def _share_system_prompt(imported: Imported) -> None:
    """One that all cases have is the family's instructions, which its author can then reword."""
    firsts = [row.get("earlier_turns", [{}])[0] for _, row in imported.rows]
    first = firsts[0]
    if first.keys() != {"role", "content"} or first["role"] != "system" or any(turn != first for turn in firsts):
        return
    imported.declared["instructions"] = first["content"]
    if first["content"] != first["content"].strip():
        imported.declared["trim_instructions"] = False
    for _, row in imported.rows:
        row["earlier_turns"] = row["earlier_turns"][1:]
        if not row["earlier_turns"]:
            del row["earlier_turns"]
