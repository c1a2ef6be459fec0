"""Report what the audits of a task have found, and whether its promise holds."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import Connection

from db import alarms, audits, batches, editions, runs
from db.forgotten import ForgottenBatch
from db.runs import Run
from db.tables import batch_items
from editions import Edition
from labbench.base.hashes import digest
from labbench.base.sequential import Check
from labbench.base.tariff import Tariff
from labbench.reports.results import results_of
from labbench.reports.tasks import Applied, Task

Promise = Literal["holds", "broken"]


class BatchAudit(BaseModel):
    batch: str
    run: str
    applied_at: datetime
    sampled: int
    unanswered: int
    """Those of the sample that no person has confirmed. They are not counted."""
    audited: int
    """The answered ones that would have been automatic, and below, how many of those the model got wrong."""
    wrong: int
    overturned: int
    """Those of them that count as right only because the person changed their answer."""
    reviewed: int
    """The items outside the sample that a person has confirmed."""
    forgotten: bool = False
    """If so, these counts are all that is left of it."""


class Alarm(BaseModel):
    run: str
    family: str
    raised_at: datetime
    audited: int
    wrong: int


class Audit(BaseModel):
    run: str
    family: str
    promise: Promise
    error_bound: float
    audited: int
    """This and `wrong` are sums over the batches."""
    wrong: int
    batches: list[BatchAudit]
    """All of the task's, oldest first. Where a broken promise has been earned back, only those since."""
    alarms: list[Alarm]


def audit_of(connection: Connection, run: Run, family: str, tariff: Tariff) -> Audit:
    edition = editions.get(connection, run.edition_id)
    task = Task(connection, edition, family)
    is_broken = bool(task.alarms) and not _has_gate(connection, [run], edition, family, tariff)
    closed = task.alarms[:-1] if is_broken else task.alarms
    listed = [audit for audit, _ in audits_since(connection, task, closed)]
    terms = editions.listing_of(connection, edition, family).terms
    return Audit(
        run=run.name,
        family=family,
        promise="broken" if is_broken else "holds",
        error_bound=terms.error_bound,
        audited=sum(batch.audited for batch in listed),
        wrong=sum(batch.wrong for batch in listed),
        batches=listed,
        alarms=list(map(alarm_record, task.alarms)),
    )


def alarm_record(alarm: alarms.Alarm) -> Alarm:
    return Alarm(
        run=alarm.run, family=alarm.family, raised_at=alarm.created_at, audited=alarm.audited, wrong=alarm.wrong
    )


def audits_since(
    connection: Connection, task: Task, raised: Sequence[alarms.Alarm]
) -> list[tuple[BatchAudit, list[Check]]]:
    """List the batches that were applied after these alarms, oldest first, each with its checks."""
    by_id = {one.batch.id: _batch_audit(connection, one) for one in task.batches}
    by_id |= {batch.id: _forgotten_audit(batch) for batch in task.forgotten_batches}
    listed = (by_id[batch_id] for batch_id in sorted(by_id))
    return [(audit, checks) for audit, checks in listed if all(audit.applied_at > alarm.created_at for alarm in raised)]


def batch_without_content(connection: Connection, applied: Applied) -> ForgottenBatch:
    batch, (audit, checks) = applied.batch, _batch_audit(connection, applied)
    return ForgottenBatch(
        id=batch.id,
        name=batch.name,
        run=audit.run,
        content_hash=applied.edition.content_hash,
        family=batch.family,
        other_tasks=Task(connection, applied.edition, batch.family).other_tasks(),
        were_wrong=[check.is_wrong for check in checks],
        bound=applied.terms.error_bound,
        sampled=audit.sampled,
        unanswered=audit.unanswered,
        overturned=audit.overturned,
        reviewed=audit.reviewed,
        answered=batches.fingerprints(connection, batch, batch_items.c.confirmed.is_not(None)),
        created_at=batch.created_at,
    )


def checks_in(connection: Connection, applied: Applied, *, open_as_right: bool = False) -> Iterator[Check]:
    """Their order is fixed with the batch. It is not the table's, where like items and their errors lie together."""
    bound = applied.terms.error_bound
    sample = audits.sample_of(connection, applied.batch)
    for item in sorted(sample, key=lambda item: digest([applied.batch.name, item.number])):
        if item.would_be_automatic and (item.is_wrong is not None or (open_as_right and not item.is_answered)):
            yield Check(bool(item.is_wrong), bound)


def standing_alarms(connection: Connection, tariff: Tariff) -> list[Alarm]:
    """List those after which no pass has earned the promise back."""
    return [alarm_record(alarm) for alarm in alarms.listed(connection) if not _is_answered(connection, alarm, tariff)]


def _is_answered(connection: Connection, alarm: alarms.Alarm, tariff: Tariff) -> bool:
    is_still_there = False
    for edition in (edition for edition in reversed(editions.listed(connection)) if not edition.base):
        for family in editions.fingerprints_in(connection, edition.content_hash):
            raised = Task(connection, edition, family).alarms
            if alarm in raised[:-1]:
                return True  # the later alarm speaks for both
            if alarm not in raised and family != alarm.family:
                continue
            is_still_there = is_still_there or alarm in raised
            official = runs.listed(connection, "official", edition_id=edition.id)
            later = [run for run in official if run.created_at > alarm.created_at and not run.void_reason]
            if later and _has_gate(connection, later, edition, family, tariff):
                return True
    return not is_still_there


def _has_gate(connection: Connection, official: Sequence[Run], edition: Edition, family: str, tariff: Tariff) -> bool:
    results = results_of(connection, official, edition, tariff, as_earned=True)
    return any(result.decision.gate for result in results if result.about.family == family)


def _batch_audit(connection: Connection, applied: Applied) -> tuple[BatchAudit, list[Check]]:
    sample, checks = audits.sample_of(connection, applied.batch), list(checks_in(connection, applied))
    audit = BatchAudit(
        batch=applied.batch.name,
        run=applied.run.name,
        applied_at=applied.batch.created_at,
        sampled=len(sample),
        unanswered=sum(not item.is_answered for item in sample),
        audited=len(checks),
        wrong=sum(check.is_wrong for check in checks),
        overturned=sum(item.would_be_automatic and item.is_wrong is False for item in sample if item.was_found_wrong),
        reviewed=audits.count_reviewed(connection, applied.batch),
    )
    return audit, checks


def _forgotten_audit(batch: ForgottenBatch) -> tuple[BatchAudit, list[Check]]:
    audit = BatchAudit(
        batch=batch.name,
        run=batch.run,
        applied_at=batch.created_at,
        sampled=batch.sampled,
        unanswered=batch.unanswered,
        audited=len(batch.were_wrong),
        wrong=sum(batch.were_wrong),
        overturned=batch.overturned,
        reviewed=batch.reviewed,
        forgotten=True,
    )
    return audit, [Check(is_wrong, batch.bound) for is_wrong in batch.were_wrong]
