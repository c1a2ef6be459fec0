"""Keep how a model did on each case, without any label, tag or field, so that removed cases count after a forgetting.

A hash of a label could be guessed, and would give the case's answer away. So a label or a tag is only a number here,
and is known again by the cases that it shares with one of a later family.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from labbench.base.hashes import digest
from labbench.reports.evidence import Group, Items, Observation

Cases = Mapping[bytes, Observation]
"""By fingerprint."""


def without_content(cases: Cases) -> dict[str, Any]:
    """Give the observations as JSON."""
    numbers: dict[Group, int] = {}

    def numbered(groups: Any) -> list[int]:
        return [numbers.setdefault(group, len(numbers)) for group in groups]

    rows = {
        case.hex(): seen._replace(
            groups=numbered(seen.groups),  # type: ignore[arg-type]
            lost_in=numbered(seen.lost_in),  # type: ignore[arg-type]
            also_right_in=numbered(seen.also_right_in),  # type: ignore[arg-type]
            items=[items._replace(field=_hidden(items.field)) for items in seen.items],
        )
        for case, seen in sorted(cases.items())
    }
    return {"groups": [_role(group) for group in numbers], "cases": rows}


def restored(stored: Mapping[str, Any], current: Cases) -> dict[bytes, Observation]:
    """Read the observations back, in the terms of a family that has some of the same cases."""
    rows = {bytes.fromhex(case): Observation(*row) for case, row in stored["cases"].items()}
    groups = _matched([tuple(role) for role in stored["groups"]], rows, current)
    fields = {_hidden(items.field): items.field for seen in current.values() for items in seen.items}

    def named(numbers: Any) -> list[Group]:
        return [groups[number] for number in numbers]

    return {
        case: row._replace(
            groups=named(row.groups),
            lost_in=dict.fromkeys(named(row.lost_in)),
            also_right_in=named(row.also_right_in),
            items=[Items(fields.get(field, field), *counts) for field, *counts in row.items],
        )
        for case, row in rows.items()
    }


def _matched(roles: list[tuple[Any, ...]], rows: Mapping[bytes, Any], current: Cases) -> list[Group]:
    """Give for each number the current group that has most of its remaining cases, or else a group of its own."""
    current_roles = {group: _role(group) for group in {group for seen in current.values() for group in seen.groups}}
    before, now, together = Counter[int](), Counter[Group](), Counter[tuple[int, Group]]()
    for case in sorted(rows.keys() & current.keys()):
        numbers, groups = rows[case].groups, current[case].groups
        before.update(numbers)
        now.update(groups)
        together.update(
            (number, group) for number in numbers for group in groups if roles[number] == current_roles[group]
        )

    def likeness(pair: tuple[int, Group]) -> float:
        return together[pair] / (before[pair[0]] + now[pair[1]] - together[pair])

    matches: dict[int, Group] = {}
    taken: set[Group] = set()
    for number, group in sorted(together, key=likeness, reverse=True):
        if likeness((number, group)) > 0.5 and number not in matches and group not in taken:
            matches[number] = group
            taken.add(group)
    return [
        matches.get(number) or Group(by, f"(forgotten {number})", field) for number, (by, field) in enumerate(roles)
    ]


def _role(group: Group) -> tuple[str, str | None]:
    field = group.name if group.by == "field" else group.field
    return group.by, None if field is None else _hidden(field)


def _hidden(field: str) -> str:
    return digest(field)[:8]
