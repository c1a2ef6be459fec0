"""What a document provides on one topic, and what that comes to in a situation."""

from dataclasses import dataclass, field
from datetime import date


@dataclass(frozen=True, slots=True)
class Situation:
    measure: int
    group: int
    flag: int
    day: date
    count: int
    """The hours, days or kilometres to which a rate applies."""


@dataclass(frozen=True, slots=True)
class Definition:
    lowest_measure: int
    flag: int = 0


@dataclass(frozen=True, slots=True)
class Tiers:
    bounds: tuple[int, int]
    values: tuple[int, ...]
    bound_is_in_lower: bool

    def value(self, measure: int) -> int:
        return self.values[
            sum(measure > bound if self.bound_is_in_lower else measure >= bound for bound in self.bounds)
        ]


@dataclass(frozen=True, slots=True)
class Special:
    """A clause that displaces the general one: for a group, or with no group, for what meets the definition."""

    group: int | None
    value: int
    source: "Provision | None" = None
    """Whose figure it takes in the place of one of its own."""
    barred_flag: int | None = None


@dataclass(frozen=True, slots=True)
class Amendment:
    target: str
    effective: date
    value: int


@dataclass(slots=True)
class Provision:
    """Its clauses are named by their roles: `general`, `special`, `maximum`, `amendment0` and so on."""

    topic: str
    value: int
    tiers: Tiers | None = None
    in_annex: bool = False
    special: Special | None = None
    amendments: list[Amendment] = field(default_factory=list)
    """In the order in which they take effect."""
    allowance: int = 0
    maximum: int | None = None

    def clause(self, role: str) -> str:
        return f"{self.topic}/{role}"

    def figure(self, situation: Situation, definition: Definition) -> tuple[int, str]:
        """The figure that applies, and the clause in which it is written."""
        role, value = "general", self.tiers.value(situation.measure) if self.tiers else self.value
        if self.special and _displaces(self.special, situation, definition):
            if self.special.source:
                return self.special.source.figure(situation, definition)
            role, value = "special", self.special.value
        clause = self.clause(role)
        for index, amendment in enumerate(self.amendments):
            if amendment.target == role and situation.day >= amendment.effective:
                value, clause = amendment.value, self.clause(f"amendment{index}")
        return value, clause

    def total(self, situation: Situation, definition: Definition) -> tuple[int, str]:
        rate, clause = self.figure(situation, definition)
        total = rate * (situation.count - self.allowance)
        return (self.maximum, self.clause("maximum")) if self.maximum and total > self.maximum else (total, clause)


def _displaces(special: Special, situation: Situation, definition: Definition) -> bool:
    if special.group is None:
        return situation.measure >= definition.lowest_measure and situation.flag == definition.flag
    return situation.group == special.group and situation.flag != special.barred_flag
