"""Define what a kind of family provides: a small core, and a part for each thing that only some kinds have."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from families.family import Answer, Case, Conversation, Effects, Family, FamilyError, Request, Rows, Terms
from families.rules import NoRules, Rulebook
from judges import Outcome, Part, Sandboxes, ToolCall, Verdict


class Unjudged(NamedTuple):
    """These are the fields of a case in which any text would do, and how many of its parts they are."""

    fields: Sequence[str] = ()
    parts: int = 0


class Fields(Protocol):
    """Handle an answer field by field. A plain answer is one field, with the empty name."""

    def values(self, case: Case) -> Mapping[str, Any]:
        """Give what is expected, by field."""

    def alternatives(self, case: Case) -> Mapping[str, Sequence[str]]:
        """Give the other right answers, by field and as a person would type them."""

    def labelled(self, cases: Sequence[Case]) -> Sequence[str]:
        """Name the fields whose values are labels."""

    def unjudged(self, case: Case) -> Unjudged: ...

    def compared(self, case: Case, answer: Answer, outcome: Outcome) -> Sequence[Part]:
        """Set an answer with this outcome beside the key. The parts are stored with the verdict."""

    def with_values(self, case: Case, typed: Mapping[str, str]) -> Case:
        """Make these fields expect what a person typed."""

    def accepting(self, case: Case, near_miss: Mapping[str, str]) -> Case:
        """Add a verdict's near miss to the right answers."""


class NoFields:
    """This serves a kind whose answer is judged as a whole."""

    def values(self, case: Case) -> Mapping[str, Any]:
        return {}

    def alternatives(self, case: Case) -> Mapping[str, Sequence[str]]:
        return {}

    def labelled(self, cases: Sequence[Case]) -> Sequence[str]:
        return ()

    def unjudged(self, case: Case) -> Unjudged:
        return Unjudged()

    def compared(self, case: Case, answer: Answer, outcome: Outcome) -> Sequence[Part]:
        return ()

    def with_values(self, case: Case, typed: Mapping[str, str]) -> Case:
        raise FamilyError(f"The key of {case.id} has no fields. Give it whole.")

    def accepting(self, case: Case, near_miss: Mapping[str, str]) -> Case:
        raise FamilyError(f"The key of {case.id} has no fields, and so no near miss.")


class Workspace(Protocol):
    """One attempt at a case is worked in this private folder."""

    def act(self, calls: Sequence[ToolCall]) -> Effects: ...

    def final(self) -> Mapping[str, Any]: ...


class Workspaces(NamedTuple):
    """These serve work with tools. Each answer then comes with its effects, and an interrupted case starts again."""

    open: Callable[[Terms, Case, Sandboxes], AbstractContextManager[Workspace]]
    can_judge: Callable[[Case, Sequence[Answer]], bool] = lambda _, __: True
    """False while the verdict has yet to come from elsewhere, such as SWE-bench's harness."""


class WrongAnswer(NamedTuple):
    """A case comes with this wrong answer, and with the stage at which it must stop."""

    stage: str
    answers: Sequence[Answer]


class Deliveries(NamedTuple):
    """These serve a kind whose answer is some files."""

    files: Callable[[Case], Mapping[str, str]] = lambda _: {}
    """Those that the model is to deliver, each with the text that it starts from."""
    wrong_answers: Callable[[Case], Iterable[WrongAnswer]] = lambda _: ()
    categories: Callable[[Case], dict[str, Decimal]] = lambda _: {}
    """The most that the case can give in each category of a grade, weighted."""


def changed_material(pairs: Sequence[tuple[Case, Case]]) -> Iterable[tuple[Case, str]]:
    for old, new in pairs:
        for name in old.material_differences(new):
            yield new, f"the {name} part of {old.id!r} has changed, which the model sees."


@dataclass(frozen=True, slots=True, kw_only=True)
class Kind:
    """A kind says how one kind of family is read, asked and judged."""

    # Reading and correcting
    read: Callable[[Path, dict[str, Any]], Family] | None = None
    """From the family's folder and the contents of its `family.toml`. A kind has either this or `from_rows`."""
    from_rows: Callable[[Rows], Family] | None = None
    doubts: Callable[[Family], list[str]] = lambda _: []
    """What would make a score say less than it seems to. Real work can look like this too, so none is refused."""
    flaw: Callable[[Family, Sandboxes], str | None] = lambda _, __: None
    """Why the family as a whole must not be frozen, though each of its cases could be."""
    expected: Callable[[Case], str]
    """The answer key, for a person to read."""
    with_key: Callable[[Case, str], Case] | None = None
    """The case with another answer key, written as `expected` writes one. None if a key is more than such a text."""
    changes: Callable[[Sequence[tuple[Case, Case]]], Iterable[tuple[Case, str]]] = changed_material
    """For an amendment, from each frozen case and its corrected one: what is otherwise for the model, in words."""

    # Asking
    converse: Callable[[Terms, Case], Conversation]
    """Given the same answers it must make the same requests, because a resumed run replays the stored ones."""
    deepest: Callable[[Terms, Case], Request | None]
    """A request whose prompt and budget fill the context as far as the whole case can. None if no one can tell."""
    example: Callable[[Case], tuple[str, str] | None] = lambda _: None
    """Its prompt and a right answer, if the two can be shown as a worked example."""
    has_confidence: bool = False
    """Whether an answer is a short text, in which the model's confidence means something."""

    # Judging
    judge: Callable[[Terms, Case, Sequence[Answer], Sandboxes], Verdict]
    judge_version: str
    judges_inline: bool
    """Whether judging is light enough to run between two timed generations."""
    reference: Callable[[Case], Sequence[Answer]]
    """Answers that must be judged correct. Empty if the case comes with none."""
    parts: Callable[[Case], int | Decimal] = lambda _: 1
    unrepaired: Callable[[Case, Sequence[Answer], Verdict], Verdict] = lambda _, __, verdict: verdict
    """From the verdict on finished answers, the one that they would get without format repair."""

    fields: Fields = field(default_factory=NoFields)
    rules: Rulebook = field(default_factory=NoRules)
    deliveries: Deliveries = field(default_factory=Deliveries)
    workspaces: Workspaces | None = None

    def can_judge(self, case: Case, answers: Sequence[Answer]) -> bool:
        return self.workspaces is None or self.workspaces.can_judge(case, answers)
