"""The `fields` judge compares an answer with the expected one, field by field."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, NamedTuple

from judges import exact_json
from judges.checks.labels import labels_of
from judges.checks.numbers import written_number
from judges.checks.spelling import spelling_fix
from judges.checks.text_rules import broken_rules, says_something
from judges.checks.values import Fixes, Wanted
from judges.exact_json import brief
from judges.repair.json_repair import MAX_REPLY_CHARS, Refused, Repaired, repair
from judges.repair.wording import fold, is_blank
from judges.repair.wrappers import drop_reasoning, unwrap
from judges.verdict import ABSENT, Outcome, Verdict

FIELDS_VERSION = "fields-3"
"""Raise it with any change, here or in repair, that can alter a verdict."""

_EVERYWHERE = "*"
_MOST_NEAR_VALUES = 5


@dataclass(frozen=True, slots=True)
class AnswerKey:
    """Rules name a field by its path: `customer.city`, `lines.amount` for every line, `lines.0.amount` for the first.

    The whole answer has the empty path, and `*` stands for every field.
    """

    expected: Any
    accept: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    tolerance: Mapping[str, Decimal] = field(default_factory=dict)
    similar: Mapping[str, Decimal] = field(default_factory=dict)
    """The least edit similarity, from 0 to 1, at which a text matches."""
    unordered: Sequence[str] = ()
    allow_extra: Sequence[str] = ()
    """The lists in which an item too many does not lose the case."""
    semantic_fields: Sequence[str] = ()
    date_fields: Sequence[str] = ()
    """Their expected values are YYYY-MM-DD."""
    names_in_any_case: bool = False
    check: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Rules for free text, which take the place of the expected value."""
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    decimal: str = "point"
    exact: bool = False
    are_arguments: bool = False
    """A function would act on a text such as "none" or "NA", so only an empty one stands for null."""

    @property
    def parts(self) -> int:
        return len(self.expected) if isinstance(self.expected, dict) else 1

    def paths(self, *, indexed_only: bool = False) -> set[str]:
        """List every path that a rule can name."""
        places = [place for place, _ in _walk(self.expected, FieldPath())]
        indexed = {place.indexed for place in places}
        return indexed if indexed_only else indexed | {place.general for place in places} | {_EVERYWHERE}

    def list_paths(self) -> set[str]:
        """Give the paths of the lists whose items are counted, which are those inside no other list."""
        walked = _walk(self.expected, FieldPath())
        return {place.general for place, value in walked if isinstance(value, list) and not place.is_in_a_list}

    def is_free_text(self, path: "FieldPath") -> bool:
        """Tell whether the value at this path is compared with nothing."""
        return any(name in self.semantic_fields or name in self.check for name in path.names)

    def unjudged(self) -> list[str]:
        """List the paths at which any text would do."""
        free = {*self.semantic_fields, *(path for path, rules in self.check.items() if not says_something(rules))}
        free -= {path for path, rules in self.check.items() if says_something(rules)}
        places = (
            place
            for place, _ in _walk(self.expected, FieldPath())
            if place.indexed or not isinstance(self.expected, dict)
        )
        return list(dict.fromkeys(place.general for place in places if free & set(place.names)))

    def unjudged_parts(self) -> int:
        """Count the parts that are earned whatever they say."""
        free = set(self.unjudged())

        def is_free(value: Any, path: FieldPath) -> bool:
            members = value.items() if isinstance(value, dict) else ()
            return path.general in free or (
                bool(members) and all(is_free(value, path.member(name)) for name, value in members)
            )

        if not isinstance(self.expected, dict):
            return int(is_free(self.expected, FieldPath()))
        return sum(is_free(value, FieldPath().member(name)) for name, value in self.expected.items())

    def leaves(self) -> list[tuple[str, Any]]:
        """Give each value that is no object and no list, with its path for every line."""
        return [
            (place.general, value)
            for place, value in _walk(self.expected, FieldPath())
            if not isinstance(value, dict | list)
        ]

    def values_at(self, name: str) -> list[Any]:
        """List the values that a rule with this path is about."""
        return [value for place, value in _walk(self.expected, FieldPath()) if name in place.names]

    def values(self) -> dict[str, Any]:
        """Give what is expected at each path that `accept` can name."""
        return {place.indexed: value for place, value in _walk(self.expected, FieldPath())}


