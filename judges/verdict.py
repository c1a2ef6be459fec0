"""What a judge returns."""

from dataclasses import dataclass
from enum import StrEnum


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
    parts_correct: int = 0
    """How many of the case's separately scored parts (its fields) are right."""
    stage: str | None = None
    fixes: tuple[str, ...] = ()
