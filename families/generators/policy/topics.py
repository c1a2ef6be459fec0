"""The kinds of document and their topics, as the files under `documents/` describe them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from families.generators.phrasebook import Phrasebook, read_bank

KINDS = ("handbook", "supply", "travel", "service")


@dataclass(frozen=True, slots=True)
class Scale:
    """The figures that something can have. Money is in hundredths."""

    unit: str
    values: range

    def write(self, book: Phrasebook, value: int) -> str:
        if self.unit == "money":
            return book.money(value)
        if self.unit == "percent":
            return f"{value}%" if book.language == "en" else f"{value} %"
        return f"{value} {book.say(f'units.{self.unit}')}"


@dataclass(frozen=True, slots=True)
class Topic:
    key: str
    sibling: str
    heading: str
    scale: Scale
    per: Scale | None
    """Set for a rate."""
    usual: int
    noun: str
    rule: str
    asks: list[str]


@dataclass(frozen=True, slots=True)
class Kind:
    measure: Scale
    topics: Mapping[str, Topic]
    bank: Mapping[str, Any]


@cache
def read_kind(name: str, language: str) -> Kind:
    folder = Path(__file__).parent
    document = read_bank(folder / "documents" / f"{name}.toml")
    topics = {}
    for place, pair in enumerate(document["pairs"]):
        per = _scale(pair["per"]["unit"], pair["per"]["range"]) if "per" in pair else None
        for side, topic in enumerate(pair["topics"]):
            factor = 100 if pair["unit"] == "money" and not per else 1
            scale = _scale(pair["unit"], topic["range"], factor)
            key, sibling, heading = f"{place}.{side}", f"{place}.{1 - side}", pair["heading"][language]
            topics[key] = Topic(key, sibling, heading, scale, per, topic.get("usual", 0) * factor, **topic[language])
    unit = document["measure"]["unit"]
    measure = _scale(unit, document["measure"]["range"], 100 if unit == "money" else 1)
    return Kind(measure, topics, read_bank(folder / f"{language}.toml") | {"document": document[language]})


def _scale(unit: str, bounds: list[int], factor: int = 1) -> Scale:
    lowest, highest, step = (bound * factor for bound in bounds)
    return Scale(unit, range(lowest, highest + 1, step))
