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
        self._labelled = set() if terms.depths else set(kind.fields.labelled(family.cases))
        self.has_lists = any(any(field_values.lists_in(fields)) for fields in values.values())
        self._labelled_in_lists = set(field_values.labelled_in_lists(family.cases)) if self.has_lists else set()
        self._fields = _Fields([values[case.id] for case in distinct])
        self._labels: dict[tuple[str, str], Group] = {}
        self._listed_labels: set[Group] = set()
        self._offered = {(path, fold(name)): name for path, name in _offered_labels(family) if path in self._labelled}
        answers = {case.id: _whole_answer(family, case, values[case.id]) for case in family.cases}
        commonest = _most_of(Counter(answers[case.id] for case in distinct), len(distinct))
        usual = next((case for case in distinct if commonest and answers[case.id] == commonest), None)
        self.commonest = Group("rare", _answer_text(family, usual)) if usual else None
        self.baseline_score = _baseline_score(family, answers)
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
        missed, given = self._labels_in_lists(parts)
        lost_in = dict(self._lost_in(groups, parts, missed))
        return Observation(False, confidence, groups, lost_in, items, credit, also_right_in=missed & given)

    def labels_of(self, path: str, item: Any) -> list[Group]:
        """List the labels in a list's item: the item itself, or some of its fields."""
        return [self._label(*cell) for cell in self._label_cells(path, item)]

    def _label_cells(self, path: str, item: Any) -> list[tuple[str, Any]]:
        cells = field_values.cells_of(path, item) if item is not None else []
        return [(cell_path, value) for cell_path, value in cells if cell_path in self._labelled_in_lists]

    def _labels_in_lists(self, parts: Sequence[Part]) -> tuple[set[Group], set[Group]]:
        """Give the expected labels that were missed, and those that were given. A misread row may have its label."""
        missed, given = set[Group](), set[Group]()
        for item in (item for listed in lists_among(parts) for item in listed.parts if item.outcome != "extra"):
            wrong_cells = {cell.path for cell in item.parts if cell.outcome != "right"}
            for label in self.labels_of(item.path, item.expected):
                (missed if item.outcome == "missing" or label.field in wrong_cells else given).add(label)
        return missed, given

    def spelled(self, label: Group) -> Group | None:
        """Give none for a label that no case expects."""
        return self._labels.get((label.field or "", fold(label.name)))

    def _label(self, field: str, value: Any) -> Group:
        name = NULL_LABEL if value is None else as_typed(value)
        return self._labels.get((field, fold(name))) or Group("label", name, field)

    def _expected_label(self, field: str, value: Any) -> Group:
        """The first spelling that the key has stands for the others."""
        label = self._label(field, value)
        return self._labels.setdefault((field, fold(label.name)), label)

    def _groups_of(self, family: Family, case: Case, values: Mapping[str, Any], is_rare: bool) -> Iterator[Group]:
        kind = kind_of(family.terms.kind)
        fields, unjudged = kind.fields.values(case), kind.fields.unjudged(case).fields
        if len(fields) > 1:
            yield from (Group("field", field) for field in fields if field and field not in unjudged)
        for path, value in values.items():
            if path in self._labelled or (value is None and path in self._fields.sometimes_null):
                yield self._expected_label(path, value)
            elif repeated := self._fields.repeated(path, value):
                yield repeated
            if len(values) > 1 and (rare := self._fields.rare(path, value)):
                yield rare
            # Nobody tags the credit notes until a model has lost them all.
            if path in self._fields.signed and _is_negative(value):
                tag = f"negative {path or 'answer'}"
                yield Group("tag", tag) if tag in case.tags else Group("tag", tag, path)
        for path, items in field_values.lists_in(values):
            labels = [self._expected_label(*cell) for item in items for cell in self._label_cells(path, item)]
            self._listed_labels.update(labels)
            yield from labels
        yield from _functions_in(family, case)
        yield from (Group("tag", tag) for tag in case.tags)
        if self.commonest and is_rare:
            yield self.commonest

    def _lost_in(
        self, groups: Sequence[Group], parts: Sequence[Part], missed: set[Group]
    ) -> Iterator[tuple[Group, str | None]]:
        wrong = {part.path: part for part in _with_members(parts) if part.outcome != "right"}
        for group in groups:
            field = group.name if group.by == "field" else group.field
            if group in self._listed_labels:
                if group in missed:
                    yield group, None
            elif field is None:
                yield group, None
            elif field in wrong:
                yield group, self._given(wrong[field]) if group.by == "label" else None

    def _given(self, part: Part) -> str:
        if part.given is ABSENT or part.given is None or is_blank(as_typed(part.given)):
            return NO_ANSWER
        given = (part.path, fold(as_typed(part.given).strip("\"'`*. \n")))
        return self._labels[given].name if given in self._labels else self._offered.get(given, OTHER_ANSWER)


