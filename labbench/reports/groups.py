"""Sort a family's cases into groups by what they expect, and read a stored verdict in those terms."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from families import Case, Family, fingerprint, kind_of
from families.kinds import field_values
from families.kinds.field_values import as_typed
from judges import ABSENT, Outcome, Part, exact_json
from judges.repair.wording import fold, is_blank
from labbench.reports.evidence import NO_ANSWER, NULL_LABEL, OTHER_ANSWER, Group, Items, Observation
from labbench.reports.shortfalls import FEWEST_OF_A_LABEL

_LONGEST_NAME = 60


class Grouping:
    """It depends on the family's answer key alone, and so serves every run."""

    def __init__(self, family: Family) -> None:
        terms, kind = family.terms, kind_of(family.terms.kind)
        self.fingerprints = {case.id: fingerprint(terms, case) for case in family.cases}
        self.weightless = {case.id for case in family.cases if not case.weight}
        self.has_unequal_weights = len({case.weight for case in family.cases if case.weight}) > 1
        values = {case.id: _judged_values(family, case) for case in family.cases}
        distinct = list({self.fingerprints[case.id]: case for case in family.cases if case.weight}.values())
        # The speed family's cases differ only in their length.
        self._labelled = set() if terms.depths else set(kind.labelled(family.cases))
        self.has_lists = any(any(field_values.lists_in(fields)) for fields in values.values())
        self._labelled_in_lists = set(field_values.labelled_in_lists(family.cases)) if self.has_lists else set()
        self._fields = _Fields([values[case.id] for case in distinct])
        self._labels: dict[tuple[str, str], Group] = {}
        answers = {case.id: _whole_answer(family, case, values[case.id]) for case in family.cases}
        commonest = _most_of(Counter(answers[case.id] for case in distinct), len(distinct))
        usual = next((case for case in distinct if commonest and answers[case.id] == commonest), None)
        self.commonest = Group("rare", _answer_text(family, usual)) if usual else None
        self.baseline_score = _baseline_score(family, values, answers)
        self.groups = {
            case.id: tuple(dict.fromkeys(self._groups_of(family, case, values[case.id], answers[case.id] != commonest)))
            for case in family.cases
        }

    def observe(self, verdict: Any) -> Observation:
        """Read a row of `runs.rated_verdicts`."""
        groups, parts = self.groups[verdict.case_id], verdict.parts or ()
        items = [items_in(part) for part in lists_among(parts)] if self.has_lists else ()
        if verdict.outcome == Outcome.CORRECT:
            return Observation(True, verdict.confidence, groups, items=items)
        # A reply that was cut off, or that holds no answer, never passes a gate: a program can tell.
        confidence = verdict.confidence if verdict.outcome == Outcome.INCORRECT else 0.0
        credit = float(verdict.points / verdict.max_points) if verdict.max_points else 0
        return Observation(False, confidence, groups, dict(self._lost_in(groups, parts)), items, credit)

    def labels_of(self, item: Part, value: Any) -> list[Group]:
        """List the labels in a list's item: the item itself, or some of its fields."""
        cells = field_values.cells_of(item.path, value)
        return [self._label(path, cell) for path, cell in cells if path in self._labelled_in_lists and cell is not None]

    def spelled(self, label: Group) -> Group | None:
        """None for a label that no case expects."""
        return self._labels.get((label.field or "", fold(label.name)))

    def _label(self, field: str, value: Any) -> Group:
        name = NULL_LABEL if value is None else as_typed(value)
        return self._labels.get((field, fold(name))) or Group("label", name, field)

    def _expected_label(self, field: str, value: Any) -> Group:
        """The first spelling that the key has stands for the others."""
        label = self._label(field, value)
        return self._labels.setdefault((field, fold(label.name)), label)

    def _groups_of(self, family: Family, case: Case, values: Mapping[str, Any], is_rare: bool) -> Iterator[Group]:
        has_several_fields = len(kind_of(family.terms.kind).values(case)) > 1
        for field, value in values.items():
            if has_several_fields and field:
                yield Group("field", field)
            if field in self._labelled or (value is None and field in self._fields.sometimes_null):
                yield self._expected_label(field, value)
            elif repeated := self._fields.repeated(field, value):
                yield repeated
            if has_several_fields and (rare := self._fields.rare(field, value)):
                yield rare
            # Nobody tags the credit notes until a model has lost them all.
            tag = f"negative {field or 'answer'}"
            if field in self._fields.signed and _is_negative(value) and tag not in case.tags:
                yield Group("tag", tag, field)
        for path, items in field_values.lists_in(values):
            for cell_path, cell in (cell for item in items for cell in field_values.cells_of(path, item)):
                if cell_path in self._labelled_in_lists and cell is not None:
                    yield self._expected_label(cell_path, cell)
        yield from (Group("tag", tag) for tag in case.tags)
        if self.commonest and is_rare:
            yield self.commonest

    def _lost_in(self, groups: Sequence[Group], parts: Sequence[Part]) -> Iterator[tuple[Group, str | None]]:
        wrong = {part.path: part for part in parts if part.outcome != "right"}
        missed = {
            label
            for listed in lists_among(parts)
            for item in listed.parts
            if item.outcome in ("wrong", "missing")
            for label in self.labels_of(item, item.expected)
        }
        for group in groups:
            field = group.name if group.by == "field" else group.field
            if group.by == "label" and field in self._labelled_in_lists:
                if group in missed:
                    yield group, None
            elif field is None:
                yield group, None
            elif field in wrong:
                yield group, self._given(wrong[field]) if group.by == "label" else None

    def _given(self, part: Part) -> str:
        if part.given is ABSENT or part.given is None or is_blank(as_typed(part.given)):
            return NO_ANSWER
        label = self._labels.get((part.path, fold(as_typed(part.given).strip("\"'`*. \n"))))
        return label.name if label else OTHER_ANSWER


