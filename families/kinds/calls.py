"""In the `calls` kind the model is offered functions, and the calls in its one reply are compared with the key."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, StrictBool

from families.family import Answer, Case, Family, FamilyError, Rows, Terms
from families.kind import Kind
from families.kinds.field_rules import Rules, key_rules, spellings_of
from families.kinds.rows import CaseMaker, Row, RowOptions, converse
from families.kinds.rulebook import KeyRules
from families.readers.files import find_file, read_json_lines
from families.readers.validation import split_terms, suggest, validate
from judges import AnswerKey, Outcome, Sandboxes, ToolCall, Verdict, drop_reasoning, exact_json
from judges.checks.arguments import Arguments
from judges.checks.function_calls import CALLS_VERSION, judge_calls, unknown_arguments


def _parsed(written: Any) -> Any:
    """A table's cell holds JSON as text."""
    with suppress(ValueError):
        return exact_json.loads(written) if isinstance(written, str) else written
    raise ValueError("It is not valid JSON")


def _listed(written: Any) -> Any:
    parsed = _parsed(written)
    return [parsed] if isinstance(parsed, dict) else parsed


class _Function(BaseModel, extra="allow"):
    name: Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,64}$")]
    parameters: dict[str, Any] = {}


class _Tool(BaseModel):
    type: Literal["function"]
    function: _Function


class _Call(BaseModel, extra="forbid"):
    name: str
    arguments: Annotated[dict[str, Any], BeforeValidator(_parsed)] = {}


class _Expected(BaseModel):
    expected: Annotated[list[_Call], BeforeValidator(_listed)]


_Tools = Annotated[list[_Tool], BeforeValidator(_listed)]


class _Options(Rules, RowOptions):
    tools: _Tools = Field(default_factory=list)
    exact: StrictBool = False


class _Row(Rules, Row):
    tools: _Tools = Field(default_factory=list)


def _from_rows(given: Rows) -> Family:
    declared, source = {"max_output_tokens": 1024} | given.declared, given.source
    if isinstance(name := declared.get("tools"), str):
        if (file := find_file(source.parent, name)) is None:
            raise FamilyError(f"{source}: there is no file of tools '{name}'. Write its path from this folder.")
        declared["tools"] = [tool for _, tool in read_json_lines(file)]
    terms, options = split_terms(declared, _Options, source)
    if terms.score != "cases":
        raise FamilyError(f"{source}: a reply's calls are right or wrong. Remove score.")
    maker = CaseMaker(given, terms.model_copy(update={"needs": tuple(dict.fromkeys([*terms.needs, "tools"]))}), options)
    if any(not isinstance(others, dict) for others in options.accept.values()):
        raise FamilyError(
            f'{source}: say which value each spelling stands for, as in accept.city = {{ "Munich" = ["München"] }}.'
        )
    for place, row in maker.rows(_Row):
        tools = [tool.model_dump(exclude_unset=True) for tool in row.tools or options.tools]
        row.expected = _checked_calls(place, row.expected, tools)
        row.accept.pop("", None)  # a table offers the cell's own text
        arguments = {name: value for call in row.expected for name, value in call["arguments"].items()}
        rules = key_rules(options, row, arguments)
        if rules["allow_extra"]:
            raise FamilyError(f"{place}: a function would act on an item too many, so allow_extra has no place here.")
        known = {name for tool in tools for name in tool["function"].get("parameters", {}).get("properties", {})}
        named = [path for rule in Rules.model_fields.keys() - {"accept"} for path in getattr(row, rule)]
        for path in [*named, *(_split(path)[1] for path in row.accept)]:
            if path.partition(".")[0] not in (*known, "*"):
                raise FamilyError(
                    f"{place}: a rule names the argument {path!r}, which no tool has. {suggest(path, known)}"
                )
        rules["accept"] = _accepted(place, [*options.accept.items(), *row.accept.items()], row.expected, tools)
        maker.add(place, row, "", {"tools": tools}, rules | {"exact": options.exact})
    return maker.family()


def _accepted(
    place: str, stated: Sequence[tuple[str, Any]], calls: Sequence[dict[str, Any]], tools: Sequence[dict[str, Any]]
) -> dict[str, list[Any]]:
    """Give each other right value to the argument that it is for. Where there are several calls, the path names one."""
    schemas = {tool["function"]["name"]: tool["function"].get("parameters", {}) for tool in tools}
    accept: dict[str, list[Any]] = {}
    for written, others in stated:
        chosen, path = _split(written)
        # A list without a call's number is for the calls that state the argument, if any does.
        stating = [index for index, call in enumerate(calls) if path.partition(".")[0] in call["arguments"]]
        meant = stating if isinstance(others, list) and stating else range(len(calls))
        targets = [
            (f"{index}.{indexed}" if len(calls) > 1 else indexed, value)
            for index, call in enumerate(calls)
            if index == chosen or (chosen is None and index in meant)
            for indexed, value in Arguments(schemas[call["name"]]).values_at(call["arguments"], path).items()
        ]
        if isinstance(others, list) and calls:
            _require_one_value(place, written, others, targets)
        for target, value in targets:
            own = others if isinstance(others, list) else spellings_of(value, others)
            if own:
                accept.setdefault(target, []).extend(own)
    return accept


