"""Cut out the part of a long list that a caller asks for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

_Item = TypeVar("_Item")


@dataclass(frozen=True, slots=True)
class Window:
    """A window has at most `limit` items whose key is above `after`. An action that takes one gives items by key."""

    after: int = 0
    limit: int | None = None

    def of(self, everything: Sequence[_Item]) -> dict[int, _Item]:
        """Cut the window from a list whose keys are its positions, from 1."""
        end = None if self.limit is None else self.after + self.limit
        return dict(enumerate(everything[self.after : end], self.after + 1))


EVERYTHING = Window()
