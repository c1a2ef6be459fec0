"""Decide which of a batch's items may be automatic, and describe a batch and its items."""

from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection

from db import batches, editions, jobs, runs
from db.batches import Batch, Item, Status
from db.cache import cached
from db.runs import Run
from db.tables import batch_items
from families.kinds.answer_forms import AnswerForm, Values
from judges import exact_json
from labbench.base.statistics import at_least_among
from labbench.base.tariff import Tariff
from labbench.base.text import Printable
from labbench.reports.decision import Decision
from labbench.reports.observations import family_of
from labbench.reports.records import JobRecord, job_record
from labbench.reports.results import results_of
from labbench.runs.batch_stores import unlike_official

_YARDSTICK_SHARE = 0.8
"""A delegated task has no cut-off to pass, so the confidence that this share of its cases reached stands for one."""


class Permission(NamedTuple):
    cutoff: float | None
    """The least confidence of an automatic item. None if no item is automatic."""
    held_because: str | None = None


class Share(NamedTuple):
    """So many of so many answers were at least as sure as the cut-off."""

    cutoff: float
    passed: int
    of: int


class BatchRecord(BaseModel):
    batch: str
    run: str
    model: str
    edition: str
    family: str
    source: Printable
    created_at: datetime
    fields: list[Printable]
    """Of an answer. A plain one has only the empty name."""
    items: int
    asked: int
    """Those at which the model has had its turn. Until then, an item counts under `review` or `audit`."""
    automatic: int
    review: int
    audit: int
    confirmed: int
    cutoff: float | None
    held_because: Printable | None
    """Why no item is automatic."""
    warning: Printable | None
    """Set if the share that passes the gate is unlike the measured one."""
    job: JobRecord


class ItemRecord(BaseModel):
    item: int
    id: Printable
    status: Status
    prompt: Printable
    attachments: list[Printable]
    values: dict[Printable, Printable] | None
    """By field, as a person would type it: a person's answer, or else the model's."""
    model_values: dict[Printable, Printable] | None
    """Like `confidence` and `reason`, it is null for an audit item until a person has answered."""
    confidence: float | None
    reason: Printable | None
    confirmed: bool
    revision: int
    """A confirmation must quote it."""


def decision_for(connection: Connection, batch: Batch, tariff: Tariff) -> Decision:
    return _decision_of(connection, runs.official(connection, batch.official_run_id), batch.family, tariff)


def _decision_of(connection: Connection, official: Run, family: str, tariff: Tariff) -> Decision:
    results = results_of(connection, [official], editions.get(connection, official.edition_id), tariff)
    return next(result.decision for result in results if result.about.family == family)


def permission_of_run(connection: Connection, official: Run, family: str, tariff: Tariff) -> Permission:
    if official.void_reason is not None:
        return Permission(None, f"{official.name} is void.")
    decision = _decision_of(connection, official, family, tariff)
    if decision.gate is None and decision.withdrawn and decision.withdrawn.earned_share:
        repeat = f"{decision.withdrawn.run} asked the same cases again on {decision.withdrawn.date}"
        return Permission(None, f"The advice of {official.name} is withdrawn: {repeat}, and did not bear it out.")
    if decision.gate is None:
        return Permission(
            None, f"{official.name} is not delegated, and has earned no gate: {decision.no_gate_because}."
        )
    return Permission(decision.gate.cutoff)


def permission_for(connection: Connection, batch: Batch, tariff: Tariff) -> Permission:
    """An item is automatic only under the run's advice as it is now, and only from the model that was measured."""
    official = runs.official(connection, batch.official_run_id)
    permission = permission_of_run(connection, official, batch.family, tariff)
    if permission.cutoff is None:
        return permission
    for job in jobs.of_edition(connection, batch.edition_id):
        run = jobs.standing_run(connection, job)
        if run and (difference := unlike_official(connection, official, run)):
            return Permission(None, f"This is not the model that was measured: {difference}.")
    return permission


