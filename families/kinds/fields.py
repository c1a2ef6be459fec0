"""The `fields` kind: one prompt, and an answer that is compared with the expected one."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, InstanceOf, StrictBool, field_validator

from families.family import (
    MOST_OUTPUT_TOKENS,
    Answer,
    Case,
    Conversation,
    Family,
    FamilyError,
    Kind,
    Request,
    Rows,
    Terms,
)
from families.kinds import field_checks
from families.kinds.schemas import describe_answer, fits_schema, merge_shapes, schema_for, with_dates
from families.kinds.variants import budget_of
from families.prompts import Image, frozen_prompt
from families.readers.attachments import Attacher
from families.readers.files import parse_object
from families.readers.validation import split_terms, suggest, validate
from judges import FIELDS_VERSION, AnswerKey, Outcome, Sandboxes, Verdict, exact_json, judge_fields, judge_unrepaired

_Amount = Annotated[Decimal, Field(ge=0, le=10**12)]
_EVERY_FIELD = "*"


class _Rules(BaseModel):
    """How answers are compared. Stated in `family.toml` they hold for every case; a case may add its own."""

    model_config = ConfigDict(extra="forbid")

    accept: Annotated[dict[str, list[Any]], BeforeValidator(lambda v: {"": v} if isinstance(v, list) else v)] = {}
    tolerance: Annotated[
        dict[str, _Amount], BeforeValidator(lambda v: v if isinstance(v, dict) else {_EVERY_FIELD: v})
    ] = {}
    unordered: Annotated[list[str], BeforeValidator(lambda v: [_EVERY_FIELD] * v if isinstance(v, bool) else v)] = []
    semantic_fields: list[str] = []
    date_fields: list[str] = []

    @field_validator("accept")
    @classmethod
    def _only_json(cls, accept: dict[str, list[Any]]) -> Any:
        try:
            return exact_json.loads(exact_json.dumps(accept))
        except TypeError:
            raise ValueError("Put dates and times in quotes") from None


class _Key(_Rules):
    expected: Any


class _Options(_Rules):
    instructions: str = ""
    describe_fields: StrictBool = True


def _pieces(prompt: Any) -> Any:
    pieces = prompt if isinstance(prompt, list) else [prompt]
    for piece in pieces:
        is_file = isinstance(piece, dict) and piece.keys() == {"file"} and isinstance(piece["file"], str)
        if not (is_file or isinstance(piece, str | Image)):
            raise ValueError('Write a text, or a list of texts and {"file": "PATH"}')
    return [Path(piece["file"]) if isinstance(piece, dict) else piece for piece in pieces]


class _Row(_Rules):
    id: Annotated[str, BeforeValidator(lambda v: str(v) if exact_json.is_number(v) else v), Field(max_length=200)] = ""
    prompt: Annotated[list[str | InstanceOf[Image] | InstanceOf[Path]], BeforeValidator(_pieces)] = []
    attachments: Annotated[list[str], BeforeValidator(lambda v: [v] if v and isinstance(v, str) else v or [])] = []
    expected: Any
    weight: _Amount = Decimal(1)
    max_output_tokens: Annotated[int, Field(gt=0, le=MOST_OUTPUT_TOKENS)] | None = None


def _from_rows(given: Rows) -> Family:
    source, declared = given.source, given.declared
    terms, options = split_terms(declared, _Options, source)
    if terms.score not in ("cases", "fields"):
        raise FamilyError(f'{source}: score is "cases" or "fields" in a family of this kind.')
    checked = deque((place, _check_row(place, row)) for place, row in given.rows)
    _check_paths(source, options, [row.expected for _, row in checked])
    # Types come from the whole family, so that the description of a field never hints at one case's answer.
    shape = merge_shapes(_dated(place, row, options) for place, row in checked)
    attacher = Attacher(given.folder or source.parent, given.encoding)
    systems: dict[str, str] = {}
    cases = []
    for number in range(1, len(checked) + 1):
        place, row = checked.popleft()  # a row takes more memory than its case
        schema = schema_for(row.expected, shape)
        described = describe_answer(schema, may_be_date="date" in shape.types) if options.describe_fields else ""
        system = "\n\n".join(filter(None, (options.instructions.strip(), described)))
        pieces = [*map(Path, row.attachments), *row.prompt]
        if not (options.instructions.strip() or any(not isinstance(each, Path) for each in pieces)):
            raise FamilyError(f"{place}: nothing says what to do with the file. Write a prompt, or give instructions.")
        prompt, images = frozen_prompt(attacher.prompt(place, pieces, options.instructions))
        material = {
            "system": systems.setdefault(system, system),
            "prompt": prompt,
            "schema": schema,
            "max_output_tokens": row.max_output_tokens,
        }
        key = {
            "accept": options.accept | row.accept,
            "tolerance": options.tolerance | row.tolerance,
            "unordered": options.unordered + row.unordered,
            "semantic_fields": options.semantic_fields + row.semantic_fields,
            "date_fields": options.date_fields + row.date_fields,
            "names_in_any_case": given.names_in_any_case,
        }
        cases.append(
            Case(
                row.id.strip() or str(number),
                row.weight,
                {name: value for name, value in material.items() if value},
                {"expected": row.expected} | {name: value for name, value in key.items() if value},
                place,
                images,
            )
        )
    if any(case.images for case in cases) and "vision" not in terms.needs:
        terms = terms.model_copy(update={"needs": (*terms.needs, "vision")})
    if terms.depths and terms.repetitions > 1:
        raise FamilyError(f"{source}: speed is measured on tasks that the engine has not seen. Remove repetitions.")
    return Family(terms, cases, (*given.remarks, *attacher.remarks))


def _converse(terms: Terms, case: Case) -> Conversation:
    material = case.material
    system = [{"role": "system", "content": material["system"]}] if "system" in material else []
    yield Request(
        [*system, {"role": "user", "content": material["prompt"]}],
        budget_of(terms, case),
        material.get("schema"),
        case.images,
        material.get("constrained", False),
    )


def _judge(terms: Terms, case: Case, answers: Sequence[Answer], sandboxes: Sandboxes) -> Verdict:
    return judge_fields(AnswerKey(**case.key), answers[-1].content)


def _unrepaired(case: Case, answers: Sequence[Answer], verdict: Verdict) -> Verdict:
    was_read_as_it_came = not verdict.fixes and verdict.outcome is not Outcome.NO_DELIVERY
    return verdict if was_read_as_it_came else judge_unrepaired(AnswerKey(**case.key), answers[-1].content)


def _with_key(case: Case, text: str) -> Case:
    place = f"The answer key of {case.id}"
    written = parse_object(text, place)
    own = {"names_in_any_case": True} if written.pop("names_in_any_case", False) is True else {}
    row = _check_row(place, dict(validate(_Key, written, place)) | {"prompt": "unchanged"})
    if not fits_schema(_dated(place, row, _Rules()), case.material.get("schema")):
        raise FamilyError(
            f"{place} has other fields or types than the model was asked for. Keep those, or freeze a new edition."
        )
    _refuse_stale_alternatives(place, AnswerKey(**case.key), AnswerKey(row.expected, row.accept))
    rules = {name: value for name in _Rules.model_fields if (value := getattr(row, name))}
    return replace(case, key={"expected": row.expected} | rules | own, origin=place)


def _refuse_stale_alternatives(place: str, old: AnswerKey, new: AnswerKey) -> None:
    """A table's cell brings its other spellings along unasked, and they would keep the wrong answer correct."""
    was, now = old.values(), new.values()
    for path, alternatives in old.accept.items():
        kept = [each for each in new.accept.get(path, ()) if any(exact_json.same(each, one) for one in alternatives)]
        if kept and not exact_json.same(was.get(path), now[path]):
            raise FamilyError(
                f'{place} has a new {path or "answer"}, but "accept" still holds {exact_json.brief(kept)}, which went '
                "with the old one. Remove that, or those replies would stay correct."
            )