@dataclass(frozen=True, slots=True)
class FieldPath:
    general: str = ""
    indexed: str = ""

    def member(self, name: str) -> "FieldPath":
        return FieldPath(_join(self.general, name), _join(self.indexed, name))

    def item(self, index: int) -> "FieldPath":
        return FieldPath(self.general, _join(self.indexed, str(index)))

    @property
    def is_in_a_list(self) -> bool:
        return self.general != self.indexed

    @property
    def names(self) -> tuple[str, str, str]:
        """The most specific name comes first."""
        return self.indexed, self.general, _EVERYWHERE


class _Match(NamedTuple):
    difference: str = ""
    """The first thing that is wrong. Empty if nothing is."""
    fixes: Fixes = ()
    near: tuple[str, Any] | None = None
    """The path and the value, if a person might accept that."""


def judge_fields(key: AnswerKey, content: str) -> Verdict:
    answer = read_answer(key, content)
    if isinstance(answer, Refused):
        return Verdict(Outcome.NO_DELIVERY, f"{answer.reason}: {answer.detail}")
    return judge_value(key, answer.value, answer.fixes)


def judge_unrepaired(key: AnswerKey, content: str) -> Verdict:
    """Judge as a program would that takes the reply as it comes."""
    try:
        value = exact_json.loads(content) if isinstance(key.expected, dict | list) else content
    except ValueError:
        return Verdict(Outcome.NO_DELIVERY, "it is not JSON")
    return judge_value(replace(key, exact=True), value)


def judge_value(key: AnswerKey, value: Any, fixes: Fixes = ()) -> Verdict:
    if _is_listed_object(key, key.expected, value):
        value, fixes = value[0], (*fixes, "json_type")
    if isinstance(key.expected, dict) and not isinstance(value, dict):
        return Verdict(Outcome.INCORRECT, f"expected an object, got {brief(value)}", fixes=fixes)
    matches = _matches(key, value)
    wrong = [match.difference for match in matches if match.difference]
    fixes = tuple(dict.fromkeys([*fixes, *(fix for match in matches for fix in match.fixes)]))
    near = _near_values(key, value, matches) if wrong else {}
    outcome = Outcome.INCORRECT if wrong else Outcome.CORRECT
    return Verdict(
        outcome, "; ".join(wrong), key.parts - len(wrong), fixes=fixes, detail={"near_miss": near} if near else {}
    )


def read_answer(key: AnswerKey, content: str) -> Repaired | Refused:
    return repair(content) if isinstance(key.expected, dict | list) else read_text(content)


def is_match(key: AnswerKey, expected: Any, got: Any, path: FieldPath) -> bool:
    return not _match(key, expected, got, path).difference


def member_of(key: AnswerKey, expected: dict[str, Any], got: Any, name: str) -> Any:
    """Give the value that an answer has for this field of `expected`, or `ABSENT`."""
    if _is_listed_object(key, expected, got):
        got = got[0]
    given_name = _name_in(key, expected, got, name) if isinstance(got, dict) else None
    return ABSENT if given_name is None else got[given_name]


def _is_listed_object(key: AnswerKey, expected: Any, got: Any) -> bool:
    """Tell whether an object was asked for, and came as the only item of a list."""
    if key.exact or not (isinstance(expected, dict) and isinstance(got, list)):
        return False
    return len(got) == 1 and isinstance(got[0], dict)


def read_text(content: str) -> Repaired | Refused:
    if len(content) > MAX_REPLY_CHARS:
        return Refused("no_json", f"the reply is longer than {MAX_REPLY_CHARS:,} characters")
    final = drop_reasoning(content)
    if final is None:
        return Refused("truncated", "the reasoning never ends")
    text, fixes = unwrap(final)
    if not text:
        return Refused("no_json", "the reply holds no answer")
    return Repaired(text, ("reasoning", *fixes) if final != content else tuple(fixes))


