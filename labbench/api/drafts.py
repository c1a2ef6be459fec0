"""These routes serve drafts."""

from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import Field

from labbench.actions import drafts, uploads
from labbench.actions.models import find_confined_model
from labbench.api.families import Reading
from labbench.api.jobs import Priority
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, CaseId, NamedModel, TableForm, TheLab, UntilShutdown, as_download
from labbench.api.upload_work import TheUploadWork
from labbench.reports.drafts import DraftedCase, DraftRecord, WholeDraftedCase
from labbench.reports.records import Submitted

router = APIRouter(tags=["experiments"])


class NewDraft(Body):
    family: Annotated[str, Field(description="An `id` or an `upload` from POST /families, also from its 422.")]
    models: Annotated[list[NamedModel], Field(min_length=1, max_length=10, description="Each proposes every answer.")]
    fields: Annotated[
        list[Annotated[str, Field(min_length=1, max_length=100)]],
        Field(max_length=100, description="The fields to ask for, beside the table's own."),
    ] = []
    reading: Annotated[Reading, Field(description="How to read the upload, as for POST /families.")] = Reading()
    blind: Annotated[float, Field(ge=0, lt=1, description="The share that is left blank, for a person alone.")] = 0
    priority: Priority = 0


class Confirmation(Body):
    id: Annotated[str, Field(description="The case's id.")]
    values: Annotated[dict[str, str] | None, Field(description="By field. Null takes the confirmation back.")]
    revision: Annotated[
        int | None, Field(ge=0, lt=2**31, description="The case's, as it was read. Needed to replace an answer.")
    ] = None


@router.post("/drafts", status_code=202, response_model=Submitted)
def add_draft(lab: TheLab, work: TheUploadWork, request: Request, new: NewDraft, progress: UntilShutdown) -> Response:
    """Have models propose an upload's missing answers. Each gets a job, whose `edition` is the draft's name."""
    uploads.find_upload(lab, new.family)
    models = [find_confined_model(lab, named, progress) for named in new.models]
    cases = {"upload": new.family, "options": new.reading.options(), "fields": new.fields, "blind": new.blind}
    return work.answer(request, 202, "draft", is_patient=True, **cases, models=models, priority=new.priority)


@router.get("/drafts")
def list_drafts(lab: TheLab, paging: Paging) -> Page[DraftRecord]:
    """List the drafts, oldest first."""
    return paging.page(drafts.list_drafts(lab, paging.window))


@router.get("/drafts/{name}")
def get_draft(lab: TheLab, name: str) -> DraftRecord:
    """Get a draft's state and jobs, and how many of its cases are confirmed."""
    return drafts.get_draft(lab, name)


@router.get("/drafts/{name}/cases")
def list_drafted_cases(lab: TheLab, name: str, paging: Paging) -> Page[DraftedCase]:
    """List the proposed answers, disagreements first. A model whose job is not done has no say yet."""
    return paging.page(drafts.list_drafted_cases(lab, name, paging.window))


@router.get("/drafts/{name}/case")
def get_drafted_case(lab: TheLab, name: str, case: CaseId) -> WholeDraftedCase:
    """Get one case with its prompt, and what each model proposed."""
    return drafts.get_drafted_case(lab, name, case)


@router.post("/drafts/{name}/confirmations")
def add_confirmation(lab: TheLab, name: str, new: Confirmation) -> DraftedCase:
    """Confirm a case's answer, as a person typed it. It is refused with 409 if that would undo another's unseen."""
    return drafts.confirm_case(lab, name, new.id, new.values, new.revision)


@router.get("/drafts/{name}/table", response_class=Response, responses={200: {"content": {"*/*": {}}}})
def get_draft_table(lab: TheLab, name: str, form: TableForm = "xlsx") -> Response:
    """Download the table of `labbench draft`, in a zip if it has attachments. POST /families takes either."""
    return as_download(drafts.get_draft_table(lab, name, form))
