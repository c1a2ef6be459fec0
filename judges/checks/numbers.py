"""The numbers that a text can mean, in a cell or in a reply."""

import re
from dataclasses import dataclass
from decimal import Decimal

_PLAIN = str.maketrans("０１２３４５６７８９．，－％−–\xa0\u202f\u2009’", "0123456789.,-%--   '")
_CURRENCY = r"(?:[A-Z]{1,3} ?)?\$|[€£¥₹₩₽₺₪₡₲]|S/\.?|kr\.?|zł|Kč|EUR|USD|GBP|CHF|CLP|MXN|ARS|COP|PEN|BRL|CAD|AUD|JPY"
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{_CURRENCY})? *(?P<open>\(?)(?P<inner>-?)(?P<inside>{_CURRENCY})? *"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?)(?P<exponent>[eE][-+]?[0-9]{{1,2}})?"
    rf"(?P<trailing>-?) ?(?P<after>%|{_CURRENCY})?(?P<close>\)?) ?(?P<outside>{_CURRENCY})?"
)
_SIGNS = {"EUR": "€", "GBP": "£", "JPY": "¥", "PEN": "S/"} | dict.fromkeys(
    ("USD", "CAD", "AUD", "MXN", "CLP", "ARS", "COP", "BRL"), "$"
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


def is_same_currency(one: str, other: str) -> bool:
    """Whether the two can be, as $ and MXN can."""
    signs = [_SIGNS.get(each, "$" if "$" in each else each) for each in (one, other)]
    return one == other or (signs[0] == signs[1] and not (one.isalpha() and other.isalpha()))


def written_number(text: str) -> Written | None:
    found = _NUMBER.fullmatch(text.translate(_PLAIN)) if len(text) < 60 else None
    if not found or bool(found["open"]) != bool(found["close"]):
        return None
    signs = [sign for sign in found.group("sign", "open", "inner", "trailing") if sign]
    units = [unit for unit in found.group("before", "inside", "after", "outside") if unit]
    is_telephone = signs == ["+"] and (" " in found["digits"] or (found["digits"].isdigit() and len(text) > 8))
    if len(signs) > 1 or len(units) > 1 or is_telephone:
        return None
    readings = {}
    for mark, form in _FORMS.items():
        if parts := form.fullmatch(found["digits"]):
            whole = re.sub(r"\D", "", parts["whole"] or "0")
            # 12E34 is more often a code than a number.
            if not found["exponent"] or (not parts["gap"] and (parts["part"] or found["exponent"][1] in "+-")):
                sign = "-" if signs and signs != ["+"] else ""
                readings[mark] = Decimal(f"{sign}{whole}.{parts['part'] or ''}{found['exponent'] or ''}")
    return Written(readings, "".join(units)) if readings else None
