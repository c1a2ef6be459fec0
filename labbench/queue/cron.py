"""When a schedule is due and when its window is open.

Cron is evaluated on the wall clock, which has every time on every date once. Only then is the time zone applied, so a
time that a clock change skips or repeats still gives one moment.
"""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from apscheduler.triggers.combining import OrTrigger
from apscheduler.triggers.cron import CronTrigger

from labbench.base.errors import BadInputError

_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")


def firing_times(cron: str, timezone: str, created_at: datetime, last: date | None) -> Iterator[tuple[date, datetime]]:
    """Each local date after `last` on which the schedule fires, with the moment. A date's first match counts."""
    zone = zone_of(timezone)
    wall = created_at.astimezone(zone).replace(tzinfo=UTC)
    while True:
        if last is not None:
            wall = datetime.combine(last + timedelta(days=1), time(), UTC)
        match = _trigger(cron).get_next_fire_time(None, wall)
        if match is None:
            return
        last = match.date()
        yield match.date(), match.replace(tzinfo=zone).astimezone(UTC)


def check_cron(cron: str) -> None:
    try:
        never = _trigger(cron).get_next_fire_time(None, datetime.now(UTC)) is None
    except (ValueError, OverflowError):
        raise BadInputError(
            f"{cron!r} is not a cron expression. Write minute, hour, day, month and weekday, as in '0 22 * * 1-5'."
        ) from None
    if never:
        raise BadInputError(f"The cron expression {cron!r} names a day that never comes.")


def zone_of(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise BadInputError(f"There is no time zone {name!r}. Write it like America/Santiago or UTC.") from None


def parse_window(window: str) -> tuple[time, time]:
    clock = r"([01]?[0-9]|2[0-3]):([0-5][0-9])"
    if match := re.fullmatch(rf"{clock} *- *{clock}", window):
        start, end = time(int(match[1]), int(match[2])), time(int(match[3]), int(match[4]))
        if start != end:
            return start, end
    raise BadInputError(f"{window!r} is not a window. Write two different times of day, as in 22:00-07:00.")


def is_open(window: str, timezone: str, moment: datetime) -> bool:
    start, end = parse_window(window)
    clock = moment.astimezone(zone_of(timezone)).time()
    return start <= clock < end if start < end else clock >= start or clock < end


@lru_cache(maxsize=256)
def _trigger(cron: str) -> Any:
    """APScheduler's own reading of cron counts weekdays from Monday, and wants day and weekday both to match."""
    minute, hour, day, month, weekday = cron.split()
    days = [{"day": day, "day_of_week": _weekdays(weekday)}]
    if not day.startswith("*") and not weekday.startswith("*"):
        days = [{key: value} for key, value in days[0].items()]
    return OrTrigger([CronTrigger(minute=minute, hour=hour, month=month, timezone=UTC, **each) for each in days])


def _weekdays(field: str) -> str:
    numeric = re.sub(r"[a-z]+", lambda name: str(_WEEKDAYS.index(name[0])), field.lower()).replace("*", "0-6")
    chosen: set[str] = set()
    for part in numeric.split(","):
        match = re.fullmatch(r"([0-7])(?:-([0-7]))?(?:/([1-7]))?", part)
        if match is None:
            raise ValueError(field)
        first, last = int(match[1]), int(match[2] or (6 if match[3] else match[1]))
        numbers = range(first, (last if last >= first else last + 7) + 1, int(match[3] or 1))
        chosen.update(_WEEKDAYS[number % 7] for number in numbers)
    return ",".join(sorted(chosen))
