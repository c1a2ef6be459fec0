"""Tell whether what stands beside a number is a currency, and which."""

import re
import unicodedata
from functools import lru_cache

from judges.checks.locales import names

# People write these, and the locale data lacks them.
_EVERYDAY = {
    "TL": "TRY",
    "Fr": "CHF",
    "SFr": "CHF",
    "RMB": "CNY",
    "N$": "NAD",
    "KSh": "KES",
    "Tk": "BDT",
    "руб": "RUB",
    "грн": "UAH",
    "đ": "VND",
    "圓": "TWD JPY",
    "元": "CNY TWD HKD",
    "元整": "CNY TWD HKD",
    "रुपये": "INR",
    "₨": "INR PKR LKR NPR MUR",
    "Rs": "INR PKR LKR NPR MUR SCR",
    "kr": "DKK NOK SEK ISK",
    "Kr": "DKK NOK SEK ISK",
}
_MEASURES = {"KGS", "KM", "КМ", "Kg", "kn", "CUP", "CF", "Db", "den"}
_ORDINARY_WORDS = {"mark", "marks", "dram", "drams", "sol", "sols", "gourde", "colon", "birr", "som", "gold"}
_WELL_KNOWN = {"RM", "Rp", "Rs", "kr", "Kr", "Ft", "TL", "Fr", "Bs", "Tk", "Kz"}
_NAME_AND_NUMBER = re.compile(r"(?:ALL|AMD|BAM|BOB|CUP|GEL|MOP|SOS|TOP) .*|(?:PHP|RON) [0-9]{1,2}(?:\.[0-9])?")
_CENTS = re.compile(r"[0-9][.,][0-9]{2}\Z")
_THOUSANDS = re.compile(r"\A[0-9]{1,3}(?:[.,' ][0-9]{2,3})*[.,' ][0-9]{3}(?:[.,][0-9]{2})?\Z")


@lru_cache(1024)
def currency_codes(unit: str) -> frozenset[str]:
    """Give the ISO codes that a symbol, a code or a word can stand for: many for `$`, and none for `kg`."""
    symbols, bare = names("currency_symbols"), unit.removesuffix(".")
    if bare in _EVERYDAY:
        return frozenset(_EVERYDAY[bare].split())
    # The stop of `RM.50` may be a decimal point, so only a symbol that is written with one may have it.
    if codes := symbols.get(unit) or symbols.get(f"{unit}.") or (bare == "S/" and symbols[bare]):
        return frozenset(codes)
    if dollar := re.fullmatch(r"([A-Z]{1,3}) ?\$", unit):
        return frozenset(symbols.get(f"{dollar[1]}$") or ([dollar[1]] if dollar[1] in symbols["$"] else symbols["$"]))
    word = unit.casefold()
    return frozenset(() if word in _ORDINARY_WORDS else names("currency_words").get(word, ()))


def is_same_currency(one: str, other: str) -> bool:
    """Tell whether the two can be, as $ and MXN can."""
    return one == other or bool(currency_codes(one) & currency_codes(other))


def is_currency_after(unit: str, *, is_apart: bool) -> bool:
    """A measure, a magnitude or the end of a code follows digits too: 12 KM, 4K, 417MK."""
    if re.fullmatch("[A-Z]{2}", unit) and unit != "TL" and not is_apart:
        return False
    return bool(currency_codes(unit)) and unit.removesuffix(".") not in _MEASURES and not _is_one_capital(unit)


def is_currency_before(unit: str, digits: str, *, is_apart: bool) -> bool:
    """Letters may also begin a code or a name, so some count only before a sum with cents or thousands."""
    if not currency_codes(unit):
        return False
    letters = unit.removesuffix(".")
    if not (letters.isalpha() and letters.isascii()) and not _is_one_capital(unit):
        return True
    has_cents, has_thousands = bool(_CENTS.search(digits)), bool(_THOUSANDS.match(digits))
    if _is_one_capital(unit):
        # R10.13 is a diagnosis, and S72.001 another.
        return (is_apart and (has_cents or has_thousands)) or (has_cents and has_thousands)
    if has_cents or has_thousands:
        return True
    if (len(letters) == 2 and letters not in _WELL_KNOWN) or _NAME_AND_NUMBER.fullmatch(f"{unit} {digits}"):
        return False
    return is_apart or not letters.isupper()


def _is_one_capital(unit: str) -> bool:
    return len(unit) == 1 and unicodedata.category(unit) == "Lu"
