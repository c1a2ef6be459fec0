"""Read cases that have few answers or none, for models to draft them: a table, or a folder of documents."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from families.family import Family, FamilyError, Rows
from families.kinds import draft
from families.readers.items import documents_in
from families.remedies import Option
from families.sources import ReadOptions, name_from, read_family

_INSTRUCTIONS = "Read the document, and give the values that are asked for."


def read_unanswered(source: str, fields: Sequence[str], reading: ReadOptions) -> Family:
    path = Path(source).expanduser()
    if not path.is_dir() or any((path / name).exists() for name in ("family.toml", "cases.jsonl")):
        table = {**reading.table, "blank": "null", "fields": list(fields)}
        family = read_family(source, reading=replace(reading, table=table, build=lambda rows: _built(rows, fields)))
        if family.terms.kind != "draft":
            raise FamilyError(f"{source}: answers can be drafted only for a family of the kind fields.")
        return family
    instructions = str(reading.table.get("instructions", ""))
    if not (fields or instructions):
        raise FamilyError(
            f"{path} is a folder of documents. Say what to take from each.", Option("fields", "supplier,total")
        )
    names = documents_in(path)
    rows = [(str(path), {"id": name[-200:], "attachments": [name]}) for name in names]
    declared = {"name": name_from(path.resolve().name), "instructions": instructions or _INSTRUCTIONS}
    declared["pdf_pages"] = reading.table.get("pdf_pages", "text")
    return _built(Rows(path, declared, rows, (), path, reading.encoding, within=reading.within), fields)


def _built(given: Rows, fields: Sequence[str]) -> Family:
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
    return draft.from_rows(replace(given, rows=rows))
