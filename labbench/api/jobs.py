"""Routes of the queue."""

from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from db import jobs
from db.jobs import Job, State
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, NamedModel, TheLab, UntilShutdown, model_named
from labbench.catalog.editions import find_or_freeze_bundled
from labbench.queue import job_queue, placement
from labbench.reports.records import JobRecord, Submitted, job_record, submitted_record

router = APIRouter(tags=["queue"])

Priority = Annotated[int, Field(ge=-1_000_000, le=1_000_000, strict=True, description="Higher goes first.")]
EXISTING_JOB: dict[int | str, dict[str, Any]] = {200: {"model": Submitted, "description": "The existing job"}}


class NewJob(Body):
    model: NamedModel
    edition: Annotated[str, Field(examples=["smoke"])]
    priority: Priority = 0
    machine: Annotated[str | None, Field(description="A machine's name, `any` or `all`.")] = None


class Paused(BaseModel):
    paused: bool


def accepted(response: Response, *submitted: tuple[Job, bool]) -> Submitted:
    response.status_code = 202 if any(queued for _, queued in submitted) else 200
    return submitted_record([job for job, _ in submitted])


@router.post("/jobs", status_code=202, responses=EXISTING_JOB)
def add_job(lab: TheLab, new: NewJob, response: Response, progress: UntilShutdown) -> Submitted:
    """Queue an official pass. One that is queued, running or done gives 200; a faulted or cancelled one resumes."""
    model = model_named(lab, new.model, progress)
    edition = find_or_freeze_bundled(lab, new.edition, progress)
    return accepted(response, *job_queue.submit(lab, model, edition, place=new.machine, priority=new.priority))


@router.get("/jobs")
def list_jobs(lab: TheLab, paging: Paging, state: State | None = None) -> Page[JobRecord]:
    with lab.db.read() as connection:
        found = jobs.listed(connection, state=state, after=paging.after, limit=paging.fetch)
        return paging.by_id(((job.id, job) for job in placement.job_records(lab, connection, found)), lambda job: job)


@router.get("/jobs/{job_id}")
def get_job(lab: TheLab, job_id: int) -> JobRecord:
    job = job_queue.find(lab, job_id)
    with lab.db.read() as connection:
        return placement.job_records(lab, connection, [job])[0]


@router.post("/jobs/{job_id}/cancel")
def cancel_job(lab: TheLab, job_id: int) -> JobRecord:
    """A running job stops within two seconds. Its replies stay stored."""
    return job_record(job_queue.cancel(lab, job_id))


@router.post("/jobs/{job_id}/retry", status_code=202)
def retry_job(lab: TheLab, job_id: int) -> JobRecord:
    """Queue a faulted or cancelled job again, or end a job's wait after a fault. It resumes where it was."""
    return job_record(job_queue.retry(lab, job_id))


@router.post("/jobs/{job_id}/dismiss")
def dismiss_job(lab: TheLab, job_id: int) -> JobRecord:
    """Give a faulted job up. It becomes a cancelled one, and keeps its message."""
    return job_record(job_queue.dismiss(lab, job_id))


class JobChange(Body):
    priority: Priority


@router.patch("/jobs/{job_id}")
def change_job(lab: TheLab, job_id: int, change: JobChange) -> JobRecord:
    return job_record(job_queue.set_priority(lab, job_id, change.priority))


@router.post("/queue/pause")
def pause_queue(lab: TheLab, machine: str | None = None) -> Paused:
    """The running job finishes its current case, frees the device and goes back in the queue."""
    job_queue.set_paused(lab, machine, paused=True)
    return Paused(paused=True)


@router.post("/queue/resume")
def resume_queue(lab: TheLab, machine: str | None = None) -> Paused:
    job_queue.set_paused(lab, machine, paused=False)
    return Paused(paused=False)


@router.get("/machines")
def list_machines(lab: TheLab, paging: Paging) -> Page[placement.MachineRecord]:
    """Each device that a worker has served. A lab on SQLite has no workers."""
    with lab.db.read() as connection:
        return paging.by_position(placement.machine_records(lab, connection), lambda machine: machine)
