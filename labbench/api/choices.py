"""These routes serve choices."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field

from labbench.actions import choices
from labbench.actions.editions import find_edition
from labbench.actions.models import find_confined_model
from labbench.api.jobs import Priority
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, NamedModel, TheLab, UntilShutdown
from labbench.reports.choices import Choice
from labbench.views.choice import choice_section
from labbench.views.document import Section

router = APIRouter(tags=["experiments"])


class NewChoice(Body):
    edition: Annotated[str, Field(description="A frozen edition that has practice cases.")]
    models: Annotated[
        list[NamedModel], Field(description="The candidates. Default: the suggested ones that are on the machine.")
    ] = []
    hours: Annotated[float | None, Field(description="The time for it all. Default: no limit.")] = None
    finalists: Annotated[int, Field(description="How many get an official pass.")] = 1
    priority: Priority = 0


@router.post("/choices", status_code=202, responses={200: {"model": Choice, "description": "It is under way or done."}})
def add_choice(lab: TheLab, new: NewChoice, response: Response, progress: UntilShutdown) -> Choice:
    """Race models on an edition's practice cases, and give the winner its official pass. A repeat resumes it."""
    terms, edition = choices.checked_terms(new.hours, new.finalists), find_edition(lab, new.edition)
    named = new.models or [
        model.model for model in choices.suggested(lab, choices.needs_of(lab, edition), confined=True)[0]
    ]
    names = [model if isinstance(model, str) else str(model.get("weights")) for model in named]
    candidates = choices.gather(names, lambda place: find_confined_model(lab, named[place], progress), progress.warn)
    choice, is_queued = choices.queue_choice(lab, candidates, edition, terms, progress, priority=new.priority)
    response.status_code = 202 if is_queued else 200
    return choice


@router.get("/choices")
def list_choices(lab: TheLab, paging: Paging, edition: str) -> Page[Choice]:
    """List the choices on an `edition`."""
    return paging.page(choices.list_choices(lab, edition, paging.window))


@router.get("/choices/{choice_id}")
def get_choice(lab: TheLab, choice_id: int) -> Choice:
    """Get a choice as it stands, as `labbench choose --json` gives it."""
    return choices.get_choice(lab, choice_id)


@router.get("/dashboard/choice", tags=["dashboard"])
def get_choice_view(lab: TheLab, choice: int) -> Sequence[Section]:
    """Get the race of the `choice` with this id, ready to draw."""
    return [choice_section(choices.get_choice(lab, choice))]
