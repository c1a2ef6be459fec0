"""The advice is decided from this evidence. Nothing here knows of the database, or of any kind of family."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Literal, NamedTuple

NULL_LABEL, NO_ANSWER, OTHER_ANSWER = "(none)", "(no answer)", "(another answer)"


class Group(NamedTuple):
    """A group is some of a family's cases. A case is right in a field's or a label's group if that field or label is.

    The first three kinds are the slices. A `value` is expected in several cases of a field that holds no labels.
    The `rare` cases are all that do not expect the commonest answer, which is then the group's name.
    """

    by: Literal["field", "label", "tag", "value", "rare"]
    name: str
    field: str | None = None


class Items(NamedTuple):
    """These are the counts of one list in one answer."""

    field: str
    expected: int
    found: int
    extra: int


class Observation(NamedTuple):
    """An observation says how a model did on one case."""

    is_correct: bool
    confidence: float | None = None
    """None if the server gave none, and 0 for a reply without a readable answer."""
    groups: Sequence[Group] = ()
    lost_in: Mapping[Group, str | None] = MappingProxyType({})
    """The groups in which it is wrong. For a field's label, with what was given in its place."""
    items: Sequence[Items] = ()
    credit: float = 0
    """The share of its points that a lost case earned."""
    copies: int = 1
    """How many answers it stands for, and below, how many of those were right although the case is lost."""
    right_copies: int = 0
    also_right_in: Collection[Group] = ()
    """Those of `lost_in` in which another of its answers, or another item of its list, was right."""

    @property
    def wrong_copies(self) -> int:
        return 0 if self.is_correct else self.copies - self.right_copies


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence:
    cases: Sequence[Observation]
    """Those that count for this model, each once."""
    meets: bool = True
    threshold: float = 0.8
    bound: float = 0.05
    """The share of the automatic items that may be wrong."""
    looks: int = 1
    commonest: Group | None = None
    """Where most cases expect one whole answer: the group of the others."""
    removed: Sequence[Observation] = ()
    """Cases that were taken out after a model had been judged on them."""
    new: Sequence[Observation] = ()
    """Those of `cases` that came after that."""
    no_confidence_because: str | None = None
    no_promise_because: str | None = None
    """What rules out any automatic item, whatever the cases show."""
    since_alarm: "Evidence | None" = None
    """Where an audit has found the promise broken: the same evidence, without the cases that the lab had by then."""


def as_one_case(answers: Sequence[Observation]) -> Observation:
    """Copies and repetitions are one case, and the worst of their answers stands for it."""
    if len(answers) == 1:
        return answers[0]
    lost = [answer for answer in answers if not answer.is_correct]
    if not lost:
        return min(answers, key=lambda answer: answer.confidence or 0)._replace(copies=len(answers))
    worst = max(lost, key=lambda answer: answer.confidence or 0)
    also_right_in = [group for group in worst.lost_in if any(_is_right_in(answer, group) for answer in answers)]
    return worst._replace(copies=len(answers), right_copies=len(answers) - len(lost), also_right_in=also_right_in)


def _is_right_in(answer: Observation, group: Group) -> bool:
    return group in answer.groups and (group not in answer.lost_in or group in answer.also_right_in)
