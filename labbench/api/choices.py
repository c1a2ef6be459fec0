"""These routes serve choices."""

from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import Field

from labbench.actions import choices
from labbench.actions.editions import find_edition
from labbench.api.jobs import Priority
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, NamedModel, TheLab, UntilShutdown
from labbench.reports.choices import Choice
from labbench.views.choice import choice_section
from labbench.views.document import Section

router = APIRouter(tags=["experiments"])

_NOTHING_QUEUED: dict[int | str, dict[str, Any]] = {200: {"model": Choice, "description": "It is under way or done."}}


class Race(Body):
    models: Annotated[list[NamedModel], Field(description="The candidates. The classifier joins if it can.")] = []
    hours: Annotated[float | None, Field(description="The time for it all. Default: no limit.")] = None
    finalists: Annotated[int, Field(description="How many get an official pass.")] = 1


class NewChoice(Race):
    edition: Annotated[str, Field(description="A frozen edition that has practice cases.")]
    suggested: Annotated[bool, Field(description="Without `models`, take the suggested ones on the machine.")] = True
    priority: Priority = 0


@router.post("/choices", status_code=202, responses=_NOTHING_QUEUED)
def add_choice(lab: TheLab, new: NewChoice, response: Response, progress: UntilShutdown) -> Choice:
    """Race models on an edition's practice cases, and give the winner its official pass. A repeat resumes it."""
    terms, edition = choices.checked_terms(new.hours, new.finalists), find_edition(lab, new.edition)
    named = new.models
    if new.suggested and not named:
        named = [model.model for model in choices.suggested(lab, choices.needs_of(lab, edition), confined=True)[0]]
    candidates = choices.gather_confined(lab, named, progress)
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


@router.post("/choices/{choice_id}/cancel")
def cancel_choice(lab: TheLab, choice_id: int) -> Choice:
    """Stop a choice. It is `running` until its job has heard, and its replies stay stored."""
    return choices.cancel_choice(lab, choice_id)


@router.post("/choices/{choice_id}/resume", status_code=202, responses=_NOTHING_QUEUED)
def resume_choice(lab: TheLab, choice_id: int, response: Response) -> Choice:
    """Go on with a choice that has stopped, with the time that it has left."""
    choice, is_queued = choices.resume_choice(lab, choice_id)
    response.status_code = 202 if is_queued else 200
    return choice


@router.get("/editions/{name}/prospect")
def get_prospect(lab: TheLab, name: str) -> choices.Prospect:
    """Say what a choice on this edition would ask of its candidates, and whether the classifier would enter."""
    return choices.prospect_of(lab, find_edition(lab, name))


@router.get("/dashboard/choice", tags=["dashboard"])
def get_choice_view(lab: TheLab, choice: int) -> Sequence[Section]:
    """Get the race of the `choice` with this id, ready to draw."""
    return [choice_section(choices.get_choice(lab, choice))]
