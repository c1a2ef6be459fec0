"""Read cases that have few answers or none, for models to draft them: a table, or a folder of documents."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from families.family import Family, FamilyError, OwnColumns, Rows
from families.kinds import field_values, open_answers
from families.kinds.rows import Row, checked_row
from families.readers.files import FileFinder
from families.readers.items import documents_in, json_cell
from families.readers.tables import downloaded, drafted
from families.readers.tables.options import TableOptions
from families.readers.validation import validate
from families.remedies import Option
from families.sources import ReadOptions, name_from, read_family

_INSTRUCTIONS = "Read the document, and give the values that are asked for."
_OF_THE_TERMS = ("description", "threshold", "delegate_at", "max_output_tokens", "practice", "score", "repetitions")
_NOT_REMEMBERED = ("name", "instructions", "blank", "drafted_by", "not_drafted", "answered_by", "needs")
_FEWEST_LABELS = 2
_OF_A_JSON_CASE = {*Row.model_fields, "accept", "date_fields", "unordered"}


class WrittenRow(NamedTuple):
    prompt: str
    files: Sequence[Path]
    """Absolute."""
    cells: Sequence[Any] = ()
    """Of the user's other columns."""


@dataclass(frozen=True, slots=True)
class Unanswered:
    family: Family
    rows: Sequence[WrittenRow]
    """One for each case."""
    titles: Sequence[str]
    """Of the user's other columns."""
    declared: Mapping[str, Any]
    """What the drafted table must declare, to be asked and judged as these cases are."""
    dates: str | None = None
    """The order of day, month and year, if the table shows one."""


def read_unanswered(source: str, fields: Sequence[str], reading: ReadOptions) -> Unanswered:
    path = Path(source).expanduser()
    if path.is_dir() and not any((path / name).exists() for name in ("family.toml", "cases.jsonl")):
        given = _with_fields(_of_documents(path, fields, reading), fields)
        return _unanswered(open_answers.family_from(given), given)
    read: list[Rows] = []

    def build(rows: Rows) -> Family:
        _require_labels(rows)
        read.append(_with_fields(rows, fields))
        return open_answers.family_from(read[0])

    table = {**reading.table, "blank": "null", "fields": list(fields)}
    family = read_family(source, reading=replace(reading, table=table, build=build))
    if not read:
        raise FamilyError(f"{source}: answers can be drafted only for a family of the kind fields.")
    # What is said of empty columns and blank rows is no news here, and neither is that `fields` went unused.
    remarks = [
        remark
        for remark in family.remarks
        if remark not in read[0].remarks and not remark.endswith("read without your choice of fields.")
    ]
    return _unanswered(replace(family, remarks=remarks), read[0])


def folder_above(rows: Sequence[WrittenRow]) -> Path:
    """Give the folder that the files' stored names start from. It lies above them all, so a zip has its table there."""
    folders = {file.parent for row in rows for file in row.files}
    return Path(os.path.commonpath(folders)).parent if folders else Path()


def _of_documents(path: Path, fields: Sequence[str], reading: ReadOptions) -> Rows:
    instructions = str(reading.table.get("instructions", ""))
    if not (fields or instructions):
        raise FamilyError(
            f"{path} is a folder of documents. Say what to take from each.", Option("fields", "supplier,total")
        )
    chosen = {key: value for key, value in reading.table.items() if key in TableOptions.model_fields}
    options = validate(TableOptions, chosen, "An option")
    names = list(fields) or [""]
    lists, as_text = (
        [name for name in names if {name, f"expected.{name}".rstrip(".")} & set(written)]
        for written in (options.lists, options.as_text)
    )
    blank: dict[str, Any] = {name: [] if name in lists else None for name in names}
    rows = [
        (str(path), {"id": name[-200:], "attachments": [name], "expected": blank.get("", blank)})
        for name in documents_in(path)
    ]
    declared = {key: value for key, value in reading.table.items() if key in (*_OF_THE_TERMS, "pdf_pages")}
    declared |= {"name": name_from(path.resolve().name), "instructions": instructions or _INSTRUCTIONS}
    if options.decimal:
        declared["decimal"] = options.decimal
    own = OwnColumns([], [[] for _ in rows], {"lists": lists, "as_text": as_text, "dates": options.dates})
    return Rows(path, declared, rows, (), path, reading.encoding, within=reading.within, own=own)


