"""Tell when a schedule is due and when its window is open.

Cron is evaluated on the wall clock, which has every time on every date once. Only then is the time zone applied, so a
time that a clock change skips or repeats still gives one moment.
"""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from labbench.base.errors import BadInputError

_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_WEEKDAY = "|".join([*_WEEKDAYS, "[0-7]"])


def firing_times(cron: str, timezone: str, created_at: datetime, last: date | None) -> Iterator[tuple[date, datetime]]:
    """Yield each local date after `last` on which the schedule fires, with the moment of its first match."""
    zone = zone_of(timezone)
    wall = created_at.astimezone(zone).replace(tzinfo=None)
    while True:
        if last is not None:
            wall = datetime.combine(last + timedelta(days=1), time())
        match = next(_matches(cron, wall), None)
        if match is None:
            return
        last = match.date()
        yield match.date(), match.replace(tzinfo=zone).astimezone(UTC)


def check_cron(cron: str) -> None:
    now = datetime.now(UTC)
    try:
        minute, hour, day, month, weekday = cron.split()
        # Day and month are checked apart, since cronsim calls the 31st of February a syntax error.
        _matches(f"{minute} {hour} {day} * {weekday}", now)
        _matches(f"* * * {month} *", now)
    except (CronSimError, ValueError):
        raise BadInputError(
            f"{cron!r} is not a cron expression. Write minute, hour, day, month and weekday, as in '0 22 * * 1-5'."
        ) from None
    try:
        next(_matches(cron, now))
    except (CronSimError, StopIteration):
        raise BadInputError(f"The cron expression {cron!r} names a day that never comes.") from None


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


def _matches(cron: str, start: datetime) -> Iterator[datetime]:
    """Yield the matches from `start` on. Two spellings are ours: `last` for L, and a range such as fri-mon."""
    minute, hour, day, month, weekday = cron.lower().split()
    day = day.replace("last", "l")
    weekday = ",".join(map(_split_at_sunday, weekday.split(",")))
    return CronSim(f"{minute} {hour} {day} {month} {weekday}", start - timedelta(microseconds=1))


def _split_at_sunday(term: str) -> str:
    match = re.fullmatch(f"({_WEEKDAY})-({_WEEKDAY})", term)
    if match is None:
        return term
    first, last = (int(day) if day.isdigit() else _WEEKDAYS.index(day) for day in match.groups())
    return f"{first}-7,0-{last}" if last < first else term
