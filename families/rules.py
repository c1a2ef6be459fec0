"""Define how the rules of an answer key are shown, and corrected one by one."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from families.family import Answer, Case, FamilyError
from judges import Outcome, Part


class Rule(NamedTuple):
    """A rule is a part of a key beside the expected answer, such as an accepted spelling or a word to contain."""

    field: str
    name: str
    value: str | None
    """As a person would type it. None for a rule that takes no value."""
    label: str
    """It reads as a phrase with the value after it."""
    is_fixed: bool = False
    """Whether only the family's files can change it."""
    replaces_value: bool = False
    """Whether the field is compared with no expected value because of it."""


class RuleChange(NamedTuple):
    """Without `before` it adds a rule, and without `after` it removes one. A rule without a value is the empty text."""

    field: str
    name: str
    before: str | None
    after: str | None


class JudgedAnswer(NamedTuple):
    answer: Answer
    outcome: Outcome
    detail: Mapping[str, Any]
    parts: Sequence[Part]


class RuleOutcome(NamedTuple):
    holds: bool | None = None
    """None if the rule only allows something, or the answer has nothing to hold it to."""
    remark: str = ""


class Rulebook(Protocol):
    def stated(self, case: Case) -> Sequence[Rule]: ...

    def addable(self, case: Case) -> Sequence[Rule]:
        """List the rules that the key could gain, each with an empty value."""

    def outcomes(self, case: Case, judged: JudgedAnswer) -> Sequence[RuleOutcome]:
        """Explain a verdict, with an outcome for each stated rule. The verdict stands whatever they say."""

    def changed(self, case: Case, changes: Sequence[RuleChange]) -> Case: ...


class NoRules:
    """This serves a kind whose key is only its expected answer, or a set of files."""

    def stated(self, case: Case) -> Sequence[Rule]:
        return ()

    def addable(self, case: Case) -> Sequence[Rule]:
        return ()

    def outcomes(self, case: Case, judged: JudgedAnswer) -> Sequence[RuleOutcome]:
        return ()

    def changed(self, case: Case, changes: Sequence[RuleChange]) -> Case:
        raise FamilyError(f"The key of {case.id} has no rules that can be changed one by one.")
