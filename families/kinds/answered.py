"""Make a case of a new item and a person's answer, to be judged by the same rules as its family's own cases.

A frozen family keeps its rules only in each case's key. The family's rules are those that all its cases have.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from typing import Any

from families.family import Answer, Case, Family, FamilyError
from families.field_paths import without_indexes
from families.kinds.field_values import as_typed
from families.kinds.fields import ANY_TEXT
from families.kinds.registry import kind_of
from families.kinds.schemas import Forms, Shape, description_in, fits_schema, merge_shapes, with_dates
from judges import AnswerKey, exact_json
from judges.repair.wording import fold

_WITH_FORMS = ("fields", "own-check")
_OF_ONE_CASE = ("expected", "accept", "date_fields", "tags", "notes")


def _as_number(value: Any) -> Any:
    return exact_json.Number(value) if isinstance(value, str) and re.fullmatch("0|[1-9][0-9]*", value) else None


_SPELLINGS: tuple[Callable[[Any], Any], ...] = (
    lambda value: "" if value is None else None,
    lambda value: f"{Decimal(value).normalize():f}" if exact_json.is_number(value) else None,
    lambda value: f"{Decimal(value).normalize():f}%" if exact_json.is_number(value) else None,
    lambda value: exact_json.Number(f"{Decimal(value).scaleb(-2):f}") if exact_json.is_number(value) else None,
    lambda value: as_typed(value) if isinstance(value, bool) else None,
    _as_number,
)
"""The other spellings that a table's cell may bring along. Each gives None where it does not apply."""


