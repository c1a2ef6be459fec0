"""Split a date as any language writes it. The year must be in full, since short names of months resemble codes."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from judges.checks.locales import names
from judges.checks.numbers import plain_digits

_TOKEN = re.compile(r"[0-9]+|[^\s0-9/.,،()'’:‐–\u200e\u200f-]+")
_EAST_ASIAN = re.compile(
    r"(?P<era>令和|平成|昭和|(?:中華)?民[國国])? ?(?P<year>[0-9]{1,4}) ?[年년] ?(?P<month>[0-9]{1,2}) ?[月월] ?"
    r"(?P<day>[0-9]{1,2}) ?[日号號일] ?(?:\(.{1,3}\)|(?:星期|周|週).|.曜日|.요일)?"
)
_VIETNAMESE = re.compile(
    r"(?:thu \w+, |chu nhat, )?(?:ngay )?([0-9]{1,2}) (?:thang|thg) ([0-9]{1,2})(?: nam|,) ([0-9]{4})"
)
_YEAR_BEFORE_THE_ERA = {"令和": 2018, "平成": 1988, "昭和": 1925, "民國": 1911, "民国": 1911}
_HAN_DIGITS = str.maketrans("〇零○元一二三四五六七八九", "0001123456789")
# People write these ordinals, articles and words for "year", and the locale data lacks them.
_EVERYDAY_FILLERS = "st nd rd th er o e ° го of the le il el am r roku года року"
_THAI_FILLERS = re.compile(r"[พค]\.ศ\.|ที่")
_BUDDHIST_YEARS = range(2400, 2700)
_BUDDHIST_YEAR_OF_ZERO = 543


class DateParts(NamedTuple):
    year: str
    month: str
    day: str
    is_year_first: bool = False
    is_month_first: bool = False


def local_date(text: str) -> DateParts | None:
    """Give the parts of a date that names or marks its month."""
    plain = _plain(_THAI_FILLERS.sub(" ", text))
    if "年" in plain or "년" in plain:
        return _east_asian(plain)
    if vietnamese := _VIETNAMESE.fullmatch(plain):
        return DateParts(vietnamese[3], vietnamese[2], vietnamese[1])
    numbers = re.findall("[0-9]+", plain)
    if len(numbers) != 2 or sorted(len(number) == 4 for number in numbers) != [False, True]:
        return None
    year, day = sorted(numbers, key=len, reverse=True)
    gaps = re.split("[0-9]+", " ".join(_without_weekday(_TOKEN.findall(plain))))
    named = [(place, name) for place, name in enumerate(map(_name, gaps)) if name]
    if len(named) != 1 or not (month := _month(named[0][1], plain)):
        return None
    if int(year) in _BUDDHIST_YEARS and re.search("[\u0e01-\u0e5b]", plain):
        year = str(int(year) - _BUDDHIST_YEAR_OF_ZERO)
    return DateParts(year, month, day, is_year_first=len(numbers[0]) == 4, is_month_first=named[0][0] == 0)


def bare_digits(text: str) -> str | None:
    """Give `2026.07.14` for `2026. 07. 14.`, and likewise for `14.07.2026 r.` and for other scripts' digits."""
    plain = _plain(text).replace("\u200f", "")
    digits = re.fullmatch(r"([0-9]+([-/.]) ?[0-9]+\2 ?[0-9]+)(\.?| ?[^\W\d]+\.?)", plain)
    return digits[1] if digits and re.search("[0-9]{4}", plain) and not _name(digits[3]) else None


def _plain(text: str) -> str:
    letters = (char for char in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(char))
    return plain_digits(unicodedata.normalize("NFC", "".join(letters))).replace("ı", "i").strip()


def _east_asian(plain: str) -> DateParts | None:
    digits = plain.translate(_HAN_DIGITS)
    digits = re.sub("([1-3])?十([1-9])?", lambda tens: (tens[1] or "1") + (tens[2] or "0"), digits)
    parts = _EAST_ASIAN.fullmatch(digits)
    if not parts or bool(parts["era"]) == (len(parts["year"]) == 4):
        return None
    year = int(parts["year"]) + (_YEAR_BEFORE_THE_ERA[parts["era"][-2:]] if parts["era"] else 0)
    return DateParts(str(year), parts["month"], parts["day"], is_year_first=True)


def _without_weekday(tokens: list[str]) -> list[str]:
    """A weekday has up to three words, and stands first or last."""
    for length in (3, 2, 1):
        if _name(" ".join(tokens[:length])) in _by_name("weekdays"):
            return tokens[length:]
        if _name(" ".join(tokens[-length:])) in _by_name("weekdays"):
            return tokens[:-length]
    return tokens


def _month(name: str, plain: str) -> str | None:
    # Hebrew joins "in" to the month.
    meanings = _by_name("months").get(name) or _by_name("months").get(name.removeprefix("ב"), set())
    if len(meanings) > 1:
        # listopada is November in the Polish "14 listopada 2026", and October in the Croatian "14. listopada 2026."
        stops = len(re.findall(r"[0-9]\.", plain))
        with_stops = _by_name("months_between_stops").get(name, set())
        meanings = {0: meanings - with_stops, 2: with_stops}.get(stops, meanings)
    return next(iter(meanings)) if len(meanings) == 1 else None


def _name(words: str) -> str:
    return "".join(token for token in _TOKEN.findall(words) if token not in _fillers())


@cache
def _fillers() -> set[str]:
    return set(_TOKEN.findall(_plain(" ".join([*names("date_fillers"), _EVERYDAY_FILLERS]))))


@cache
def _by_name(table: str) -> dict[str, set[str]]:
    meanings: dict[str, set[str]] = {}
    for written, numbers in names(table).items():
        if name := _name(_plain(written)):
            meanings.setdefault(name, set()).update(numbers)
    return meanings
