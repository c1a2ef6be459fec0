"""Routes for tunings."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field, JsonValue

from db import jobs
from db.jobs import Job
from labbench.api.jobs import EXISTING_JOB, Priority, accepted
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, NamedModel, TheLab, UntilShutdown, as_download, model_named
from labbench.base.errors import NotFoundError
from labbench.catalog.editions import find_edition
from labbench.experiments.diagnostics import read_changes
from labbench.experiments.tuning import submit_tuning
from labbench.queue import job_queue
from labbench.reports.records import Submitted
from labbench.reports.tuning import Tuning, tuning_record
from labbench.runs.tuning import previous_trial
from labbench.views.document import Section
from labbench.views.tuning import settings_file, tuning_section

router = APIRouter(tags=["experiments"])


class NewTuning(Body):
    model: NamedModel
    edition: str
    tries: Annotated[
        list[str] | dict[str, JsonValue], Field(alias="try", description="Settings to try too, each as KEY=VALUE.")
    ] = []
    priority: Priority = 0


@router.post("/tunings", status_code=202, responses=EXISTING_JOB)
def add_tuning(lab: TheLab, new: NewTuning, response: Response, progress: UntilShutdown) -> Submitted:
    """The job is that of the first trial, and its id is the tuning's."""
    tries = read_changes(new.tries) if isinstance(new.tries, list) else list(new.tries.items())
    model, edition = model_named(lab, new.model, progress), find_edition(lab, new.edition)
    return accepted(response, submit_tuning(lab, model, edition, tries, progress, priority=new.priority))


@router.get("/tunings")
def list_tunings(lab: TheLab, paging: Paging, edition: str) -> Page[Tuning]:
    found = find_edition(lab, edition)
    with lab.db.read() as connection:
        firsts = (
            (job.id, job) for job in jobs.of_edition(connection, found.id) if _is_first(job) and job.id > paging.after
        )
        return paging.by_id(firsts, lambda job: tuning_record(connection, job))


@router.get("/tunings/{tuning_id}")
def get_tuning(lab: TheLab, tuning_id: int) -> Tuning:
    """The same as `labbench tune --json`."""
    if not _is_first(first := job_queue.find(lab, tuning_id)):
        raise NotFoundError(f"Job {tuning_id} is not the first trial of a tuning.")
    with lab.db.read() as connection:
        return tuning_record(connection, first)


@router.get(
    "/tunings/{tuning_id}/settings", response_class=Response, responses={200: {"content": {"application/toml": {}}}}
)
def get_tuned_settings(lab: TheLab, tuning_id: int) -> Response:
    return as_download(settings_file(get_tuning(lab, tuning_id)).encode(), "best.toml", "application/toml")


@router.get("/dashboard/tuning", tags=["dashboard"])
def get_tuning_view(lab: TheLab, tuning: int) -> Sequence[Section]:
    return [tuning_section(get_tuning(lab, tuning))]


def _is_first(job: Job) -> bool:
    return job.kind == "trial" and previous_trial(job) is None
