"""Ask a model a few cases of a family, to debug its wording. It is a run like any other, in a scratch database."""

from contextlib import ExitStack

from pydantic import BaseModel

from db import editions, jobs
from db.models import Model
from editions import Plan, to_blobs
from families import Family
from judges import Outcome
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.lab import Lab
from labbench.queue.placement import machine_for
from labbench.reports.cases import CaseDetail, RunCases
from labbench.reports.scores import why_omitted
from labbench.reports.transcript import Turn
from labbench.runs.loop import run_job
from labbench.runs.seat import Seat


class Tried(BaseModel):
    id: str
    replies: list[str]
    outcome: Outcome
    reason: str
    stage: str | None
    fixes: list[str]


def try_model(lab: Lab, model: Model, family: Family, progress: Progress) -> list[Tried]:
    machine = machine_for(lab, model)
    once = Family(family.terms.model_copy(update={"repetitions": 1}), family.cases)
    with ExitStack() as held:
        seat = held.enter_context(Seat())
        scratch = held.enter_context(lab.scratch())
        with scratch.db.write() as connection:
            edition = editions.add(connection, family.name, to_blobs(Plan(family.name, [once])))
            job, _ = jobs.enqueue(connection, edition.id, model, machine)
            jobs.start(connection, job)
        seat.take(lab, job, progress)
        run_job(scratch, job, seat, progress)
        with scratch.db.read() as connection:
            run = jobs.standing_run(connection, jobs.one(connection, job.id))
            assert run
            if lacks := [name for name in family.terms.needs if name not in run.capabilities]:
                raise BadInputError(f"{model.name} would be omitted from {family.name}: {why_omitted(lacks, run)}.")
            cases = RunCases(connection, run)
            return [_tried(cases.detail(assignment)) for assignment in cases.assignments]


def _tried(case: CaseDetail) -> Tried:
    return Tried(**case.model_dump(), replies=[_said(turn) for turn in case.turns if turn.content is not None])


def _said(turn: Turn) -> str:
    calls = (f"> {call.name} {call.arguments}\n{call.result or ''}".rstrip() for call in turn.calls)
    return "\n".join(filter(None, [turn.content, *calls]))
