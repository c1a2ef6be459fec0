"""A tuning's trials, and the best settings so far."""

from itertools import takewhile
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, jobs, runs
from db.jobs import Job, State
from labbench.base.text import Printable
from labbench.reports.costs import ratio, summed
from labbench.runs.racing import Standing
from labbench.runs.tuning import Trial, case_results, previous_trial


class TrialRecord(BaseModel):
    change: Printable
    """From the best settings before it."""
    cases: int
    correct: int
    seconds: float | None
    corrected: int | None
    """Of those cases, beside the best before it."""
    broken: int | None
    standing: Standing | None
    """Null for the first, and for one that is not done."""
    kept: bool
    did_not_reason: bool
    """It turned reasoning on, and no reply had any."""
    state: State
    message: Printable | None
    job: int
    run: str | None


class Tuning(BaseModel):
    id: int
    """That of its first job."""
    model: str
    edition: str
    practice_cases: int
    finished: bool
    settings: dict[str, Any]
    """The best so far, as a settings file has them."""
    trials: list[TrialRecord]


def chain_from(connection: Connection, first: Job) -> list[Job]:
    """A trial that was repeated may have a newer follower, which then counts."""
    following = {
        previous_trial(job): job for job in jobs.of_edition(connection, first.edition_id) if job.kind == "trial"
    }
    found = [jobs.one(connection, first.id)]
    while found[-1].id in following:
        found.append(following[found[-1].id])
    return found


def tuning_record(connection: Connection, first: Job) -> Tuning:
    found, edition = chain_from(connection, first), editions.get(connection, first.edition_id)
    last = Trial.model_validate(found[-1].variation)
    last_kept = last.best_after(connection, found[-1])
    # What a later trial was raced against has been kept, by the rule of its day.
    kept = {Trial.model_validate(job.variation).against for job in found[1:]}
    kept |= {last_kept.id} if last_kept else set()
    trials = [_trial(connection, job, edition.amendment, is_kept=job.id in kept) for job in found]
    # Settings that were answered for a while are not what failed, so the server has, and may be back.
    failed = list(takewhile(lambda each: each.state == "faulted", reversed(trials)))
    is_refused = bool(failed) and last.is_last and not any(each.cases for each in failed)
    return Tuning(
        id=first.id,
        model=first.model_name,
        edition=edition.name,
        practice_cases=sum(each.practice_cases for each in editions.listings(connection, edition)),
        finished=found[-1].state == "done" or is_refused,
        settings=(last_kept or first).source.model_dump(),
        trials=trials,
    )


def _trial(connection: Connection, job: Job, amendment: int, *, is_kept: bool) -> TrialRecord:
    trial, run = Trial.model_validate(job.variation), jobs.standing_run(connection, job)
    found, race = case_results(connection, run) if run else {}, trial.race(connection)
    measured = [each.measures for each in runs.totals_of(connection, run, amendment).values()] if run else []
    corrected, broken = race.changes(found) if race else (None, None)
    return TrialRecord(
        change=trial.change,
        cases=len(found),
        correct=sum(each.is_correct for each in found.values()),
        seconds=ratio(summed([each.wall_seconds for each in measured]), 1),
        corrected=corrected,
        broken=broken,
        standing=race.standing(found) if race and job.state == "done" else None,
        kept=is_kept,
        did_not_reason=bool(found) and trial.turns_reasoning_on and not any(each.reasoned for each in measured),
        state=job.state,
        message=job.message,
        job=job.id,
        run=job.run_name,
    )
