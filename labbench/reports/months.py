"""Tell how far a batch has come on its way from new items to a measured next edition, and what is to do next."""

from typing import Literal

from sqlalchemy import Connection

from db import audits, batches, editions, jobs
from db.batches import Batch
from db.jobs import Job
from db.tables import batch_items
from editions import Edition
from labbench.base.text import Printable
from labbench.learning.lessons import are_one_model
from labbench.reports.batches import BatchRecord, batch_record
from labbench.reports.records import JobRecord, job_record
from labbench.reports.tasks import Applied, Task, applied_as

NextStep = Literal["answer", "audit", "review", "learn", "measure", "finished"]


class Month(BatchRecord):
    step: NextStep
    """Once it is learnt, a batch goes on to `measure` even if items wait. A later answer opens it again."""
    to_audit: int
    """This and `to_review` count the items that no person has confirmed. Both are 0 while the model has its turn."""
    to_review: int
    sent_to_review: int
    """Unlike `review`, it leaves out the items at which the model has not had its turn."""
    remarks: list[Printable]
    """What was noticed while the items were read."""
    next_edition: str | None
    """The one that has learnt all its answers."""
    next_pass: JobRecord | None
    """The official pass on that edition or a later one."""


def month_of(connection: Connection, batch: Batch) -> Month:
    record, workload = batch_record(connection, batch), audits.workload_of(connection, batch)
    is_answered = record.asked == record.items
    edition, next_pass = None, None
    if batch.learnt_revisions == workload.revisions:
        edition = next((one for one in editions.listed(connection) if one.id == batch.learnt_into), None)
    if edition:
        next_pass = _pass_since(connection, applied_as(connection, batch), edition)
    step: NextStep
    if not is_answered:
        step = "answer"
    elif edition:
        step = "finished" if next_pass and next_pass.state == "done" else "measure"
    elif workload.to_audit:
        step = "audit"
    elif workload.to_review:
        step = "review"
    else:
        step = "learn" if record.confirmed else "finished"
    return Month(
        **dict(record),
        step=step,
        to_audit=workload.to_audit if is_answered else 0,
        to_review=workload.to_review if is_answered else 0,
        sent_to_review=batches.count_items(
            connection, batch, batch_items.c.is_settled, batch_items.c.status == "review"
        ),
        remarks=list(batch.remarks or ()),
        next_edition=edition.name if edition else None,
        next_pass=job_record(next_pass) if next_pass else None,
    )


def _pass_since(connection: Connection, applied: Applied, learnt: Edition) -> Job | None:
    """A finished pass comes before any other, and of those the batch's own model's on the earliest edition."""
    family = applied.batch.family
    task = Task(connection, learnt, family)
    later = [
        edition
        for edition in editions.listed(connection)
        if edition.id >= learnt.id
        and not edition.base
        and family in editions.fingerprints_in(connection, edition.content_hash)
        and task.cases_in(edition, family) >= task.cases_in(learnt, family)
    ]
    passes = [
        job
        for edition in later
        for job in jobs.of_edition(connection, edition.id)
        if job.kind == "official" and (job.state != "done" or jobs.standing_run(connection, job))
    ]
    ours = [job for job in passes if are_one_model(connection, job.model_hash, applied.run.model_hash)]
    done = [job for job in (*ours, *passes) if job.state == "done"]
    return next(iter([*done, *reversed(ours)]), None)
