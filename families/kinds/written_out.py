"""Turn a frozen family back into a declaration, rows and files, from which reading makes the same cases and keys."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from families.family import SET_APART, Case, Family
from families.kinds import own_check, promptfoo, variants
from families.kinds.field_rules import Rules, TextRules
from families.kinds.fields import ANY_TEXT
from families.kinds.schemas import describe_lists, description_in, labels_in, types_told
from families.kinds.sql import TELLS_THE_SCHEMA
from judges import exact_json

RULES = tuple(Rules.model_fields)

_OF_THE_FAMILY = ("exact", "decimal", "labels")
_SET_BY_THE_KIND = {"stages", "toolchain", "second_iteration"}
_ALWAYS_STATED = {"max_output_tokens"}  # Its default differs by kind.


@dataclass(frozen=True, slots=True)
class WrittenOut:
    declared: dict[str, Any]
    """For `family.toml`."""
    rows: list[dict[str, Any]]
    """One for each case, with all of its rules."""
    files: dict[str, bytes]

    def sharing(self, rules: Sequence[str]) -> "WrittenOut":
        """Move what all rows have of these rules into the declaration, where it holds for new rows too."""
        declared, rows = dict(self.declared), self.rows
        if declared.get("kind") in (promptfoo.NAME, own_check.NAME):
            return self
        for rule in rules:
            stated = [row.get(rule, {}) for row in rows]
            shared, own = _split_checks(stated) if rule == "check" else _split(stated)
            if shared:
                declared[rule] = shared
                rows = [_with(row, rule, rest) for row, rest in zip(rows, own, strict=True)]
        return replace(self, declared=declared, rows=rows)


def ways_to_write(family: Family) -> Iterator[WrittenOut]:
    """Give the plainest first. Only reading one back shows whether it makes the same family.

    The form that models are told follows from the answers. Corrections may have left answers that suggest another.
    """
    files: dict[str, bytes] = {}
    rows = [_row(family, case, files) for case in family.cases]
    rows += [_row(family, case, files) | {"practice": True} for case in family.practice]
    plain = WrittenOut(_terms(family) | _options(family, rows, files), rows, files)
    yield plain
    if family.terms.kind not in ("fields", own_check.NAME):
        return
    if family.terms.kind == own_check.NAME and any(row["expected"] is None for row in rows):
        yield replace(plain, declared=plain.declared | {"blank": "null"})
    systems = {case.material.get("system", "") for case in family.all_cases}
    schemas = (case.material.get("schema") for case in family.all_cases)
    form = {
        "types": sorted({name for system in systems for name in types_told(system)}),
        "schemas": list({exact_json.dumps(one): one for one in schemas if one and "enum" not in one}.values()),
    }
    stated = plain.declared | {"answer_form": exact_json.dumps(form)}
    yield replace(plain, declared=stated)
    if len(systems) == 1:
        # The form was worded by an earlier release, or by the author.
        whole = {"instructions": systems.pop(), "trim_instructions": False, "describe_fields": False}
        yield replace(plain, declared=stated | whole)


def _file_name(content: bytes, media_type: str) -> str:
    return f"images/{hashlib.sha256(content).hexdigest()}.{'png' if media_type == 'image/png' else 'jpg'}"


def _terms(family: Family) -> dict[str, Any]:
    terms = family.terms.model_dump(exclude_defaults=True, exclude=_SET_BY_THE_KIND)
    terms |= family.terms.model_dump(include=_ALWAYS_STATED)
    if "practice" in terms:
        terms[SET_APART] = terms.pop("practice")
    return terms


def _options(family: Family, rows: list[dict[str, Any]], files: dict[str, bytes]) -> dict[str, Any]:
    """Give what the kind needs beside its rows. A file that it names is added to `files`."""
    kind, first = family.terms.kind, family.cases[0]
    options = _instructions(family)
    if "shared_turns" in first.material:
        options["shared_turns"] = int(first.material["shared_turns"])
    options |= {name: first.key[name] for name in _OF_THE_FAMILY if name in first.key}
    if kind == "fields":
        if any(row["expected"] in (None, "", {}) and "check" not in row for row in rows):
            options["blank"] = "null"
        told = description_in(str(first.material.get("system", "")))
        names = first.key["expected"] if isinstance(first.key["expected"], dict) else [""]
        if lists := [name for name in names if describe_lists([name]) in told]:
            options["lists_of_labels"] = lists
        if first.key.get("names_in_any_case") or any(map(_has_capitals, rows)):
            options["names_in_any_case"] = "names_in_any_case" in first.key
    elif kind == own_check.NAME:
        options["judge"], files["check.py"] = "check.py", first.key["judge"].encode()
        labels = {path: listed for case in family.all_cases for path, listed in labels_in(case.material.get("schema"))}
        options |= {"labels": labels} if labels else {}
    elif kind == "sql":
        options["database"], files["database.sqlite"] = "database.sqlite", first.images[first.material["database"]]()
    elif kind == "calls" and len({exact_json.dumps(row["tools"]) for row in rows}) == 1:
        options["tools"], files["tools.json"] = "tools.json", exact_json.dumps(rows[0]["tools"]).encode()
        for row in rows:
            del row["tools"]
    return options


def _has_capitals(row: Mapping[str, Any]) -> bool:
    return isinstance(row["expected"], dict) and any(name != name.lower() for name in row["expected"])


def _instructions(family: Family) -> dict[str, Any]:
    """Take off the system message what the kind adds to it."""
    systems = [str(case.material.get("system", "")) for case in family.all_cases]
    options: dict[str, Any] = {}
    own = systems[0]
    if family.terms.kind == "sql":
        own = own.rpartition(TELLS_THE_SCHEMA)[0].removesuffix("\n\n")
    elif family.terms.kind in ("fields", own_check.NAME):
        if described := next(filter(description_in, systems), None):
            own = described.removesuffix(description_in(described)).removesuffix("\n\n")
        elif not all("" in case.key.get("check", ()) for case in family.all_cases):
            options["describe_fields"] = False
    if own != own.strip():
        options["trim_instructions"] = False
    return ({"instructions": own} if own else {}) | options


def _row(family: Family, case: Case, files: dict[str, bytes]) -> dict[str, Any]:
    def content(written: Any) -> Any:
        return written if isinstance(written, str) else list(map(piece, written))

    def piece(part: Any) -> Any:
        if isinstance(part, str):
            return part
        image = case.images[part["image"]]()
        files[name := _file_name(image, part["media_type"])] = image
        return {"file": name}

    row: dict[str, Any] = {"id": case.id}
    if turns := variants.earlier_turns_of(case):
        row["earlier_turns"] = [{**turn, "content": content(turn["content"])} for turn in turns]
    row["prompt"] = content(variants.prompt_of(case))
    row |= {
        name: case.material[name] for name in ("tools", "enforced_schema", "max_output_tokens") if name in case.material
    }
    if family.terms.kind == promptfoo.NAME:
        row |= {name: case.key[name] for name in ("assertions", "threshold") if name in case.key}
    else:
        row |= {"expected": _expected(case)} | {name: case.key[name] for name in RULES if name in case.key}
    row |= case.key.get("notes", {})
    return row | ({"weight": case.weight} if case.weight != 1 else {}) | ({"tags": case.tags} if case.tags else {})


def _expected(case: Case) -> Any:
    """Where rules take the place of a value, there is none to write."""
    expected, checked = case.key["expected"], case.key.get("check", ())
    if not isinstance(expected, dict):
        return None if expected == ANY_TEXT and "" in checked else expected
    return {name: None if value == ANY_TEXT and name in checked else value for name, value in expected.items()}


def _with(row: Mapping[str, Any], name: str, value: Any) -> dict[str, Any]:
    """Put the value in its place, or leave an empty one out."""
    return {**row, name: value} if value else {other: kept for other, kept in row.items() if other != name}


def _split(rules: Sequence[Any]) -> tuple[Any, list[Any]]:
    """Give the start that these lists or tables share, and the rest of each. A family's rules come before a row's."""
    items = [list(rule.items()) if isinstance(rule, dict) else list(rule) for rule in rules]
    count = 0
    for alike in zip(*items, strict=False):
        if len(set(map(exact_json.dumps, alike))) > 1:
            break
        count += 1
    rebuild: Any = dict if isinstance(rules[0], dict) else list
    return rebuild(items[0][:count]), [rebuild(own[count:]) if count else own for own in items]


def _split_checks(checks: Sequence[Mapping[str, Any]]) -> tuple[dict[str, Any], list[Any]]:
    """Do the same for the rules of free text, where a row adds to its family's field by field."""
    shared, own = dict[str, Any](), [dict(check) for check in checks]
    for path in _split([list(check) for check in checks])[0]:
        of_the_family, rest = _split_text_rules([check[path] for check in checks])
        if not of_the_family:
            break
        shared[path] = of_the_family
        own = [_with(check, path, rules) for check, rules in zip(own, rest, strict=True)]
    return shared, own


def _split_text_rules(stated: Sequence[Mapping[str, Any]]) -> tuple[dict[str, Any], list[Any]]:
    shared, own, order = dict[str, Any](), [dict(rules) for rules in stated], list(TextRules.model_fields)
    for name in _split([list(rules) for rules in stated])[0]:
        values = [rules[name] for rules in stated]
        if isinstance(values[0], list):
            start, rest = _split(values)
        else:
            # A row's limit replaces its family's.
            start = Counter(values).most_common(1)[0][0]
            rest = [None if value == start else value for value in values]
        if not start or any(order.index(earlier) > order.index(name) for earlier in shared):
            break
        shared[name] = start
        own = [_with(rules, name, value) for rules, value in zip(own, rest, strict=True)]
    return shared, own
