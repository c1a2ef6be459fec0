from datetime import date, timedelta

from timesheet.model import RuleError

MAX_MINUTES_A_DAY = 600
CLOSED_DAYS = {date(2027, 1, 1), date(2027, 3, 26), date(2027, 3, 29), date(2027, 12, 24)}


def parse_day(value):
    try:
        return date.fromisoformat(value)
    except (TypeError, ValueError):
        raise RuleError("bad_input", f"{value!r} is not a day") from None


def parse_project(value):
    """Project codes are stored in capitals, without spaces around them."""
    if not isinstance(value, str) or not value.strip():
        raise RuleError("bad_input", "a project code is needed")
    return value.strip().upper()


def parse_minutes(value):
    if type(value) is not int or value <= 0 or value % 15:
        raise RuleError("bad_input", "time is booked in whole quarters of an hour")
    return value


def monday_of(day):
    return day - timedelta(days=day.weekday())
