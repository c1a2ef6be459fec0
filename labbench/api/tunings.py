"""Routes for tunings."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field, JsonValue

from labbench.actions import tunings
from labbench.api.jobs import EXISTING_JOB, Priority, accepted
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, NamedModel, TheLab, UntilShutdown, as_download, model_named
from labbench.catalog.editions import find_edition
from labbench.experiments.diagnostics import read_changes
from labbench.reports.records import Submitted
from labbench.reports.tuning import Tuning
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
    return accepted(response, tunings.queue_tuning(lab, model, edition, tries, progress, priority=new.priority))


@router.get("/tunings")
def list_tunings(lab: TheLab, paging: Paging, edition: str) -> Page[Tuning]:
    listed = tunings.list_tunings(lab, edition, after=paging.after, limit=paging.fetch)
    return paging.by_id(((tuning.id, tuning) for tuning in listed), lambda tuning: tuning)


@router.get("/tunings/{tuning_id}")
def get_tuning(lab: TheLab, tuning_id: int) -> Tuning:
    """The same as `labbench tune --json`."""
    return tunings.get_tuning(lab, tuning_id)


@router.get(
    "/tunings/{tuning_id}/settings", response_class=Response, responses={200: {"content": {"application/toml": {}}}}
)
def get_tuned_settings(lab: TheLab, tuning_id: int) -> Response:
    return as_download(settings_file(get_tuning(lab, tuning_id)).encode(), "best.toml", "application/toml")


@router.get("/dashboard/tuning", tags=["dashboard"])
def get_tuning_view(lab: TheLab, tuning: int) -> Sequence[Section]:
    return [tuning_section(get_tuning(lab, tuning))]
