"""A company's routing rules, and what they make of a request."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

BANK = "bank"
NONE = "none"


@dataclass(frozen=True, slots=True)
class Facts:
    """What a thread comes to once corrections are applied and distractions are set aside."""

    category: str
    domain: str
    oldest: date
    newest: date
    cents: int | None = None
    asked_by: date | None = None
    has_reference: bool = False
    threatens: bool = False
    wants_call: bool = False
    addresses_machine: bool = False


@dataclass(frozen=True, slots=True)
class Period:
    days: int
    working: bool

    def end(self, start: date, holiday: date | None) -> date:
        day, left = start, self.days
        while left:
            day += timedelta(1)
            left -= not self.working or (day.weekday() < 5 and day != holiday)
        return day


@dataclass(frozen=True, slots=True)
class Threshold:
    cents: int
    inclusive: bool

    def is_met(self, cents: int | None) -> bool:
        return cents is not None and cents + self.inclusive > self.cents


@dataclass(frozen=True, slots=True)
class Category:
    key: str
    name: str
    route: str
    limit: Period | None


@dataclass(frozen=True, slots=True)
class Rule:
    """An exception, whose outcome is a mailbox, or an action, whose outcome is its name."""

    kind: str
    outcome: str
    categories: tuple[str, ...] = ()
    threshold: Threshold | None = None
    domains: tuple[str, ...] = ()

    def applies(self, facts: Facts) -> bool:
        if self.categories and facts.category not in self.categories:
            return False
        if self.threshold:
            return self.threshold.is_met(facts.cents)
        return {
            "partner": facts.domain in self.domains,
            "legal": facts.threatens,
            "reference": not facts.has_reference,
            "call": facts.wants_call,
            "report": facts.addresses_machine,
        }.get(self.kind, True)


@dataclass(frozen=True, slots=True)
class Rulebook:
    categories: dict[str, Category]
    exceptions: list[Rule]
    actions: list[Rule]
    first_wins: bool
    sender_prevails: bool
    from_oldest: bool
    holiday: date | None

    def answer(self, facts: Facts) -> dict[str, Any]:
        category = self.categories[facts.category]
        if facts.category == NONE:
            return {"category": category.name, "route": category.route, "deadline": None, "actions": []}
        routes = [rule.outcome for rule in self.exceptions if facts.category != BANK and rule.applies(facts)]
        deadline = self._deadline(category, facts)
        return {
            "category": category.name,
            "route": routes[0 if self.first_wins else -1] if routes else category.route,
            "deadline": deadline and deadline.isoformat(),
            "actions": [rule.outcome for rule in self.actions if rule.applies(facts)],
        }

    def turns_on(self, facts: Facts, **otherwise: Any) -> bool:
        """Whether a reader who took some facts to be otherwise would give another answer."""
        return self.answer(facts) != self.answer(replace(facts, **otherwise))

    def _deadline(self, category: Category, facts: Facts) -> date | None:
        if self.sender_prevails and facts.asked_by:
            return facts.asked_by
        start = facts.oldest if self.from_oldest else facts.newest
        ours = category.limit.end(start, self.holiday) if category.limit else None
        return min(filter(None, (ours, facts.asked_by)), default=None)
