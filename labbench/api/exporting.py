"""Routes for private exports. They are kept in the home folder, and a caller never names a path."""

from typing import Annotated

from fastapi import APIRouter, Path
from fastapi.responses import StreamingResponse
from pydantic import Field, StrictBool

from labbench.api.downloads import ZIP_ROUTE, zipped
from labbench.api.requests import Body, TheLab
from labbench.exporting import folder
from labbench.exporting.export import ExportRecord, default_folder, export

router = APIRouter(tags=["exports"])


class NewExport(Body):
    edition: Annotated[str | None, Field(description="Every edition, if left out.")] = None
    no_metadata: StrictBool = False


@router.post("/exports", status_code=201)
def add_export(lab: TheLab, new: NewExport | None = None) -> ExportRecord:
    """The same as `labbench export`. It holds every reply."""
    new = new or NewExport()
    return export(lab, default_folder(lab), new.edition, no_metadata=new.no_metadata)


@router.get("/exports/{id}", **ZIP_ROUTE)
def get_export(lab: TheLab, name: Annotated[str, Path(alias="id")]) -> StreamingResponse:
    """The folder as a zip file."""
    return zipped(folder.find(default_folder(lab), name))
