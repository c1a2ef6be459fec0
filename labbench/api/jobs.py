"""These routes serve the queue."""

from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from labbench.actions import jobs, machines
from labbench.actions.foreground import Submission
from labbench.actions.jobs import State
from labbench.actions.machines import MachineRecord
from labbench.actions.models import find_confined_model
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, NamedModel, TheLab, UntilShutdown
from labbench.reports.records import JobRecord, Submitted

router = APIRouter(tags=["queue"])

Priority = Annotated[
    int, Field(ge=-1_000_000, le=1_000_000, strict=True, description="A job with a higher one goes first.")
]
_OneMachine = Annotated[str | None, Query(description="Only this machine, and not the whole lab.")]
EXISTING_JOB: dict[int | str, dict[str, Any]] = {200: {"model": Submitted, "description": "The existing job"}}


class NewJob(Body):
    model: NamedModel
    edition: Annotated[str, Field(description="A frozen or bundled edition.", examples=["smoke"])]
    priority: Priority = 0
    machine: Annotated[str | None, Field(description="A machine's name, `any` or `all`.")] = None


class Paused(BaseModel):
    paused: bool


def accepted(response: Response, submissions: Sequence[Submission]) -> Submitted:
    response.status_code = 202 if any(queued for _, queued in submissions) else 200
    return jobs.as_one_record(submissions)


@router.post("/jobs", status_code=202, responses=EXISTING_JOB)
def add_job(lab: TheLab, new: NewJob, response: Response, progress: UntilShutdown) -> Submitted:
    """Queue an official pass. One that is queued, running or done gives 200; a faulted or cancelled one resumes.

    For the machine `all`, the further jobs are in `others`.
    """
    model = find_confined_model(lab, new.model, progress)
    return accepted(
        response, jobs.enqueue(lab, model, new.edition, progress, machine=new.machine, priority=new.priority)
    )


@router.get("/jobs")
def list_jobs(
    lab: TheLab,
    paging: Paging,
    state: Annotated[State | None, Query(description="Only the jobs in this state.")] = None,
) -> Page[JobRecord]:
    """List the jobs, oldest first."""
    return paging.page(jobs.list_jobs(lab, paging.window, state=state))


@router.get("/jobs/{job_id}")
def get_job(lab: TheLab, job_id: int) -> JobRecord:
    """Get a job with its progress, or the reason why it waits."""
    return jobs.get_job(lab, job_id)


@router.post("/jobs/{job_id}/cancel")
def cancel_job(lab: TheLab, job_id: int) -> JobRecord:
    """Cancel a job. A running one stops within two seconds, and its replies stay stored."""
    return jobs.cancel_job(lab, job_id)


@router.post("/jobs/{job_id}/retry", status_code=202)
def retry_job(lab: TheLab, job_id: int) -> JobRecord:
    """Queue a faulted or cancelled job again, or end a job's wait after a fault. It resumes where it was."""
    return jobs.retry_job(lab, job_id)


@router.post("/jobs/{job_id}/dismiss")
def dismiss_job(lab: TheLab, job_id: int) -> JobRecord:
    """Give a faulted job up. It becomes a cancelled one, and keeps its message."""
    return jobs.dismiss_job(lab, job_id)


class JobChange(Body):
    priority: Priority


@router.patch("/jobs/{job_id}")
def change_job(lab: TheLab, job_id: int, change: JobChange) -> JobRecord:
    """Change the priority of a queued or running job."""
    return jobs.set_priority(lab, job_id, change.priority)


@router.post("/queue/pause")
def pause_queue(lab: TheLab, machine: _OneMachine = None) -> Paused:
    """Pause the queue. The running job finishes its current case, frees the device and goes back in the queue."""
    jobs.set_paused(lab, machine, paused=True)
    return Paused(paused=True)


@router.post("/queue/resume")
def resume_queue(lab: TheLab, machine: _OneMachine = None) -> Paused:
    """Let the daemon work the queue again."""
    jobs.set_paused(lab, machine, paused=False)
    return Paused(paused=False)


@router.get("/machines")
def list_machines(lab: TheLab, paging: Paging) -> Page[MachineRecord]:
    """List each device that a worker has served, and whether it is alive. A lab on SQLite has no workers."""
    return paging.page_of_all(machines.list_machines(lab))
