"""Read the rules for comparing answers, as a `family.toml` or a case states them."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, Field, field_validator, model_validator

from families.family import FamilyError
from families.kinds.rows import Amount, Texts
from families.readers.validation import suggest
from judges import AnswerKey, compile_pattern, exact_json
from judges.repair.wording import fold

_EVERY_FIELD = "*"
_Similarity = Annotated[Decimal, Field(gt=0, le=1)]
_Words = Annotated[int, Field(ge=1, le=1_000_000)]


class TextRules(BaseModel, extra="forbid"):
    contains: Texts = []
    not_contains: Texts = []
    regex: Texts = []
    min_words: _Words | None = None
    max_words: _Words | None = None

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        for pattern in self.regex:
            compile_pattern(pattern)
        if (self.min_words or 0) > (self.max_words or 1_000_000):
            raise ValueError("min_words is above max_words")
        return self

    def joined(self, own: "TextRules") -> dict[str, Any]:
        """A case's texts and patterns add to its family's, and its limits replace them."""
        ours, theirs = self.model_dump(exclude_defaults=True), own.model_dump(exclude_defaults=True)
        return ours | {
            name: ours.get(name, []) + value if isinstance(value, list) else value for name, value in theirs.items()
        }


def _by_field(check: Any) -> Any:
    """Rules for the whole answer get the empty path."""
    if not isinstance(check, dict):
        return check
    whole = {name: value for name, value in check.items() if not isinstance(value, dict)}
    return {name: value for name, value in check.items() if name not in whole} | ({"": whole} if whole else {})


def _whole(written: Any) -> Any:
    return {"": written} if isinstance(written, list) else written


def _every_field(written: Any) -> Any:
    return written if isinstance(written, dict) else {_EVERY_FIELD: written}


def _every_list(written: Any) -> Any:
    if isinstance(written, bool):
        return [_EVERY_FIELD] if written else []
    return written


_Lists = Annotated[list[str], BeforeValidator(_every_list)]


class Rules(BaseModel, extra="forbid"):
    """Rules that `family.toml` states hold for every case, and a case may add its own."""

    accept: Annotated[dict[str, list[Any] | dict[str, list[Any]]], BeforeValidator(_whole)] = {}
    tolerance: Annotated[dict[str, Amount], BeforeValidator(_every_field)] = {}
    similar: Annotated[dict[str, _Similarity], BeforeValidator(_every_field)] = {}
    unordered: _Lists = []
    allow_extra: _Lists = []
    semantic_fields: list[str] = []
    date_fields: list[str] = []
    check: Annotated[dict[str, TextRules], BeforeValidator(_by_field)] = {}

    @field_validator("accept")
    @classmethod
    def _only_json(cls, accept: dict[str, Any]) -> Any:
        try:
            return exact_json.loads(exact_json.dumps(accept))
        except TypeError:
            raise ValueError("Put dates and times in quotes") from None


Labels = Annotated[
    dict[str, Annotated[list[Annotated[str, Field(min_length=1)]], Field(min_length=2)]], BeforeValidator(_whole)
]


def key_rules(family: Rules, row: Rules, expected: Any) -> dict[str, Any]:
    values = AnswerKey(expected).values()
    accept: dict[str, list[Any]] = {}
    for path, others in (*family.accept.items(), *row.accept.items()):
        if isinstance(others, dict):
            others = spellings_of(values.get(path), others)
        if others:
            accept[path] = accept.get(path, []) + others
    none = TextRules()
    checks = {path: family.check.get(path, none).joined(row.check.get(path, none)) for path in family.check | row.check}
    return {
        "accept": accept,
        "tolerance": family.tolerance | row.tolerance,
        "similar": family.similar | row.similar,
        "unordered": family.unordered + row.unordered,
        "allow_extra": family.allow_extra + row.allow_extra,
        "semantic_fields": family.semantic_fields + row.semantic_fields,
        "date_fields": family.date_fields + row.date_fields,
        "check": {path: rules for path, rules in checks.items() if rules},
    }


def spellings_of(expected: Any, spellings: Mapping[str, Sequence[Any]]) -> list[Any]:
    return [alias for value, aliases in spellings.items() if _is_value(value, expected) for alias in aliases]


def settle_aliases(place: object, family: Rules, answers: Sequence[Any]) -> None:
    """A family's other spelling belongs to one expected value, or it would pass on every case."""
    if family.accept and "" not in family.accept and not any(isinstance(answer, dict | list) for answer in answers):
        family.accept = {"": {value: list(others) for value, others in family.accept.items()}}
    for path, others in family.accept.items():
        values = [by_path[path] for by_path in (AnswerKey(answer).values() for answer in answers) if path in by_path]
        name = f"accept.{path}" if path else "accept"
        if isinstance(others, dict):
            for value in others:
                if values and not any(_is_value(value, expected) for expected in values):
                    hint = suggest(value, {expected for expected in values if isinstance(expected, str)})
                    raise FamilyError(f"{place}: {name} has spellings for {value!r}, which no case expects. {hint}")
        elif others and any(not exact_json.same(expected, values[0]) for expected in values):
            example = f"{name} = {{ {exact_json.dumps(str(values[0]))} = {exact_json.brief(others)} }}"
            raise FamilyError(
                f"{place}: {name} would pass {exact_json.brief(others[0])} in every case, whatever it expects. Say "
                f"which value each spelling stands for, as in {example}."
            )


def check_paths(place: object, named: Mapping[str, Any], answers: Sequence[Any]) -> None:
    """A rule for a field that does not exist is a slip that would silently mark right answers wrong."""
    for rule in (rule for rule in (*Rules.model_fields, "labels") if named.get(rule)):
        paths = {path for answer in answers for path in AnswerKey(answer).paths(indexed_only=rule == "accept")}
        for path in named[rule]:
            if path not in paths:
                hint = suggest(path, paths - {"", _EVERY_FIELD})
                raise FamilyError(f"{place}: {rule} names the field {path!r}, which is not expected. {hint}")
            if not path and rule in ("check", "labels") and any(isinstance(answer, dict) for answer in answers):
                raise FamilyError(f"{place}: the answers have fields, so {rule} must name one, as in {rule}.FIELD.")
    for path in named.get("similar") or ():
        values = [value for answer in answers for value in AnswerKey(answer).values_at(path)]
        if not any(isinstance(value, str) or value is None for value in values):
            raise FamilyError(
                f"{place}: similar compares texts, and no text is expected at {path!r}. Name a field that holds one, "
                'such as "lines.name" for the names in a list of rows. For numbers, use tolerance.'
            )
    if named.get("allow_extra"):
        lists = {path for answer in answers for path in AnswerKey(answer).list_paths()}
        for path in set(named["allow_extra"]) - lists - {_EVERY_FIELD}:
            raise FamilyError(
                f"{place}: allow_extra names {path!r}, which is no list, or lies inside one. {suggest(path, lists)}"
            )


def _is_value(written: str, value: Any) -> bool:
    return fold(written) == (fold(value) if isinstance(value, str) else exact_json.dumps(value))
