"""In the `promptfoo` kind a case has one prompt, and promptfoo's assertions judge the reply as it came."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, model_validator

from families.family import Answer, Case, Family, FamilyError, Rows, Terms
from families.kind import Kind, Unjudged
from families.kinds import whole_answers
from families.kinds.field_values import as_typed
from families.kinds.rows import Amount, CaseMaker, Row, RowOptions, converse
from families.readers.files import parse_object
from families.readers.validation import split_terms, validate
from families.rules import JudgedAnswer, Rule, RuleChange, RuleOutcome
from judges import (
    MAX_REPLY_CHARS,
    Outcome,
    SandboxError,
    Sandboxes,
    Verdict,
    compile_pattern,
    drop_reasoning,
    exact_json,
)
from judges.checks.assertions import ASSERTIONS_VERSION, HONOURED, SET, failures, validator_of
from judges.checks.javascript_patterns import from_javascript

NAME = "promptfoo"

_REFUSAL = "I am sorry, but I cannot help with that request today."
_WITH_A_TEXT = ("contains", "icontains", "not-contains", "not-icontains", "starts-with", "regex", "not-regex")
_NONSENSE = ("Qz vz qv zq vq zv qz vz qv zq", "Kj fg kg jf gk fj kj fg kg jf")


class _Assertion(BaseModel, extra="forbid"):
    type: str
    value: Any = None
    threshold: Amount | None = None
    weight: Amount | None = None
    members: Annotated[list["_Assertion"] | None, Field(alias="assert")] = None

    @model_validator(mode="after")
    def _can_be_tested(self) -> Self:
        name, value = self.type.removeprefix("not-"), self.value
        if name not in HONOURED or self.type == f"not-{SET}":
            raise ValueError(f"The assertion {self.type} is not supported. Use {', '.join(HONOURED)}")
        if need := _need(name, value, self.members):
            raise ValueError(f"The assertion {self.type} needs {need}")
        if name == "regex":
            compile_pattern(from_javascript(value))
        if name.endswith("-json") and value is not None:
            try:
                validator_of(exact_json.dumps(value))
            except ValueError as error:
                raise ValueError(f"The schema of {self.type} is not valid: {str(error).splitlines()[0]}") from None
        return self


def _need(name: str, value: Any, members: object) -> str | None:
    """Say what its value must be, unless it is that."""
    if name == SET:
        return None if members else "a list under assert"
    if name.endswith("-json"):
        return None if isinstance(value, dict | None) else "a JSON schema, or no value"
    if name.endswith(("-all", "-any")):
        is_list = isinstance(value, list) and value and all(isinstance(item, str) for item in value)
        return None if is_list else "a list of texts"
    if name == "word-count":
        is_range = isinstance(value, dict) and value and value.keys() <= {"min", "max"}
        return None if is_range and all(map(exact_json.is_number, value.values())) else "numbers as min or max"
    if name == "equals":
        return None if isinstance(value, str | dict | list) else "a text, an object or a list"
    return None if value and isinstance(value, str) else "a text"


class _Key(BaseModel, extra="forbid"):
    assertions: Annotated[list[_Assertion], Field(min_length=1)]
    threshold: Amount | None = None


class _Row(_Key, Row):
    def has_answer(self) -> bool:
        return True


def _key(written: _Key) -> dict[str, Any]:
    """Its `expected` is what a lone `equals` asks for, so that reports can tell the labels."""
    assertions = [assertion.model_dump(by_alias=True, exclude_none=True) for assertion in written.assertions]
    equal = [one.value for one in written.assertions if one.type == "equals" and one.weight != 0]
    if written.threshold is None:
        return {"expected": equal[0] if len(equal) == 1 else None, "assertions": assertions}
    return {"expected": None, "assertions": assertions, "threshold": written.threshold}


def _from_rows(given: Rows) -> Family:
    terms, options = split_terms(given.declared, RowOptions, given.source)
    if terms.score != "cases":
        raise FamilyError(f"{given.source}: a reply passes its assertions or fails them. Remove score.")
    maker = CaseMaker(given, terms, options)
    for place, row in maker.rows(_Row):
        if row.expected is not None:
            raise FamilyError(f"{place}: expected would be ignored here. Write it as an assertion of the type equals.")
        if row.threshold == 0:
            raise FamilyError(f"{place}: any reply reaches a threshold of 0. Raise it, or remove the case.")
        key = _key(row)
        row.expected = key.pop("expected")
        maker.add(place, row, "", {}, key)
    return maker.family()


def _failures(case: Case, text: str) -> list[str]:
    return failures(case.key["assertions"], case.key.get("threshold"), text)


def _judged_text(content: str) -> str | None:
    final = drop_reasoning(content) if len(content) <= MAX_REPLY_CHARS else None
    if not (final and final.strip()):
        return None
    # Most servers take the reasoning out themselves, with the blank lines after it.
    return content if final == content else final.lstrip()


def _judge(terms: Terms, case: Case, answers: Sequence[Answer], sandboxes: Sandboxes) -> Verdict:
    content = answers[-1].content
    text = _judged_text(content)
    if text is None:
        return Verdict(Outcome.NO_DELIVERY, "the reply holds no answer")
    if echo := whole_answers.as_echo(case, answers[-1]):
        return echo
    fixes = () if text == content else ("reasoning",)
    if failed := _failures(case, text):
        return Verdict(Outcome.INCORRECT, f"it fails {', '.join(failed)}", fixes=fixes)
    return Verdict(Outcome.CORRECT, "", 1, fixes=fixes)


def _unrepaired(case: Case, answers: Sequence[Answer], verdict: Verdict) -> Verdict:
    if not verdict.fixes:
        return verdict
    return Verdict(Outcome.INCORRECT) if _failures(case, answers[-1].content) else Verdict(Outcome.CORRECT, "", 1)


def _reference(case: Case) -> list[Answer]:
    """Other assertions may want an object in another layout than ours."""
    is_sure = isinstance(case.key["expected"], str) or len(case.key["assertions"]) == 1
    return whole_answers.reference(case) if is_sure else []


def _with_key(case: Case, text: str) -> Case:
    place = f"The answer key of {case.id}"
    key = _key(validate(_Key, parse_object(text, place), place))
    if key.get("threshold") == 0:
        raise FamilyError(f"{place}: any reply reaches a threshold of 0. Raise it.")
    return replace(case, key=key | ({"tags": case.tags} if case.tags else {}), origin=place)


class _Fields(whole_answers.WholeAnswers):
    def unjudged(self, case: Case) -> Unjudged:
        """A case may ask for a refusal. One that nonsense would pass too checks nothing."""
        if _failures(case, _REFUSAL) or all(_failures(case, text) for text in _NONSENSE):
            return Unjudged()
        return Unjudged([""], 1)

    def with_values(self, case: Case, typed: Mapping[str, str]) -> Case:
        if typed.keys() != {""} or not isinstance(case.key["expected"], str):
            return super().with_values(case, typed)
        assertions = [one | {"value": typed[""]} if one["type"] == "equals" else one for one in case.key["assertions"]]
        return _with_key(case, exact_json.dumps({"assertions": assertions}))


def _rule(assertion: Mapping[str, Any]) -> Rule:
    value = assertion.get("assert", assertion.get("value"))
    terms = ", ".join(f"{name} {as_typed(assertion[name])}" for name in ("threshold", "weight") if name in assertion)
    label = f"{assertion['type']} ({terms})" if terms else assertion["type"]
    return Rule("", assertion["type"], None if value is None else as_typed(value), label)


def _with_value(case: Case, assertion: Mapping[str, Any], text: str) -> dict[str, Any]:
    name = "assert" if assertion["type"] == SET else "value"
    if isinstance(assertion.get(name), str):
        return {**assertion, name: text}
    try:
        return {**assertion, name: exact_json.loads(text)}
    except ValueError:
        raise FamilyError(f"The assertion {assertion['type']} of {case.id} takes JSON, and {text!r} is none.") from None


class _Rules:
    def stated(self, case: Case) -> list[Rule]:
        rules = list(map(_rule, case.key["assertions"]))
        if "threshold" in case.key:
            rules.append(Rule("", "threshold", as_typed(case.key["threshold"]), "Weighted share that must hold"))
        return rules

    def addable(self, case: Case) -> list[Rule]:
        return [Rule("", name, "", name) for name in _WITH_A_TEXT]

    def outcomes(self, case: Case, judged: JudgedAnswer) -> list[RuleOutcome]:
        text = None if judged.answer.unfinished() else _judged_text(judged.answer.content)
        if text is not None:
            with suppress(SandboxError):
                held = [not failures([one | {"weight": 1}], None, text) for one in case.key["assertions"]]
                whole = [not _failures(case, text)] if "threshold" in case.key else []
                return [RuleOutcome(holds) for holds in (*held, *whole)]
        return [RuleOutcome() for _ in self.stated(case)]

    def changed(self, case: Case, changes: Sequence[RuleChange]) -> Case:
        edits = {(change.name, change.before): change.after for change in changes if change.before is not None}
        assertions = []
        for assertion in case.key["assertions"]:
            named = (assertion["type"], _rule(assertion).value or "")
            if named not in edits:
                assertions.append(assertion)
            elif (text := edits[named]) is not None:
                assertions.append(_with_value(case, assertion, text))
        assertions += [{"type": change.name, "value": change.after} for change in changes if change.before is None]
        if not assertions:
            raise FamilyError(f"The answer key of {case.id} would have no assertion left. Keep one, or add one.")
        threshold = case.key.get("threshold")
        threshold = edits.get(("threshold", as_typed(threshold)), threshold)
        return _with_key(case, exact_json.dumps({"assertions": assertions, "threshold": threshold}))


KIND = Kind(
    from_rows=_from_rows,
    converse=converse,
    deepest=lambda terms, case: next(converse(terms, case)),
    example=whole_answers.example,
    has_confidence=True,
    judge=_judge,
    judge_version=ASSERTIONS_VERSION,
    judges_inline=True,
    reference=_reference,
    unrepaired=_unrepaired,
    expected=lambda case: exact_json.dumps({name: case.key[name] for name in _Key.model_fields if name in case.key}),
    with_key=_with_key,
    fields=_Fields(),
    rules=_Rules(),
)
