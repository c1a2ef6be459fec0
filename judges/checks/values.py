"""Tell whether one value of an answer is the expected one, however it is written, and whether it comes close."""

import re
from dataclasses import dataclass
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from typing import Any

from judges import exact_json
from judges.checks.currencies import is_same_currency
from judges.checks.dates import date_readings, is_common_form_of, means_date
from judges.checks.labels import NO_LABELS, Labels, bare_words
from judges.checks.numbers import Written, written_number
from judges.checks.spelling import is_similar, spelling_fix
from judges.exact_json import is_number
from judges.repair.doubts import DOUBT
from judges.repair.wording import fold, is_blank, plain_type, readings

Fixes = tuple[str, ...]

_EXACT = Context(prec=1000, Emax=MAX_EMAX, Emin=MIN_EMIN)
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]*|-?[1-9][0-9]{0,2}(?:,[0-9]{3})+")
_NUMBER_IN_TEXT = re.compile(r"[-−]?\d(?:[\d.,]*\d)?")
_MAGNITUDE = re.compile(
    r"\d ?(?:(?:k|m|bn|hundred|thousand|[mb]illi\w+|mil|mill\w+|mio|mrd|lakhs?|crores?|тыс\w*|млн)\b"
    r"|[百千万萬亿億천만억])",
    re.IGNORECASE,
)
_YES_AND_NO = {"yes": True, "y": True, "sí": True, "ja": True, "oui": True, "no": False, "n": False, "nein": False}
_LONGEST_NEAR_MISS = 300
_JOINED_WORDS = re.compile(r"[^\W_]+(?:_[^\W_]+)+\??|[a-z]+(?:-[a-z]+)+")
_NAME_IN_A_PROGRAM = re.compile(
    r"(?<![a-z])(?:user|login|handle|password|id|key|sku|slug|file|folder|path|table|column|variable|function)"
    r"_?(?:name)?s?\Z",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Wanted:
    """This is one expected value, which is no object and no list, with the rules for its field."""

    value: Any
    tolerance: Decimal | None = None
    similar: Decimal | None = None
    is_date: bool = False
    labels: Labels = NO_LABELS
    decimal: str = "point"
    currency: str = ""
    """If the key's own spelling has one."""
    is_whole_reply: bool = False
    field: str = ""

    def matches_strictly(self, got: Any) -> bool:
        if self.is_whole_reply and isinstance(got, str) and self.matches_strictly(self._spelled(got)):
            return True
        if isinstance(self.value, str) and isinstance(got, str):
            if fold(self.value) == fold(got):
                return True
            if self.is_date:
                return is_common_form_of(got, self.value)
            return self.similar is not None and got not in self.labels and is_similar(self.value, got, self.similar)
        if is_number(self.value) and is_number(got):
            return self._is_within(Decimal(self.value), got)
        return exact_json.same(self.value, got)

    def fixes_to_match(self, got: Any) -> Fixes | None:
        """Give none if no fix makes it the expected value."""
        if isinstance(got, list) and len(got) == 1 and not isinstance(got[0], list):
            inner = () if self.matches_strictly(got[0]) else self.fixes_to_match(got[0])
            return None if inner is None else ("json_type", *inner)
        if not isinstance(got, str):
            if self.value in (None, "") and got in (None, []):
                return ("blank",)
            is_same_text = isinstance(self.value, str) and fold(self.value) == exact_json.dumps(got) != "null"
            return ("json_type",) if is_same_text or (is_number(got) and self._is_amount(got, "")) else None
        for text, fixes in readings(got, is_whole_reply=self.is_whole_reply):
            if (last := self._fix_for(text)) is not None:
                # A lead-in may itself be an answer, as in "sales: billing".
                return None if "lead_in" in fixes and self.names_another_label(got) else (*fixes, *last)
            if text in self.labels:
                break  # it is another label, however like ours
        return None

    def is_near(self, got: Any) -> bool:
        """Tell whether a person might accept it."""
        if not isinstance(got, str) or self.value is None:
            return False
        first_line, _, remarks = got.strip().partition("\n")
        if self.is_whole_reply and remarks and first_line.strip() == self.value:
            return not self.names_another_label(remarks)
        if len(got) > _LONGEST_NEAR_MISS:
            return False
        *_, (bare, _) = readings(got, is_whole_reply=self.is_whole_reply)
        if isinstance(self.value, bool):
            return _YES_AND_NO.get(fold(bare)) is self.value
        if self.is_date and self.value in [day.isoformat() for day in date_readings(bare).values()]:
            return True
        if is_number(self.value) or _WHOLE_NUMBER.fullmatch(str(self.value)):
            numbers = {
                written.value(self.decimal) for written in map(written_number, _NUMBER_IN_TEXT.findall(got)) if written
            }
            is_qualified = DOUBT.search(got) or _MAGNITUDE.search(got) or re.search(r"[-−]\W\d", got)
            return len(numbers) == 1 and not is_qualified and self._is_amount(numbers.pop(), "")
        ours, theirs = bare_words(str(self.value)), bare_words(bare)
        if not (ours.strip() and theirs.strip()) or self.names_another_label(bare):
            return False
        if ours.replace(" ", "") == theirs.replace(" ", ""):
            return not re.search(r"\d[.,]\d", f"{self.value} {bare}") or plain_type(self.value) in plain_type(bare)
        extra = theirs.replace(ours, " ") if ours in theirs else ours.replace(theirs, " ") if theirs in ours else None
        return (
            extra is not None
            and not DOUBT.search(extra)
            and "n t " not in extra
            and (ours in theirs or len(theirs) * 2 > len(ours))
        )

    def names_another_label(self, text: str) -> bool:
        own = str(self.value)
        is_another = text in self.labels and fold(text) != fold(own)
        return is_another or self.labels.has_other_in(bare_words(text).replace(bare_words(own), " "), own)

    def _fix_for(self, text: str) -> Fixes | None:
        if self.matches_strictly(text):
            return ()
        if text in self.labels:
            return None
        if self.value in (None, ""):
            return ("blank",) if is_blank(text) else None
        if isinstance(self.value, bool):
            return ("json_type",) if fold(text) == exact_json.dumps(self.value) else None
        if (written := written_number(text)) and self._is_amount(written.value(self.decimal), written.unit):
            return ("number",)
        if isinstance(self.value, str):
            if fold(text) == f"{fold(self.value)}.":
                return ("punctuation",)
            if self.is_date and means_date(text, self.value):
                return ("date",)
            if fix := spelling_fix(self.value, text, may_be_label=self._may_be_label(text)):
                return (fix,)
        return None

    def _may_be_label(self, got: str) -> bool:
        """Without a list of labels, `late_delivery` is taken for one, unless its field holds a program's names."""
        if self.labels is not NO_LABELS:
            return self.labels.is_only_one_like(self.value)
        if self.is_whole_reply and _JOINED_WORDS.fullmatch(got):
            return True
        return bool(_JOINED_WORDS.fullmatch(self.value)) and not _NAME_IN_A_PROGRAM.search(self.field)

    def _is_amount(self, number: Decimal, unit: str) -> bool:
        """A text such as 1.10 may be a clause, so only a whole number or a sum of money counts as an amount."""
        own: Written | None = None
        if isinstance(self.value, str):
            own = written_number(self.value)
            is_whole = _WHOLE_NUMBER.fullmatch(self.value) and (self.decimal == "point" or "," not in self.value)
            if own is None or own.unit == "%" or not (own.unit or is_whole):
                return False
        elif not is_number(self.value):
            return False
        currency = own.unit if own else self.currency
        if unit == "%" or (unit and currency and not is_same_currency(unit, currency)):
            return False
        return self._is_within(own.value(self.decimal) if own else Decimal(self.value), number)

    def _is_within(self, expected: Decimal, got: Decimal) -> bool:
        # Comparisons are exact, and no arithmetic is done on the model's number, which may be 1e999999999.
        leeway = self.tolerance or 0
        return _EXACT.subtract(expected, leeway) <= got <= _EXACT.add(expected, leeway) if leeway else expected == got

    def _spelled(self, text: str) -> Any:
        """Plain text has no types, so `42.0` and `True` are also the number and the truth value that they spell."""
        if self.decimal == "comma" and (written := written_number(text)) and len(set(written.readings.values())) > 1:
            return _NOTHING
        try:
            value = exact_json.loads(text.lower())
        except ValueError:
            return _NOTHING
        return _NOTHING if isinstance(value, str) else value


_NOTHING: dict[str, Any] = {"": {}}
"""No `Wanted` is an object, so none matches this."""
