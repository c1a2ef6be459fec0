"""Chance that falls the same way everywhere. Of the standard library's, only `random()` is promised to."""

import hashlib
import itertools
from collections.abc import Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


class Dice:
    def __init__(self, *seed: str | int) -> None:
        self._seed = "/".join(map(str, seed))
        self._throws = itertools.count()

    def between(self, lowest: int, highest: int) -> int:
        """Both ends included."""
        digest = hashlib.sha256(f"{self._seed}#{next(self._throws)}".encode()).digest()
        return lowest + int.from_bytes(digest) % (highest - lowest + 1)

    def chance(self, percent: int) -> bool:
        return self.between(1, 100) <= percent

    def pick(self, items: Sequence[_Item]) -> _Item:
        return items[self.between(0, len(items) - 1)]

    def sample(self, items: Sequence[_Item], count: int) -> list[_Item]:
        left = list(items)
        return [left.pop(self.between(0, len(left) - 1)) for _ in range(count)]

    def shuffled(self, items: Sequence[_Item]) -> list[_Item]:
        return self.sample(items, len(items))
