"""Define what a judge returns, and add verdicts up exactly."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from fractions import Fraction
from typing import Any, Literal, NamedTuple


class Outcome(StrEnum):
    CORRECT = "correct"
    INCORRECT = "incorrect"
    NO_DELIVERY = "no_delivery"
    INVALID = "invalid"
    OUT_OF_CONTEXT = "out_of_context"
    FAULT = "fault"


@dataclass(frozen=True, slots=True)
class Verdict:
    outcome: Outcome
    reason: str = ""
    parts_correct: int | Decimal = 0
    """How many of the case's separately scored parts (its fields, or its points) were earned."""
    stage: str | None = None
    fixes: tuple[str, ...] = ()
    detail: Mapping[str, Any] = field(default_factory=dict)
    """What else is stored with it, as JSON: a `log`, the `toolchain`, a second `iteration`."""


ABSENT = object()
"""Stands for a value that the reply or the key does not have, since null is a value."""


class Part(NamedTuple):
    """A part is an answer's field, or a list's item, beside its key. A plain answer has the empty path."""

    path: str
    outcome: Literal["right", "wrong", "missing", "extra"]
    expected: Any
    given: Any
    parts: Sequence["Part"] = ()
    """A list's items, or the fields of an object or of a misread row."""


@dataclass(slots=True)
class Tally:
    outcomes: Counter[str] = field(default_factory=Counter)
    points: Fraction = Fraction(0)
    max_points: Fraction = Fraction(0)
    repaired: int = 0
    zeros: int = 0
    """The cases that were worth something and earned nothing."""
    stopped: Counter[str] = field(default_factory=Counter)
    """By stage, the cases that stopped there, and below, what they were worth."""
    stopped_points: defaultdict[str, Fraction] = field(default_factory=lambda: defaultdict(Fraction))
    worths: Counter[Decimal] = field(default_factory=Counter)
    """How many cases could give each amount of points."""
    unrepaired_points: Fraction = Fraction(0)
    rescues: int = 0
    regressions: int = 0

    def add(
        self, outcome: str, stage: str | None, points: Decimal, max_points: Decimal, *, repaired: bool, times: int = 1
    ) -> None:
        if stage:
            self.stopped[stage] += times
            self.stopped_points[stage] += Fraction(max_points) * times
        self.outcomes[outcome] += times
        self.points += Fraction(points) * times
        self.max_points += Fraction(max_points) * times
        if repaired:
            self.repaired += times
        if points == 0 < max_points:
            self.zeros += times
        self.worths[max_points] += times

    def add_unrepaired(self, outcome: str, points: Decimal, *, is_correct: bool, times: int) -> None:
        """Add what cases with this outcome would have been without format repair."""
        self.unrepaired_points += Fraction(points) * times
        if outcome == "correct" and not is_correct:
            self.rescues += times
        if outcome != "correct" and is_correct:
            self.regressions += times
