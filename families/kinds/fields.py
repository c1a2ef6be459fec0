"""The `fields` kind has one prompt, and an answer that is compared with the expected one or held to rules."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StrictBool, model_validator

from families.family import Answer, Case, Family, FamilyError, Rows, Terms
from families.kind import Kind, Unjudged
from families.kinds import field_checks, field_values
from families.kinds.field_rules import Labels, Rules, TextRules, check_paths, key_rules, settle_aliases
from families.kinds.rows import CaseMaker, Row, RowOptions, checked_row, converse
from families.kinds.rulebook import KeyRules
from families.kinds.schemas import Forms, StatedForm, describe_lists, fits_schema, merge_shapes, with_dates
from families.prompts import text_of
from families.readers import limits
from families.readers.files import parse_object
from families.readers.sidecar import SIDECAR_INSTRUCTIONS
from families.readers.validation import split_terms, validate
from judges import (
    FIELDS_VERSION,
    AnswerKey,
    Outcome,
    Part,
    Sandboxes,
    Verdict,
    exact_json,
    judge_fields,
    judge_unrepaired,
)
from judges.checks.labels import labels_of
from judges.checks.parts import parts_of
from judges.repair.wording import plain_type

ANY_TEXT = "any text"
"""Expected of a field that is not compared with anything."""
_FEWER_LABELS = "A model is told them all before each case. Group them, or do not declare them as labels."
_OF_THE_FAMILY = ("names_in_any_case", "exact", "decimal", "labels", "tags")
"""The parts of a key that a corrected one keeps."""


class _Key(Rules):
    expected: Any


class _Options(Rules, RowOptions):
    describe_fields: StrictBool = True
    lists_of_labels: list[str] = Field(default_factory=list)
    """The model is told to give all that apply in these fields. The empty name is the whole answer."""
    exact: StrictBool = False
    decimal: Literal["point", "comma"] = "point"
    labels: Labels = Field(default_factory=dict)
    # A download states these two, where its rows alone would lead to others.
    names_in_any_case: StrictBool | None = None
    answer_form: Annotated[StatedForm, BeforeValidator(lambda text: exact_json.loads(str(text)))] = StatedForm()


class _Row(Rules, Row):
    contains: Any = None
    not_contains: Any = None
    regex: Any = None
    min_words: Any = None
    max_words: Any = None

    @model_validator(mode="before")
    @classmethod
    def _rules_beside_check(cls, data: dict[str, Any]) -> dict[str, Any]:
        beside = {name: data[name] for name in TextRules.model_fields if data.get(name) is not None}
        check = data.get("check") or {}
        return data | {"check": check | beside} if isinstance(check, dict) else data

    def has_answer(self) -> bool:
        return super().has_answer() or bool(self.check)


def _from_rows(given: Rows) -> Family:
    source = given.source
    terms, options = split_terms(given.declared, _Options, source)
    if terms.score not in ("cases", "fields"):
        raise FamilyError(f'{source}: score is "cases" or "fields" in a family of this kind.')
    if terms.depths and terms.repetitions > 1:
        raise FamilyError(f"{source}: speed is measured on tasks that the engine has not seen. Remove repetitions.")
    maker = CaseMaker(given, terms, options)
    rows_read = maker.rows(_Row, may_lack_answer=bool(options.check) or options.blank == "null")
    checked = deque((place, _completed(place, row, options)) for place, row in rows_read)
    answers = [row.expected for _, row in checked]
    settle_aliases(source, options, answers)
    check_paths(source, dict(options), answers)
    # Types come from the whole family, so that the description of a field never hints at one case's answer.
    shape = merge_shapes(_dated(place, row, options) for place, row in checked)
    any_case = given.names_in_any_case if options.names_in_any_case is None else options.names_in_any_case
    of_the_family = {"names_in_any_case": any_case, "exact": options.exact, "labels": options.labels}
    for path, labels in options.labels.items():
        limits.require(f"{source}: {path or 'the answer'}", len(labels), limits.LABELS, "labels", _FEWER_LABELS)
    forms = Forms(shape, options.labels, options.answer_form)
    on_lists = describe_lists(options.lists_of_labels or given.lists_of_labels)
    while checked:
        place, row = checked.popleft()  # a row takes more memory than its case
        _require_labels(place, row.expected, options.labels)
        rules: dict[str, Any] = key_rules(options, row, row.expected) | of_the_family
        schema, described = forms.of(row.expected)
        if forms.stated_for(row.expected) and not fits_schema(_dated(place, row, options), schema):
            raise FamilyError(
                f"{place}: the answer has other types than the family's answer_form tells models. Correct it, or "
                "remove answer_form from the declaration, which then follows from the answers."
            )
        described = "" if "" in rules["check"] or not options.describe_fields else described + on_lists
        maker.add(place, row, described, {"schema": schema}, rules | {"decimal": options.decimal.replace("point", "")})
    return maker.family()


def _completed(place: str, row: _Row, family: Rules) -> _Row:
    """A field that is not compared has no value to state, so naming it is enough."""
    checked = family.check | row.check
    if not Row.has_answer(row):
        row.expected = ANY_TEXT if "" in checked else {} if checked else None
    if isinstance(row.expected, dict) and (named := [*row.semantic_fields, *filter(None, checked)]):
        stated = AnswerKey(row.expected).values()
        lacking = (
            name for name in named if "." not in name and (name not in stated or (name in checked and not stated[name]))
        )
        row.expected |= dict.fromkeys(lacking, ANY_TEXT)
    check_paths(place, dict(row), [row.expected])
    return row


def _require_labels(place: str, expected: Any, labels: Mapping[str, Sequence[str]]) -> None:
    for path, value in AnswerKey(expected).leaves() if labels else ():
        if path in labels and value is not None and not (isinstance(value, str) and value in labels_of(labels[path])):
            raise FamilyError(
                f"{place}: {path or 'the answer'} is {exact_json.brief(value)}, which is not among the labels: "
                f"{', '.join(labels[path][:40])}. Correct it, or add it to them."
            )


def answer_key(case: Case) -> AnswerKey:
    stated = {name: value for name, value in case.key.items() if name != "tags"}
    # A sidecar suite is known by its instructions, so that one frozen without the key `exact` stays exact too.
    key = AnswerKey(**stated)
    return replace(key, exact=True) if case.material.get("system") == SIDECAR_INSTRUCTIONS else key


def _judge(terms: Terms, case: Case, answers: Sequence[Answer], sandboxes: Sandboxes) -> Verdict:
    content = answers[-1].content
    # The words that a summary must have are usually in the text that it is of.
    if "" in case.key.get("check", ()) and plain_type(content) == plain_type(text_of(case.material["prompt"])):
        return Verdict(Outcome.INCORRECT, "it only repeats the prompt")
    return judge_fields(answer_key(case), content)


def _unrepaired(case: Case, answers: Sequence[Answer], verdict: Verdict) -> Verdict:
    was_read_as_it_came = not verdict.fixes and verdict.outcome is not Outcome.NO_DELIVERY
    return verdict if was_read_as_it_came else judge_unrepaired(answer_key(case), answers[-1].content)


def _with_key(case: Case, text: str) -> Case:
    place = f"The answer key of {case.id}"
    written = {name: value for name, value in parse_object(text, place).items() if name not in _OF_THE_FAMILY}
    validate(_Key, written, place)
    row = _completed(place, checked_row(_Row, place, written | {"prompt": "unchanged"}), Rules())
    if row.expected is None and case.key["expected"] is not None:
        raise FamilyError(f"{place}: the expected answer is empty. Write one.")
    if dropped := field_checks.dropped_fields(case.key["expected"], row.expected):
        raise FamilyError(
            f"{place} leaves out {', '.join(dropped)}, which would no longer be judged. Give every field."
        )
    _require_labels(place, row.expected, case.key.get("labels", {}))
    if not fits_schema(_dated(place, row, Rules()), case.material.get("schema")):
        raise FamilyError(
            f"{place} has other fields or types than the model was asked for. Keep those, or freeze a new edition."
        )
    rules = {name: value for name, value in key_rules(Rules(), row, row.expected).items() if value}
    _refuse_stale_alternatives(place, answer_key(case), AnswerKey(row.expected, rules.get("accept", {})))
    kept = {name: case.key[name] for name in _OF_THE_FAMILY if name in case.key}
    return replace(case, key={"expected": row.expected} | rules | kept, origin=place)


def _refuse_stale_alternatives(place: str, old: AnswerKey, new: AnswerKey) -> None:
    """A table's cell brings its other spellings along unasked, and they would keep the wrong answer correct."""
    was, now = old.values(), new.values()
    for path, alternatives in old.accept.items():
        kept = [
            accepted
            for accepted in new.accept.get(path, ())
            if any(exact_json.same(accepted, one) for one in alternatives)
        ]
        if kept and not exact_json.same(was.get(path), now[path]):
            raise FamilyError(
                f'{place} has a new {path or "answer"}, but "accept" still holds {exact_json.brief(kept)}, which went '
                "with the old one. Remove that, or those replies would stay correct."
            )


