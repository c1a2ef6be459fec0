"""What each kind of document is asked for, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from families.generators.dice import Dice
from families.generators.paperwork import Country, Notation, companies, notation, some_day
from families.generators.scans.page import Page

Value = str | int | Decimal | list[str] | None
Bilingual = list[tuple[str, str, str, Value]]
"""Questions, each as its field, its English, its Spanish and its answer."""


@dataclass(frozen=True, slots=True)
class Order:
    dice: Dice
    country: Country
    gap: bool
    """Whether a value must be missing from the page, and be asked for."""

    def say(self, english: str, spanish: str) -> str:
        return spanish if self.country.language == "es" else english

    def words(self, english: str, spanish: str) -> list[str]:
        """Of a list written with bars between its items."""
        return self.say(english, spanish).split("|")

    def any_of(self, english: str, spanish: str) -> str:
        return self.dice.pick(self.words(english, spanish))

    def company(self) -> str:
        return companies(self.dice, self.country, [None])[0].name

    def dated(self) -> tuple[date, Notation]:
        """In figures, it is late in its month, so that neither it nor the dates near it read in two ways."""
        day = some_day(self.dice)
        if self.dice.chance(35):
            return day, notation(self.dice, self.country, in_words=True)
        return day.replace(day=self.dice.between(20, 26)), notation(self.dice, self.country)

    def code(self, prefix: str) -> str:
        # No prefix has an I, an O or an S, which could be read as digits.
        return f"{prefix}-{self.dice.between(1000, 9999)}{self.dice.pick(('', '', '-A', '-K', '/R'))}"


@dataclass(frozen=True, slots=True)
class Question:
    field: str
    wording: str
    answer: Value


@dataclass(frozen=True, slots=True)
class Sheet:
    page: Page
    questions: Sequence[Question]
    """More than a case asks, so that two sheets of one kind can be asked different things."""