class KeyMaker:
    def __init__(self, family: Family) -> None:
        self.family, self._cases = family, family.all_cases

    def case(self, asked: Case, values: Mapping[str, Any], row: Mapping[str, Any]) -> Case:
        """Give the item this answer as its key. A plain answer has the empty name. `row` is the user's, by title."""
        kind, expected = self.family.terms.kind, values[""] if "" in values else dict(values)
        if kind not in _WITH_FORMS:
            with_key = kind_of(kind).with_key
            assert with_key
            return with_key(replace(asked, key=self._rules), as_typed(expected))
        key = {"expected": expected} | self._rules
        if kind == "own-check":
            notes = {name: value for name, value in row.items() if name in self._note_names and value != ""}
            return replace(asked, key=(key | {"notes": notes}) if notes else key)
        if all("check" in case.key for case in self._cases) and "check" not in key:
            raise FamilyError(f"each case of {self.family.name} has rules of its own, which an answer does not give.")
        if isinstance(expected, dict):
            free = self._free_fields
            expected |= {name: ANY_TEXT for name in free & expected.keys() if self._is_left_blank(name, expected[name])}
        stated = AnswerKey(expected)
        dates = [path for path in self._date_paths if any(value is not None for value in stated.values_at(path))]
        accept = {path: others for path, value in stated.values().items() if (others := self._others(path, value))}
        own = {name: value for name, value in {"accept": accept, "date_fields": dates}.items() if value}
        return replace(asked, key=key | own)

    def is_always_filled(self, field: str) -> bool:
        """Tell whether the field is compared, and has a value in every case."""
        if field in self._free_fields:
            return False
        return all(case.key["expected"].get(field) not in (None, []) for case in self._cases)

    @cached_property
    def _free_fields(self) -> set[str]:
        return {*self._rules.get("semantic_fields", ()), *self._rules.get("check", ())}

    def _is_left_blank(self, field: str, value: Any) -> bool:
        """A person need not fill in a field that is compared with nothing."""
        return value is None and "null" not in self.shape.members[field].types

    def as_reply(self, asked: Case, values: Mapping[str, Any]) -> Sequence[Answer]:
        """Give a model's answer to the judge as it was delivered, which is after repair."""
        if self.family.terms.kind == "calls":
            return kind_of("calls").reference(replace(asked, key={"expected": values[""]}))
        value = values[""] if "" in values else dict(values)
        return [Answer(value if isinstance(value, str) else exact_json.dumps(value))]

    @cached_property
    def _note_names(self) -> set[str]:
        """A family's own check may read other columns of a row."""
        return {name for case in self._cases for name in case.key.get("notes", ())}

    @cached_property
    def shape(self) -> Shape:
        """These are the types of the family's answers."""
        if self.family.terms.kind not in _WITH_FORMS:
            return Shape({"string"})
        return merge_shapes(with_dates(case.key["expected"], self._date_paths) for case in self._cases)

    @cached_property
    def labels(self) -> dict[str, list[str]]:
        """These are the closed lists, by path."""
        first = self._cases[0]
        listed = {path: part["enum"] for path, part in _parts_of(first.material.get("schema")) if "enum" in part}
        if "" in listed and "null" in self.shape.types:
            listed[""] = [label for label in listed[""] if label != "null"]
        return {path: list(labels) for path, labels in (first.key.get("labels") or listed).items()}

    @cached_property
    def texts(self) -> dict[str, list[str]]:
        """These are the different texts that the family expects, by path."""
        texts = defaultdict[str, dict[str, None]](dict)
        for path, value, _ in self._leaves():
            if isinstance(value, str):
                texts[path][value] = None
        return {path: list(different) for path, different in texts.items()}

    @cached_property
    def aliases(self) -> dict[str, dict[str, list[Any]]]:
        """By path and folded value: what every case that expects the value accepts too."""
        shared = defaultdict[str, dict[str, list[Any]]](dict)
        for path, value, others in self._leaves():
            so_far = shared[path].get(fold(as_typed(value)), others)
            shared[path][fold(as_typed(value))] = [other for other in so_far if _is_among(other, others)]
        # Another case's answer was accepted because this one item is ambiguous.
        return {
            path: {
                value: [
                    other for other in others if fold(as_typed(other)) == value or fold(as_typed(other)) not in by_value
                ]
                for value, others in by_value.items()
            }
            for path, by_value in shared.items()
        }

    def _others(self, indexed: str, value: Any) -> list[Any]:
        if isinstance(value, dict | list):
            return []
        path = without_indexes(indexed)
        others = list(self.aliases.get(path, {}).get(fold(as_typed(value)), ()))
        for spell in self._spellings.get(path, ()):
            if (other := spell(value)) is not None and not _is_among(other, others):
                others.append(other)
        return others

    @cached_property
    def _spellings(self) -> dict[str, list[Callable[[Any], Any]]]:
        """By path: those that every case has to which they apply."""
        held: dict[tuple[str, int], bool] = {}
        for path, value, others in self._leaves():
            for number, spell in enumerate(_SPELLINGS):
                if held.get((path, number), True) and (other := spell(value)) is not None:
                    held[path, number] = _is_among(other, others)
        spellings = defaultdict(list)
        for (path, number), always in held.items():
            if always:
                spellings[path].append(_SPELLINGS[number])
        return spellings

    def _leaves(self) -> Iterator[tuple[str, Any, Sequence[Any]]]:
        for case in self._cases:
            for path, value in AnswerKey(case.key["expected"]).values().items():
                if not isinstance(value, dict | list):
                    yield without_indexes(path), value, case.key.get("accept", {}).get(path, ())

    @cached_property
    def _rules(self) -> dict[str, Any]:
        rules = {name: value for name, value in self._cases[0].key.items() if name not in _OF_ONE_CASE}
        for case in self._cases:
            rules = _shared(rules, case.key)
        return rules

    @cached_property
    def _date_paths(self) -> list[str]:
        named = (without_indexes(path) for case in self._cases for path in case.key.get("date_fields", ()))
        told = (path for path, part in _parts_of(self._cases[0].material.get("schema")) if "format" in part)
        return list(dict.fromkeys([*told, *named]))

    def told_of_all(self, grown: Family) -> Family:
        """Where the grown family has a new label or a first blank, tell the model so in every case."""
        if grown.terms.kind not in _WITH_FORMS:
            return grown
        labels, cases = {path: list(listed) for path, listed in self.labels.items()}, grown.all_cases
        for path, value in (leaf for case in cases for leaf in AnswerKey(case.key["expected"]).leaves()):
            if path in labels and isinstance(value, str) and value not in labels[path]:
                labels[path] += [] if fold(value) in map(fold, labels[path]) else [value]
        answers = [with_dates(case.key["expected"], self._date_paths) for case in cases]
        fit = (fits_schema(answer, case.material.get("schema")) for answer, case in zip(answers, cases, strict=True))
        if labels == self.labels and all(fit):
            return grown
        forms = Forms(merge_shapes(answers), labels)

        def told(case: Case) -> Case:
            schema, described = forms.of(case.key["expected"])
            system, material = case.material.get("system", ""), dict(case.material)
            if before := description_in(system):
                material["system"] = system.removesuffix(before) + described
            if schema:
                material["schema"] = schema
            return replace(
                case, material=material, key={**case.key, "labels": labels} if "labels" in case.key else case.key
            )

        return replace(grown, cases=list(map(told, grown.cases)), practice=list(map(told, grown.practice)))


def _parts_of(schema: Mapping[str, Any] | None, path: str = "") -> Iterator[tuple[str, Mapping[str, Any]]]:
    if not schema:
        return
    yield path, schema
    for inner in (*schema.get("anyOf", ()), schema.get("items")):
        yield from _parts_of(inner, path)
    for name, member in schema.get("properties", {}).items():
        yield from _parts_of(member, f"{path}.{name}".lstrip("."))


def _shared(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
    """Give what both state, also within their tables and lists."""
    shared = {}
    for name in (name for name in ours if name in theirs):
        value, other = ours[name], theirs[name]
        if value is other or value == other:
            shared[name] = value
        elif isinstance(value, Mapping) and (inner := _shared(value, other)):
            shared[name] = inner
        elif isinstance(value, list) and (items := [item for item in value if item in other]):
            shared[name] = items
    return shared


def _is_among(value: Any, others: Iterable[Any]) -> bool:
    return any(exact_json.same(value, other) for other in others)
