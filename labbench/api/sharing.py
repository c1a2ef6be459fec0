"""These routes serve exports and publications. Both are kept in the home folder, and a caller never names a path."""

import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Response
from fastapi import Path as PathParameter
from fastapi.responses import StreamingResponse
from pydantic import Field, StrictBool

from labbench.actions import sharing
from labbench.actions.sharing import ExportRecord, PublicationRecord
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, TheLab, UntilShutdown, as_download

_ZIP = "application/zip"
_CHUNK_BYTES = 1 << 20

_ZIP_ROUTE: dict[str, Any] = {"response_class": StreamingResponse, "responses": {200: {"content": {_ZIP: {}}}}}


router = APIRouter(tags=["sharing"])


def _zipped(folder: Path) -> StreamingResponse:
    headers = {"Content-Disposition": f'attachment; filename="{folder.name}.zip"'}
    return StreamingResponse(_chunks(folder), media_type=_ZIP, headers=headers)


def _chunks(folder: Path) -> Iterator[bytes]:
    """Build the zip in a nameless file, since an export's replies may not fit in memory."""
    with tempfile.TemporaryFile(dir=folder.parent) as archive:
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as opened:
            for file in sorted(path for path in folder.rglob("*") if not path.is_symlink()):
                opened.write(file, file.relative_to(folder.parent))
        archive.seek(0)
        while chunk := archive.read(_CHUNK_BYTES):
            yield chunk


class NewExport(Body):
    edition: Annotated[str | None, Field(description="Every edition, if left out.")] = None
    no_metadata: Annotated[StrictBool, Field(description="Leave out the record of versions and platform.")] = False


@router.post("/exports", status_code=201)
def add_export(lab: TheLab, new: NewExport | None = None) -> ExportRecord:
    """Export results and every reply into the home folder, as `labbench export` does."""
    new = new or NewExport()
    record, _ = sharing.export(lab, new.edition, no_metadata=new.no_metadata)
    return record


@router.get("/exports/{id}", **_ZIP_ROUTE)
def get_export(lab: TheLab, name: Annotated[str, PathParameter(alias="id")]) -> StreamingResponse:
    """Download an export as a zip file."""
    return _zipped(sharing.find_export(lab, name))


class NewPublication(Body):
    no_metadata: Annotated[bool, Field(description="Leave out versions, platform and time.")] = False


@router.post("/editions/{name}/publications", status_code=201)
def add_publication(lab: TheLab, name: str, new: NewPublication | None = None) -> PublicationRecord:
    """Write a sealed site into the home folder. It is signed if the machine has the setting `signing_key`."""
    return sharing.publish_at_home(lab, name, no_metadata=new is not None and new.no_metadata)


@router.get("/publications")
def list_publications(lab: TheLab, paging: Paging) -> Page[PublicationRecord]:
    """List the publications, oldest first. `ok` says whether each still verifies."""
    return paging.page(sharing.list_publications(lab, paging.window))


@router.get("/publications/{id}", **_ZIP_ROUTE)
def get_publication(lab: TheLab, name: Annotated[str, PathParameter(alias="id")]) -> StreamingResponse:
    """Download a publication as a zip file. 409 if it no longer verifies."""
    return _zipped(sharing.find_publication(lab, name))


@router.get("/runs/{run}/recipe", **_ZIP_ROUTE)
def get_recipe(lab: TheLab, run: str, progress: UntilShutdown, family: str | None = None) -> Response:
    """Download the folder of `labbench recipe` as a zip file. If the run has several families, name the `family`."""
    return as_download(sharing.get_recipe(lab, run, family, progress))