def _split(path: str) -> tuple[int | None, str]:
    """Give the number of the call, if the path starts with one, and the rest."""
    first, _, rest = path.partition(".")
    return (int(first), rest) if first.isdecimal() and rest else (None, path)


def _require_one_value(place: str, path: str, others: list[Any], targets: Sequence[tuple[str, Any]]) -> None:
    if others and not targets:
        raise FamilyError(
            f"{place}: accept names {path!r}, which no expected call has. The first call has the number 0."
        )
    if others and any(not exact_json.same(value, targets[0][1]) for _, value in targets):
        raise FamilyError(
            f"{place}: accept names {path!r}, which has several values here. "
            f"Say which is meant, as in {targets[0][0]!r}."
        )


def _checked_calls(place: str, written: Any, tools: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    if not tools:
        raise FamilyError(f"{place}: there are no tools. List them in the case or in family.toml, in OpenAI's form.")
    schemas = {tool["function"]["name"]: tool["function"].get("parameters", {}) for tool in tools}
    calls = validate(_Expected, {"expected": written}, place).expected
    for call in calls:
        if call.name not in schemas:
            raise FamilyError(
                f"{place}: it expects a call of {call.name!r}, which is no tool. {suggest(call.name, schemas)}"
            )
        for name in unknown_arguments(call.arguments, schemas[call.name]):
            raise FamilyError(f"{place}: it expects the argument {name!r}, which the schema of {call.name} lacks.")
    return [dict(call) for call in calls]


def _verdict(case: Case, answer: Answer, *, repairs: bool) -> Verdict:
    rules = AnswerKey(**{name: value for name, value in case.key.items() if name != "tags"})
    if not (answer.tool_calls or (drop_reasoning(answer.content) or "").strip()):
        return Verdict(Outcome.NO_DELIVERY, "the reply is empty")
    calls = [(call.name, call.arguments) for call in answer.tool_calls]
    return judge_calls(replace(rules, exact=rules.exact or not repairs), case.material["tools"], calls, repairs=repairs)


def _judge(terms: Terms, case: Case, answers: Sequence[Answer], sandboxes: Sandboxes) -> Verdict:
    return _verdict(case, answers[-1], repairs=True)


def _reference(case: Case) -> list[Answer]:
    calls = [ToolCall("", call["name"], exact_json.dumps(call["arguments"])) for call in case.key["expected"]]
    return [Answer("" if calls else "No tool fits.", tool_calls=calls)]


def _doubts(family: Family) -> list[str]:
    idle = sum(not case.key["expected"] for case in family.cases)
    said = (
        f"{idle:,} of the {len(family.cases):,} cases of {family.name} expect no call, so a model that never calls "
        "would do. Add cases that need one."
    )
    return [said] if 100 * idle >= family.terms.threshold * len(family.cases) else []


def _with_key(case: Case, text: str) -> Case:
    place = f"The answer key of {case.id}"
    calls = _checked_calls(place, text, case.material["tools"])
    if "expected" in case.key and exact_json.same(calls, case.key["expected"]):  # a batch's item has none yet
        return case
    # Other spellings went with the old arguments.
    return replace(
        case,
        key={name: value for name, value in case.key.items() if name != "accept"} | {"expected": calls},
        origin=place,
    )


def _arguments(case: Case) -> dict[str, Any]:
    """Give the expected arguments by path. Where there are several calls, it starts with the call's number."""
    calls = case.key["expected"]
    return {
        f"{index}.{path}" if len(calls) > 1 else path: value
        for index, call in enumerate(calls)
        for path, value in AnswerKey(call["arguments"]).values().items()
        if path
    }


KIND = Kind(
    from_rows=_from_rows,
    converse=converse,
    deepest=lambda terms, case: next(converse(terms, case)),
    judge=_judge,
    judge_version=CALLS_VERSION,
    reference=_reference,
    expected=lambda case: exact_json.dumps(case.key["expected"]),
    judges_inline=True,
    unrepaired=lambda case, answers, _: _verdict(case, answers[-1], repairs=False),
    doubts=_doubts,
    with_key=_with_key,
    rules=KeyRules(_arguments, barred=["allow_extra"]),
)
