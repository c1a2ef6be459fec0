"""Routes for publications. Where they are kept and which key signs them is the machine's business, not a caller's."""

from typing import Annotated

from fastapi import APIRouter, Path
from fastapi.responses import StreamingResponse

from labbench import catalog
from labbench.api.downloads import ZIP_ROUTE, zipped
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, TheLab
from labbench.publishing import shelf
from labbench.publishing.shelf import PublicationRecord

router = APIRouter(tags=["publications"])


class NewPublication(Body):
    no_metadata: bool = False


@router.post("/editions/{name}/publications", status_code=201)
def add_publication(lab: TheLab, name: str, new: NewPublication | None = None) -> PublicationRecord:
    """Signed if the machine has the setting `signing_key`."""
    return shelf.add(lab, catalog.find(lab, name), no_metadata=new is not None and new.no_metadata)


@router.get("/publications")
def list_publications(lab: TheLab, paging: Paging) -> Page[PublicationRecord]:
    """Oldest first. `ok` says whether each still verifies."""
    return paging.by_position(shelf.listed(lab), shelf.record)


@router.get("/publications/{id}", **ZIP_ROUTE)
def get_publication(lab: TheLab, name: Annotated[str, Path(alias="id")]) -> StreamingResponse:
    """The folder as a zip file; 409 if it no longer verifies."""
    return zipped(shelf.verified(lab, name))
