"""Report the rules of a case's key, and how a reply fared under each."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from families import Case, Kind
from families.kinds.field_values import as_typed
from families.kinds.fields import ANY_TEXT
from families.rules import JudgedAnswer, Rule, RuleOutcome
from labbench.base.text import Printable


class RuleRecord(BaseModel):
    field: Printable
    """Empty for the whole answer, and `*` for every field."""
    name: str
    """As a family's files have it. An accepted spelling is `accept`."""
    value: Printable | None
    """As a person would type it. Null for a rule that takes none."""
    label: Printable
    is_fixed: bool
    """Whether only the family's files can change it."""


class JudgedRule(RuleRecord):
    holds: bool | None
    """Null if the rule only allows something, or the reply has nothing to hold it to."""
    remark: Printable


class FreeField(BaseModel):
    field: Printable
    example: Printable | None
    """A right text, if the key has one."""


def free_fields(kind: Kind, case: Case) -> list[FreeField]:
    rules, values = kind.rules.stated(case), kind.fields.values(case)
    return [FreeField(field=field, example=example_of(values[field])) for field in values if is_free(field, rules)]


def judged_rules(kind: Kind, case: Case, judged: JudgedAnswer | None) -> list[JudgedRule]:
    rules = kind.rules.stated(case)
    outcomes = kind.rules.outcomes(case, judged) if judged else [RuleOutcome()] * len(rules)
    return [JudgedRule(**rule._asdict(), **outcome._asdict()) for rule, outcome in zip(rules, outcomes, strict=True)]


def is_free(field: str, rules: Sequence[Rule]) -> bool:
    return any(rule.replaces_value and rule.field in (field, "*") for rule in rules)


def example_of(expected: Any) -> str | None:
    """Give what a free field's key holds, unless that only stands in for an example."""
    return None if expected == ANY_TEXT else as_typed(expected) or None
