"""Routes that bring work in: upload a family, try it, and freeze it."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response, UploadFile
from pydantic import BaseModel, Field

from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, NamedModel, TheLab, UntilShutdown, model_named
from labbench.api.tasks import TaskRecord, TheTasks
from labbench.base.errors import BadInputError
from labbench.catalog import uploads
from labbench.catalog.families import columns_from
from labbench.experiments.tries import Tried
from labbench.experiments.upload_work import UploadedFamily, as_data, is_bundled
from labbench.reports.records import EditionRecord

router = APIRouter(tags=["families"])

UNDER_WAY: dict[int | str, dict[str, Any]] = {202: {"model": TaskRecord, "description": "Follow GET /tasks/{task}"}}


class Reading(BaseModel, extra="forbid"):
    """As the command line's options of the same names."""

    column: Annotated[list[str], Field(description="Each is ROLE=TITLE.")] = []
    labels: Annotated[list[str], Field(description="Fields. For the only one, `true` or nothing.")] = []
    as_text: list[str] = []
    table: Annotated[str, Field(description="In a zip with several.")] = ""
    sheet: str = ""
    encoding: str = ""
    decimal: str = ""
    dates: str = ""
    blank: str = ""
    instructions: str = ""
    practice: str = ""
    name: str = ""
    description: str = ""
    threshold: str = ""
    delegate_at: str = ""
    max_output_tokens: int | None = None

    def options(self) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in Reading.model_fields.keys() - {"labels"}}
        given |= {"column": columns_from(self.column), "instructions": self.instructions.replace("\r\n", "\n")}
        given |= {"labels_from": ["" if each == "true" else each for each in self.labels]}
        return {name: value for name, value in given.items() if value}


class NewFamily(Reading):
    file: Annotated[UploadFile | None, Field(description="A table, JSON lines, or a zip of one with attachments.")] = (
        None
    )
    upload: Annotated[str, Field(description="In place of `file`: an earlier one, to read with other options.")] = ""


@router.post("/families", status_code=201, response_model=UploadedFamily, responses=UNDER_WAY)
def add_family(
    lab: TheLab, tasks: TheTasks, request: Request, new: Annotated[NewFamily, Form(media_type="multipart/form-data")]
) -> Response:
    """Nothing is frozen yet. A 422 also has the `cell`, the `option` that would settle it, and the `upload`."""
    if bool(new.file) == bool(new.upload):
        raise BadInputError("Send either a `file`, or the `upload` of an earlier one.")
    options = new.options()
    upload = (
        uploads.store(lab, new.file.filename or "", new.file.file) if new.file else uploads.find(lab, new.upload)[0]
    )
    return tasks.answer(request, 201, "check", is_patient=True, upload=upload.id, options=options)


class KnownFamily(BaseModel):
    name: str
    reading: dict[str, Any]
    """The fields with which it was last uploaded and frozen."""


@router.get("/families")
def list_families(lab: TheLab, paging: Paging) -> Page[KnownFamily]:
    def known(options: dict[str, Any]) -> KnownFamily:
        columns = [f"{role}={title}" for role, titles in options.pop("column", {}).items() for title in titles]
        lists = {"column": columns, "labels": [each or "true" for each in options.pop("labels_from", ())]}
        return KnownFamily(name=options["name"], reading=options | {name: each for name, each in lists.items() if each})

    return paging.by_position(uploads.readings(lab), known)


class NewTry(Body):
    model: NamedModel
    cases: Annotated[int, Field(ge=1, le=20, strict=True)] = 3


class Tries(BaseModel):
    cases: list[Tried]


@router.post("/families/{family}/tries", response_model=Tries, responses=UNDER_WAY)
def try_family(
    lab: TheLab, tasks: TheTasks, request: Request, family: str, new: NewTry, progress: UntilShutdown
) -> Response:
    """As `labbench family check --try`. Nothing is stored."""
    uploads.find(lab, family)
    model = as_data(model_named(lab, new.model, progress))
    return tasks.answer(request, 200, "try_out", family=family, model=model, cases=new.cases)


class NewEdition(Body):
    name: Annotated[str | None, Field(description="If left out, the families' names and the next number.")] = None
    families: Annotated[list[str], Field(min_length=1, max_length=50, description="Ids of uploads, or bundled names.")]


@router.post("/editions", status_code=201, response_model=EditionRecord, responses=UNDER_WAY)
def add_edition(lab: TheLab, tasks: TheTasks, request: Request, new: NewEdition) -> Response:
    for family in new.families:  # a wrong name should not cost the start of a process
        if not is_bundled(family):
            uploads.find(lab, family)
    return tasks.answer(request, 201, "freeze", name=new.name, families=new.families)
