"""Routes for exports and publications. Both are kept in the home folder, and a caller never names a path."""

import io
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Response
from fastapi import Path as PathParameter
from fastapi.responses import StreamingResponse
from pydantic import Field, StrictBool

from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, TheLab, UntilShutdown, as_download
from labbench.catalog.editions import find_edition
from labbench.sharing.export import folder
from labbench.sharing.export.files import ExportRecord, default_folder, export
from labbench.sharing.publication import stored
from labbench.sharing.publication.stored import PublicationRecord
from labbench.sharing.recipe.folder import recipe_files

_ZIP = "application/zip"
_CHUNK_BYTES = 1 << 20

_ZIP_ROUTE: dict[str, Any] = {"response_class": StreamingResponse, "responses": {200: {"content": {_ZIP: {}}}}}


router = APIRouter(tags=["sharing"])


def _zipped(folder: Path) -> StreamingResponse:
    headers = {"Content-Disposition": f'attachment; filename="{folder.name}.zip"'}
    return StreamingResponse(_chunks(folder), media_type=_ZIP, headers=headers)


def _chunks(folder: Path) -> Iterator[bytes]:
    """Built in a nameless file, since an export's replies may not fit in memory."""
    with tempfile.TemporaryFile(dir=folder.parent) as archive:
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as opened:
            for file in sorted(each for each in folder.rglob("*") if not each.is_symlink()):
                opened.write(file, file.relative_to(folder.parent))
        archive.seek(0)
        while chunk := archive.read(_CHUNK_BYTES):
            yield chunk


class NewExport(Body):
    edition: Annotated[str | None, Field(description="Every edition, if left out.")] = None
    no_metadata: StrictBool = False


@router.post("/exports", status_code=201)
def add_export(lab: TheLab, new: NewExport | None = None) -> ExportRecord:
    """The same as `labbench export`. It holds every reply."""
    new = new or NewExport()
    return export(lab, default_folder(lab), new.edition, no_metadata=new.no_metadata)


@router.get("/exports/{id}", **_ZIP_ROUTE)
def get_export(lab: TheLab, name: Annotated[str, PathParameter(alias="id")]) -> StreamingResponse:
    """The folder as a zip file."""
    return _zipped(folder.find(default_folder(lab), name))


class NewPublication(Body):
    no_metadata: bool = False


@router.post("/editions/{name}/publications", status_code=201)
def add_publication(lab: TheLab, name: str, new: NewPublication | None = None) -> PublicationRecord:
    """Signed if the machine has the setting `signing_key`."""
    return stored.add(lab, find_edition(lab, name), no_metadata=new is not None and new.no_metadata)


@router.get("/publications")
def list_publications(lab: TheLab, paging: Paging) -> Page[PublicationRecord]:
    """Oldest first. `ok` says whether each still verifies."""
    return paging.by_position(stored.listed(lab), stored.record)


@router.get("/publications/{id}", **_ZIP_ROUTE)
def get_publication(lab: TheLab, name: Annotated[str, PathParameter(alias="id")]) -> StreamingResponse:
    """The folder as a zip file; 409 if it no longer verifies."""
    return _zipped(stored.verified(lab, name))


@router.get("/runs/{run}/recipe", **_ZIP_ROUTE)
def get_recipe(lab: TheLab, run: str, progress: UntilShutdown, family: str | None = None) -> Response:
    """The folder of `labbench recipe`, as a zip file."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in recipe_files(lab, run, family, progress).items():
            member = zipfile.ZipInfo(f"recipe/{name}")
            member.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            archive.writestr(member, content)
    return as_download(packed.getvalue(), f"recipe-{run}.zip", _ZIP)
