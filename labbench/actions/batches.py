"""Apply an official run to new items, and let a person answer those that need one."""

import hashlib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Literal

from sqlalchemy import Connection

from db import batches, editions, jobs
from db.batches import Batch, Item, Status
from db.tables import batch_items
from families import Family
from families.remedies import Option
from labbench.actions.download import Download
from labbench.actions.foreground import Ending, Submission, Watcher, work_jobs
from labbench.actions.window import Window
from labbench.base.errors import BadInputError, ConflictError, NotFoundError
from labbench.base.files import scratch_in, write_whole
from labbench.base.progress import Progress
from labbench.catalog import audits
from labbench.catalog.batches import Items as Items
from labbench.catalog.batches import find_batch, store_batch
from labbench.experiments.base_run import BaseRun, base_run
from labbench.lab import Lab
from labbench.queue.batch_job import with_current_statuses
from labbench.reports.batches import BatchRecord, ItemRecord, batch_record, form_of, item_record
from labbench.reports.cases import find_run
from labbench.reports.monthly import USUAL_SAMPLE as USUAL_SAMPLE
from labbench.runs.batch_stores import unlike_official
from labbench.runs.run_kinds import Application
from labbench.sharing.batch_table import write_table


class WrittenBatch(BatchRecord):
    out: Path


def queue_batch(
    lab: Lab,
    run: str,
    items: Items,
    progress: Progress,
    *,
    family: str | None = None,
    audit: int | None = None,
    priority: int = 0,
) -> tuple[str, Submission]:
    """Store the items, and queue their job. Return the batch's name with it. `audit` is the size of the sample."""
    base = base_run(lab, run, [family] if family else [], needs_server=False)
    with progress.recorded() as remarks:
        batch = store_batch(lab, base.run, _only_family(base), items, audit, progress)
    if items.within:
        remarks = [remark.replace(f"{items.within}/", "") for remark in remarks]
    request: dict[str, Any] = {"kind": Application.kind, "variation": Application(official_run_id=base.run.id).stored()}
    with lab.db.write() as connection:
        batches.change(connection, batch, remarks=list(dict.fromkeys([*(batch.remarks or ()), *remarks])))
        for job in jobs.of_edition(connection, batch.edition_id):
            earlier = jobs.standing_run(connection, job)
            # The measured model may be back. If it is not, the job finds its own run unchanged and asks nothing.
            if earlier and unlike_official(connection, base.run, earlier):
                jobs.change(connection, job.id, ("done",), state="cancelled")
        submission = jobs.enqueue(
            connection, batch.edition_id, base.model, base.run.machine, priority=priority, **request
        )
    if because := with_current_statuses(lab, batch).held_because:
        progress.tell(f"No item will be automatic. {because}")
    return batch.name, submission


def asked_titles(lab: Lab, run: str) -> set[str]:
    """Give the titles of the columns that held the prompts and files of the run's cases."""
    with lab.db.read() as connection:
        edition = editions.get(connection, find_run(connection, run).edition_id)
        names = [listing.terms.name for listing in editions.listings(connection, edition)]
        mapped = [editions.reading_of(connection, edition, name).get("column", {}) for name in names]
    return {title for columns in mapped for role in ("prompt", "attachment") for title in columns.get(role, ())}


def _only_family(base: BaseRun) -> Family:
    if len(base.families) > 1:
        names = ", ".join(family.name for family in base.families)
        raise BadInputError(
            f"{base.run.name} has several families: {names}. Say which the items belong to.", Option("family", "NAME")
        )
    return base.families[0]


