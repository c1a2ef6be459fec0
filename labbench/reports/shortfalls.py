"""Find what an error rate can hide: a label that is never right, rare answers that are lost, invented items."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Literal

from pydantic import BaseModel

from labbench.base.text import Printable
from labbench.reports.evidence import Evidence, Group, Items, Observation

FEWEST_OF_A_LABEL = 3

Reason = Literal[
    "no_better_than_commonest",
    "one_answer",
    "never_right",
    "missed_items",
    "extra_items",
    "rare_answers",
    "weak_slice",
    "too_many_errors",
    "below_threshold",
    "removed_cases",
    "too_few_cases",
    "no_promise",
    "promise_broken",
    "drifted",
]


class Shortfall(BaseModel):
    """This is the main reason why a task is not delegated."""

    reason: Reason
    cases: int
    """Those that the reason is about, or a list's items."""
    wrong: int
    by: Literal["field", "label", "tag"] | None = None
    field: Printable | None = None
    name: Printable | None = None
    """Of the label or slice, or the commonest answer."""
    others: int = 0
    """How many more labels or slices have the same fault."""
    because: str | None = None
    """Why nothing can be promised."""


class GroupCounts:
    def __init__(self, cases: Sequence[Observation]) -> None:
        self.cases = Counter(chain.from_iterable(case.groups for case in cases))
        self.wrong = Counter(chain.from_iterable(case.lost_in for case in cases))

    def shortfall(self, reason: Reason, group: Group, others: int = 0) -> Shortfall:
        return Shortfall(
            reason=reason,
            cases=self.cases[group],
            wrong=self.wrong[group],
            by="label" if group.by in ("value", "rare") else group.by,
            field=group.field,
            name=group.name,
            others=others,
        )

    def reaches(self, group: Group, threshold: float) -> bool:
        return self.cases[group] - self.wrong[group] >= threshold * self.cases[group] - 1e-9


class Objections:
    """These speak against leaving some of the cases to the model, even where their error rate is proven."""

    def __init__(self, cases: Sequence[Observation], evidence: Evidence) -> None:
        self._cases, self._evidence = cases, evidence
        self.counts = GroupCounts(cases)
        also_right = set(chain.from_iterable(case.also_right_in for case in cases))
        self._never_right = [
            group
            for group, wrong in self.counts.wrong.most_common()
            if group.by in ("label", "value")
            and group not in also_right
            and wrong == self.counts.cases[group] >= FEWEST_OF_A_LABEL
        ]

    def to(self, automatic: Sequence[Observation]) -> Shortfall | None:
        """Give the gravest objection to letting these cases go unchecked."""
        return next(self._all(automatic), None)

    def _all(self, automatic: Sequence[Observation]) -> Iterator[Shortfall]:
        counts = self.counts if len(automatic) == len(self._cases) else GroupCounts(automatic)
        threshold = self._evidence.threshold
        if shortfall := self._against_commonest():
            yield shortfall
        if passing := [group for group in self._never_right if counts.wrong[group]]:
            yield self.counts.shortfall("never_right", passing[0], len(passing) - 1)
        for items in _summed_items(automatic):
            if (missed := items.expected - items.found) > self._evidence.bound * items.expected:
                yield Shortfall(reason="missed_items", cases=items.expected, wrong=missed, field=items.field)
        if shortfall := too_many_extra(automatic, threshold):
            yield shortfall
        for group, _ in counts.wrong.most_common():
            if group.by == "rare" and not counts.reaches(group, threshold):
                yield counts.shortfall("rare_answers", group)

    def _against_commonest(self) -> Shortfall | None:
        if (rare := self._evidence.commonest) is None:
            return None
        others, wrong = self.counts.cases[rare], sum(not case.is_correct for case in self._cases)
        if not others:
            return self.counts.shortfall("one_answer", rare) if len(self._cases) >= FEWEST_OF_A_LABEL else None
        if wrong < others or self.counts.reaches(rare, self._evidence.threshold):
            return None
        return self.counts.shortfall("no_better_than_commonest", rare)


def _summed_items(cases: Sequence[Observation]) -> list[Items]:
    sums: dict[str, Items] = {}
    for items in chain.from_iterable(case.items for case in cases):
        _, expected, matched, extra = sums.get(items.field, ("", 0, 0, 0))
        sums[items.field] = Items(items.field, expected + items.expected, matched + items.found, extra + items.extra)
    return list(sums.values())


def too_many_extra(cases: Sequence[Observation], threshold: float) -> Shortfall | None:
    """Where extra items lose no case, as many of those that a model gives must be wanted as the threshold says."""
    for items in _summed_items([case for case in cases if case.is_correct]):
        if items.found < threshold * (given := items.found + items.extra) - 1e-9:
            return Shortfall(reason="extra_items", cases=given, wrong=items.extra, field=items.field)
    return None
