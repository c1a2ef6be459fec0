"""A sales ledger and the bank's lines, built from episodes whose outcome is known as they are made."""

from dataclasses import dataclass, field
from datetime import date
from itertools import combinations
from typing import Literal

from families.generators.paperwork import Company, Country

Outcome = Literal["matched", "duplicate", "unknown", "ignored"]


@dataclass(eq=False, slots=True)
class Item:
    """An invoice in the ledger or, if negative, a credit note."""

    serial: int
    customer: Company
    amount: int
    received: int = 0
    """Before the statement begins."""
    number: str = ""
    issued: date = date.min

    @property
    def owed(self) -> int:
        return self.amount - self.received


@dataclass(eq=False, slots=True)
class Entry:
    """A line of the statement. Money in is positive."""

    amount: int
    outcome: Outcome
    payer: Company | None = None
    items: tuple[Item, ...] = ()
    quoted: tuple[int, ...] = ()
    """The serials in its reference, right or wrong."""
    fee: int = 0
    reverses: "Entry | None" = None
    sundry: str = ""
    """What a line is for that has nothing to do with a customer."""
    id: str = ""
    day: date = date.min


@dataclass(slots=True)
class Books:
    country: Country
    owner: Company
    prefix: str
    """Of invoice numbers."""
    opening: int
    items: list[Item] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    """Oldest first."""

    def having(self, outcome: Outcome) -> list[Entry]:
        return [entry for entry in self.entries if entry.outcome == outcome]

    def balance(self, item: Item) -> int:
        """A payment for several items always settles them exactly."""
        paying = [entry for entry in self.having("matched") if item in entry.items]
        return item.owed - sum(item.owed if entry.items[1:] else entry.amount + entry.fee for entry in paying)

    def has_one_solution(self) -> bool:
        """Whether each payment that must be placed by its amount fits what it was made for, and nothing else."""
        listed = {item.serial for item in self.items}
        quoted = {serial for entry in self.entries for serial in entry.quoted}
        for entry in self.having("matched") + self.having("unknown"):
            if listed.isdisjoint(entry.quoted):
                free = [item for item in self.items if item.customer == entry.payer and item.serial not in quoted]
                groups = (group for size in range(len(free)) for group in combinations(free, size + 1))
                fits = [set(group) for group in groups if sum(item.owed for item in group) == entry.amount + entry.fee]
                if fits != ([set(entry.items)] if entry.items else []):
                    return False
        return True
