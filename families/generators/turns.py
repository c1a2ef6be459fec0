"""Whose turn it is: any twenty cases in a row are balanced over language, level and trap. `policy` uses it too."""

from collections.abc import Sequence
from dataclasses import dataclass

from families.generators.paperwork import in_turn

_LEVELS = ("routine", "moderate", "hard")


@dataclass(frozen=True, slots=True)
class Turn:
    language: str
    level: int
    trap: str
    is_variant: bool
    """True for one of a trap's two cases in each twenty, in each language by turns."""

    @property
    def tags(self) -> list[str]:
        return [self.language, _LEVELS[self.level], self.trap]


def turn_of(number: int, traps: Sequence[str]) -> Turn:
    language, trap = in_turn(number, traps)
    lap = (number - 1) // len(traps)
    return Turn(language, (number - 1) % len(_LEVELS), trap, lap % 4 in (1, 2))