def measured_share(decision: Decision) -> Share | None:
    if decision.gate is None or not decision.curve:
        return None
    cases = decision.curve[-1].cases
    if decision.gate.cutoff:
        return Share(decision.gate.cutoff, round(decision.gate.automatic_share * cases), cases)
    point = next(point for point in decision.curve if point.share >= _YARDSTICK_SHARE)
    return Share(point.cutoff, round(point.share * cases), cases)


def share_so_far(connection: Connection, batch: Batch, cutoff: float) -> Share:
    """The sample is left out, since the count would tell something of its answers."""
    asked = batch_items.c.is_settled & ~batch_items.c.is_sampled & batch_items.c.problem.is_(None)
    passed = batches.count_items(connection, batch, asked, batches.passes(cutoff))
    return Share(cutoff, passed, batches.count_items(connection, batch, asked))


def chance_of_difference(measured: Share, seen: Share) -> float:
    """Give Fisher's exact test, two-sided, which allows for the uncertainty of both shares."""
    cases, passed = measured.of + seen.of, measured.passed + seen.passed
    more = at_least_among(measured.passed, measured.of, passed, cases)
    fewer = at_least_among(measured.of - measured.passed, measured.of, cases - passed, cases)
    return min(1.0, 2 * min(more, fewer))


def form_of(connection: Connection, batch: Batch) -> AnswerForm:
    edition = editions.get(connection, runs.official(connection, batch.official_run_id).edition_id)
    layout = batch.layout

    def survey() -> AnswerForm:
        return AnswerForm(family_of(connection, edition, batch.family), layout.decimal)

    key = (edition.content_hash, edition.key_hash, batch.family, layout.decimal)
    return cached(connection, "answer forms", key, survey)


def batch_record(connection: Connection, batch: Batch) -> BatchRecord:
    official, by_status = runs.official(connection, batch.official_run_id), batches.count_by_status(connection, batch)
    return BatchRecord(
        batch=batch.name,
        run=official.name,
        model=official.model_name,
        edition=editions.get(connection, official.edition_id).name,
        family=batch.family,
        source=batch.layout.source,
        created_at=batch.created_at,
        fields=form_of(connection, batch).fields,
        items=batch.size,
        asked=batches.count_items(connection, batch, batch_items.c.is_settled),
        automatic=by_status["automatic"],
        review=by_status["review"],
        audit=by_status["audit"],
        confirmed=batches.count_items(connection, batch, batch_items.c.confirmed.is_not(None)),
        cutoff=batch.cutoff,
        held_because=batch.held_because,
        warning=batch.warning,
        job=job_record(jobs.of_edition(connection, batch.edition_id)[-1]),
    )


class Visible(NamedTuple):
    """This is all that a person may see of what became of an item."""

    values: Values | None
    model_values: Values | None
    confidence: float | None
    reason: str | None


def visible(batch: Batch, item: Item) -> Visible:
    if item.is_blind:
        return Visible(None, None, None, None)
    models = None if item.answer is None else exact_json.loads(item.answer)
    values = models if item.confirmed is None else exact_json.loads(item.confirmed)
    reason = item.reason or (batch.held_because if item.status == "review" else None)
    return Visible(values, models, item.confidence, reason)


def item_record(batch: Batch, item: Item, form: AnswerForm) -> ItemRecord:
    def typed(values: Values | None) -> dict[str, str] | None:
        return None if values is None else {name: form.shown(value) for name, value in values.items()}

    seen = visible(batch, item)
    return ItemRecord(
        item=item.number,
        id=item.case_id,
        status=item.status,
        prompt=item.prompt,
        attachments=[name for name, _ in item.attachments],
        values=typed(seen.values),
        model_values=typed(seen.model_values),
        confidence=seen.confidence,
        reason=seen.reason,
        confirmed=item.confirmed is not None,
        revision=item.revision,
    )
