"""Judge replies or files that were produced elsewhere. Nothing is stored."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, field_validator

from editions import Plan, check_plan
from families import (
    Answer,
    Case,
    Family,
    for_each_case,
    judge_case,
    kind_of,
    points,
    read_json_lines,
    read_submissions,
    suggest,
    validate,
)
from families.kinds import code, own_check
from judges import Outcome, SandboxError, Sandboxes, Tally, ToolCall, Verdict, exact_json
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.base.text import Printable
from labbench.engines.limits import why_cut_off
from labbench.reports.scores import FamilyVerdict, score_of, verdict_of
from labbench.reports.stages import StageResults, maxima_of, stage_results

_NO_RESPONSE = [Answer("", cut_off="there is no response")]


class JudgedCase(BaseModel):
    id: str
    outcome: Outcome
    reason: Printable
    stage: str | None
    fixes: list[str]
    points: float
    max_points: float
    detail: dict[str, Any]


class Judged(StageResults):
    verdict: FamilyVerdict
    score: float
    threshold: float
    points: float
    max_points: float
    cases: list[JudgedCase]


class _Call(BaseModel):
    name: str
    arguments: Annotated[
        str, BeforeValidator(lambda value: value if isinstance(value, str) else exact_json.dumps(value))
    ] = "{}"


class _Response(BaseModel):
    id: str
    content: object
    tool_calls: list[
        Annotated[_Call, BeforeValidator(lambda call: call.get("function", call) if isinstance(call, dict) else call)]
    ] = []
    finish_reason: str | None = None
    turn: Annotated[int, Field(ge=0, le=1)] = 0

    @field_validator("id", mode="before")
    @classmethod
    def _number_as_text(cls, value: object) -> object:
        return str(value) if exact_json.is_number(value) else value


class _Sample(BaseModel):
    """This is a line of an EvalPlus sample file."""

    task_id: str
    completion: str | None = None
    solution: str | None = None


def judge_answers(
    family: Family, answers: Mapping[str, Sequence[Answer]], sandboxes: Sandboxes, progress: Progress
) -> Judged:
    terms = family.terms
    # A family that cannot be frozen cannot be trusted here either. The judges of code try the reference themselves.
    if kind_of(terms.kind).judges_inline or terms.kind == own_check.NAME:
        check_plan(Plan(family.name, [family]), sandboxes)
    if not kind_of(terms.kind).judges_inline:
        sandboxes.versions(terms.toolchain)
        progress.begin("judging", total=len(family.cases))

    def judge(case: Case) -> Verdict:
        return judge_case(terms, case, answers.get(case.id, _NO_RESPONSE), sandboxes)

    tally, cases = Tally(), []
    for case, verdict in zip(family.cases, for_each_case(judge, family.cases, [terms], sandboxes), strict=True):
        earned, possible = points(terms, case, verdict)
        tally.add(verdict.outcome, verdict.stage, earned, possible, repaired=bool(verdict.fixes))
        cases.append(
            JudgedCase(
                id=case.id,
                outcome=verdict.outcome,
                reason=verdict.reason,
                stage=verdict.stage,
                fixes=list(verdict.fixes),
                points=float(earned),
                max_points=float(possible),
                detail=dict(verdict.detail),
            )
        )
        progress.advance()
    return Judged(
        **dict(stage_results(terms, tally, [case.detail for case in cases], maxima_of(family))),
        verdict=verdict_of(terms, tally),
        threshold=float(terms.threshold),
        score=float(score_of(tally)),
        points=float(tally.points),
        max_points=float(tally.max_points),
        cases=cases,
    )


def read_responses(family: Family, file: Path) -> dict[str, list[Answer]]:
    known = {case.id: case for case in family.cases}
    answers: dict[str, list[Answer]] = {}
    for place, line in read_json_lines(file):
        is_sample = "task_id" in line and "id" not in line
        line = {"content": None} | line | {"tool_calls": line["tool_calls"] or []} if "tool_calls" in line else line
        response = validate(_Response, {"id": line["task_id"], "content": ""} if is_sample else line, place)
        if response.id not in known:
            raise BadInputError(f"{place}: {family.name} has no case {response.id!r}. {suggest(response.id, known)}")
        earlier = answers.setdefault(response.id, [])
        if response.turn < len(earlier):
            raise BadInputError(f"{place}: a second response for the case {response.id!r}. Keep one.")
        if response.turn and not (earlier and family.terms.second_iteration):
            raise BadInputError(f"{place}: turn 1 is for a second iteration, and follows the case's first response.")
        if not isinstance(response.content, str | None):
            raise BadInputError(f"{place}: content must be the reply's text, as a JSON string.")
        files = _sample_files(known[response.id], validate(_Sample, line, place), place) if is_sample else None
        calls = [ToolCall("", call.name, call.arguments) for call in response.tool_calls]
        cut_off = why_cut_off(response.finish_reason or "")
        earlier.append(Answer(response.content or "", cut_off, files=files, tool_calls=calls))
    return answers


def _sample_files(case: Case, sample: _Sample, place: str) -> dict[str, str]:
    if (stub := code.stub_of(case)) is None:
        raise BadInputError(
            f'{place}: samples need a family that was imported from HumanEval. Write {{"id", "content"}}.'
        )
    if sample.solution is None and sample.completion is None:
        raise BadInputError(f"{place}: a sample needs a completion or a solution.")
    whole = f"{stub}{sample.completion}" if sample.solution is None else sample.solution
    return dict.fromkeys(code.files_to_deliver(case), whole)


class JudgedModel(Judged):
    model: str
    remarks: list[str]


class Submissions(BaseModel):
    family: str
    models: list[JudgedModel]
    """They are in the order of their names."""
    remarks: list[str]


def judge_submissions(family: Family, folder: Path, sandboxes: Sandboxes, progress: Progress) -> Submissions:
    submissions, remarks = read_submissions(family, folder)
    sandboxes.versions(family.terms.toolchain)
    models = []
    for submission in submissions:
        try:
            judged = judge_answers(family, submission.answers, sandboxes, progress)
        except SandboxError as error:
            raise SandboxError(f"Cannot judge {folder / submission.model}. {error}") from None
        models.append(JudgedModel(**dict(judged), model=submission.model, remarks=submission.remarks))
    return Submissions(family=family.name, models=models, remarks=remarks)
