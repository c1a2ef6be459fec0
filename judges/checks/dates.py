"""The dates that a text can mean."""

import re
import unicodedata
from contextlib import suppress
from datetime import date
from typing import Literal

from judges.checks.local_dates import bare_digits, local_date

Order = Literal["dmy", "mdy", "ymd"]

# English, Spanish, Portuguese, French, German and Italian, without accents. Three letters or more name a month.
_MONTHS = (
    "january enero janeiro janvier januar gennaio",
    "february febrero fevereiro fevrier februar febbraio",
    "march marzo marco mars marz mrz",
    "april abril avril aprile",
    "may mayo maio mai maggio",
    "june junio junho juin juni giugno",
    "july julio julho juillet juli luglio",
    "august agosto aout",
    "september septiembre setiembre setembro septembre settembre",
    "october octubre outubro octobre oktober ottobre",
    "november noviembre novembro novembre",
    "december diciembre dezembro decembre dezember dicembre",
)
_WEEKDAY = re.compile(
    r"^(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tue|wed|thu|fri|sat|sun"
    r"|lunes|martes|miercoles|jueves|viernes|sabado|domingo)\b[.,]? *"
)
_MIDNIGHT = re.compile(r"[t ](?:0?0:00(?::00(?:\.0+)?)?(?:z|\+00:?00)?|12:00(?::00)? ?am)$")
_FILLER = re.compile(r"(?<=\d)(?:st|nd|rd|th|er|o|°)\b|\b(?:del?|of|the)\b")
_DIGITS = re.compile(r"([0-9]{1,4})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{1,4})")
_WORDS = re.compile(r" *([0-9]{1,4}|[a-z]{3,})[-/., ]+([0-9]{1,2}|[a-z]{3,})[-/., ]+([0-9]{1,4})")
# Some language has a month for nearly any three letters: 2024-PRO-15, Pro 15 2019.
_LIKE_A_CODE = re.compile(r"(?<![A-Za-z ])[A-Z]{3,4}(?=[-/.]?[0-9])|\A[A-Za-z]{3,4}(?=[-/. ]*[0-9]+[-/., ]+[0-9]+\Z)")
_LAST_SHORT_YEAR = 2049
_LENGTHS = range(6, 61)


def date_readings(text: str) -> dict[Order, date]:
    """By the order of day, month and year that gives each. `03/04/2026` has two, and what is no date has none."""
    if len(text) not in _LENGTHS:
        return {}
    if readings := _common_readings(text):
        return readings
    if digits := bare_digits(text):
        return _common_readings(digits)
    code = _LIKE_A_CODE.search(text)
    if code and not _month(code[0].lower()):
        return {}
    if written := local_date(text):
        order: Order = "ymd" if written.is_year_first else "mdy" if written.is_month_first else "dmy"
        return _valid({order: (written.year, written.month, written.day)})
    return {}


def means_date(text: str, iso_date: str) -> bool:
    """Only if it can mean no other."""
    return _is_only(date_readings(text), iso_date) or text == iso_date.replace("-", "")


def is_common_form_of(text: str, iso_date: str) -> bool:
    """Tell whether it means that date in one of the forms that even an exact family takes."""
    return len(text) in _LENGTHS and _is_only(_common_readings(text), iso_date)


def _is_only(readings: dict[Order, date], iso_date: str) -> bool:
    return {day.isoformat() for day in readings.values()} == {iso_date}


def _common_readings(text: str) -> dict[Order, date]:
    plain = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    plain = _MIDNIGHT.sub("", _WEEKDAY.sub("", plain.strip().lower()))
    if digits := _DIGITS.fullmatch(plain):
        first, separator, second, third = digits.groups()
        if separator == "." and len(first + second + third) < 6:
            return {}  # 1.2.10 is a clause or a version
        return _valid({"dmy": (third, second, first), "mdy": (third, first, second), "ymd": (first, second, third)})
    if not (words := _WORDS.fullmatch(_FILLER.sub("", plain))):
        return {}
    first, second, third = words.groups()
    if month := _month(first):
        return _valid({"mdy": (third, month, second)})
    if month := _month(second):
        return _valid({"ymd": (first, month, third)} if len(first) == 4 else {"dmy": (third, month, first)})
    return {}


def _month(word: str) -> str | None:
    found = [n for n, names in enumerate(_MONTHS, 1) if any(name.startswith(word) for name in names.split())]
    return str(found[0]) if len(found) == 1 else None


def _valid(candidates: dict[Order, tuple[str, str, str]]) -> dict[Order, date]:
    readings = {}
    for order, (year, month, day) in candidates.items():
        if len(year) in (2, 4) and len(month) <= 2 and len(day) <= 2:
            with suppress(ValueError):
                full = int(year) if len(year) == 4 else _LAST_SHORT_YEAR - (_LAST_SHORT_YEAR - int(year)) % 100
                readings[order] = date(full, int(month), int(day))
    return readings
