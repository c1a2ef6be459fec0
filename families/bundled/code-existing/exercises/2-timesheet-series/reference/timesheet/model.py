from dataclasses import dataclass
from datetime import date


class RuleError(Exception):
    """The code is one of bad_input, not_found, closed_day, day_full and week_submitted."""

    def __init__(self, code, message):
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Entry:
    id: int
    worker: str
    project: str
    day: date
    minutes: int
    series_id: int | None = None


@dataclass(frozen=True)
class Series:
    id: int
    entries: list[Entry]


@dataclass(frozen=True)
class Week:
    monday: date
    submitted: bool
    total_minutes: int
    entries: list[Entry]
