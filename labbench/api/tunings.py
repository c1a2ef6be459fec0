"""These routes serve tunings."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field, JsonValue

from labbench.actions import tunings
from labbench.actions.download import Download
from labbench.actions.editions import find_edition
from labbench.actions.follow_ups import read_changes
from labbench.actions.models import find_confined_model
from labbench.api.jobs import EXISTING_JOB, Priority, accepted
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, NamedModel, TheLab, UntilShutdown, as_download
from labbench.reports.records import Submitted
from labbench.reports.tuning import Tuning
from labbench.views.document import Section
from labbench.views.tuning import settings_file, tuning_section

router = APIRouter(tags=["experiments"])


class NewTuning(Body):
    model: NamedModel
    edition: Annotated[str, Field(description="A frozen edition that has practice cases.")]
    tries: Annotated[
        list[str] | dict[str, JsonValue], Field(alias="try", description="Settings to try too, each as KEY=VALUE.")
    ] = []
    priority: Priority = 0


@router.post("/tunings", status_code=202, responses=EXISTING_JOB)
def add_tuning(lab: TheLab, new: NewTuning, response: Response, progress: UntilShutdown) -> Submitted:
    """Try settings on an edition's practice cases. The job is that of the first trial, and its id is the tuning's."""
    tries = read_changes(new.tries) if isinstance(new.tries, list) else list(new.tries.items())
    model, edition = find_confined_model(lab, new.model, progress), find_edition(lab, new.edition)
    return accepted(response, [tunings.queue_tuning(lab, model, edition, tries, progress, priority=new.priority)])


@router.get("/tunings")
def list_tunings(lab: TheLab, paging: Paging, edition: str) -> Page[Tuning]:
    """List the tunings on an `edition`."""
    listed = tunings.list_tunings(lab, edition, after=paging.window.after, limit=paging.window.limit)
    return paging.page({tuning.id: tuning for tuning in listed})


@router.get("/tunings/{tuning_id}")
def get_tuning(lab: TheLab, tuning_id: int) -> Tuning:
    """Get a tuning's trials and its best settings so far, as `labbench tune --json` gives them."""
    return tunings.get_tuning(lab, tuning_id)


@router.get(
    "/tunings/{tuning_id}/settings", response_class=Response, responses={200: {"content": {"application/toml": {}}}}
)
def get_tuned_settings(lab: TheLab, tuning_id: int) -> Response:
    """Download the best settings so far, as a settings file."""
    return as_download(Download("best.toml", settings_file(tunings.get_tuning(lab, tuning_id)).encode()))


@router.get("/dashboard/tuning", tags=["dashboard"])
def get_tuning_view(lab: TheLab, tuning: int) -> Sequence[Section]:
    """Get the trials of the `tuning` with this id, ready to draw."""
    return [tuning_section(tunings.get_tuning(lab, tuning))]
