"""A family from a JSONL or JSON file alone. JSON states its types, so nothing is converted."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from families.family import Family
from families.kinds import fields
from families.readers.files import read_json_lines
from judges.checks.dates import date_readings

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_AMOUNT = re.compile(r"-?[0-9][0-9.,]*[.,][0-9]+")


def read_json_cases(path: Path, name: str, instructions: str, encoding: str | None) -> Family:
    remarks: list[str] = []
    rows = read_json_lines(path, remarks, encoding)
    family = fields.build(path, {"name": name, "instructions": instructions}, rows, remarks)
    doubts: dict[str, str] = {}
    for field, doubt in _doubts(family):
        doubts.setdefault(field, doubt)
    return replace(family, remarks=(*family.remarks, *doubts.values()))


def _doubts(family: Family) -> Iterator[tuple[str, str]]:
    for case in family.cases:
        expected = case.key["expected"]
        for name, value in expected.items() if isinstance(expected, dict) else ():
            if isinstance(value, str) and name not in case.key.get("date_fields", ()):
                said = f"{case.origin}: {name} is the text {value!r}, so only that spelling matches."
                if date_readings(value):
                    yield name, f'{said} For a date, write YYYY-MM-DD and add "date_fields": ["{name}"].'
                elif _AMOUNT.fullmatch(value):
                    yield name, f"{said} For a number, write it without quotes."
