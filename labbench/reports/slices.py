"""Slice a family's cases by field, by label and by tag, and find the slices in which a model is weak."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import Literal

from pydantic import BaseModel

from labbench.base.statistics import at_most, holm
from labbench.base.text import Printable, PrintableData
from labbench.reports.evidence import NULL_LABEL, Group, Observation
from labbench.reports.shortfalls import GroupCounts

By = Literal["field", "label", "tag"]

_KINDS: tuple[By, ...] = ("field", "label", "tag")


class Slice(BaseModel):
    by: By
    name: Printable
    cases: int
    correct: int
    """For a field or a label, the cases in which that field is right."""
    weak: bool
    field: Printable | None = None
    """Of a label. It is empty where the answer is plain."""
    confused_with: PrintableData | None = None
    """For a label: what was given in its place, commonest first."""
    through_gate: int | None = None
    """For a weak slice: how many of its wrong cases pass the gate."""
    filled: int | None = None
    """For a field that is mostly empty: the cases in which it has a value. Saying nothing earns all the others."""
    filled_correct: int | None = None


class Rest(BaseModel):
    """These are the cases that are in no weak label or tag, without any weak field."""

    cases: int
    correct: int
    may_delegate: bool
    """Whether the result has a `remedy`."""
    keeps_tags: bool = False
    """Whether the weak tags stay in, since the weak labels account for their errors."""


def weak_groups(cases: Sequence[Observation], counts: GroupCounts, threshold: float) -> list[Group]:
    """Find the slices that lie below the threshold by more than chance, from the worst. Each case must come once."""
    # The threshold is in what the family is scored by, so a tag's lost cases keep their partial credit.
    credit: defaultdict[Group, float] = defaultdict(float)
    for case in cases:
        for group in case.lost_in:
            credit[group] += case.credit if group.by == "tag" and group.field is None else 0
    groups = _from_the_worst(counts)
    earned = {group: math.ceil(counts.cases[group] - counts.wrong[group] + credit[group] - 1e-9) for group in groups}
    is_weak = holm([at_most(earned[group], counts.cases[group], threshold) for group in groups])
    weak = [group for group, verdict in zip(groups, is_weak, strict=True) if verdict]
    return sorted(weak, key=lambda group: -counts.wrong[group] / counts.cases[group])


def slices_of(answers: Sequence[Observation], weak: Collection[Group], cutoff: float | None) -> list[Slice]:
    """List the fields, labels and tags, each from the worst. `cutoff` is the gate's."""
    counts, through_gate = GroupCounts(answers), Counter[Group]()
    given: defaultdict[Group, Counter[str]] = defaultdict(Counter)
    for answer in answers:
        for group, instead in answer.lost_in.items():
            if cutoff is not None and (answer.confidence or 0) >= cutoff:
                through_gate[group] += 1
            if instead is not None:
                given[group][instead] += 1
    return [
        Slice.model_validate(
            {
                "by": group.by,
                "name": group.name,
                "cases": counts.cases[group],
                "correct": counts.cases[group] - counts.wrong[group],
                "weak": group in weak,
                "field": group.field if group.by == "label" else None,
                "confused_with": dict(given[group].most_common()) if group.by == "label" else None,
                "through_gate": through_gate[group] if cutoff is not None and group in weak else None,
            }
            | _where_filled(group, counts)
        )
        for group in _from_the_worst(counts)
    ]


def _where_filled(group: Group, counts: GroupCounts) -> dict[str, int]:
    filled = Group("rare", NULL_LABEL, group.name)
    if group.by != "field" or not counts.cases[filled]:
        return {}
    return {"filled": counts.cases[filled], "filled_correct": counts.cases[filled] - counts.wrong[filled]}


def without_weak(
    answers: Sequence[Observation], weak: Collection[Group], threshold: float, *, has_remedy: bool
) -> Rest | None:
    if not weak:
        return None
    fields, labels, tags = ({group for group in weak if group.by == by} for by in _KINDS)
    left = [answer for answer in answers if labels.isdisjoint(answer.groups)]
    counts = GroupCounts(left)
    keeps_tags = bool(labels and tags) and all(counts.reaches(tag, threshold) for tag in tags)
    if not keeps_tags:
        left = [answer for answer in left if tags.isdisjoint(answer.groups)]
    if not left or (fields and all(group in fields for group in counts.cases if group.by == "field")):
        return None

    def is_right(answer: Observation) -> bool:
        wrong_fields = {group for group in answer.lost_in if group.by == "field"}
        return answer.is_correct or (bool(wrong_fields) and wrong_fields <= fields)

    return Rest(cases=len(left), correct=sum(map(is_right, left)), may_delegate=has_remedy, keeps_tags=keeps_tags)


def _from_the_worst(counts: GroupCounts) -> list[Group]:
    def place(group: Group) -> tuple[int, str, float, str]:
        field = group.field if group.by == "label" else None
        return _KINDS.index(group.by), field or "", -counts.wrong[group] / counts.cases[group], group.name

    return sorted((group for group in counts.cases if group.by in _KINDS), key=place)