def _reference(case: Case) -> list[Answer]:
    expected = case.key["expected"]
    return [Answer(expected if isinstance(expected, str) else exact_json.dumps(expected))]


def _check_row(place: str, data: dict[str, Any]) -> _Row:
    # Other keys are the user's notes, unless they look like a misspelling of ours.
    known = _Row.model_fields
    row = validate(_Row, {k: v for k, v in data.items() if k in known or _resembles_a_key(k)}, place)
    if not (row.attachments or any(not isinstance(part, str) or part.strip() for part in row.prompt)):
        raise FamilyError(
            f"{place}: the prompt is {'empty' if 'prompt' in data else 'missing'}. Write one, or remove the case."
        )
    if row.expected is None or row.expected in ("", {}):
        raise FamilyError(f"{place}: the expected answer is empty. Write one, or remove the case.")
    if isinstance(row.expected, dict):
        # A field that need only be non-empty has no value to state, so naming it is enough.
        paths = AnswerKey(row.expected).paths() if row.semantic_fields else set()
        row.expected |= {name: "any text" for name in row.semantic_fields if name not in paths and "." not in name}
    _check_paths(place, row, [row.expected])
    return row


def _dated(place: str, row: _Row, options: _Rules) -> Any:
    paths = options.date_fields + row.date_fields
    try:
        return with_dates(row.expected, paths) if paths else row.expected
    except ValueError as error:
        raise FamilyError(f"{place}: {error}.") from None


@cache
def _resembles_a_key(name: str) -> bool:
    return bool(get_close_matches(name.lower(), _Row.model_fields, cutoff=0.72))


def _check_paths(place: object, rules: _Rules, answers: list[Any]) -> None:
    """A rule for a field that does not exist is a slip that would silently mark right answers wrong."""
    for rule in _Rules.model_fields:
        if named := getattr(rules, rule):
            paths = {path for answer in answers for path in AnswerKey(answer).paths(indexed_only=rule == "accept")}
            for path in named:
                if path not in paths:
                    hint = suggest(path, paths - {"", _EVERY_FIELD})
                    raise FamilyError(f"{place}: {rule} names the field {path!r}, which is not expected. {hint}")


KIND = Kind(
    from_rows=_from_rows,
    doubts=field_checks.doubts_about,
    changes=field_checks.changes,
    converse=_converse,
    deepest=lambda terms, case: next(_converse(terms, case)),
    judge=_judge,
    judge_version=FIELDS_VERSION,
    reference=_reference,
    parts=lambda case: AnswerKey(case.key["expected"]).parts,
    expected=lambda case: exact_json.dumps(case.key),
    judges_inline=True,
    unrepaired=_unrepaired,
    with_key=_with_key,
)