def apply_run(
    lab: Lab,
    run: str,
    items: Items,
    out: Path,
    watcher: Watcher,
    *,
    family: str | None = None,
    audit: int | None = None,
) -> tuple[WrittenBatch | None, list[Ending]]:
    """Work the batch in this process, and write its table. Nothing is written unless its job is done."""
    if out.exists() and items.path.exists() and out.samefile(items.path):
        raise ConflictError(f"{out} holds the items themselves. Name a new file.")
    if items.path.is_dir() and out.resolve().is_relative_to(items.path.resolve()):
        raise BadInputError(f"{out} would lie among the documents, and be one of them next time. Put it elsewhere.")
    _require_nobodys_work(lab, out)
    with watcher.progress(items.path.name) as progress:
        name, submission = queue_batch(lab, run, items, progress, family=family, audit=audit)
    endings = work_jobs(lab, [submission], watcher)
    if not all(ending.is_done for ending in endings):
        return None, endings
    batch = _current(lab, name)
    with write_whole(out, replace=True) as file:
        with lab.db.read() as connection:
            write_table(connection, batch, file, "csv" if out.suffix.lower() == ".csv" else "xlsx")
            record = batch_record(connection, batch)
        with lab.db.write() as connection:
            batches.add_output(connection, batch, _hash_of(file))
        _require_nobodys_work(lab, out)  # the job may have taken all night
    return WrittenBatch(**dict(record), out=out), endings


def _require_nobodys_work(lab: Lab, out: Path) -> None:
    if not out.exists() or (out.is_file() and out.stat().st_size == 0):
        return
    with lab.db.read() as connection:
        if not (out.is_file() and batches.is_output(connection, _hash_of(out))):
            raise ConflictError(
                f"{out} exists, and is not as labbench wrote it, so it may hold a person's work. Name a new file."
            )


def _hash_of(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def list_batches(lab: Lab, window: Window) -> dict[int, BatchRecord]:
    with lab.db.read() as connection:
        listed = batches.listed(connection, after=window.after, limit=window.limit)
    return {batch.id: get_batch(lab, batch.name) for batch in listed}


def get_batch(lab: Lab, name: str) -> BatchRecord:
    batch = _current(lab, name)
    with lab.db.read() as connection:
        return batch_record(connection, batch)


def list_items(
    lab: Lab, name: str, window: Window, *, status: Status | None = None, is_confirmed: bool | None = None
) -> dict[int, ItemRecord]:
    batch, conditions = _current(lab, name), []
    if status is not None:
        conditions.append(batch_items.c.status == status)
    if is_confirmed is not None:
        conditions.append(batch_items.c.confirmed.is_not(None) == is_confirmed)
    with lab.db.read() as connection:
        items = batches.items(connection, batch, *conditions, after=window.after, limit=window.limit)
        return {item.number: item_record(batch, item, form_of(connection, batch)) for item in items}


def confirm_item(
    lab: Lab, name: str, number: int, typed: Mapping[str, str] | None, revision: int, new_labels: Collection[str] = ()
) -> ItemRecord:
    """Store what a person typed. A field that is left out stays as it was shown. None takes the confirmation back."""
    batch = _current(lab, name)
    with lab.db.read() as connection:
        item, form = _item(connection, batch, number), form_of(connection, batch)
    if not item.is_settled:
        raise ConflictError(f"The model has not had its turn at item {number} yet. Wait for the batch's job.")
    changed = ConflictError(f"Item {number} of {name} has changed since it was read. Read it again.")
    if item.revision != revision:
        raise changed
    if typed is None:
        with lab.db.write() as connection:
            if not batches.confirm(connection, batches.hold(connection, batch), number, None, revision):
                raise changed
            batches.apply_cutoff(connection, batch, [number])
    else:
        audits.take_answer(lab, batch, item, typed, new_labels)
    with lab.db.read() as connection:
        return item_record(batch, _item(connection, batch, number), form)


def get_batch_table(lab: Lab, name: str, form: Literal["xlsx", "csv"]) -> Download:
    batch = _current(lab, name)
    with scratch_in(lab.settings.home) as scratch, lab.db.read() as connection:
        if waiting := batches.count_items(connection, batch, ~batch_items.c.is_settled):
            raise ConflictError(f"{waiting:,} items of {name} have not been asked yet. Wait for its job.")
        file = Path(scratch) / f"table.{form}"
        write_table(connection, batch, file, form)
        return Download(f"{name}.{form}", file.read_bytes())


def _current(lab: Lab, name: str) -> Batch:
    with lab.db.read() as connection:
        batch = find_batch(connection, name)
    return with_current_statuses(lab, batch)


def _item(connection: Connection, batch: Batch, number: int) -> Item:
    if (item := batches.item(connection, batch, number)) is None:
        raise NotFoundError(f"{batch.name} has no item {number}. They go from 1 to {batch.size:,}.")
    return item