class _Fields:
    """This says how each field's values are spread over the distinct cases."""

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
        if (field_values.could_be_label(value) or exact_json.is_number(value)) and self._counts[field][
            _meaning(value)
        ] >= FEWEST_OF_A_LABEL:
            return Group("value", self._spellings[_meaning(value)], field)
        return None

    def rare(self, field: str, value: Any) -> Group | None:
        usual = self._usual.get(field)
        return Group("rare", self._spellings[usual], field) if usual and _meaning(value) != usual else None


def lists_among(parts: Sequence[Part]) -> Iterator[Part]:
    for part in parts:
        if isinstance(part.expected, dict):
            yield from lists_among(part.parts)
        elif part.parts:
            yield part


def _with_members(parts: Sequence[Part]) -> Iterator[Part]:
    for part in parts:
        yield part
        if isinstance(part.expected, dict):
            yield from _with_members(part.parts)


def _functions_in(family: Family, case: Case) -> Iterator[Group]:
    """Where the answer is some function calls, the functions are its labels, and no call at all is null."""
    if family.terms.kind == "calls":
        names = [call.name for answer in kind_of(family.terms.kind).reference(case) for call in answer.tool_calls]
        yield from (Group("label", name) for name in names or [NULL_LABEL])


def items_in(listed: Part) -> Items:
    outcomes = Counter(item.outcome for item in listed.parts)
    return Items(listed.path, len(listed.parts) - outcomes["extra"], outcomes["right"], outcomes["extra"])


def _offered_labels(family: Family) -> Iterator[tuple[str, str]]:
    """A model may give a label of the practice cases or of a closed list that no scored case expects."""
    for case in family.practice:
        yield from (
            (path, as_typed(value)) for path, value in _judged_values(family, case).items() if value is not None
        )
    for path, labels in field_values.declared_labels(family.cases).items():
        yield from ((path, label) for label in labels)


def _judged_values(family: Family, case: Case) -> Mapping[str, Any]:
    """Give the values by path, with an inner object's fields in its place."""
    kind = kind_of(family.terms.kind)
    values, unjudged = dict(_flattened(kind.fields.values(case))), kind.fields.unjudged(case).fields
    for path in unjudged:
        values = {inner: value for inner, value in values.items() if not f"{inner}.".startswith(f"{path}.")}
    return values


def _flattened(fields: Mapping[str, Any], parent: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if value and isinstance(value, dict):
            yield from _flattened(value, f"{parent}{name}.")
        else:
            yield parent + name, value


def _meaning(value: Any) -> tuple[Hashable]:
    """Give a key that is equal for two values that one reply would match. It is a tuple, so that none is false."""
    if isinstance(value, str):
        return (fold(value),)
    return (value,) if exact_json.is_number(value) else (exact_json.dumps(value),)


_NULL = _meaning(None)


def _whole_answer(family: Family, case: Case, values: Mapping[str, Any]) -> Hashable:
    """Give none where the key has rules and no answer."""
    if not (reference := kind_of(family.terms.kind).reference(case)):
        return None
    return frozenset((field, _meaning(value)) for field, value in values.items()) or repr(reference)


def _most_of(counts: Counter[Hashable], cases: int) -> Hashable:
    """Find the one that most of the cases have, or None."""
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


def _baseline_score(family: Family, answers: Mapping[str, Hashable]) -> float | None:
    """Score always giving the commonest answer, or with partial credit each field's commonest value."""
    kind, score = kind_of(family.terms.kind), family.terms.score
    if score not in ("cases", "fields") or None in answers.values():
        return None
    worth: defaultdict[str, defaultdict[Hashable, Decimal]] = defaultdict(lambda: defaultdict(Decimal))
    for case in family.cases:
        if score == "cases":
            worth[""][answers[case.id]] += case.weight
            continue
        unjudged = kind.fields.unjudged(case).fields
        for field, value in kind.fields.values(case).items():
            # Any text earns a field that is not judged.
            worth[field][None if field in unjudged else _meaning(value)] += case.weight
    possible = sum(sum(by_answer.values()) for by_answer in worth.values())
    return float(100 * sum(max(by_answer.values()) for by_answer in worth.values()) / Decimal(possible))


def _is_negative(value: Any) -> bool:
    return exact_json.is_number(value) and value < 0