def _matches(key: AnswerKey, value: Any) -> list[_Match]:
    """Give one match for each part."""
    if isinstance(key.expected, dict):
        return list(_member_matches(key, key.expected, value, FieldPath()))
    return [_match(key, key.expected, value, FieldPath())]


def _near_values(key: AnswerKey, value: Any, matches: list[_Match]) -> dict[str, str]:
    """Give the values that, once accepted, would make the whole answer correct, by path and as JSON."""
    near: dict[str, Any] = {}
    while wrong := [match for match in matches if match.difference]:
        of_the_part = dict(match.near for match in wrong if match.near)
        if len(of_the_part) < len(wrong) or of_the_part.keys() & near.keys() or len(near) >= _MOST_NEAR_VALUES:
            return {}
        near |= of_the_part
        accept = {**key.accept, **{path: [*key.accept.get(path, ()), value] for path, value in near.items()}}
        matches = _matches(replace(key, accept=accept), value)
    return {path: exact_json.dumps(value) for path, value in near.items()}


def _match(key: AnswerKey, expected: Any, got: Any, path: FieldPath) -> _Match:
    label = f"{path.indexed}: " if path.indexed else ""
    if rules := next((key.check[name] for name in path.names[:2] if name in key.check), None):
        broken = list(broken_rules(rules, got)) if isinstance(got, str) else ["is not a text"]
        return _Match(f"{label or 'the text '}{', '.join(broken)}" if broken else "")
    if any(name in key.semantic_fields for name in path.names):
        return _Match(f"{label}is empty" if _is_empty(got) else "")
    others = key.accept.get(path.indexed, ())
    matches = [_compare(key, right, got, path, label) for right in (expected, *others)]
    if right := [match for match in matches if not match.difference]:
        return min(right, key=lambda match: len(match.fixes))
    if matches[0].near:
        return matches[0]
    # An amount's text is no alternative but a spelling, and "$4.50" is not near "$4.50 million".
    near = (
        match.near
        for other, match in zip(others, matches[1:], strict=True)
        if match.near and match.near[0] == path.indexed and not (isinstance(other, str) and written_number(other))
    )
    return matches[0]._replace(near=next(near, None))


def _compare(key: AnswerKey, expected: Any, got: Any, path: FieldPath, label: str) -> _Match:
    if _is_listed_object(key, expected, got):
        inner = _compare(key, expected, got[0], path, label)
        return inner if inner.difference else _Match(fixes=("json_type", *inner.fixes))
    if isinstance(expected, dict) and isinstance(got, dict) and expected:
        return _joined(list(_member_matches(key, expected, got, path)))
    if isinstance(expected, list) and isinstance(got, list):
        return _compare_lists(key, expected, got, path, label)
    wrong = _Match(f"{label}expected {brief(expected)}, got {brief(got)}")
    if isinstance(expected, list) and not key.exact:
        if not expected and (got is None or (isinstance(got, str) and is_blank(got))):
            return _Match(fixes=("blank",))
        if len(expected) == 1 and not (only := _match(key, expected[0], got, path.item(0))).difference:
            return _Match(fixes=("json_type", *only.fixes))
    if isinstance(expected, dict | list):
        return _Match() if exact_json.same(expected, got) else wrong
    wanted = _wanted(key, expected, path)
    if wanted.matches_strictly(got):
        return _Match()
    if key.exact or (key.are_arguments and expected is None and not _is_empty(got)):
        return wrong
    if (fixes := wanted.fixes_to_match(got)) is not None:
        return _Match(fixes=fixes)
    return wrong._replace(near=(path.indexed, got)) if wanted.is_near(got) else wrong


def _wanted(key: AnswerKey, expected: Any, path: FieldPath) -> Wanted:
    spellings = (written_number(other) for other in key.accept.get(path.indexed, ()) if isinstance(other, str))
    return Wanted(
        expected,
        tolerance=next((key.tolerance[name] for name in path.names if name in key.tolerance), None),
        similar=next((key.similar[name] for name in path.names if name in key.similar), None),
        is_date=any(name in key.date_fields for name in path.names),
        labels=labels_of(key.labels.get(path.general, ())),
        decimal=key.decimal,
        currency=next((spelling.unit for spelling in spellings if spelling and spelling.unit), ""),
        is_whole_reply=not path.indexed and not isinstance(key.expected, dict | list),
        field=path.general,
    )


