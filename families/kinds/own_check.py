"""In the `own-check` kind a case is asked as in `fields`, and the author's `check(case, answer)` judges the reply."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from families.family import Answer, Case, Family, FamilyError, Rows, Terms
from families.kind import Kind
from families.kinds import field_checks, fields, whole_answers
from families.kinds.field_rules import TextRules
from families.kinds.rows import Row, converse
from families.kinds.variants import earlier_turns_of
from families.prompts import text_of
from families.readers import limits
from families.readers.files import find_file, parse_object, read_source
from families.rules import JudgedAnswer, NoRules, Rule, RuleOutcome
from judges import AnswerKey, Outcome, Refused, Sandboxes, Verdict, exact_json
from judges.checks.fields import read_answer
from judges.checks.own_check import OWN_CHECK_VERSION, CheckError, run_check

NAME = "own-check"

_LONGEST_CHECK_BYTES = limits.MIB
_RULES_OF_THE_USUAL_JUDGE = ("accept", "tolerance", "allow_extra", "semantic_fields", "similar", "check", "exact")
_NONSENSE = "qzx vrb"
_CASES_TRIED_WITH_NONSENSE = 20


def _from_rows(given: Rows) -> Family:
    source, declared = given.source, dict(given.declared)
    if declared.pop("kind", NAME) not in ("fields", NAME):
        raise FamilyError(f"{source}: only a family of the kind fields can have its own judge. Remove one of the two.")
    if given.within:
        raise FamilyError(f"{source}: an upload brings no code, so it has no judge. Freeze it on the machine.")
    check = _read_check(source, declared.pop("judge", ""))
    for name in _RULES_OF_THE_USUAL_JUDGE:
        if declared.get(name):
            raise FamilyError(f"{source}: {name} would be ignored, since the judge decides. Put it into the check.")
    if declared.get("score", "cases") != "cases":
        raise FamilyError(f"{source}: a check calls a whole answer right or wrong. Remove score.")
    notes: dict[str, dict[str, Any]] = {}
    unanswered: set[str] = set()

    def rows() -> Iterator[tuple[str, dict[str, Any]]]:
        for place, row in given.rows:
            if rule := next((name for name in ("check", *TextRules.model_fields) if row.get(name)), None):
                raise FamilyError(f"{place}: {rule} would be ignored, since the judge decides. Rename or remove it.")
            notes[place] = {name: value for name, value in row.items() if name not in Row.model_fields}
            if row.get("expected") in (None, "", {}) and "blank" not in declared:
                unanswered.add(place)
                row = row | {"check": {"min_words": 1}}  # it is asked as any free text is
            yield place, row

    assert fields.KIND.from_rows
    family = fields.KIND.from_rows(replace(given, declared=declared, rows=rows()))

    def with_check(case: Case) -> Case:
        expected = None if case.origin in unanswered else case.key["expected"]
        others = {name: value for name, value in {"notes": notes[case.origin], "tags": case.tags}.items() if value}
        return replace(case, key={"expected": expected, "judge": check, **others})

    return replace(
        family,
        terms=family.terms.model_copy(update={"kind": NAME, "toolchain": ("python",)}),
        cases=list(map(with_check, family.cases)),
        practice=list(map(with_check, family.practice)),
    )


def _read_check(source: Path, written: object) -> str:
    if not isinstance(written, str) or (file := find_file(source.parent, written)) is None:
        raise FamilyError(f'{source}: judge is {written!r}. Name a Python file in this folder: judge = "check.py"')
    limits.require_bytes(file, file.stat().st_size, _LONGEST_CHECK_BYTES)
    check = read_source(file)
    try:
        ast.parse(check)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise FamilyError(f"{file} is not valid Python: {str(error).replace('<unknown>, ', '')}.") from None
    return check


def _as_given(case: Case) -> dict[str, Any]:
    """Give the case as the check gets it."""
    turns = [{**turn, "content": text_of(turn["content"])} for turn in earlier_turns_of(case)]
    asked = {"id": case.id, "prompt": text_of(case.material["prompt"]), "earlier_turns": turns}
    return {**case.key.get("notes", {}), **asked, "expected": case.key["expected"], "tags": list(case.tags)}


def _judge(terms: Terms, case: Case, answers: Sequence[Answer], sandboxes: Sandboxes) -> Verdict:
    expected, answer = case.key["expected"], read_answer(AnswerKey(case.key["expected"]), answers[-1].content)
    if isinstance(answer, Refused):
        return Verdict(Outcome.NO_DELIVERY, f"{answer.reason}: {answer.detail}")
    if echo := whole_answers.as_echo(case, answers[-1]):
        return echo
    if isinstance(expected, dict | list) and not isinstance(answer.value, type(expected)):
        form = "an object" if isinstance(expected, dict) else "a list"
        return Verdict(Outcome.INCORRECT, f"expected {form}, got {exact_json.brief(answer.value)}", fixes=answer.fixes)
    is_right, reason = run_check(case.key["judge"], _as_given(case), answer.value, sandboxes)
    detail = {"toolchain": sandboxes.versions(terms.toolchain), "confined": sandboxes.is_confined}
    if is_right:
        return Verdict(Outcome.CORRECT, "", 1, fixes=answer.fixes, detail=detail)
    return Verdict(Outcome.INCORRECT, reason or "the family's check rejects it", fixes=answer.fixes, detail=detail)


def _unrepaired(case: Case, answers: Sequence[Answer], verdict: Verdict) -> Verdict:
    return Verdict(Outcome.NO_DELIVERY, "it needed repair") if verdict.fixes else verdict


def _flaw(family: Family, sandboxes: Sandboxes) -> str | None:
    """Find a check that passes anything, or that gives no verdict on anything."""
    cases, crashes, passed = family.all_cases[:_CASES_TRIED_WITH_NONSENSE], [], 0
    for case in cases:
        try:
            passed += run_check(case.key["judge"], _as_given(case), _spoilt(case.key["expected"]), sandboxes)[0]
        except CheckError as error:
            crashes.append(str(error))
        if not passed:
            break
    if cases and passed == len(cases):
        return f"Its check passes the answer {_NONSENSE!r} in every case, so it tells no right answer from a wrong one."
    # Where there is a key, the check is known to work on that.
    return crashes[0] if crashes and all(case.key["expected"] is None for case in cases) else None


def _spoilt(expected: Any) -> Any:
    if isinstance(expected, dict):
        return {name: _spoilt(value) for name, value in expected.items()}
    if isinstance(expected, list):
        return [*map(_spoilt, expected)] or [_NONSENSE]
    return _NONSENSE


def _with_expected(case: Case, expected: Any) -> Case:
    place = f"The answer key of {case.id}"
    if dropped := field_checks.dropped_fields(case.key["expected"], expected):
        raise FamilyError(f"{place} leaves out {', '.join(dropped)}. Give every field.")
    if len({type(value) if isinstance(value, dict | list) else None for value in (case.key["expected"], expected)}) > 1:
        raise FamilyError(f"{place} has another form than the model was asked for. Keep that, or freeze a new edition.")
    return replace(case, key={**case.key, "expected": expected}, origin=place)


def _with_key(case: Case, text: str) -> Case:
    """Only the expected answer can be typed. The check comes from a file on the machine."""
    written = parse_object(text, f"The answer key of {case.id}")
    if written.keys() != {"expected"}:
        raise FamilyError(f'The answer key of {case.id} is written as {{"expected": ...}}, with no other key.')
    return _with_expected(case, written["expected"])


class _Fields(whole_answers.WholeAnswers):
    def with_values(self, case: Case, typed: Mapping[str, str]) -> Case:
        if typed.keys() != {""}:
            raise FamilyError(f"The key of {case.id} has no fields. Give it whole.")
        expected: Any = typed[""].strip()
        if not isinstance(case.key["expected"], str | None):
            with suppress(ValueError):
                expected = exact_json.loads(expected)
        return _with_expected(case, expected)


class _Rules(NoRules):
    def stated(self, case: Case) -> list[Rule]:
        return [Rule("", "judge", case.key["judge"], "Passes the family's own check", is_fixed=True)]

    def outcomes(self, case: Case, judged: JudgedAnswer) -> list[RuleOutcome]:
        # The check's verdict is the only one that records a toolchain.
        return [RuleOutcome(judged.outcome is Outcome.CORRECT if "toolchain" in judged.detail else None)]


KIND = Kind(
    from_rows=_from_rows,
    flaw=_flaw,
    changes=field_checks.changes,
    converse=converse,
    deepest=lambda terms, case: next(converse(terms, case)),
    example=whole_answers.example,
    has_confidence=True,
    judge=_judge,
    judge_version=OWN_CHECK_VERSION,
    judges_inline=False,
    reference=whole_answers.reference,
    unrepaired=_unrepaired,
    expected=lambda case: exact_json.dumps({"expected": case.key["expected"]}),
    with_key=_with_key,
    fields=_Fields(),
    rules=_Rules(),
)
