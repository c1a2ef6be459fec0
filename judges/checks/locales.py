"""The world's names for currencies, months and weekdays, from the Unicode CLDR as Babel has it.

They are kept in `locales.json`, because reading every locale takes a second, and because a new Babel must not change
a verdict. To renew the file, call `renew`, and raise the `fields` judge's version.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from judges.repair.wrappers import INVISIBLE

_FILE = Path(__file__).with_suffix(".json")
_IN_USE_SINCE = 2020

Table = dict[str, list[str]]
"""What each name can stand for."""


@cache
def names(table: str) -> Table:
    lines: dict[str, str] = json.loads(_FILE.read_text(encoding="utf-8"))[table]
    meanings = defaultdict(list)
    for meaning, line in lines.items():
        for name in line.split("|"):
            meanings[name].append(meaning)
    return dict(meanings)


def from_babel() -> str:
    """Give the text of `locales.json`."""
    tables = {
        "currency_symbols": _currency_symbols(),
        "currency_words": _currency_words(),
        "months": _months(_official_languages()),
        "months_between_stops": _months(filter(_has_stops_in_dates, _official_languages())),
        "weekdays": _weekdays(),
        "date_fillers": _date_fillers(),
    }
    lines = {}
    for table, pairs in tables.items():
        by_meaning = defaultdict(set)
        for meaning, name in pairs:
            if plain := " ".join(name.strip(INVISIBLE).split()):
                by_meaning[meaning].add(plain)
        lines[table] = {meaning: "|".join(sorted(by_meaning[meaning])) for meaning in sorted(by_meaning)}
    return json.dumps(lines, ensure_ascii=False, indent=1) + "\n"


def _home_languages() -> dict[str, set[str]]:
    """Give each currency that is in use, with the official languages of its countries."""
    from babel.core import get_global
    from babel.languages import get_official_languages

    languages: dict[str, set[str]] = defaultdict(set)
    for territory, currencies in get_global("territory_currencies").items():
        for code, _, end, is_tender in currencies:
            if is_tender and (end is None or end[0] >= _IN_USE_SINCE):
                languages[code].update(get_official_languages(territory, de_facto=True))
    return languages


def _official_languages() -> set[str]:
    from babel import localedata

    return set(filter(localedata.exists, set().union(*_home_languages().values())))


def _currency_symbols() -> Iterator[tuple[str, str]]:
    from babel import localedata

    codes = _home_languages().keys()
    yield from ((code, code) for code in codes)
    for locale in localedata.locale_identifiers():
        symbols = localedata.load(locale)["currency_symbols"]
        yield from ((code, symbols[code]) for code in codes & symbols.keys())


def _currency_words() -> Iterator[tuple[str, str]]:
    """Give each currency's name at home and in English, and its noun alone: `mexican pesos`, and `pesos`."""
    from babel import localedata

    homes = _home_languages()
    everywhere = _official_languages()
    for code, at_home in homes.items():
        for language in filter(localedata.exists, everywhere if code in ("EUR", "USD") else {"en", *at_home}):
            data = localedata.load(language)
            place = _place_of_the_noun(data["currency_names"])
            # A pound is also a weight, in every language.
            weights = {word for name in _currency_names(data, "GBP") for word in name.split()}
            for name in _currency_names(data, code):
                if " " in name or name not in weights:
                    yield code, name
                if place is not None and name.split()[place] not in weights:
                    yield code, name.split()[place]


def _currency_names(data: Mapping[str, Any], code: str) -> set[str]:
    spellings = [data["currency_names"].get(code), *data["currency_names_plural"].get(code, {}).values()]
    return {name.casefold() for name in spellings if name and name != code and "(" not in name}


def _place_of_the_noun(currency_names: Mapping[str, str]) -> int | None:
    """Find whether `dollar` comes first or last in a language's names for two dollars."""
    canadian, australian = (currency_names.get(code, code).casefold().split() for code in ("CAD", "AUD"))
    return next((place for place in (0, -1) if canadian[place] == australian[place]), None)


def _months(languages: Iterable[str]) -> Iterator[tuple[str, str]]:
    from babel import Locale, localedata

    # Arabic has other months in the Levant and the Maghreb, as German has in Austria.
    wanted = set(languages)
    english = {name.lower(): number for number, name in Locale("en").months["format"]["abbreviated"].items()}
    for locale in localedata.locale_identifiers():
        if locale in wanted or locale.rpartition("_")[0] in wanted:
            for widths in Locale.parse(locale).months.values():
                for number, name in (*widths["wide"].items(), *widths["abbreviated"].items()):
                    is_too_short = len(name) < 3 and name.isascii()
                    if not (is_too_short or re.search(r"\d", name)) and english.get(name.lower(), number) == number:
                        yield f"{number:02}", name.lower()


def _has_stops_in_dates(language: str) -> bool:
    from babel import Locale

    return bool(re.match(r"d+\..*y\.", Locale.parse(language).date_formats["long"].pattern))


def _weekdays() -> Iterator[tuple[str, str]]:
    from babel import Locale

    for language in _official_languages():
        for widths in Locale.parse(language).days.values():
            yield from ((str(number), name.lower()) for number, name in widths["wide"].items())


def _date_fillers() -> Iterator[tuple[str, str]]:
    """Give the fixed words of each language's dates, such as `de` and `gada`."""
    from babel import Locale
    from babel.dates import tokenize_pattern

    for language in _official_languages():
        for length in ("medium", "long", "full"):
            for kind, text in tokenize_pattern(Locale.parse(language).date_formats[length].pattern):
                if kind == "chars" and any(map(str.isalpha, str(text))):
                    yield "nothing", str(text)


def renew() -> None:
    _FILE.write_text(from_babel(), encoding="utf-8")
