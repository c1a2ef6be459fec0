"""Give a person what they need to answer a batch's items or a draft's cases, one after another."""

from pathlib import Path
from typing import Literal

from db import batches, drafts
from db.batches import Status
from labbench.actions.download import Download
from labbench.base.errors import NotFoundError
from labbench.catalog.audits import keys_of
from labbench.catalog.batches import find_batch
from labbench.experiments.drafts import find_draft
from labbench.lab import Lab
from labbench.queue.batch_job import with_current_statuses
from labbench.reports.drafts import Review
from labbench.reports.reviews import ReviewStep, batch_step, draft_step
from labbench.reports.tasks import applied_as


def get_batch_step(lab: Lab, name: str, status: Status, number: int | None) -> ReviewStep:
    with lab.db.read() as connection:
        batch = find_batch(connection, name)
    batch = with_current_statuses(lab, batch)
    with lab.db.read() as connection:
        applied = applied_as(connection, batch)
        return batch_step(connection, applied, keys_of(connection, applied), status, number)


def get_draft_step(lab: Lab, name: str, case: str | None) -> ReviewStep:
    with lab.db.read() as connection:
        return draft_step(connection, Review(connection, find_draft(connection, name)), case)


def get_attachment(lab: Lab, of: Literal["batch", "draft"], name: str, number: int, place: int) -> Download:
    """Give one of an item's files as it came. The first has the place 0."""
    with lab.db.read() as connection:
        batch = find_batch(connection, name) if of == "batch" else find_draft(connection, name)
        if (item := batches.item(connection, batch, number)) is None:
            raise NotFoundError(f"{name} has no item {number}. They go from 1 to {batch.size:,}.")
        if not 0 <= place < len(item.attachments):
            raise NotFoundError(f"Item {number} of {name} has no attachment {place}.")
        written, digest = item.attachments[place]
        if digest == drafts.LOST:
            raise NotFoundError(f"{written} was gone before the lab was upgraded.")
        return Download(Path(written.replace("\\", "/")).name, batches.file(connection, batch, digest))