def _reference(case: Case) -> list[Answer]:
    """Give none where rules for text come without an example."""
    expected, values = case.key["expected"], AnswerKey(case.key["expected"]).values() if "check" in case.key else {}
    if any(values.get(path) == ANY_TEXT for path in case.key.get("check", ())):
        return []
    return [Answer(expected if isinstance(expected, str) else exact_json.dumps(expected))]


def _example(case: Case) -> tuple[str, str] | None:
    if "earlier_turns" in case.material:
        return None  # its answer may rest on them
    prompt, answers = case.material["prompt"], _reference(case)
    return (prompt, answers[0].content) if answers and isinstance(prompt, str) and not _unjudged(case).fields else None


def _unjudged(case: Case) -> Unjudged:
    if not ("semantic_fields" in case.key or "check" in case.key):
        return Unjudged()
    key = answer_key(case)
    return Unjudged(key.unjudged(), key.unjudged_parts())


def _dated(place: str, row: _Row, options: Rules) -> Any:
    paths = options.date_fields + row.date_fields
    try:
        return with_dates(row.expected, paths) if paths else row.expected
    except ValueError as error:
        raise FamilyError(f"{place}: {error}.") from None


class _Fields:
    values = staticmethod(field_values.values)
    alternatives = staticmethod(field_values.alternatives)
    labelled = staticmethod(field_values.labelled)
    unjudged = staticmethod(_unjudged)

    def compared(self, case: Case, answer: Answer, outcome: Outcome) -> list[Part]:
        content = None if answer.unfinished() else answer.content
        return parts_of(answer_key(case), content, is_correct=outcome is Outcome.CORRECT)

    def with_values(self, case: Case, typed: Mapping[str, str]) -> Case:
        return _with_key(case, exact_json.dumps(field_values.typed_key(case, typed)))

    def accepting(self, case: Case, near_miss: Mapping[str, str]) -> Case:
        accept = dict(case.key.get("accept", {}))
        for path, text in near_miss.items():
            if not any(exact_json.dumps(accepted) == text for accepted in accept.get(path, ())):
                accept[path] = [*accept.get(path, ()), exact_json.loads(text)]
        return replace(case, key={**case.key, "accept": accept})


KIND = Kind(
    from_rows=_from_rows,
    doubts=field_checks.doubts_about,
    changes=field_checks.changes,
    converse=converse,
    deepest=lambda terms, case: next(converse(terms, case)),
    judge=_judge,
    judge_version=FIELDS_VERSION,
    reference=_reference,
    parts=lambda case: AnswerKey(case.key["expected"]).parts,
    expected=lambda case: exact_json.dumps(case.key),
    judges_inline=True,
    unrepaired=_unrepaired,
    with_key=_with_key,
    fields=_Fields(),
    rules=KeyRules(lambda case: AnswerKey(case.key["expected"]).values()),
    example=_example,
    has_confidence=True,
)
