"""These routes serve audits, and the editions that are learnt from them."""

from typing import Annotated

from fastapi import APIRouter, Request, Response
from pydantic import Field

from labbench.actions import audits, uploads
from labbench.actions.audits import Audited, Learnt
from labbench.api.paging import Page
from labbench.api.requests import Body, NewLabels, TheLab
from labbench.api.upload_work import TheUploadWork
from labbench.reports.audits import Audit

router = APIRouter(tags=["batches"])


class NewAudit(Body):
    table: Annotated[str, Field(description="An `upload` from POST /uploads, or an `id` from POST /families.")]
    learn: Annotated[bool, Field(description="Also freeze the next edition, unless a row is `unread`.")] = False
    new_labels: NewLabels = []
    encoding: Annotated[str | None, Field(max_length=40, description="Of a text file, if it cannot be told.")] = None


@router.post("/audits", response_model=Audited)
def add_audit(lab: TheLab, work: TheUploadWork, request: Request, new: NewAudit) -> Response:
    """Give a batch's table back with a person's answers. Each row is stored, or else listed under `unread`."""
    uploads.find_upload(lab, new.table)
    return work.answer(request, 200, "audit", upload=new.table, **new.model_dump(exclude={"table"}))


@router.get("/batches/{name}/audit")
def get_batch_audit(lab: TheLab, name: str) -> Audit:
    """Tell whether the promise holds for a batch's run, with the counts of each batch of its task."""
    return audits.get_batch_audit(lab, name)


@router.get("/runs/{run}/audits")
def list_run_audits(lab: TheLab, run: str) -> Page[Audit]:
    """List the audits of each family of an official run, batch by batch. They include those of earlier runs."""
    return Page(items=audits.list_run_audits(lab, run), next=None)


@router.post("/batches/{name}/learning", response_model=Learnt)
def learn_from_batch(lab: TheLab, work: TheUploadWork, request: Request, name: str) -> Response:
    """Freeze the next edition from what people have answered, as `labbench audit --learn` does."""
    audits.get_batch_audit(lab, name)
    return work.answer(request, 200, "learn", name=name)
