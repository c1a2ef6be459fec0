"""These routes serve batches."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from labbench.actions import batches, uploads
from labbench.api.families import Reading
from labbench.api.jobs import Priority
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, NewLabels, TableForm, TheLab, as_download
from labbench.api.upload_work import TheUploadWork
from labbench.reports.batches import BatchRecord, ItemRecord

router = APIRouter(tags=["batches"])

_A_FILE: dict[int | str, dict[str, object]] = {200: {"content": {"*/*": {}}}}


class NewBatch(Body):
    run: Annotated[str, Field(max_length=100, description="An official run, such as official-12.")]
    items: Annotated[str, Field(description="An `upload` from POST /uploads, or an `id` from POST /families.")]
    family: Annotated[str | None, Field(max_length=100, description="Needed if the run has several.")] = None
    audit: Annotated[
        int | None, Field(ge=0, le=10**6, description=f"The size of the sample. Default: {batches.USUAL_SAMPLE}.")
    ] = None
    reading: Annotated[Reading, Field(description="How to read the upload, if not as the family's table.")] = Reading()
    priority: Priority = 0


class ItemConfirmation(Body):
    item: Annotated[int, Field(description="The item's number.")]
    revision: Annotated[int, Field(ge=0, lt=2**31, description="The item's `revision`, as it was read.")]
    values: Annotated[
        dict[str, str] | None,
        Field(description="By field. One that is left out stays as shown. Null takes the confirmation back."),
    ]
    new_labels: NewLabels = []


@router.post("/batches", status_code=202, response_model=BatchRecord)
def add_batch(lab: TheLab, work: TheUploadWork, request: Request, new: NewBatch) -> Response:
    """Have an official run's model answer an upload's items. The same items under the same run are one batch."""
    uploads.find_upload(lab, new.items)
    asked = new.model_dump(include={"run", "family", "audit", "priority"})
    return work.answer(request, 202, "batch", is_patient=True, upload=new.items, options=new.reading.options(), **asked)


@router.get("/batches")
def list_batches(lab: TheLab, paging: Paging) -> Page[BatchRecord]:
    """List the batches, oldest first."""
    return paging.page(batches.list_batches(lab, paging.window))


@router.get("/batches/{name}")
def get_batch(lab: TheLab, name: str) -> BatchRecord:
    """Get a batch's job, and how many of its items have each status under the advice as it is now."""
    return batches.get_batch(lab, name)


@router.get("/batches/{name}/items")
def list_items(
    lab: TheLab,
    name: str,
    paging: Paging,
    status: Annotated[Literal["automatic", "review", "audit"] | None, Query(description="Only these.")] = None,
    confirmed: Annotated[bool | None, Query(description="Only those that a person has answered, or has not.")] = None,
) -> Page[ItemRecord]:
    """List the items in their order. An audit item shows nothing of the model's answer until a person has answered."""
    return paging.page(batches.list_items(lab, name, paging.window, status=status, is_confirmed=confirmed))


@router.post("/batches/{name}/confirmations")
def add_item_confirmation(lab: TheLab, name: str, new: ItemConfirmation) -> ItemRecord:
    """Store a person's answer, as they typed it. It is refused with 409 if the item has changed since it was read."""
    return batches.confirm_item(lab, name, new.item, new.values, new.revision, new.new_labels)


@router.get("/batches/{name}/table", response_class=Response, responses=_A_FILE)
def get_batch_table(lab: TheLab, name: str, form: TableForm = "xlsx") -> Response:
    """Download the table of `labbench apply`. It is refused with 409 until every item has been asked."""
    return as_download(batches.get_batch_table(lab, name, form))
