"""These routes keep files for a batch or an audit, and list all uploads."""

from typing import Annotated

from fastapi import APIRouter, File, UploadFile

from labbench.actions import stored_uploads
from labbench.actions.stored_uploads import StoredUpload
from labbench.api.paging import Page, Paging
from labbench.api.requests import TheLab

router = APIRouter(tags=["families"])


@router.post("/uploads", status_code=201)
def add_upload(
    lab: TheLab, file: Annotated[list[UploadFile], File(description="One file, or up to 1,000 that belong together.")]
) -> StoredUpload:
    """Keep files without reading them. POST /batches and POST /audits take the `upload`."""
    return stored_uploads.store_files(lab, [(one.filename or "", one.file) for one in file])


@router.get("/uploads")
def list_uploads(lab: TheLab, paging: Paging) -> Page[StoredUpload]:
    """List the uploads that the lab keeps, the last used first. DELETE /families/{upload} forgets one."""
    return paging.page_of_all(stored_uploads.list_stored(lab))
