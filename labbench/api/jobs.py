"""Routes of the queue."""

from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from db import jobs
from db.jobs import Job, State
from labbench import catalog, queue
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, NamedModel, TheLab, UntilShutdown, model_named
from labbench.reports.records import JobRecord, job_record

router = APIRouter(tags=["queue"])

Priority = Annotated[int, Field(ge=-1_000_000, le=1_000_000, strict=True, description="Higher goes first.")]
EXISTING_JOB: dict[int | str, dict[str, Any]] = {200: {"model": JobRecord, "description": "The existing job"}}


class NewJob(Body):
    model: NamedModel
    edition: Annotated[str, Field(examples=["smoke"])]
    priority: Priority = 0


class Paused(BaseModel):
    paused: bool


def accepted(response: Response, submitted: tuple[Job, bool]) -> JobRecord:
    job, queued = submitted
    response.status_code = 202 if queued else 200
    return job_record(job)


@router.post("/jobs", status_code=202, responses=EXISTING_JOB)
def add_job(lab: TheLab, new: NewJob, response: Response, progress: UntilShutdown) -> JobRecord:
    """Queue an official pass. One that is queued, running or done gives 200; a faulted or cancelled one resumes."""
    model = model_named(lab, new.model, progress)
    edition = catalog.find_or_freeze_bundled(lab, new.edition, progress)
    return accepted(response, queue.submit(lab, model, edition, priority=new.priority))


@router.get("/jobs")
def list_jobs(lab: TheLab, paging: Paging, state: State | None = None) -> Page[JobRecord]:
    with lab.db.read() as connection:
        found = jobs.listed(connection, state=state, after=paging.after, limit=paging.fetch)
    return paging.by_id(((job.id, job) for job in found), job_record)


@router.get("/jobs/{job_id}")
def get_job(lab: TheLab, job_id: int) -> JobRecord:
    return job_record(queue.find(lab, job_id))


@router.post("/jobs/{job_id}/cancel")
def cancel_job(lab: TheLab, job_id: int) -> JobRecord:
    """A running job stops within two seconds. Its replies stay stored."""
    return job_record(queue.cancel(lab, job_id))


@router.post("/queue/pause")
def pause_queue(lab: TheLab) -> Paused:
    """The running job finishes the case in hand, frees the device and goes back in the queue."""
    queue.set_paused(lab, paused=True)
    return Paused(paused=True)


@router.post("/queue/resume")
def resume_queue(lab: TheLab) -> Paused:
    queue.set_paused(lab, paused=False)
    return Paused(paused=False)
