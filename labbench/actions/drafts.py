"""Have models draft the answers to cases that have none, and let a person confirm them."""

import io
import os
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection

from db import drafts, editions, jobs
from db.models import Model
from editions import Edition
from families import Family, read_unanswered, variants
from families.kinds.draft import source_of
from families.kinds.field_values import as_typed
from labbench.actions.download import Download
from labbench.actions.foreground import Ending, Submission, Watcher, work_jobs
from labbench.actions.window import Window
from labbench.base.errors import NotFoundError
from labbench.base.files import write_whole
from labbench.base.progress import Progress
from labbench.base.text import Printable
from labbench.catalog.families import reading_for
from labbench.experiments.drafts import Proposal, confirm, find_draft, proposals, submit_drafts
from labbench.lab import Lab
from labbench.reports.records import JobRecord, job_record
from labbench.reports.transcript import Part, parts_of
from labbench.sharing.workbook import Form as Form
from labbench.sharing.workbook import draft_rows, require_room, table_file


class DraftRecord(BaseModel):
    name: str
    family: str
    cases: int
    confirmed: int
    """This counts only what was confirmed in the lab, and not in a downloaded table."""
    jobs: list[JobRecord]


class DraftedCase(BaseModel):
    id: str
    disagreement: Printable
    confirmed: bool
    values: dict[Printable, Printable]
    """Each field's value is as a person would type it."""


class WholeDraftedCase(DraftedCase):
    by_model: dict[str, dict[Printable, Printable] | None]
    instructions: Printable
    prompt: list[Part]


class WrittenDraft(BaseModel):
    out: Path
    cases: int
    drafted: int
    disagreements: int


def read_cases(
    lab: Lab,
    source: str,
    fields: Sequence[str],
    table: Mapping[str, Any],
    progress: Progress,
    *,
    within: Path | None = None,
) -> Family:
    """Read a table with few answers, or a folder of documents. With `within`, it may name no file outside that."""
    return read_unanswered(source, fields, reading_for(lab.settings, progress, table=table, within=within))


def queue_draft(lab: Lab, models: Sequence[Model], cases: Family, *, priority: int = 0) -> list[Submission]:
    """Queue a job for each model. Their edition is the draft."""
    return submit_drafts(lab, models, cases, priority=priority)[1]


def write_draft(
    lab: Lab, models: Sequence[Model], cases: Family, out: Path, watcher: Watcher
) -> tuple[WrittenDraft | None, list[Ending]]:
    """Draft in this process, and write the table to a new file. Nothing is written unless every job is done."""
    form: Form = "csv" if out.suffix.lower() == ".csv" else "xlsx"
    require_room([{"id": case.id, "prompt": source_of(case).prompt} for case in cases.cases], form)
    endings = work_jobs(lab, queue_draft(lab, models, cases), watcher)
    if not all(ending.is_done for ending in endings):
        return None, endings
    done = [ending.job for ending in endings]
    with lab.db.read() as connection:
        proposed = proposals(connection, editions.get(connection, done[0].edition_id), done)
    with write_whole(out) as new_file:
        new_file.write_bytes(table_file(draft_rows(proposed, out.absolute().parent), form))
    written = WrittenDraft(
        out=out,
        cases=len(proposed),
        drafted=sum(1 for proposal in proposed if proposal.by_model),
        disagreements=sum(1 for proposal in proposed if proposal.disagreement),
    )
    return written, endings


def list_drafts(lab: Lab, window: Window) -> dict[int, DraftRecord]:
    with lab.db.read() as connection:
        edition_ids = window.of(drafts.listed(connection))
        return {key: _record(connection, editions.get(connection, number)) for key, number in edition_ids.items()}


def get_draft(lab: Lab, name: str) -> DraftRecord:
    with lab.db.read() as connection:
        return _record(connection, find_draft(connection, name))


def list_drafted_cases(lab: Lab, name: str, window: Window) -> dict[int, DraftedCase]:
    return {key: _drafted(proposal) for key, proposal in window.of(_proposals(lab, name)).items()}


def get_drafted_case(lab: Lab, name: str, case: str) -> WholeDraftedCase:
    proposal = _proposal(lab, name, case)
    return WholeDraftedCase(
        **dict(_drafted(proposal)),
        by_model={model: None if values is None else _typed(values) for model, values in proposal.by_model.items()},
        instructions=variants.instructions_of(proposal.case),
        prompt=parts_of(proposal.case),
    )


def confirm_case(lab: Lab, name: str, case: str, typed: Mapping[str, str] | None) -> DraftedCase:
    """Confirm a case with what a person typed for each field. None takes the confirmation back."""
    confirm(lab, name, case, typed)
    return _drafted(_proposal(lab, name, case))


def get_draft_table(lab: Lab, name: str, form: Form) -> Download:
    """Give the table, in a zip with the attachments if there are any."""
    proposed, stem = _proposals(lab, name), get_draft(lab, name).family
    files = sorted({Path(path) for proposal in proposed for path in source_of(proposal.case).attachments})
    if not files:
        return Download(f"{stem}.{form}", table_file(draft_rows(proposed, Path()), form))
    # One level up, so that the table lies above every attachment.
    folder = Path(os.path.commonpath([file.parent for file in files])).parent
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
        archive.writestr(f"{stem}.{form}", table_file(draft_rows(proposed, folder), form))
        for file in filter(Path.exists, files):
            archive.write(file, file.relative_to(folder))
    return Download(f"{stem}.zip", packed.getvalue())


def _record(connection: Connection, edition: Edition) -> DraftRecord:
    (listing,) = editions.listings(connection, edition)
    return DraftRecord(
        name=edition.name,
        family=listing.terms.name,
        cases=listing.cases,
        confirmed=len(drafts.confirmed(connection, edition.id)),
        jobs=[job_record(job) for job in jobs.of_edition(connection, edition.id)],
    )


def _proposals(lab: Lab, name: str) -> list[Proposal]:
    with lab.db.read() as connection:
        edition = find_draft(connection, name)
        return proposals(connection, edition, jobs.of_edition(connection, edition.id))


def _proposal(lab: Lab, name: str, case: str) -> Proposal:
    for proposal in _proposals(lab, name):
        if proposal.case.id == case:
            return proposal
    raise NotFoundError(f"{name} has no case {case[:200]!r}.")


def _drafted(proposal: Proposal) -> DraftedCase:
    return DraftedCase(
        id=proposal.case.id,
        disagreement=proposal.disagreement,
        confirmed=proposal.confirmed,
        values=_typed(proposal.values),
    )


def _typed(values: Mapping[str, Any]) -> dict[str, str]:
    return {field: as_typed(value) for field, value in values.items()}
