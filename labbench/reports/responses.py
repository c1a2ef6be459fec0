"""Judge replies that were produced elsewhere. Nothing is stored."""

from pathlib import Path

from pydantic import BaseModel, field_validator

from db.totals import Tally
from editions import Plan, freeze
from families import Answer, Family, judge_case, points, read_json_lines, suggest, validate
from judges import Outcome, exact_json
from labbench.engines.limits import why_cut_off
from labbench.errors import BadInputError
from labbench.reports.evidence import Printable
from labbench.reports.scoring import score_of


class JudgedCase(BaseModel):
    id: str
    outcome: Outcome
    reason: Printable
    stage: str | None
    fixes: list[str]
    points: float
    max_points: float


class Judged(BaseModel):
    score: float
    points: float
    max_points: float
    cases: list[JudgedCase]


class _Response(BaseModel):
    id: str
    content: object
    finish_reason: str | None = None

    @field_validator("id", mode="before")
    @classmethod
    def _number_as_text(cls, value: object) -> object:
        return str(value) if exact_json.is_number(value) else value


def judge_responses(family: Family, file: Path) -> Judged:
    freeze(Plan(family.name, [family]))  # for its checks: a family that cannot be frozen cannot be trusted here either
    answers = _read_answers(family, file)
    tally, cases = Tally(), []
    for case in family.cases:
        verdict = judge_case(family.terms, case, [answers.get(case.id, Answer("", cut_off="there is no response"))])
        earned, possible = points(family.terms, case, verdict)
        tally.add(verdict.outcome, earned, possible, repaired=bool(verdict.fixes))
        cases.append(
            JudgedCase(
                id=case.id,
                outcome=verdict.outcome,
                reason=verdict.reason,
                stage=verdict.stage,
                fixes=list(verdict.fixes),
                points=float(earned),
                max_points=float(possible),
            )
        )
    return Judged(
        score=float(score_of(tally)), points=float(tally.points), max_points=float(tally.max_points), cases=cases
    )


def _read_answers(family: Family, file: Path) -> dict[str, Answer]:
    known = {case.id for case in family.cases}
    answers: dict[str, Answer] = {}
    for place, line in read_json_lines(file):
        response = validate(_Response, line, place)
        if response.id not in known:
            raise BadInputError(f"{place}: {family.name} has no case {response.id!r}. {suggest(response.id, known)}")
        if response.id in answers:
            raise BadInputError(f"{place}: a second response for the case {response.id!r}. Keep one.")
        if not isinstance(response.content, str | None):
            raise BadInputError(f"{place}: content must be the reply's text, as a JSON string.")
        answers[response.id] = Answer(response.content or "", why_cut_off(response.finish_reason or ""))
    return answers
