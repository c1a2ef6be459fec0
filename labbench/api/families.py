"""These routes bring work in: upload a family, try it, and freeze it."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response, UploadFile
from pydantic import BaseModel, Field, StrictBool

from labbench.actions import uploads
from labbench.actions.amendments import require_reason
from labbench.actions.choices import checked_terms
from labbench.actions.editions import columns_from
from labbench.actions.models import find_confined_model
from labbench.actions.upload_previews import UploadedFamily
from labbench.actions.uploads import Tries
from labbench.api.choices import Race
from labbench.api.paging import Page, Paging
from labbench.api.requests import Body, NamedModel, TheLab, UntilShutdown
from labbench.api.upload_work import TaskRecord, TheUploadWork
from labbench.base.errors import BadInputError
from labbench.reports.amendments import Amendment

router = APIRouter(tags=["families"])

UNDER_WAY: dict[int | str, dict[str, Any]] = {202: {"model": TaskRecord, "description": "Follow GET /tasks/{task}"}}


def _text(meaning: str) -> Any:
    return Field("", description=meaning)


class Reading(BaseModel, extra="forbid"):
    """These fields say how to read an upload, as the command line's options of the same names do."""

    column: list[str] = Field([], description="Columns' roles, each as ROLE=TITLE, such as prompt=Question.")
    labels: list[str] = Field([], description="Fields whose answers are a closed list. For the only one, `true`.")
    lists: list[str] = Field([], description="Fields whose cells hold several values. For the only one, `true`.")
    as_text: list[str] = Field([], description="Fields that only look like numbers or dates.")
    table: str = _text("The file that holds the cases, in a zip with several.")
    sheet: str = _text("The sheet that holds the cases.")
    separator: str = _text("What separates a text file's columns: `comma`, `semicolon`, `tab`, `bar` or another mark.")
    header_row: int | str = _text("The row that has the titles. With 0 there is none, and the columns are A, B, C.")
    encoding: str = _text("The encoding of text files that are not UTF-8, such as windows-1252.")
    decimal: str = _text("The decimal mark: `point` or `comma`.")
    dates: str = _text("The order of a date: `dmy`, `mdy` or `ymd`.")
    blank: str = _text("For a row with no answer: `null` is the right one, or it is `unknown` and left out.")
    instructions: str = _text("What the model is told for every case.")
    pdf_pages: str = _text("How attached PDFs are shown: as `text`, the default, or as `images` for a vision model.")
    practice: str = _text("The share of the cases to set apart, such as 0.3. `usual` is the last one, or else 0.3.")
    name: str = _text("The family's name. By default, the file's.")
    description: str = _text("A sentence on the family, for its reports.")
    threshold: str = _text("The lowest acceptable score. By default 80.")
    delegate_at: str = _text("Of 100 items that nobody checks, how many must be right. By default 95.")
    max_output_tokens: int | None = Field(None, description="The longest reply that is allowed.")

    def options(self) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in Reading.model_fields.keys() - {"labels"}}
        given |= {"column": columns_from(self.column), "instructions": self.instructions.replace("\r\n", "\n")}
        given |= {"labels_from": ["" if field == "true" else field for field in self.labels]}
        given |= {"lists": ["" if field == "true" else field for field in self.lists]}
        given |= {"header_row": str(self.header_row)}
        return {name: value for name, value in given.items() if value}


class NewFamily(Reading):
    file: Annotated[UploadFile | None, Field(description="A table, JSON lines, or a zip of one with attachments.")] = (
        None
    )
    upload: Annotated[str, Field(description="In place of `file`: an earlier one, to read with other options.")] = ""
    draft: Annotated[str, Field(description="In place of `file`: a draft's name, for its confirmed cases.")] = ""
    recall: Annotated[bool, Field(description="Read a file of a known family as that was last read.")] = False


@router.post("/families", status_code=201, response_model=UploadedFamily, responses=UNDER_WAY)
def add_family(
    lab: TheLab,
    work: TheUploadWork,
    request: Request,
    new: Annotated[NewFamily, Form(media_type="multipart/form-data")],
) -> Response:
    """Upload a family, and preview how it is read. Nothing is frozen yet.

    A 422 also has the `cell`, the `option` that would settle it, and the `upload`, to send in place of the file.
    With the header `Prefer: respond-async`, it answers 202 with a task at once.
    """
    if sum(map(bool, (new.file, new.upload, new.draft))) != 1:
        raise BadInputError("Send either a `file`, the `upload` of an earlier one, or a `draft`.")
    options = new.options()
    if new.file:
        upload = uploads.store_upload(lab, new.file.filename or "", new.file.file)
    elif new.draft:
        upload = uploads.store_draft(lab, new.draft)
    else:
        upload = uploads.find_upload(lab, new.upload)
    return work.answer(request, 201, "check", is_patient=True, upload=upload, options=options, recall=new.recall)


