"""List and correct the rules that `fields` and `calls` keys share."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from families.family import Case, FamilyError
from families.field_paths import is_under, without_indexes
from families.kinds.field_rules import Rules
from families.kinds.field_values import as_typed, as_typed_in, decimal_of, typed_like
from families.readers.validation import validate
from families.rules import JudgedAnswer, Rule, RuleChange, RuleOutcome
from judges import ABSENT, AnswerKey, Part, SandboxError, exact_json
from judges.checks.numbers import written_number
from judges.checks.text_rules import broken_rules, count_words

_OF_FREE_TEXT = {
    "contains": "Contains",
    "not_contains": "Does not contain",
    "regex": "Matches the pattern",
    "min_words": "Words, at least",
    "max_words": "Words, at most",
}
_LIMITS = {"similar": "Likeness from 0 to 1, at least", "tolerance": "May be off by"}
_OF_LISTS = {"unordered": "In any order", "allow_extra": "May have extra items"}
_LABELS = {"accept": "Also accepted", "semantic_fields": "Any text will do", **_OF_FREE_TEXT, **_LIMITS, **_OF_LISTS}
_WORD_LIMITS = ("min_words", "max_words")


@dataclass(frozen=True, slots=True)
class KeyRules:
    values: Callable[[Case], Mapping[str, Any]]
    """Give what is expected at each path that `accept` can name."""
    barred: Sequence[str] = ()
    """The kind does not take these rules."""

    def stated(self, case: Case) -> list[Rule]:
        rules = []
        for path, check in case.key.get("check", {}).items():
            for name, stated in check.items():
                rules += [_rule(path, name, as_typed(one)) for one in ([stated] if name in _WORD_LIMITS else stated)]
        for path in case.key.get("semantic_fields", ()):
            if path not in case.key.get("check", ()):
                rules.append(_rule(path, "semantic_fields", None)._replace(is_fixed=True))
        for name in _LIMITS:
            rules += [_rule(path, name, as_typed_in(case, limit)) for path, limit in case.key.get(name, {}).items()]
        for name in _OF_LISTS:
            rules += [_rule(path, name, None) for path in case.key.get(name, ())]
        values = self.values(case)
        for path, others in case.key.get("accept", {}).items():
            # A table brings the value's own spelling along unasked.
            texts = (as_typed_in(case, other) for other in others if as_typed(other) != as_typed(values.get(path)))
            rules += [_rule(path, "accept", text) for text in texts]
        return list(dict.fromkeys(rules))

    def addable(self, case: Case) -> list[Rule]:
        rules = [
            _rule(path, name, None if name in _OF_LISTS else "")
            for path, name in dict.fromkeys(self._fitting(case))
            if name not in self.barred
        ]
        single = {(rule.field, rule.name) for rule in self.stated(case) if _is_single(rule.name)}
        return [rule for rule in rules if (rule.field, rule.name) not in single]

    def _fitting(self, case: Case) -> Iterator[tuple[str, str]]:
        free = {*case.key.get("check", ()), *case.key.get("semantic_fields", ())}
        only_exact = {*case.key.get("date_fields", ()), *case.key.get("labels", ())}
        for indexed, value in self.values(case).items():
            path = without_indexes(indexed)
            if path in free or ("*" in free and isinstance(value, str)):
                yield from ((path, name) for name in _OF_FREE_TEXT)
            elif isinstance(value, list):
                yield from ((path, name) for name in _OF_LISTS if path == indexed)
            elif not isinstance(value, dict):
                yield indexed, "accept"
                if exact_json.is_number(value):
                    yield path, "tolerance"
                elif isinstance(value, str) and path not in only_exact:
                    yield path, "similar"

    def outcomes(self, case: Case, judged: JudgedAnswer) -> list[RuleOutcome]:
        return [_outcome(case, rule, judged.parts) for rule in self.stated(case)]

    def changed(self, case: Case, changes: Sequence[RuleChange]) -> Case:
        place = f"The answer key of {case.id}"
        rules = deepcopy({name: case.key[name] for name in Rules.model_fields if name in case.key})
        known = {(rule.field, rule.name) for rule in (*self.stated(case), *self.addable(case)) if not rule.is_fixed}
        for change in changes:
            if change.after is not None and (change.field, change.name) not in known:
                raise FamilyError(f"{place} can have no rule {change.name!r} for {change.field or 'the answer'}.")
            if change.before is not None:
                _remove(case, rules, change)
        for change in changes:
            if change.after is not None:
                self._add(case, rules, change)
        rules = _without_empty(rules)
        for path in case.key.get("check", {}).keys() - rules.get("check", {}).keys():
            if path not in rules.get("semantic_fields", ()):
                raise FamilyError(f"{place} would have no rule left for {path or 'its text'}. Keep one, or add one.")
        validate(Rules, rules, place)
        kept = {name: value for name, value in case.key.items() if name not in Rules.model_fields}
        return replace(case, key=kept | rules, origin=place)

    def _add(self, case: Case, rules: dict[str, Any], change: RuleChange) -> None:
        path, name, text = change.field, change.name, change.after or ""
        if name in _OF_LISTS:
            rules[name] = list(dict.fromkeys([*rules.get(name, ()), path]))
        elif not text.strip():
            raise FamilyError(f"The rule “{_LABELS[name]}” of {case.id} is empty. Fill it in, or remove it.")
        elif name in _LIMITS:
            rules.setdefault(name, {})[path] = _number(case, name, text)
        elif name in _WORD_LIMITS:
            rules.setdefault("check", {}).setdefault(path, {})[name] = int(_number(case, name, text))
        elif name == "accept":
            _append(rules.setdefault(name, {}), path, typed_like(case, path, text, self.values(case).get(path)))
        else:
            _append(rules.setdefault("check", {}).setdefault(path, {}), name, text)


def _rule(path: str, name: str, value: str | None) -> Rule:
    return Rule(path, name, value, _LABELS[name], replaces_value=name in (*_OF_FREE_TEXT, "semantic_fields"))


def _is_single(name: str) -> bool:
    """Tell whether a field can have only one rule of this name."""
    return name in (*_WORD_LIMITS, *_LIMITS, *_OF_LISTS)


def _number(case: Case, name: str, text: str) -> Any:
    written = written_number(text.strip())
    number = written.value(decimal_of(case)) if written and not written.unit else Decimal(-1)
    if name in _WORD_LIMITS:
        wanted, fits = "a whole number from 1", number >= 1 and number == int(number)
    elif name == "similar":
        wanted, fits = "a number above 0 and up to 1", 0 < number <= 1
    else:
        wanted, fits = "a number from 0", number >= 0
    if not fits:
        raise FamilyError(f"The rule “{_LABELS[name]}” of {case.id} takes {wanted}, and {text!r} is none.")
    return exact_json.Number(f"{number:f}")


def _append(lists: dict[str, list[Any]], name: str, value: Any) -> None:
    if not any(exact_json.same(value, other) for other in lists.setdefault(name, [])):
        lists[name].append(value)


def _remove(case: Case, rules: dict[str, Any], change: RuleChange) -> None:
    """A rule that is gone is passed over, since a corrected value takes its spellings with it."""
    path, name = change.field, change.name
    if name in _OF_LISTS:
        rules[name] = [other for other in rules.get(name, ()) if other != path]
    elif name in _LIMITS:
        rules.get(name, {}).pop(path, None)
    elif name in _WORD_LIMITS:
        rules.get("check", {}).get(path, {}).pop(name, None)
    else:
        lists, key = (rules.get(name, {}), path) if name == "accept" else (rules.get("check", {}).get(path, {}), name)
        lists[key] = [other for other in lists.get(key, ()) if as_typed_in(case, other) != change.before]


def _without_empty(rules: Mapping[str, Any]) -> dict[str, Any]:
    pruned = {name: _without_empty(value) if isinstance(value, dict) else value for name, value in rules.items()}
    return {name: value for name, value in pruned.items() if value not in ([], {})}


def _outcome(case: Case, rule: Rule, parts: Sequence[Part]) -> RuleOutcome:
    if rule.name in _LIMITS:
        return RuleOutcome(_is_right_at(rule.field, parts))
    if rule.name not in _OF_FREE_TEXT:
        return RuleOutcome()
    given = {part.path: part.given for part in parts if part.given is not ABSENT}
    texts = [text for text in AnswerKey(given.get("", given)).values_at(rule.field) if isinstance(text, str)]
    if not texts:
        return RuleOutcome()
    alone = {rule.name: int(rule.value or 0) if rule.name in _WORD_LIMITS else [rule.value]}
    remark = f"It has {count_words(texts[0]):,}." if rule.name in _WORD_LIMITS and len(texts) == 1 else ""
    with suppress(SandboxError):
        return RuleOutcome(not any(any(broken_rules(alone, text)) for text in texts), remark)
    return RuleOutcome()


def _is_right_at(path: str, parts: Sequence[Part]) -> bool | None:
    """Tell whether every value at this path matched. None if that is unknown, as for a row that was missed."""
    outcomes = set[bool | None]()
    for part in parts:
        if not is_under(path, [part.path]) or part.outcome == "extra":
            continue
        if part.given is ABSENT:
            outcomes.add(None)
        elif part.outcome == "right" or (part.path == path and not part.parts):
            outcomes.add(part.outcome == "right")
        else:
            outcomes.add(_is_right_at(path, part.parts))
    if False in outcomes:
        return False
    return True if outcomes == {True} else None
