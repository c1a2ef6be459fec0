"""Draw wording from a bank of phrases, in one company's way of writing dates and money. `policy` uses it too."""

import tomllib
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

from families.generators import paperwork
from families.generators.dice import Dice


@cache
def read_bank(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))


class Phrasebook:
    def __init__(self, dice: Dice, language: str, bank: Mapping[str, Any]) -> None:
        self.dice = dice
        self.language = language
        self._bank = bank
        # The Spanish of the banks is Spain's.
        self.country = paperwork.SPAIN if language == "es" else dice.pick(paperwork.COUNTRIES[language])
        # A date in figures alone could be read day first or month first, unless it starts with the year.
        in_words = paperwork.notation(dice, self.country, in_words=True)
        self._notation = in_words if dice.chance(85) else replace(in_words, date_form="{y}-{m:02}-{d:02}")

    def entry(self, path: str) -> Any:
        found: Any = self._bank
        for key in path.split("."):
            found = found[key]
        return found

    def say(self, path: str, /, **values: object) -> str:
        found = self.entry(path)
        return str(self.dice.pick(found) if isinstance(found, list) else found).format(**values)

    def date(self, day: date) -> str:
        return self._notation.day(day)

    def money(self, cents: int) -> str:
        return self._notation.money(cents)

    def companies(self, *businesses: str | None) -> list[paperwork.Company]:
        return paperwork.companies(self.dice, self.country, businesses)
