"""Settle how a table writes numbers or dates: by what the user declared, or by the cells that allow only one way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from families.family import FamilyError
from families.readers.tables.cells import others_too
from families.remedies import Option

_Value = TypeVar("_Value")


@dataclass(frozen=True, slots=True)
class Spelling(Generic[_Value]):
    place: str
    title: str
    text: str
    readings: Mapping[str, _Value]
    """By each convention under which the text has a meaning."""

    @property
    def is_unclear(self) -> bool:
        return len(set(self.readings.values())) > 1


@dataclass(slots=True)
class Convention(Generic[_Value]):
    option: str
    names: Mapping[str, str]
    """Each convention in words."""
    declared: str | None
    witnesses: dict[str, Spelling[_Value]] = field(default_factory=dict)
    """The first cell of the table that allows only that convention."""
    notes: dict[str, str] = field(default_factory=dict)
    unlikely: str = ""
    """What one column alone cannot establish for another."""

    def observe(self, column: Sequence[Spelling[_Value]]) -> None:
        self.witnesses = _witnesses(column) | self.witnesses

    def settle(self, column: Sequence[Spelling[_Value]]) -> list[_Value]:
        own = _witnesses(column)
        if self.declared:
            if unfit := _only_otherwise(column, self.declared):
                cell = unfit[0]
                raise FamilyError(
                    f"{cell.place}: {cell.title} is {cell.text!r}, which does not fit what was declared: "
                    f"{self.names[self.declared]}.{_others_too(unfit)} Correct the cell, declare the other way, or "
                    "keep it as text.",
                    *(Option(self.option, name) for name in cell.readings),
                    Option("as_text", cell.title),
                )
        elif len(own) > 1:
            one = min(own, key=lambda name: len(_only_otherwise(column, name)))
            first, unfit = own[one], _only_otherwise(column, one)
            second, (other,) = unfit[0], unfit[0].readings
            raise FamilyError(
                f"{second.place}: {second.title} is {second.text!r}, with {self.names[other]}, but {first.place} has "
                f"{first.text!r}, with {self.names[one]}.{_others_too(unfit)} Write them alike, or keep the text.",
                Option("as_text", first.title),
            )
        evidence = own or ({} if self.unlikely in self.witnesses else self.witnesses)
        chosen = self.declared or (next(iter(evidence)) if len(evidence) == 1 else None)
        if chosen and (own or any(cell.is_unclear for cell in column)):
            reason = "as declared" if self.declared else f"as in {evidence[chosen].text!r}"
            self.notes.setdefault(chosen, f"{self.names[chosen]}, {reason}")
        return [self._value(cell, chosen) for cell in column]

    def _value(self, cell: Spelling[_Value], chosen: str | None) -> _Value:
        if chosen and chosen in cell.readings:
            return cell.readings[chosen]
        if not cell.is_unclear:
            return next(iter(cell.readings.values()))
        choices = " or ".join(f"{value} ({self.names[name]})" for name, value in cell.readings.items())
        raise FamilyError(
            f"{cell.place}: {cell.title} is {cell.text!r}, which can be {choices}, and the file does not show which. "
            "Say which, or keep it as text if it is neither.",
            *(Option(self.option, name) for name in cell.readings),
            Option("as_text", cell.title),
        )


def _only_otherwise(column: Sequence[Spelling[_Value]], convention: str) -> list[Spelling[_Value]]:
    return [cell for cell in column if len(cell.readings) == 1 and not {"", convention} & cell.readings.keys()]


def _others_too(unfit: Sequence[Spelling[_Value]]) -> str:
    return others_too([(cell.place, cell.text) for cell in unfit[1:]])


def _witnesses(column: Sequence[Spelling[_Value]]) -> dict[str, Spelling[_Value]]:
    found: dict[str, Spelling[_Value]] = {}
    for cell in column:
        if len(cell.readings) == 1 and "" not in cell.readings:
            found.setdefault(next(iter(cell.readings)), cell)
    return found
