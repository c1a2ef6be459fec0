"""Void a run: it stays listed, counts no more, and frees its place for a new pass."""

from sqlalchemy import Connection

from db import editions, jobs, reopening, runs
from db.jobs import Job
from db.runs import Run
from labbench.base.errors import BadInputError, ConflictError, Step
from labbench.lab import Lab
from labbench.reports.cases import find_run
from labbench.reports.run_records import RunRecord, run_record


def void_run(lab: Lab, name: str, reason: str) -> RunRecord:
    if not reason.strip():
        raise BadInputError("Say why the run is void. The reason is shown wherever the run is listed.")
    with lab.db.write() as connection:
        running = jobs.hold_editions(connection, [find_run(connection, name).edition_id])
        run = find_run(connection, name)
        if run.void_reason is not None:
            raise ConflictError(f"{run.name} is void already. {run.void_reason}")
        for job in running:
            if job.run_name == run.name:
                raise ConflictError(
                    f"Job {job.id} is still making {run.name}. Stop it first.", Step("cancel_job", job.id)
                )
        for job in jobs.active(connection):
            if job.state == "running" and _may_reuse(connection, job, run):
                raise ConflictError(
                    f"Job {job.id} may be reusing replies of {run.name}. Stop it first.", Step("cancel_job", job.id)
                )
        runs.void(connection, run, reason.strip())
        reopening.reopen_cases(connection)
        return run_record(connection, find_run(connection, name), lab.tariff)


def _may_reuse(connection: Connection, job: Job, run: Run) -> bool:
    is_same_pass = (job.kind, job.model_hash, job.machine_id) == ("official", run.model_hash, run.machine_id)
    is_dated = any(editions.get(connection, subject.edition_id).base for subject in (job, run))
    return run.kind == "official" and is_same_pass and not is_dated


def reopened_cases(run: RunRecord) -> list[str]:
    """Give the notes on which cases must be asked again, since they had reused this void run's replies."""
    return [note.text for note in run.notes if note.kind == reopening.REOPENED]
