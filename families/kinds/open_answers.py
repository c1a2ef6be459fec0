"""Make and read `fields` cases whose answers are still open, for models to draft them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from families.family import Case, Family, FamilyError, Rows
from families.kinds import field_values, fields


def family_from(given: Rows) -> Family:
    """Ask every row as `run` asks the answered ones. An open value is None in the case's key."""
    if given.declared.get("kind", "fields") != "fields":
        raise FamilyError(f"{given.source}: answers can be drafted only for a family of the kind fields.")
    assert fields.KIND.from_rows
    if not (rows := list(given.rows)):
        raise FamilyError(f"{given.source} has no cases. Add at least one.")
    # What models are told follows from the answers, and a row that is merely blank must not add null to it.
    stand_in = next((row for _, row in rows if not _is_blank(row)), None) or _made_up_row(rows[0][1], given.declared)
    borrowed = {name: stand_in[name] for name in ("expected", "date_fields") if name in stand_in}
    filled = [(place, row | borrowed if _is_blank(row) else row) for place, row in rows]
    family = fields.KIND.from_rows(replace(given, rows=filled, declared=given.declared | {"blank": "null"}))
    cases = []
    for (place, row), case in zip(rows, family.cases, strict=True):
        if "earlier_turns" in case.material:
            raise FamilyError(f"{place}: a draft is reviewed as a table, which cannot hold a case's earlier turns.")
        cases.append(_opened(case, row, has_empty_cells=given.own is not None))
    return replace(family, cases=cases)


def is_answered(case: Case) -> bool:
    """Tell whether a person answered it in the table. An empty cell may be one that nobody has filled yet."""
    values = field_values.values(case).values()
    return bool(values) and all(value is not None for value in values)


def decimal_of(family: Family) -> Literal["point", "comma"]:
    return "comma" if family.all_cases[0].key.get("decimal") == "comma" else "point"


def source_in_old_draft(case: Case) -> tuple[str, list[str]]:
    """Give the row's prompt and its files' absolute paths, which 0.2.0 kept in the case."""
    prompt, paths = case.material["source"]
    return prompt, paths


def _by_field(expected: Any) -> Mapping[str, Any]:
    return expected if isinstance(expected, dict) else {"": expected}


def _is_blank(row: Mapping[str, Any]) -> bool:
    return all(value in (None, "", []) for value in _by_field(row.get("expected")).values())


def _made_up_row(blank: Mapping[str, Any], declared: Mapping[str, Any]) -> dict[str, Any]:
    """Without any answer, only a closed list shows a field's type. A plain answer is asked for as a text."""
    labels = declared.get("labels", {})
    labels = labels if isinstance(labels, dict) else {"": labels}
    values = dict(_by_field(blank.get("expected"))) or {"": None}
    for name, value in values.items():
        listed = labels.get(name)
        if isinstance(listed, list) and listed:
            values[name] = listed[:1] if value == [] else listed[0]
        elif value == [] or not name:
            values[name] = ["text"] if value == [] else "text"
    return {"expected": values.get("", values)}


def _opened(case: Case, row: Mapping[str, Any], *, has_empty_cells: bool) -> Case:
    """Take back what the row borrowed. In a table, an empty list is an empty cell."""
    values = dict(field_values.values(case))
    for name, value in values.items():
        if (_is_blank(row) and value != fields.ANY_TEXT) or (has_empty_cells and value == []):
            values[name] = None
    return replace(case, key={**case.key, "expected": values.get("", values)})
