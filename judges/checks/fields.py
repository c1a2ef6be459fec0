"""The `fields` judge: compare an answer with the expected one, field by field."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from typing import Any

from judges import exact_json
from judges.checks.dates import means_date
from judges.exact_json import brief, is_number
from judges.repair.json_repair import MAX_REPLY_CHARS, Refused, Repaired, repair
from judges.repair.wrappers import drop_reasoning, unwrap
from judges.verdict import Outcome, Verdict

FIELDS_VERSION = "fields-1"
"""Raise it with any change, here or in repair, that can alter a verdict."""

_EVERYWHERE = "*"
_EXACT = Context(prec=1000, Emax=MAX_EMAX, Emin=MIN_EMIN)


@dataclass(frozen=True, slots=True)
class AnswerKey:
    """Rules name a field by its path: `customer.city`, `lines.amount` for every line, `lines.0.amount` for the first.

    The whole answer has the empty path, and `*` stands for every field.
    """

    expected: Any
    accept: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    tolerance: Mapping[str, Decimal] = field(default_factory=dict)
    unordered: Sequence[str] = ()
    semantic_fields: Sequence[str] = ()
    date_fields: Sequence[str] = ()
    """Their expected values are YYYY-MM-DD."""
    names_in_any_case: bool = False

    @property
    def parts(self) -> int:
        return len(self.expected) if isinstance(self.expected, dict) else 1

    def paths(self, *, indexed_only: bool = False) -> set[str]:
        """Every path that a rule can name."""
        places = [place for place, _ in _walk(self.expected, _Path())]
        indexed = {place.indexed for place in places}
        return indexed if indexed_only else indexed | {place.general for place in places} | {_EVERYWHERE}

    def values(self) -> dict[str, Any]:
        """What is expected at each path that `accept` can name."""
        return {place.indexed: value for place, value in _walk(self.expected, _Path())}


@dataclass(frozen=True, slots=True)
class _Path:
    general: str = ""
    indexed: str = ""

    def member(self, name: str) -> "_Path":
        return _Path(_join(self.general, name), _join(self.indexed, name))

    def item(self, index: int) -> "_Path":
        return _Path(self.general, _join(self.indexed, str(index)))

    @property
    def names(self) -> tuple[str, str, str]:
        """Most specific first."""
        return self.indexed, self.general, _EVERYWHERE


def judge_fields(key: AnswerKey, content: str) -> Verdict:
    return _judge(key, repair(content) if isinstance(key.expected, dict | list) else _read_text(content))


def judge_unrepaired(key: AnswerKey, content: str) -> Verdict:
    """As a program would that takes the reply as it comes."""
    try:
        value = exact_json.loads(content) if isinstance(key.expected, dict | list) else content
    except ValueError:
        return Verdict(Outcome.NO_DELIVERY, "it is not JSON")
    return _judge(key, Repaired(value))


def _judge(key: AnswerKey, answer: Repaired | Refused) -> Verdict:
    if isinstance(answer, Refused):
        return Verdict(Outcome.NO_DELIVERY, f"{answer.reason}: {answer.detail}")
    if not isinstance(key.expected, dict):
        differences = [_text_difference(key, answer.value)]
    elif isinstance(answer.value, dict):
        differences = list(_member_differences(key, key.expected, answer.value, _Path()))
    else:
        return Verdict(Outcome.INCORRECT, f"expected an object, got {brief(answer.value)}", fixes=answer.fixes)
    wrong = [difference for difference in differences if difference]
    outcome = Outcome.INCORRECT if wrong else Outcome.CORRECT
    return Verdict(outcome, "; ".join(wrong), key.parts - len(wrong), fixes=answer.fixes)


def _read_text(content: str) -> Repaired | Refused:
    if len(content) > MAX_REPLY_CHARS:
        return Refused("no_json", f"the reply is longer than {MAX_REPLY_CHARS:,} characters")
    final = drop_reasoning(content)
    if final is None:
        return Refused("truncated", "the reasoning never ends")
    text, fixes = unwrap(final)
    if not text:
        return Refused("no_json", "the reply holds no answer")
    return Repaired(text, ("reasoning", *fixes) if final != content else tuple(fixes))


def _text_difference(key: AnswerKey, answer: Any) -> str | None:
    """Plain text has no types, so `42.0` and `True` are also read as the number and the truth value they spell."""
    difference = _difference(key, key.expected, answer, _Path())
    if difference is None or isinstance(key.expected, list):
        return difference
    try:
        spelled = exact_json.loads(answer.lower())
    except ValueError:
        return difference
    return difference if isinstance(spelled, str) else _difference(key, key.expected, spelled, _Path())


def _difference(key: AnswerKey, expected: Any, got: Any, path: _Path) -> str | None:
    """None if `got` is acceptable, otherwise the first thing wrong with it."""
    label = f"{path.indexed}: " if path.indexed else ""
    if any(name in key.semantic_fields for name in path.names):
        return f"{label}is empty" if _is_empty(got) else None
    difference = _compare(key, expected, got, path, label)
    if difference and any(not _compare(key, other, got, path, label) for other in key.accept.get(path.indexed, ())):
        return None
    return difference


def _compare(key: AnswerKey, expected: Any, got: Any, path: _Path, label: str) -> str | None:
    if isinstance(expected, dict) and isinstance(got, dict) and expected:
        return next(filter(None, _member_differences(key, expected, got, path)), None)
    if isinstance(expected, list) and isinstance(got, list):
        if len(expected) != len(got):
            return f"{label}expected {len(expected)} items, got {len(got)}"
        if any(name in key.unordered for name in path.names):
            unmatched = _first_unmatched(key, expected, got, path)
            return None if unmatched is None else f"{label}nothing matches {brief(expected[unmatched])}"
        differences = (_difference(key, item, got[index], path.item(index)) for index, item in enumerate(expected))
        return next(filter(None, differences), None)
    if isinstance(expected, str) and isinstance(got, str):
        is_date = any(name in key.date_fields for name in path.names)
        equal = _fold(expected) == _fold(got) or (is_date and means_date(got, expected))
    elif is_number(expected) and is_number(got):
        tolerance = next((key.tolerance[name] for name in path.names if name in key.tolerance), None)
        equal = _within(Decimal(expected), got, tolerance) if tolerance else expected == got
    else:
        equal = exact_json.same(expected, got)
    return None if equal else f"{label}expected {brief(expected)}, got {brief(got)}"


def _member_differences(
    key: AnswerKey, expected: dict[str, Any], got: dict[str, Any], path: _Path
) -> Iterator[str | None]:
    for name, value in expected.items():
        member = path.member(name)
        given = name
        if key.names_in_any_case and name not in got:
            alike = [each for each in got if _fold(each) == _fold(name)]
            given = alike[0] if len(alike) == 1 else name
        yield _difference(key, value, got[given], member) if given in got else f"{member.indexed}: is missing"


def _first_unmatched(key: AnswerKey, expected: list[Any], got: list[Any], path: _Path) -> int | None:
    """Pair the items off. With tolerances one item can suit several, so taking the first that suits is not enough."""
    suits = [
        [place for place, item in enumerate(got) if not _difference(key, wanted, item, path.item(index))]
        for index, wanted in enumerate(expected)
    ]
    taken_by: dict[int, int] = {}

    def assign(index: int, tried: set[int]) -> bool:
        for place in sorted(suits[index], key=taken_by.__contains__):
            if place not in tried:
                tried.add(place)
                if place not in taken_by or assign(taken_by[place], tried):
                    taken_by[place] = index
                    return True
        return False

    return next((index for index in range(len(expected)) if not assign(index, set())), None)


def _within(expected: Decimal, got: Decimal, tolerance: Decimal) -> bool:
    # Comparisons are exact, and no arithmetic is done on the model's number, which may be 1e999999999.
    return _EXACT.subtract(expected, tolerance) <= got <= _EXACT.add(expected, tolerance)


def _fold(text: str) -> str:
    if not text.isascii():
        # Compatibility forms are folded (no-break space, full width), except those that change a value: 10², ½.
        text = "".join(
            char
            if unicodedata.decomposition(char).startswith(("<super>", "<sub>", "<fraction>"))
            else unicodedata.normalize("NFKD", char)
            for char in unicodedata.normalize("NFD", text)
        )
    return unicodedata.normalize("NFC", text.strip().casefold())


def _is_empty(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else value is None or value in ([], {})


def _walk(value: Any, path: _Path) -> Iterator[tuple[_Path, Any]]:
    yield path, value
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _walk(item, path.member(name))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _walk(item, path.item(index))


def _join(parent: str, name: str) -> str:
    return f"{parent}.{name}" if parent else name
