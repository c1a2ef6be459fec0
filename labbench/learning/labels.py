"""Turn the fields of a closed list into columns of scores, and scores into an answer with its probability."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, log_expit, log_softmax, softmax

from families import Lesson, wording_of
from judges import exact_json
from labbench.base.hashes import digest
from labbench.learning.encoder import Array

MOST_LESSONS = 6000  # fitting takes a time that grows with their cube, and memory with their square
_SLOPES = (0.1, 30.0)  # bounded, or cases that are all easy would make every answer certain


class Field:
    """One field of the answers has a column of scores for each of its labels."""

    def __init__(self, values: Sequence[Any]) -> None:
        self._has_several = any(isinstance(value, list) for value in values)
        cells = [[exact_json.dumps(label) for label in self._labels_in(value)] for value in values]
        self._labels = _in_usual_order(cells)
        self._empty: list[Any] | None = None if values.count(None) > values.count([]) else []
        columns = {label: column for column, label in enumerate(self._labels)}
        self.targets: Array = np.zeros((len(values), len(columns)))
        for row, cell in enumerate(cells):
            self.targets[row, [columns[label] for label in cell]] = 1
        self._slope, self._middle = 1.0, 0.5

    def calibrate(self, left_out: Array) -> None:
        """Fit the curve from scores to probabilities, on scores that were made without their own case."""
        if self._has_several:
            signs = 2 * self.targets - 1
            self._slope, self._middle = minimize(
                lambda curve: -log_expit(signs * curve[0] * (left_out - curve[1])).sum(),
                (10.0, 0.5),
                bounds=(_SLOPES, (0.0, 1.0)),
            ).x
        else:
            self._slope = minimize_scalar(
                lambda slope: -(log_softmax(slope * left_out, axis=1) * self.targets).sum(), bounds=_SLOPES
            ).x

    def answer(self, scores: Array) -> tuple[Any, float]:
        if not self._has_several:
            chances = softmax(self._slope * scores)
            return exact_json.loads(self._labels[chances.argmax()]), float(chances.max())
        chances = expit(self._slope * (scores - self._middle))
        chosen = [exact_json.loads(label) for label, chance in zip(self._labels, chances, strict=True) if chance > 0.5]
        return chosen or self._empty, float(np.maximum(chances, 1 - chances).prod())

    def _labels_in(self, value: Any) -> list[Any]:
        if isinstance(value, list):
            return value
        return [] if self._has_several and value is None else [value]


def _in_usual_order(cells: Sequence[Sequence[str]]) -> list[str]:
    """A list may be judged in its order. Each label in turn is the one that the others left come before least often."""
    pairs = Counter(pair for cell in cells for pair in combinations(cell, 2))
    times_behind = dict.fromkeys(sorted({label for cell in cells for label in cell}), 0)
    if not pairs:
        return list(times_behind)
    for (_, later), times in pairs.items():
        times_behind[later] += times
    ordered = []
    while times_behind:
        ordered.append(first := min(times_behind, key=times_behind.__getitem__))
        times_behind = {label: times - pairs[first, label] for label, times in times_behind.items() if label != first}
    return ordered


def fields_of(lessons: Sequence[Lesson]) -> dict[str, Field]:
    return {name: Field([lesson.values[name] for lesson in lessons]) for name in lessons[0].values}


def label_names(lessons: Sequence[Lesson]) -> list[Lesson]:
    """Make a lesson of each label's own words, which tell much where a label has few cases. It needs a lone field."""
    known, names = {wording_of(lesson.prompt) for lesson in lessons}, {}
    for lesson in lessons:
        label, *others = lesson.values.values()
        if isinstance(label, str) and not others and wording_of(words := label.replace("_", " ")) not in known:
            names[words] = lesson._replace(prompt=words)
    return [names[words] for words in sorted(names)]


def chosen_places(lessons: Sequence[Lesson]) -> list[int]:
    """Choose the lessons to fit, in a shuffled order. Of too many, an even share of each answer's is kept."""
    shuffled = sorted(range(len(lessons)), key=lambda place: digest(lessons[place].prompt))
    totals, passed = Counter(lesson.answer for lesson in lessons), Counter[str]()
    depths = {}
    for place in shuffled:
        answer = lessons[place].answer
        depths[place] = passed[answer] / totals[answer]
        passed[answer] += 1
    kept = set(sorted(shuffled, key=depths.__getitem__)[:MOST_LESSONS])
    return [place for place in shuffled if place in kept]
