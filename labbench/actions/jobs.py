"""Put official passes in the queue, and steer it."""

from collections.abc import Sequence
from typing import NamedTuple

from db import jobs
from db.jobs import Job
from db.jobs import State as State
from db.models import Model
from labbench.actions.window import EVERYTHING, Window
from labbench.base.progress import Progress
from labbench.catalog.editions import find_or_freeze_bundled
from labbench.lab import Lab
from labbench.queue import job_queue, placement
from labbench.reports.records import JobRecord, Submitted, job_record, submitted_record


class Queued(NamedTuple):
    job: JobRecord
    is_new: bool
    """False if the job was queued, running or done already."""


def queued_records(submissions: Sequence[tuple[Job, bool]]) -> list[Queued]:
    return [Queued(job_record(job), is_new) for job, is_new in submissions]


def as_one_record(submissions: Sequence[tuple[Job, bool]]) -> Submitted:
    return submitted_record([job for job, _ in submissions])


def enqueue(
    lab: Lab,
    model: Model,
    edition: str,
    progress: Progress | None = None,
    *,
    machine: str | None = None,
    priority: int = 0,
    memory_limit_mib: int | None = None,
) -> list[tuple[Job, bool]]:
    """`machine` is a name, `any` or `all`. Only the last can give several jobs."""
    frozen = find_or_freeze_bundled(lab, edition, progress)
    return job_queue.submit(lab, model, frozen, place=machine, priority=priority, memory_limit_mib=memory_limit_mib)


def list_jobs(lab: Lab, window: Window = EVERYTHING, *, state: State | None = None) -> dict[int, JobRecord]:
    with lab.db.read() as connection:
        listed = jobs.listed(connection, state=state, after=window.after, limit=window.limit)
        return {record.id: record for record in placement.job_records(lab, connection, listed)}


def recover_abandoned(lab: Lab) -> None:
    """Put back the running jobs whose process has died, as a daemon does by itself."""
    job_queue.recover_abandoned(lab)


def get_job(lab: Lab, job_id: int) -> JobRecord:
    job = job_queue.find(lab, job_id)
    with lab.db.read() as connection:
        return placement.job_records(lab, connection, [job])[0]


def cancel_job(lab: Lab, job_id: int) -> JobRecord:
    return job_record(job_queue.cancel(lab, job_id))


def retry_job(lab: Lab, job_id: int) -> JobRecord:
    return job_record(job_queue.retry(lab, job_id))


def dismiss_job(lab: Lab, job_id: int) -> JobRecord:
    return job_record(job_queue.dismiss(lab, job_id))


def set_priority(lab: Lab, job_id: int, priority: int) -> JobRecord:
    return job_record(job_queue.set_priority(lab, job_id, priority))


def set_paused(lab: Lab, machine: str | None, *, paused: bool) -> None:
    job_queue.set_paused(lab, machine, paused=paused)
