"""Try, freeze, draft and apply an upload. The daemon runs each of these in a process of its own."""

import io
from collections.abc import Sequence
from dataclasses import replace
from typing import IO, Any

from pydantic import BaseModel

from db.models import Model
from families import Family, bundled_families
from families.sources import bundled_groups
from labbench.actions import amendments, audits, batches, drafts
from labbench.actions.choices import Terms, gather_confined, queue_choice
from labbench.actions.editions import describe_edition, freeze_families
from labbench.actions.jobs import as_one_record
from labbench.actions.tries import Tried, try_family
from labbench.base.progress import Progress
from labbench.base.text import Printable
from labbench.catalog import uploads
from labbench.catalog.editions import find_edition
from labbench.catalog.families import families_from
from labbench.catalog.upload_reading import (
    folder_if_a_document,
    note_cases,
    read_family,
    renamed,
    table_options,
    unanswered_source,
    uploaded_as,
)
from labbench.catalog.uploads import MOST_BYTES as MOST_BYTES
from labbench.experiments.drafts import find_draft
from labbench.lab import Lab
from labbench.reports.amendments import Amendment
from labbench.reports.batches import BatchRecord
from labbench.reports.records import EditionRecord, Submitted


class FrozenEdition(EditionRecord):
    remarks: list[Printable]
    """What the freeze found, such as the corrections that it carried over."""
    choice: int | None = None
    """The id of the race that was asked for."""


class Race(BaseModel):
    models: list[str | dict[str, Any]]
    terms: Terms


class Tries(BaseModel):
    cases: list[Tried]


def store_upload(lab: Lab, name: str, content: IO[bytes]) -> str:
    """Save a file without reading it, and return the upload's id."""
    return uploads.store(lab, name, content).id


def find_upload(lab: Lab, written: str) -> str:
    """Return the id of an upload, from that id or from the id of a family that was read from it."""
    return uploads.find(lab, written)[0].id


def list_uploads(lab: Lab) -> list[str]:
    """List the ids. This does not count as a use of them."""
    return [upload.id for upload in uploads.listed(lab)]


def list_readings(lab: Lab) -> list[dict[str, Any]]:
    """List the options with which each uploaded family was last frozen."""
    return uploads.readings(lab)


def is_bundled(written: str) -> bool:
    return written in (*bundled_families(), *bundled_groups())


def store_draft(lab: Lab, name: str) -> str:
    """Save a draft's table as it stands, and return the upload's id."""
    table = drafts.get_draft_table(lab, name, "xlsx")
    upload = uploads.store(lab, table.name, io.BytesIO(table.content))
    # It must go when the draft is forgotten, even if it cannot be read.
    with lab.db.read() as connection:
        upload.note_edition(find_draft(connection, name).edition_id)
    return upload.id


def freeze(
    lab: Lab, progress: Progress, name: str | None, families: Sequence[str], race: Race | None = None
) -> FrozenEdition:
    """`families` are ids from a preview, or bundled names."""
    candidates = gather_confined(lab, race.models, progress) if race else None  # before anything is stored
    by_source = {written: _named(lab, progress, written) for written in families}
    progress.begin("freezing", name or "")
    with progress.recorded() as remarks:
        edition = freeze_families(lab, name, [family for group in by_source.values() for family in group], progress)
    for written, (family, *_) in by_source.items():
        if not is_bundled(written):
            upload, options = uploads.find(lab, written)
            upload.note_edition(edition.id)
            uploads.keep_reading(lab, family.name, options, upload.file_name)
    frozen = FrozenEdition(**dict(describe_edition(lab, edition)), remarks=remarks)
    if race and candidates is not None:
        progress.begin("preparing", "the race")
        frozen.choice = queue_choice(lab, candidates, edition, race.terms, progress)[0].id
    return frozen


def amend(
    lab: Lab,
    progress: Progress,
    edition: str,
    family: str,
    reason: str,
    previewed: str | None,
    *,
    dry_run: bool,
    may_revert: bool,
) -> Amendment:
    """Correct an edition's key from an uploaded table of the same cases."""
    frozen, (upload, options) = find_edition(lab, edition), uploads.find(lab, family)
    corrections = amendments.Corrections([read_family(lab, progress, upload, options)], may_revert=may_revert)
    progress.begin("judging", "the stored replies again")
    pending = amendments.preview_amendment(lab, frozen, corrections, reason, progress, previewed=previewed)
    if dry_run:
        return pending.preview
    upload.note_edition(frozen.id)
    return amendments.apply_amendment(lab, pending)


def try_out(lab: Lab, progress: Progress, family: str, model: Model, cases: int) -> Tries:
    first, *_ = _named(lab, progress, family)
    return Tries(cases=try_family(lab, model, first, cases, progress))


def draft(
    lab: Lab,
    progress: Progress,
    upload: str,
    options: dict[str, Any],
    models: Sequence[Model],
    fields: Sequence[str],
    priority: int,
    blind: float = 0,
) -> Submitted:
    stored, earlier_options = uploads.find(lab, upload)
    options = earlier_options | options
    source = folder_if_a_document(stored, unanswered_source(stored, options))
    progress.begin("reading", "the cases")
    cases = drafts.read_cases(lab, str(source), fields, table_options(options), progress, within=stored.files)
    note_cases(stored, cases.family)
    if source == stored.files:
        cases = replace(cases, family=renamed(cases.family, options.get("name") or uploaded_as(stored, source)))
    submitted = drafts.queue_draft(lab, models, cases, blind=blind, priority=priority)
    stored.note_edition(submitted[0][0].edition_id)
    return as_one_record(submitted)


def batch(
    lab: Lab,
    progress: Progress,
    upload: str,
    options: dict[str, Any],
    run: str,
    family: str | None,
    audit: int | None,
    priority: int,
) -> BatchRecord:
    stored, earlier_options = uploads.find(lab, upload)
    options = earlier_options | options
    source = unanswered_source(stored, options, batches.asked_titles(lab, run))
    named = source.name if source.is_file() else stored.file_name
    items = batches.Items(folder_if_a_document(stored, source), table_options(options), stored.files, named)
    name, (job, _) = batches.queue_batch(lab, run, items, progress, family=family, audit=audit, priority=priority)
    stored.note_edition(job.edition_id)
    return batches.get_batch(lab, name)


def audit(
    lab: Lab, progress: Progress, upload: str, encoding: str | None, new_labels: list[str], *, learn: bool
) -> audits.Audited:
    stored, options = uploads.find(lab, upload)
    stored.unpack()
    table = stored.source(options.get("table"))
    return audits.audit_table(
        lab,
        table,
        progress,
        encoding=encoding,
        new_labels=new_labels,
        learn=learn,
        on_batch=lambda batch: stored.note_edition(batch.edition_id),
    )


def _named(lab: Lab, progress: Progress, written: str) -> list[Family]:
    if is_bundled(written):
        # The folder that the daemon was started in is nothing to its caller.
        return families_from([written], lab.settings, progress, relative_to=lab.settings.home / "uploads")
    return [read_family(lab, progress, *uploads.find(lab, written))]
