import calendar
from datetime import date, timedelta


def days_in_month(year, month):
    return calendar.monthrange(year, month)[1]


def billed_days(start, end, year, month):
    """How many days of a booking fall in a month."""
    first = date(year, month, 1)
    following = first + timedelta(days=days_in_month(year, month))
    stop = following if end is None else min(end, following)
    return max(0, (stop - max(start, first)).days)
