"""Tell whether two texts are one text, spelled in two ways, or are similar. Both are simplified alike."""

import re
import unicodedata
from decimal import Decimal

from judges.checks.numbers import plain_digits, written_number
from judges.repair.wording import plain_type, without_stops

_SCRIPT_MARKS = str.maketrans("、。،؛۔।「」『』«»《》〈〉", ',.,;..""""""""""', "\u200e\u200f\u061c")
_TURKISH_CAPITALS = str.maketrans("Iİ", "ıi")
_GREEK_ACCENTS = str.maketrans("άέήίόύώΆΈΉΊΌΎΏΐΰ", "αεηιουωΑΕΗΙΟΥΩϊϋ")
_HAN_OR_KANA = "\u3005\u3040-\u30ff\u3400-\u9fff"
_LETTER = r"[^\W\d_]"
# 1,5 is not 1, 5. But a comma between a street's number and a postcode with its town is no decimal mark.
_SEPARATOR = re.compile(r" ?(?:(?<!\d),|,(?!\d)|[;&()]) ?")
_BEFORE_A_POSTCODE = re.compile(rf"({_LETTER}\.? ?[\d/]++),(?=\d{{5,6}} {_LETTER}{{3}})")
_ABBREVIATION = re.compile(rf"(?<={_LETTER})\.(?=\d|{_LETTER}{{2}})")
_WEB_OR_FILE = re.compile(r"@|://|www\.|\A\S*[^.\s]\Z")
_SPACE_IN_HAN_OR_KANA = re.compile(rf"(?<=[{_HAN_OR_KANA}]) | (?=[{_HAN_OR_KANA}])")
_IBAN = re.compile(r"[a-z]{2}[0-9]{2}[a-z0-9]{11,30}")
_LONG_ID = re.compile(r"\+?(?=.{8})(?:[a-z]*[0-9]){6,}[a-z]*")
_SPACE_BESIDE_DIGITS = re.compile(r"(?<=[a-z]) (?=[0-9])|(?<=[0-9]) (?=[a-z])")
_WORD_GAP = re.compile(rf"(?<={_LETTER})[_-](?=[^\W_])|(?<=\d)[_-](?={_LETTER})|(?<=[a-z])(?=[A-Z][a-z])")
# With its sign, and with the few letters of 12A or SW1A. Fund II is not Fund III.
_NUMBER = re.compile(
    r"(?:(?<![^ (])-|(?<![a-z])[a-z]{1,3}-?)?\d+(?:\.\d+)*(?:[a-z]{1,3}(?![a-z]))?|[〇一二三四五六七八九十百千]+"
    r"|\b(?:x{0,2}(?:i[xv]|v?i{1,3}|v)|x{1,3})\b"
)


def spelling_fix(expected: str, got: str, *, may_be_label: bool) -> str | None:
    """Name the least fix under which the two are the same."""
    if letters_of(expected) != letters_of(got):
        return None
    if fix := _fix_of_marks(expected, got):
        return fix
    if _fix_of_marks(*_in_local_case(expected, got)):
        return "letter_case"
    if may_be_label and _fix_of_marks(_WORD_GAP.sub(" ", expected), _WORD_GAP.sub(" ", got)):
        return "label_spelling"
    return None


def letters_of(text: str) -> str:
    """Give the letters and digits, which no fix of spelling changes."""
    if not text.isascii():
        text = plain_digits(unicodedata.normalize("NFKD", text)).replace("ı", "i").replace("ʼ", "")
    return re.sub(r"[\W_]+", "", text.casefold())


def is_similar(expected: str, got: str, least: Decimal) -> bool:
    """Compare by edit distance. One wrong digit is another house or account, so numbers and ids get no leeway."""
    from rapidfuzz.distance import Levenshtein

    if written_number(expected) or re.fullmatch(r"(?=.*[0-9])[!-~]+", expected):
        return False
    for simplify in (_typography, _spacing):
        ours, theirs = simplify(expected), simplify(got)
        most_edits = int((1 - least) * max(len(ours), len(theirs)))
        is_close = Levenshtein.distance(ours, theirs, score_cutoff=most_edits) <= most_edits
        if is_close and _NUMBER.findall(ours) == _NUMBER.findall(theirs):
            return True
    return False


def _fix_of_marks(expected: str, got: str) -> str | None:
    for name, simplify in (("typography", _typography), ("name_punctuation", _name_punctuation), ("spacing", _spacing)):
        if simplify(expected) == simplify(got):
            return name
    return "spacing" if _is_same_code(_typography(expected), _typography(got)) else None


def _typography(text: str) -> str:
    return plain_digits(plain_type(text)).translate(_SCRIPT_MARKS)


def _name_punctuation(text: str) -> str:
    return without_stops(_typography(text))


def _spacing(text: str) -> str:
    text = _BEFORE_A_POSTCODE.sub(r"\1, ", _typography(text))
    text = _SEPARATOR.sub(lambda mark: ", " if "," in mark[0] else f" {mark[0].strip()} ", text)
    if not _WEB_OR_FILE.search(text):
        text = _ABBREVIATION.sub(". ", text)
    return _SPACE_IN_HAN_OR_KANA.sub("", without_stops(text))


def _is_same_code(one: str, other: str) -> bool:
    """A long id is printed in groups. In a short one, `1 23` may be two numbers."""
    joined = one.replace(" ", "")
    if joined != other.replace(" ", ""):
        return False
    if _IBAN.fullmatch(joined):
        return True
    if joined not in (one, other) or not re.fullmatch(r"(?![0-9]+e[0-9]+\Z)\+?[a-z0-9]{1,40}", joined):
        return False
    return bool(_LONG_ID.fullmatch(joined)) or " " not in _SPACE_BESIDE_DIGITS.sub("", one + "\n" + other)


def _in_local_case(one: str, other: str) -> tuple[str, str]:
    """Turkish keeps the dot of i, or its lack, in capitals, and Greek in capitals has no accents."""
    one, other = (unicodedata.normalize("NFC", text) for text in (one, other))
    if one.isupper() or other.isupper():
        one, other = one.translate(_GREEK_ACCENTS), other.translate(_GREEK_ACCENTS)
    return one.translate(_TURKISH_CAPITALS), other.translate(_TURKISH_CAPITALS)