class _Fields:
    """How each field's values are spread over the distinct cases."""

    def __init__(
        self,
        cases: Sequence[Mapping[str, Any]],
    ) -> None:
        counts: defaultdict[str, Counter[Hashable]] = defaultdict(Counter)
        signs: defaultdict[str, set[bool]] = defaultdict(set)
        self._spellings: dict[Hashable, str] = {}
        for values in cases:
            for field, value in values.items():
                counts[field][meaning := _meaning(value)] += 1
                if counts[field][meaning] == FEWEST_OF_A_LABEL:
                    self._spellings.setdefault(meaning, _value_text(value))
                if exact_json.is_number(value):
                    signs[field].add(value < 0)
        self._counts = counts
        self._usual = {field: _most_of(meanings, meanings.total()) for field, meanings in counts.items()}
        self.signed = {field for field, seen in signs.items() if len(seen) == 2}
        self.sometimes_null = {field for field, meanings in counts.items() if _NULL in meanings and len(meanings) > 1}

    def repeated(self, field: str, value: Any) -> Group | None:
        if field_values.could_be_label(value) and self._counts[field][_meaning(value)] >= FEWEST_OF_A_LABEL:
            return Group("value", self._spellings[_meaning(value)], field)
        return None

    def rare(self, field: str, value: Any) -> Group | None:
        usual = self._usual.get(field)
        return Group("rare", self._spellings[usual], field) if usual and _meaning(value) != usual else None


def lists_among(parts: Sequence[Part]) -> Iterator[Part]:
    for part in parts:
        if isinstance(part.expected, dict):
            yield from lists_among(part.parts)
        elif isinstance(part.expected, list) and part.parts:
            yield part


def items_in(listed: Part) -> Items:
    outcomes = Counter(item.outcome for item in listed.parts)
    return Items(listed.path, len(listed.parts) - outcomes["extra"], outcomes["right"], outcomes["extra"])


def _judged_values(family: Family, case: Case) -> Mapping[str, Any]:
    kind = kind_of(family.terms.kind)
    values, unjudged = kind.values(case), kind.unjudged(case).fields
    return {field: value for field, value in values.items() if field not in unjudged} if unjudged else values


def _meaning(value: Any) -> tuple[Hashable]:
    """Equal for two values that one reply would match. It is a tuple, so that no meaning is false."""
    if isinstance(value, str):
        return (fold(value),)
    return (value,) if exact_json.is_number(value) else (exact_json.dumps(value),)


_NULL = _meaning(None)


def _whole_answer(family: Family, case: Case, values: Mapping[str, Any]) -> Hashable:
    """None where the key has rules and no answer."""
    if not (reference := kind_of(family.terms.kind).reference(case)):
        return None
    return frozenset((field, _meaning(value)) for field, value in values.items()) or repr(reference)


def _most_of(counts: Counter[Hashable], cases: int) -> Hashable:
    """The one that most of the cases have, or None."""
    for value, times in counts.most_common(1):
        if 2 * times > cases and times >= FEWEST_OF_A_LABEL:
            return value
    return None


def _value_text(value: Any) -> str:
    return NULL_LABEL if value is None else as_typed(value)[:_LONGEST_NAME]


def _answer_text(family: Family, case: Case) -> str:
    values = _judged_values(family, case)
    if not values:
        return kind_of(family.terms.kind).expected(case)[:_LONGEST_NAME]
    return _value_text(values.get("", values))


def _baseline_score(
    family: Family, values: Mapping[str, Mapping[str, Any]], answers: Mapping[str, Hashable]
) -> float | None:
    """The score of always giving the commonest answer, or with partial credit each field's commonest value."""
    kind, score = kind_of(family.terms.kind), family.terms.score
    if score not in ("cases", "fields") or None in answers.values():
        return None
    worth: defaultdict[str, defaultdict[Hashable, Decimal]] = defaultdict(lambda: defaultdict(Decimal))
    for case in family.cases:
        if score == "cases":
            worth[""][answers[case.id]] += case.weight
            continue
        for field in kind.values(case):
            # Any text earns a field that is not judged.
            worth[field][_meaning(values[case.id].get(field))] += case.weight
    possible = sum(sum(by_answer.values()) for by_answer in worth.values())
    return float(100 * sum(max(by_answer.values()) for by_answer in worth.values()) / Decimal(possible))


def _is_negative(value: Any) -> bool:
    return exact_json.is_number(value) and value < 0
