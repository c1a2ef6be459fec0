"""Places on a PDF page, in points from its lower left corner."""

import math
from typing import NamedTuple


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def height(self) -> float:
        return max(self.top - self.bottom, 1)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def turned(self, degrees: int) -> "Box":
        """Anticlockwise, about the page's corner."""
        if not degrees:
            return self
        sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
        x, y = (self.left + self.right) / 2, self.middle
        x, y = x * cosine - y * sine, x * sine + y * cosine
        across, up = (self.right - self.left) / 2, (self.top - self.bottom) / 2
        across, up = (up, across) if degrees % 180 == 90 else (across, up)
        return Box(x - across, y - up, x + across, y + up)

    def joined(self, other: "Box") -> "Box":
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def holds(self, other: "Box") -> bool:
        """By the other's centre."""
        return self.left <= other.centre <= self.right and self.bottom <= other.middle <= self.top

    def gap_to(self, other: "Box") -> float:
        return max(other.left - self.right, self.left - other.right) / min(self.height, other.height)

    def is_level_with(self, other: "Box") -> bool:
        return abs(self.middle - other.middle) < min(self.height, other.height) / 2


class Letter(NamedTuple):
    """Its box and baseline are those of the page turned so that the letter is upright."""

    text: str
    box: Box
    baseline: float
    angle: int = 0
    """The degrees by which it is turned clockwise."""
    follows_space: bool = False
