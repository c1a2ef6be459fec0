"""What a judge returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from typing import Any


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