class KnownFamily(BaseModel):
    name: str
    reading: dict[str, Any]
    """The fields with which it was last uploaded and frozen."""


@router.get("/families")
def list_families(lab: TheLab, paging: Paging) -> Page[KnownFamily]:
    """List the uploaded families that were frozen, each with the fields with which it was last read."""

    def known(options: dict[str, Any]) -> KnownFamily:
        columns = [f"{role}={title}" for role, titles in options.pop("column", {}).items() for title in titles]
        lists = {"column": columns, "labels": [field or "true" for field in options.pop("labels_from", ())]}
        lists |= {"lists": [field or "true" for field in options.pop("lists", ())]}
        return KnownFamily(
            name=options["name"], reading=options | {name: given for name, given in lists.items() if given}
        )

    return paging.page_of_all([known(options) for options in uploads.list_readings(lab)])


class NewTry(Body):
    model: NamedModel
    cases: Annotated[int, Field(ge=1, le=20, strict=True, description="How many of the first cases to ask.")] = 3


@router.post("/families/{family}/tries", response_model=Tries, responses=UNDER_WAY)
def try_family(
    lab: TheLab, work: TheUploadWork, request: Request, family: str, new: NewTry, progress: UntilShutdown
) -> Response:
    """Ask a model a few cases, as `labbench family check --try` does. Nothing is stored.

    After 15 seconds, or at once with the header `Prefer: respond-async`, it answers 202 with a task.
    """
    uploads.find_upload(lab, family)
    model = find_confined_model(lab, new.model, progress)
    return work.answer(request, 200, "try_out", family=family, model=model, cases=new.cases)


class NewEdition(Body):
    name: Annotated[str | None, Field(description="If left out, the families' names and the next number.")] = None
    families: Annotated[list[str], Field(min_length=1, max_length=50, description="Ids of uploads, or bundled names.")]
    race: Annotated[Race | None, Field(description="Also start a choice, whose id is then the `choice`.")] = None


@router.post("/editions", status_code=201, response_model=uploads.FrozenEdition, responses=UNDER_WAY)
def add_edition(lab: TheLab, work: TheUploadWork, request: Request, new: NewEdition) -> Response:
    """Freeze uploaded or bundled families as an edition.

    After 15 seconds, or at once with the header `Prefer: respond-async`, it answers 202 with a task.
    """
    for family in new.families:  # a wrong name should not cost the start of a process
        if not uploads.is_bundled(family):
            uploads.find_upload(lab, family)
    race = None
    if new.race:
        race = uploads.Race(models=new.race.models, terms=checked_terms(new.race.hours, new.race.finalists))
    return work.answer(request, 201, "freeze", name=new.name, families=new.families, race=race)


class UploadedAmendment(Body):
    family: Annotated[str, Field(description="The `id` of an upload with the same cases and corrected answers.")]
    reason: Annotated[str, Field(description="What was wrong. Only a dry run may lack it.")] = ""
    revert: Annotated[StrictBool, Field(description="Let the upload undo earlier amendments.")] = False
    dry_run: Annotated[StrictBool, Field(description="Only preview what would change.")] = False
    previewed: Annotated[str | None, Field(description="The preview's `token`.")] = None


@router.post("/editions/{name}/amendments/from-upload", response_model=Amendment, responses=UNDER_WAY)
def amend_from_upload(
    lab: TheLab, work: TheUploadWork, request: Request, name: str, new: UploadedAmendment
) -> Response:
    """Correct the answer key from a corrected table, and judge the stored replies again. No model is asked.

    After 15 seconds, or at once with the header `Prefer: respond-async`, it answers 202 with a task.
    """
    if not new.dry_run:
        require_reason(new.reason)
    uploads.find_upload(lab, new.family)
    return work.answer(request, 200, "amend", edition=name, may_revert=new.revert, **new.model_dump(exclude={"revert"}))