def _member_matches(key: AnswerKey, expected: dict[str, Any], got: dict[str, Any], path: FieldPath) -> Iterator[_Match]:
    for name, value in expected.items():
        member, given_name = path.member(name), _name_in(key, expected, got, name)
        if given_name is None:
            yield _Match(f"{member.indexed}: is missing")
            continue
        match = _match(key, value, got[given_name], member)
        is_as_asked = given_name == name or (key.names_in_any_case and fold(given_name) == fold(name))
        yield match if is_as_asked else match._replace(fixes=("key_spelling", *match.fixes))


def _name_in(key: AnswerKey, expected: dict[str, Any], got: dict[str, Any], name: str) -> str | None:
    """Find the one name that an answer has for this field, and for no other."""
    if name in got:
        return name
    if key.exact:
        alike = [given for given in got if key.names_in_any_case and fold(given) == fold(name)]
    else:
        alike = [given for given in got if spelling_fix(name, given, may_be_label=True)]
    if len(alike) != 1 or alike[0] in expected:
        return None
    rivals = (other for other in expected if other != name and other not in got)
    return None if any(spelling_fix(other, alike[0], may_be_label=True) for other in rivals) else alike[0]


def _compare_lists(key: AnswerKey, expected: list[Any], got: list[Any], path: FieldPath, label: str) -> _Match:
    may_have_more = not path.is_in_a_list and any(name in key.allow_extra for name in path.names)
    if len(got) < len(expected) or (len(got) > len(expected) and not may_have_more):
        return _Match(f"{label}expected {len(expected)} items, got {len(got)}")
    is_unordered = any(name in key.unordered for name in path.names)
    if len(got) == len(expected) and not is_unordered:
        return _joined([_match(key, item, got[index], path.item(index)) for index, item in enumerate(expected)])
    matches = [[_match(key, wanted, item, path.item(index)) for item in got] for index, wanted in enumerate(expected)]
    suits = [[place for place, match in enumerate(row) if not match.difference] for row in matches]
    pairs = pair_off(suits) if is_unordered else _pair_in_order(suits)
    if unmatched := [index for index in range(len(expected)) if index not in pairs]:
        first, taken = unmatched[0], set(pairs.values())
        near = (match.near for place, match in enumerate(matches[first]) if match.near and place not in taken)
        difference = f"{label}nothing matches {brief(expected[first])}" + ("" if is_unordered else " in its order")
        return _Match(difference, near=next(near, None))
    return _joined([matches[index][place] for index, place in pairs.items()])


def _pair_in_order(suits: Sequence[Sequence[int]]) -> dict[int, int]:
    pairs, last = {}, -1
    for index, places in enumerate(suits):
        if later := [place for place in places if place > last]:
            pairs[index] = last = later[0]
    return pairs


def pair_off(suits: Sequence[Sequence[int]]) -> dict[int, int]:
    """Give as many items as possible a place of their own that suits them. The first that suits may not do."""
    taken_by: dict[int, int] = {}

    def assign(index: int, tried: set[int]) -> bool:
        for place in sorted(suits[index], key=taken_by.__contains__):
            if place not in tried:
                tried.add(place)
                if place not in taken_by or assign(taken_by[place], tried):
                    taken_by[place] = index
                    return True
        return False

    for index in range(len(suits)):
        assign(index, set())
    return {index: place for place, index in taken_by.items()}


def _joined(matches: Sequence[_Match]) -> _Match:
    first_wrong = next((match for match in matches if match.difference), None)
    return first_wrong or _Match(fixes=tuple(fix for match in matches for fix in match.fixes))


def _is_empty(value: Any) -> bool:
    return not value.strip() if isinstance(value, str) else value is None or value in ([], {})


def _walk(value: Any, path: FieldPath) -> Iterator[tuple[FieldPath, Any]]:
    yield path, value
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _walk(item, path.member(name))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _walk(item, path.item(index))


def _join(parent: str, name: str) -> str:
    return f"{parent}.{name}" if parent else name
