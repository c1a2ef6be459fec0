"""Routes for tunings and drafts."""

import io
import os
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field, JsonValue
from sqlalchemy import Connection

from db import drafts, editions, jobs
from db.jobs import Job
from editions import Edition
from families import variants
from families.kinds.draft import source_of
from families.kinds.field_values import as_typed
from labbench.api.families import Reading
from labbench.api.jobs import EXISTING_JOB, Priority, accepted
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, NamedModel, TheLab, UntilShutdown, as_download, model_named
from labbench.api.tasks import TheTasks
from labbench.base.errors import NotFoundError
from labbench.base.text import Printable
from labbench.catalog import uploads
from labbench.catalog.editions import find_edition
from labbench.experiments.diagnostics import read_changes
from labbench.experiments.drafts import Proposal, confirm, find_draft, proposals
from labbench.experiments.tuning import submit_tuning
from labbench.experiments.upload_work import as_data
from labbench.lab import Lab
from labbench.queue import job_queue
from labbench.reports.records import JobRecord, Submitted, job_record
from labbench.reports.transcript import Part, parts_of
from labbench.reports.tuning import Tuning, tuning_record
from labbench.sharing.workbook import MEDIA_TYPES, Form, draft_rows, table_file
from labbench.views.document import Section
from labbench.views.tuning import settings_file, tuning_section

router = APIRouter(tags=["experiments"])


class NewTuning(Body):
    model: NamedModel
    edition: str
    tries: Annotated[
        list[str] | dict[str, JsonValue], Field(alias="try", description="Settings to try too, each as KEY=VALUE.")
    ] = []
    priority: Priority = 0


@router.post("/tunings", status_code=202, responses=EXISTING_JOB)
def add_tuning(lab: TheLab, new: NewTuning, response: Response, progress: UntilShutdown) -> Submitted:
    """The job is that of the first trial, and its id is the tuning's."""
    tries = read_changes(new.tries) if isinstance(new.tries, list) else list(new.tries.items())
    model, edition = model_named(lab, new.model, progress), find_edition(lab, new.edition)
    return accepted(response, submit_tuning(lab, model, edition, tries, progress, priority=new.priority))


@router.get("/tunings")
def list_tunings(lab: TheLab, paging: Paging, edition: str) -> Page[Tuning]:
    found = find_edition(lab, edition)
    with lab.db.read() as connection:
        firsts = (
            (job.id, job) for job in jobs.of_edition(connection, found.id) if _is_first(job) and job.id > paging.after
        )
        return paging.by_id(firsts, lambda job: tuning_record(connection, job))


@router.get("/tunings/{tuning_id}")
def get_tuning(lab: TheLab, tuning_id: int) -> Tuning:
    """The same as `labbench tune --json`."""
    if not _is_first(first := job_queue.find(lab, tuning_id)):
        raise NotFoundError(f"Job {tuning_id} is not the first trial of a tuning.")
    with lab.db.read() as connection:
        return tuning_record(connection, first)


@router.get(
    "/tunings/{tuning_id}/settings", response_class=Response, responses={200: {"content": {"application/toml": {}}}}
)
def get_tuned_settings(lab: TheLab, tuning_id: int) -> Response:
    return as_download(settings_file(get_tuning(lab, tuning_id)).encode(), "best.toml", "application/toml")


@router.get("/dashboard/tuning", tags=["dashboard"])
def get_tuning_view(lab: TheLab, tuning: int) -> Sequence[Section]:
    return [tuning_section(get_tuning(lab, tuning))]


def _is_first(job: Job) -> bool:
    return job.kind == "trial" and "previous" not in (job.variation or {})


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
