"""What a generator is asked for."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from families.generators.dice import Dice


@dataclass(frozen=True, slots=True)
class Package:
    """A conda-forge package that holds documents."""

    name: str
    version: str
    build: str
    subdir: str
    sha256: str


@dataclass(frozen=True, slots=True)
class GeneratorOptions:
    name: str
    seed: int
    cases: int
    folder: Path
    declared: Mapping[str, Any]
    """The family's `family.toml`."""
    fetch: Callable[[Package], Path]
    """The folder of a package's files, downloaded if need be."""

    def each_case(self) -> Iterator[tuple[int, Dice]]:
        """Numbers from 1. Each case has its own dice, so a shorter family is the start of a longer one."""
        return ((number, Dice(self.name, self.seed, number)) for number in range(1, self.cases + 1))
