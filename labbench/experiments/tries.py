"""Ask a model a few cases of a family, to debug its wording. It is a run like any other, in a scratch database."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from pydantic import BaseModel

from db import editions, jobs
from db.models import Model
from editions import Plan, to_blobs
from families import Family
from judges import Outcome
from labbench.base.errors import BadInputError, FaultError, StoppedError
from labbench.base.progress import Progress, describe_time
from labbench.lab import Lab
from labbench.queue.placement import machine_for
from labbench.reports.cases import CaseDetail, RunCases
from labbench.reports.scores import why_omitted
from labbench.reports.transcript import Turn
from labbench.runs.loop import run_job
from labbench.runs.seat import Seat

_WATCH_SECONDS = 0.2
_AWAITING_THE_MODEL = ("connecting", "asking", "waiting")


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
        with _bounded(model, lab.settings.try_seconds, progress):
            run_job(scratch, job, seat, progress)
        with scratch.db.read() as connection:
            run = jobs.standing_run(connection, jobs.one(connection, job.id))
            assert run
            if lacks := [name for name in family.terms.needs if name not in run.capabilities]:
                raise BadInputError(f"{model.name} would be omitted from {family.name}: {why_omitted(lacks, run)}.")
            cases = RunCases(connection, run)
            return [_tried(cases.detail(assignment)) for assignment in cases.assignments]


@contextmanager
def _bounded(model: Model, seconds: float, progress: Progress) -> Iterator[None]:
    """Stop a try whose model falls silent, since no job gets the device meanwhile. Downloads have their own limits."""
    finished, is_overdue = threading.Event(), threading.Event()

    def watch() -> None:
        since, answered = time.monotonic(), 0
        while not finished.wait(_WATCH_SECONDS):
            phase = progress.phase
            if phase.name not in _AWAITING_THE_MODEL:
                since = time.monotonic()
            elif phase.name == "asking" and phase.done > answered:
                since, answered = time.monotonic(), phase.done
            elif time.monotonic() - since > seconds:
                is_overdue.set()
                progress.stop("The try took too long.")

    threading.Thread(target=watch, name="watchdog", daemon=True).start()
    try:
        yield
    except StoppedError:
        if not is_overdue.is_set():
            raise
        raise FaultError(
            f"{model.name} gave no answer in {describe_time(seconds)}, so the try was stopped. Check that it is "
            "running. If it is only slow, raise the setting try_seconds."
        ) from None
    finally:
        finished.set()


def _tried(case: CaseDetail) -> Tried:
    return Tried(**case.model_dump(), replies=[_said(turn) for turn in case.turns if turn.content is not None])


def _said(turn: Turn) -> str:
    calls = (f"> {call.name} {call.arguments}\n{call.result or ''}".rstrip() for call in turn.calls)
    return "\n".join(filter(None, [turn.content, *calls]))
