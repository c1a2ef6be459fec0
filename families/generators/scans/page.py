"""A page as a display list: all that is drawn, in whole pixels. Its text is the image's identity."""

import json
from collections.abc import Sequence
from typing import Any, Literal

from families.generators.dice import Dice

BLACK, GREY, PALE, WHITE, PEN = "#1a1a1a", "#777777", "#e6e6e6", "#ffffff", "#1c3a9e"
WEAR = ("clean", "scanned", "worn")

Point = tuple[int, int]
Align = Literal["left", "centre", "right"]
Style = Literal["plain", "bold", "pen", "struck"]


class Page:
    """Nothing here can measure text, since that would tie the hash to a font. Layouts leave room instead."""

    def __init__(self, width: int, height: int, is_chart: bool = False) -> None:
        self.width, self.height, self._is_chart = width, height, is_chart
        self._marks: list[dict[str, Any]] = []

    def text(
        self, x: int, y: int, text: str, size: int = 20, align: Align = "left", style: Style = "plain", ink: str = BLACK
    ) -> None:
        """`y` is the baseline."""
        self._add("text", x=x, y=y, text=text, size=size, align=align, style=style, ink=ink)

    def line(self, points: Sequence[Point], width: int = 1, ink: str = BLACK) -> None:
        self._add("line", points=points, width=width, ink=ink)

    def box(
        self, left: int, top: int, right: int, bottom: int, fill: str | None = None, ink: str | None = None
    ) -> None:
        self._add("box", edges=(left, top, right, bottom), fill=fill, ink=ink)

    def disc(self, x: int, y: int, radius: int, fill: str) -> None:
        self._add("disc", x=x, y=y, radius=radius, fill=fill)

    def wedge(self, x: int, y: int, radius: int, degrees: tuple[int, int], fill: str) -> None:
        """Clockwise from twelve o'clock."""
        self._add("wedge", x=x, y=y, radius=radius, degrees=degrees, fill=fill)

    def stamp(self, x: int, y: int, text: str, dice: Dice) -> None:
        """It needs a free space of 300 by 150 around the point."""
        ink, tilt = dice.pick(("#b3261e", "#1f6b3a", "#5b2c91")), dice.between(-14, 14)
        self._add("stamp", x=x, y=y, text=text, size=32, width=270, height=70, tilt_degrees=tilt, ink=ink)

    def describe(self, wear: str, dice: Dice) -> str:
        level = WEAR.index(wear)
        # A chart needs its colours, and a streak on one would pass for a gridline.
        streaks = 2 if level == 2 and not self._is_chart else 0
        damage = {
            "grey": level > 0 and not self._is_chart,
            "skew_tenths": dice.pick((-1, 1)) * level * dice.between(4, 9),
            "blur_tenths": (0, 4, 7)[level],
            "shadow": level * dice.between(10, 20),
            "specks": level * level * dice.between(300, 600),
            "speck_seed": dice.between(0, 999_999),
            "streaks": [dice.between(10, self.width - 10) for _ in range(streaks)],
        }
        drawing = {"width": self.width, "height": self.height, "marks": self._marks, "wear": damage}
        return json.dumps(drawing, sort_keys=True, separators=(",", ":"))

    def _add(self, kind: str, **terms: Any) -> None:
        self._marks.append({"kind": kind, **terms})
