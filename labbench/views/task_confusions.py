"""Lay out which label a model gave for which, as a matrix. With many labels, a part of it shows the worst pairs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from labbench.reports.evidence import NO_ANSWER, OTHER_ANSWER
from labbench.reports.results import Result
from labbench.reports.slices import Slice
from labbench.views.agreement import wording
from labbench.views.document import Text
from labbench.views.sheet_slices import wrong_cases

_MOST_IN_BRIEF, _MOST_IN_ALL = 12, 150
_OTHER_LABELS = "(other labels)"


@dataclass(frozen=True, slots=True)
class MatrixRow:
    expected: Text
    cases: int
    given: dict[int, int]
    """The counts that are not zero, by the place of their column. They add up to `cases`."""


@dataclass(frozen=True, slots=True)
class Matrix:
    """The first columns are the rows' labels in the same order, so the diagonal has the right answers."""

    columns: Sequence[str]
    rows: Sequence[MatrixRow]


@dataclass(frozen=True, slots=True)
class Confusions:
    field: str
    note: str
    brief: Matrix
    whole: Matrix | None
    """None if the brief one has all labels."""


def confusions_of(result: Result) -> list[Confusions]:
    """Give one for each field in which a label was mistaken. A label in a list has nothing given in its place."""
    by_field = defaultdict(list)
    for part in result.breakdown.slices:
        if part.by == "label":
            by_field[part.field or ""].append(part)
    return [
        _confusions(result, field, labels)
        for field, labels in by_field.items()
        if any(label.confused_with for label in labels)
    ]


def _confusions(result: Result, field: str, labels: Sequence[Slice]) -> Confusions:
    ordered, say = _worst_pairs_first(labels), wording([result.scoring.answered_by])
    note = say("A row is the expected label, and a column the one given. The diagonal has the right answers.")
    if len(ordered) <= _MOST_IN_BRIEF:
        return Confusions(field, note, _matrix(result, ordered), None)
    note += f" Of its {len(ordered):,} labels, those that are confused most come first."
    return Confusions(field, note, _matrix(result, ordered[:_MOST_IN_BRIEF]), _matrix(result, ordered[:_MOST_IN_ALL]))


def _worst_pairs_first(labels: Sequence[Slice]) -> list[Slice]:
    """A label stands beside the one that it is taken for, so that a short matrix holds both."""
    by_name = {label.name: label for label in labels}
    pairs = [(times, label.name, given) for label in labels for given, times in (label.confused_with or {}).items()]
    pairs.sort(key=lambda pair: -pair[0])
    names = [name for _, *pair in pairs for name in pair if name in by_name]
    return [by_name[name] for name in dict.fromkeys([*names, *by_name])]


def _matrix(result: Result, labels: Sequence[Slice]) -> Matrix:
    names = [label.name for label in labels]
    counts = [_counts(label, names) for label in labels]
    beyond = [name for name in (_OTHER_LABELS, OTHER_ANSWER, NO_ANSWER) if any(name in row for row in counts)]
    places = {name: place for place, name in enumerate([*names, *beyond])}
    rows = [
        MatrixRow(
            Text(label.name, link=wrong_cases(result, label)),
            label.cases,
            {places[name]: times for name, times in given.items()},
        )
        for label, given in zip(labels, counts, strict=True)
    ]
    return Matrix([*names, *beyond], rows)


def _counts(label: Slice, shown: Sequence[str]) -> dict[str, int]:
    counts = defaultdict(int, {label.name: label.correct})
    for given, times in (label.confused_with or {}).items():
        if given == label.name:
            counts[OTHER_ANSWER] += times  # the label, in a form that the judge refused
        elif given in (*shown, OTHER_ANSWER, NO_ANSWER):
            counts[given] += times
        else:
            counts[_OTHER_LABELS] += times
    counts[OTHER_ANSWER] += label.cases - sum(counts.values())
    return {name: times for name, times in counts.items() if times}
