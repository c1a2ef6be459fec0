"""Have models draft the answers to cases that have none, and let a person confirm them."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from db import batches, drafts
from db.models import Model
from families import FamilyError, variants
from families.readers.several import items_of
from families.readers.tables.cells import text_cell
from families.typed_answers import AnswerTypist, Habits, Typed
from families.unanswered import Unanswered, folder_above, read_unanswered
from judges import exact_json
from labbench.actions.download import Download
from labbench.actions.foreground import Ending, Submission, Watcher, work_jobs
from labbench.actions.window import Window
from labbench.base.errors import BadInputError, ConflictError, NotFoundError
from labbench.base.files import write_whole
from labbench.base.progress import Progress
from labbench.catalog.families import reading_for
from labbench.experiments.drafts import find_draft, submit_drafts
from labbench.lab import Lab
from labbench.reports.drafts import DraftedCase, DraftRecord, Review, Row, WholeDraftedCase, draft_record
from labbench.reports.transcript import parts_of
from labbench.sharing.draft_table import with_documents, write_draft_table
from labbench.sharing.workbook import Form, require_room


class WrittenDraft(BaseModel):
    out: Path
    draft: str
    cases: int
    drafted: int
    blind: int
    disagreements: int
    problem: str | None
    """Why one of the models had no say."""


def read_cases(
    lab: Lab,
    source: str,
    fields: Sequence[str],
    table: Mapping[str, Any],
    progress: Progress,
    *,
    within: Path | None = None,
) -> Unanswered:
    """Read a table with few answers, or a folder of documents. With `within`, it may name no file outside that."""
    return read_unanswered(source, fields, reading_for(lab.settings, progress, table=table, within=within))


def queue_draft(
    lab: Lab, models: Sequence[Model], cases: Unanswered, *, blind: float = 0, priority: int = 0
) -> list[Submission]:
    """Queue a job for each model. Their edition is the draft. `blind` is the share that is left to a person."""
    return submit_drafts(lab, models, cases, blind=blind, priority=priority)


def write_draft(
    lab: Lab, models: Sequence[Model], cases: Unanswered, out: Path, watcher: Watcher, *, blind: float = 0
) -> tuple[WrittenDraft | None, list[Ending]]:
    """Draft in this process, and write the table to a new file. Nothing is written unless every job is done."""
    form: Form = "csv" if out.suffix.lower() == ".csv" else "xlsx"
    written_rows = zip(cases.family.cases, cases.rows, strict=True)
    require_room([{"id": case.id, "prompt": row.prompt} for case, row in written_rows], form)
    endings = work_jobs(lab, queue_draft(lab, models, cases, blind=blind), watcher)
    if not all(ending.is_done for ending in endings):
        return None, endings
    done = [ending.job for ending in endings]
    with lab.db.read() as connection:
        batch = batches.of_edition(connection, done[0].edition_id)
        record, review = draft_record(connection, batch, done), Review(connection, batch, done)
        if record.state != "drafted":
            raise BadInputError(record.problem or f"{batch.name} is {record.state}.")
        with write_whole(out) as file:
            write_draft_table(review, file, form, os.path.relpath(folder_above(cases.rows), out.absolute().parent))
        proposals = review.proposals.values()
    written = WrittenDraft(
        out=out,
        draft=batch.name,
        cases=batch.size,
        drafted=sum(1 for proposal in proposals if proposal.by_model),
        blind=record.blind,
        disagreements=sum(1 for proposal in proposals if proposal.disagreement),
        problem=record.problem,
    )
    return written, endings


def list_drafts(lab: Lab, window: Window) -> dict[int, DraftRecord]:
    with lab.db.read() as connection:
        edition_ids = window.of(drafts.listed(connection))
        return {key: draft_record(connection, batches.of_edition(connection, id_)) for key, id_ in edition_ids.items()}


def get_draft(lab: Lab, name: str) -> DraftRecord:
    with lab.db.read() as connection:
        return draft_record(connection, find_draft(connection, name))


def list_drafted_cases(lab: Lab, name: str, window: Window) -> dict[int, DraftedCase]:
    with lab.db.read() as connection:
        review = Review(connection, find_draft(connection, name))
        wanted = window.of(list(review.proposals.values()))
        return dict(zip(wanted, map(review.record, review.rows(list(wanted.values()))), strict=True))


def get_drafted_case(lab: Lab, name: str, case: str) -> WholeDraftedCase:
    with lab.db.read() as connection:
        review = Review(connection, find_draft(connection, name))
        row = _row(review, case)
        return WholeDraftedCase(
            **dict(review.record(row)),
            by_model=review.typed_by_model(row.proposal),
            instructions=variants.instructions_of(row.proposal.case),
            prompt=parts_of(row.proposal.case),
        )


def confirm_case(
    lab: Lab, name: str, case: str, typed: Mapping[str, str] | None, revision: int | None = None
) -> DraftedCase:
    """Store what a person typed. A field that is left out stays as it was shown. None takes the confirmation back.

    Without the `revision` that was read, nothing shows that the person has seen a confirmed answer, so they can only
    repeat it or take it back.
    """
    with lab.db.read() as connection:
        review = Review(connection, find_draft(connection, name))
        row = _row(review, case)
        answer = None if typed is None else exact_json.dumps(_typed_values(review, row, typed))
        item, unchanged = row.item, review.record(row)
    if answer == item.confirmed:
        return unchanged
    if revision is None and answer is not None and item.confirmed is not None:
        raise ConflictError(
            f"The case {case} has been confirmed with another answer, and is at revision {item.revision}. To replace "
            "that answer, quote the revision, or take the confirmation back first."
        )
    with lab.db.write() as connection:
        batch = batches.hold(connection, find_draft(connection, name))
        if not batches.confirm(connection, batch, item.number, answer, item.revision if revision is None else revision):
            raise ConflictError(f"The case {case} has changed since it was read. Read it again.")
        return review.record(row._replace(item=drafts.items(connection, batch, [item.number])[item.number]))


def get_draft_table(lab: Lab, name: str, form: Form) -> Download:
    """Give the table, in a zip with the documents if there are any."""
    with tempfile.TemporaryDirectory(dir=lab.settings.home) as scratch, lab.db.read() as connection:
        review = Review(connection, find_draft(connection, name))
        table = Path(scratch, f"{review.batch.family}.{form}")
        write_draft_table(review, table, form)
        if (packed := with_documents(connection, review, table)) is not None:
            return Download(f"{review.batch.family}.zip", packed)
        return Download(table.name, table.read_bytes())


def _row(review: Review, case: str) -> Row:
    if case not in review.proposals:
        raise NotFoundError(f"{review.batch.name} has no case {case[:200]!r}.")
    (row,) = review.rows([review.proposals[case]])
    return row


def _typed_values(review: Review, row: Row, typed: Mapping[str, str]) -> dict[str, Any]:
    batch, case, shown = review.batch, row.proposal.case, row.values
    if unknown := sorted(typed.keys() - shown.keys()):
        has = ", ".join(shown) or "one plain answer"
        raise BadInputError(f"{case.id} has no field {unknown[0][:100]!r}. It has: {has}.")
    keys, closed, texts = review.keys, review.closed_lists, review.typed_out(shown) | dict(typed)
    new_labels = [label for name in texts.keys() - closed for label in (texts[name].strip(), *items_of(texts[name]))]
    given = Typed({name: text_cell(text) for name, text in texts.items()}, shown)
    try:
        return AnswerTypist(keys, [given], Habits(batch.layout.decimal, batch.layout.dates), new_labels).values(given)
    except FamilyError as error:
        raise BadInputError(f"The case {case.id}: {error.args[0]}") from None