def _require_labels(given: Rows) -> None:
    for name in given.own.declared["labels_from"] if given.own else ():
        if len(given.declared.get("labels", {}).get(name, ())) < _FEWEST_LABELS:
            raise FamilyError(
                f"{given.source}: the labels are taken from the answers, and {name or 'the answer'} has fewer than "
                "two. Answer one row for each label first, or list them under `labels` in a family.toml."
            )


def _with_fields(given: Rows, fields: Sequence[str]) -> Rows:
    """Every row is asked for every field."""
    rows = list(given.rows)
    stated = (name for _, row in rows if isinstance(row.get("expected"), dict) for name in row["expected"])
    if blank := dict.fromkeys([*stated, *fields]):
        for place, row in rows:
            if not isinstance(row.get("expected") or {}, dict):
                raise FamilyError(
                    f"{place}: its expected answer has no fields, and {', '.join(blank)} are to be drafted. "
                    "Write it as an object, or leave it out."
                )
        rows = [(place, row | {"expected": blank | (row.get("expected") or {})}) for place, row in rows]
    return replace(given, rows=rows)


def _unanswered(family: Family, given: Rows) -> Unanswered:
    own, finder, written = given.own or _other_keys(given), FileFinder(given.folder or given.source.parent), []
    for (place, data), cells in zip(given.rows, own.cells, strict=True):
        row = checked_row(Row, place, {name: data[name] for name in ("prompt", "attachments") if name in data})
        names = [*row.attachments, *(str(piece) for piece in row.prompt if isinstance(piece, Path))]
        files = [Path(os.path.normpath(finder.fitting(name)[0].absolute())) for name in names]
        written.append(WrittenRow("\n\n".join(piece for piece in row.prompt if isinstance(piece, str)), files, cells))
    declared = _remembered(family, given, own)
    terms = family.terms.model_copy(update={"repetitions": 1, "practice": 0})
    dates = given.reading.get("dates") or declared.get("dates")
    return Unanswered(replace(family, terms=terms), written, own.titles, declared, dates)


def _other_keys(given: Rows) -> OwnColumns:
    keys = list(dict.fromkeys(key for _, row in given.rows for key in row if key not in _OF_A_JSON_CASE))
    cells = [[json_cell(row.get(key)) for key in keys] for _, row in given.rows]
    return OwnColumns(drafted.kept_titles(keys), cells, {})


def _remembered(family: Family, given: Rows, own: OwnColumns) -> dict[str, Any]:
    declared = {
        key: value
        for key, value in given.declared.items()
        if key in downloaded.DECLARABLE and key not in (*_NOT_REMEMBERED, *_OF_THE_TERMS)
    }
    declared |= family.terms.model_dump(include=set(_OF_THE_TERMS), exclude_defaults=True)
    # A share of none is a choice too, since an upload that states no share gets the usual one.
    declared |= family.terms.model_dump(include={"practice"}, exclude_unset=True)
    if isinstance(declared.get("labels"), list):
        declared["labels"] = {"": declared["labels"]}
    # JSON has lists without being told, and a column of labels has not.
    answers = (field for case in family.cases for field in field_values.values(case).items())
    lists = {name for name, value in answers if isinstance(value, list) and name in declared.get("labels", {})}
    stated = {"lists": sorted(lists), "lists_of_labels": list(given.lists_of_labels)}
    if given.own and "unordered" not in declared:  # a ledger's lines are written as JSON, which has an order
        unordered = dict.fromkeys(name for _, row in given.rows for name in row.get("unordered", ()))
        stated["unordered"] = [name for name in unordered if name not in own.declared["lists"]]
    return declared | {key: value for source in (stated, own.declared) for key, value in source.items() if value}
