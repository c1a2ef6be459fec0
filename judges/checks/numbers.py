"""The numbers that a text can mean, in a cell or in a reply."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal

from judges.checks.currencies import currency_codes, is_currency_after, is_currency_before, is_same_currency

_PLAIN = str.maketrans("．，－％−–—\xa0\u202f\u2009\u3000’（）＄￡٬٪", ".,-%---    '()$£'%", "\u200e\u200f\u061c")
_ARABIC_DECIMAL_MARK = "٫"
_COUNTED_IN_THOUSANDS = {"IDR", "VND", "PYG"}
"""Nothing is priced in thousandths of these, so `Rp 45.000` has only one reading."""
_UNIT_CHAR = r"[^\d\s()+%.,'-]"
_UNIT = rf"{_UNIT_CHAR}(?:{_UNIT_CHAR}|(?<=[^\W\d]|/)\.| (?={_UNIT_CHAR}))*+"
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{_UNIT})? *+(?P<open>\(?)(?P<inner>-?)(?P<inside>{_UNIT})? *+"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?)(?P<exponent>[eE][-+]?[0-9]{{1,2}})?"
    rf"(?:(?P<no_cents>[.,:/]--?)|(?P<trailing>-))? ?(?P<after>%|{_UNIT})?(?P<close>\)?) ?(?P<outside>{_UNIT})?"
)
_WHOLE = r"0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?P<gap>[{group}' ])[0-9]{{3}}(?:(?P=gap)[0-9]{{3}})*"
_LAKHS = r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
_FORMS = {
    "point": re.compile(rf"(?P<whole>{_WHOLE.format(group=',')}|{_LAKHS})?(?:\.(?P<part>[0-9]+))?"),
    "comma": re.compile(rf"(?P<whole>{_WHOLE.format(group='.')})?(?:,(?P<part>[0-9]+))?"),
}


@dataclass(frozen=True, slots=True)
class Written:
    readings: dict[str, Decimal]
    """By each decimal mark under which it is a number. `1.234` has two that differ, and `00317` is not one."""
    unit: str

    def value(self, decimal: str) -> Decimal:
        """The decimal mark decides only where the text has two readings."""
        return self.readings.get(decimal, next(iter(self.readings.values())))


def plain_digits(text: str) -> str:
    """Write the digits of any script as 0 to 9. A power or a fraction is no digit."""
    return text if text.isascii() else re.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0])), text)


def written_number(text: str) -> Written | None:
    if len(text) >= 60:
        return None
    found = _NUMBER.fullmatch(plain_digits(text).translate(_PLAIN).replace(_ARABIC_DECIMAL_MARK, "."))
    if not found or bool(found["open"]) != bool(found["close"]):
        return None
    signs = [sign for sign in found.group("sign", "open", "inner", "trailing") if sign]
    is_telephone = signs == ["+"] and (" " in found["digits"] or (found["digits"].isdigit() and len(text) > 8))
    if len(signs) > 1 or is_telephone:
        return None
    unit = _unit(found)
    if unit is None:
        return None
    readings = {}
    for mark, form in _FORMS.items():
        parts = form.fullmatch(found["digits"])
        # In 1.234,- the dash stands for the cents.
        if (
            parts
            and not (found["no_cents"] and parts["part"])
            and (mark == "point" or _ARABIC_DECIMAL_MARK not in text)
        ):
            whole = re.sub(r"\D", "", parts["whole"] or "0")
            # 12E34 is more often a code than a number.
            if not found["exponent"] or (not parts["gap"] and (parts["part"] or found["exponent"][1] in "+-")):
                sign = "-" if signs and signs != ["+"] else ""
                readings[mark] = Decimal(f"{sign}{whole}.{parts['part'] or ''}{found['exponent'] or ''}")
    if len(set(readings.values())) > 1 and unit and currency_codes(unit) & _COUNTED_IN_THOUSANDS:
        mark = max(readings, key=lambda mark: abs(readings[mark]))
        readings = {mark: readings[mark]}
    return Written(readings, unit) if readings else None


def _unit(number: re.Match[str]) -> str | None:
    """Give the currency, `%` or an empty text. Give None if anything else stands beside the digits."""
    if (number["before"] and number["inside"]) or (number["after"] and number["outside"]):
        return None
    before, after = number["before"] or number["inside"], number["after"] or number["outside"]
    if after == "%":
        return None if before else "%"
    if before and not is_currency_before(before, number["digits"], is_apart=f"{before} " in number.string):
        return None
    if after and not is_currency_after(after, is_apart=f" {after}" in number.string):
        return None
    if not (before and after):
        return before or after or ""
    # Of `$4.50 MXN`, the code says more.
    return min(before, after, key=lambda unit: len(currency_codes(unit))) if is_same_currency(before, after) else None
