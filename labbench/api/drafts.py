"""Routes for drafts."""

import io
import os
import zipfile
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from db import drafts, editions, jobs
from editions import Edition
from families import variants
from families.kinds.draft import source_of
from families.kinds.field_values import as_typed
from labbench.api.families import Reading
from labbench.api.jobs import Priority
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, NamedModel, TheLab, UntilShutdown, as_download, model_named
from labbench.api.tasks import TheTasks
from labbench.base.errors import NotFoundError
from labbench.base.text import Printable
from labbench.catalog import uploads
from labbench.experiments.drafts import Proposal, confirm, find_draft, proposals
from labbench.experiments.upload_work import as_data
from labbench.lab import Lab
from labbench.reports.records import JobRecord, Submitted, job_record
from labbench.reports.transcript import Part, parts_of
from labbench.sharing.workbook import MEDIA_TYPES, Form, draft_rows, table_file

router = APIRouter(tags=["experiments"])


class NewDraft(Body):
    family: Annotated[str, Field(description="An `id` or an `upload` from POST /families, also from its 422.")]
    models: Annotated[list[NamedModel], Field(min_length=1, max_length=10)]
    fields: Annotated[list[Annotated[str, Field(min_length=1, max_length=100)]], Field(max_length=100)] = []
    reading: Reading = Reading()
    priority: Priority = 0


class DraftRecord(BaseModel):
    name: str
    family: str
    cases: int
    confirmed: int
    """On the dashboard."""
    jobs: list[JobRecord]


class DraftedCase(BaseModel):
    id: str
    disagreement: Printable
    confirmed: bool
    values: dict[Printable, Printable]
    """By field, as a person would type them."""


class WholeDraftedCase(DraftedCase):
    by_model: dict[str, dict[Printable, Printable] | None]
    instructions: Printable
    prompt: list[Part]


class Confirmation(Body):
    id: str
    values: Annotated[dict[str, str] | None, Field(description="By field. Null takes the confirmation back.")]


@router.post("/drafts", status_code=202, response_model=Submitted)
def add_draft(lab: TheLab, tasks: TheTasks, request: Request, new: NewDraft, progress: UntilShutdown) -> Response:
    """A job for each model. Their `edition` is the draft's name."""
    uploads.find(lab, new.family)
    chosen = [as_data(model_named(lab, each, progress)) for each in new.models]
    what = {"upload": new.family, "options": new.reading.options(), "fields": new.fields}
    return tasks.answer(request, 202, "draft", is_patient=True, **what, chosen=chosen, priority=new.priority)


@router.get("/drafts")
def list_drafts(lab: TheLab, paging: Paging) -> Page[DraftRecord]:
    with lab.db.read() as connection:
        return paging.by_position(
            drafts.listed(connection), lambda each: _record(connection, editions.get(connection, each))
        )


@router.get("/drafts/{name}")
def get_draft(lab: TheLab, name: str) -> DraftRecord:
    with lab.db.read() as connection:
        return _record(connection, find_draft(connection, name))


@router.get("/drafts/{name}/cases")
def list_drafted_cases(lab: TheLab, name: str, paging: Paging) -> Page[DraftedCase]:
    """Disagreements first. A model whose job is not done has no say yet."""
    return paging.by_position(_proposals(lab, name), _drafted)


@router.get("/drafts/{name}/case")
def get_drafted_case(lab: TheLab, name: str, case: Annotated[str, Query(alias="id")]) -> WholeDraftedCase:
    if (found := next(iter(_proposals(lab, name, case)), None)) is None:
        raise NotFoundError(f"{name} has no case {case[:200]!r}.")
    by_model = {model: said and {k: as_typed(v) for k, v in said.items()} for model, said in found.by_model.items()}
    shown = {"instructions": variants.instructions_of(found.case), "prompt": parts_of(found.case)}
    return WholeDraftedCase.model_validate({**dict(_drafted(found)), "by_model": by_model, **shown})


@router.post("/drafts/{name}/confirmations")
def add_confirmation(lab: TheLab, name: str, new: Confirmation) -> DraftedCase:
    confirm(lab, name, new.id, new.values)
    return _drafted(_proposals(lab, name, new.id)[0])


@router.get("/drafts/{name}/table", response_class=Response, responses={200: {"content": {"*/*": {}}}})
def get_draft_table(lab: TheLab, name: str, form: Annotated[Form, Query(alias="format")] = "xlsx") -> Response:
    """As `labbench draft` writes it; in a zip with the attachments, if there are any. POST /families takes either."""
    found, stem = _proposals(lab, name), get_draft(lab, name).family
    files = sorted({Path(path) for each in found for path in source_of(each.case).attachments})
    if not files:
        return as_download(table_file(draft_rows(found, Path()), form), f"{stem}.{form}", MEDIA_TYPES[form])
    # One level up, so that the table lies above every attachment.
    folder = Path(os.path.commonpath([file.parent for file in files])).parent
    with zipfile.ZipFile(packed := io.BytesIO(), "w", strict_timestamps=False) as archive:
        archive.writestr(f"{stem}.{form}", table_file(draft_rows(found, folder), form))
        for file in filter(Path.exists, files):
            archive.write(file, file.relative_to(folder))
    return as_download(packed.getvalue(), f"{stem}.zip", "application/zip")


def _record(connection: Connection, edition: Edition) -> DraftRecord:
    (listing,) = editions.listings(connection, edition)
    return DraftRecord(
        name=edition.name,
        family=listing.terms.name,
        cases=listing.cases,
        confirmed=len(drafts.confirmed(connection, edition.id)),
        jobs=list(map(job_record, jobs.of_edition(connection, edition.id))),
    )


def _proposals(lab: Lab, name: str, only: str | None = None) -> list[Proposal]:
    with lab.db.read() as connection:
        edition = find_draft(connection, name)
        return proposals(connection, edition, jobs.of_edition(connection, edition.id), only)


def _drafted(found: Proposal) -> DraftedCase:
    values = {name: as_typed(value) for name, value in found.values.items()}
    return DraftedCase(id=found.case.id, disagreement=found.disagreement, confirmed=found.confirmed, values=values)
