"""Say how far a task's audits bear out a run's promise. A promise that is not broken is not thereby proven."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import Connection

from db import runs
from db.runs import Run
from labbench.base.statistics import cases_to_settle, wilson_interval
from labbench.learning.lessons import are_one_model
from labbench.reports.audits import Audit, BatchAudit

Standing = Literal["broken", "no_promise", "doubtful", "unaudited", "too_few", "incomplete", "changed", "borne_out"]


class ErrorRate(BaseModel):
    audited: int
    wrong: int
    rate: float
    low: float
    """This and `high` are the ends of the 95% interval."""
    high: float


class Assurance(BaseModel):
    standing: Standing
    own: ErrorRate | None
    """Over the audits of the run's own model. Another model's can break the promise, and cannot bear it out."""
    all: ErrorRate | None
    by_batch: dict[str, ErrorRate]
    latest: str | None
    """The last batch that has an audited item."""
    skipped: int
    """The unanswered audit items of this model's batches in which others are answered."""
    overturned: int
    """Its audited items that count as right only because a person changed their answer."""
    more_needed: int | None
    """About how many more audited items would bear it out, if errors stay as rare."""


def assurance_of(connection: Connection, run: Run, audit: Audit, *, has_promise: bool) -> Assurance:
    ours = [batch for batch in audit.batches if _is_of_model(connection, batch, run)]
    by_batch = {batch.batch: rate for batch in audit.batches if (rate := _rate_over([batch]))}
    assurance = Assurance(
        standing="too_few",
        own=_rate_over(ours),
        all=_rate_over(audit.batches),
        by_batch=by_batch,
        latest=next(reversed(by_batch), None),
        skipped=sum(batch.unanswered for batch in ours if batch.unanswered < batch.sampled),
        overturned=sum(batch.overturned for batch in ours),
        more_needed=None,
    )
    if audit.promise == "broken":
        assurance.standing = "broken"
    elif not has_promise:
        assurance.standing = "no_promise"
    else:
        assurance.standing = _standing(assurance, audit.error_bound)
    if assurance.standing == "too_few" and (own := assurance.own):
        share_wrong = Fraction(own.wrong + assurance.overturned, own.audited)
        needed = cases_to_settle(share_wrong, Fraction(str(audit.error_bound)))
        if needed and share_wrong < audit.error_bound:
            assurance.more_needed = max(1, needed - own.audited)
    return assurance


def _standing(assurance: Assurance, bound: float) -> Standing:
    own, latest = assurance.own, assurance.by_batch.get(assurance.latest or "")
    # A long good record must not hide a bad month.
    if any(rate and rate.rate > bound for rate in (own, assurance.all)) or (latest and latest.low > bound):
        return "doubtful"
    if own is None:
        return "unaudited"
    if own.high > bound:
        return "too_few"
    # Whoever has answered can learn what the model said, so a change in its favour proves nothing.
    wrong_at_first = own.wrong + assurance.overturned
    if _rate(wrong_at_first, own.audited).high > bound:
        return "changed"
    at_worst = _rate(wrong_at_first + assurance.skipped, own.audited + assurance.skipped)
    return "incomplete" if at_worst.high > bound else "borne_out"


def _is_of_model(connection: Connection, batch: BatchAudit, run: Run) -> bool:
    applied = runs.named(connection, batch.run)
    return applied is not None and are_one_model(connection, applied.model_hash, run.model_hash)


def _rate_over(batches: Sequence[BatchAudit]) -> ErrorRate | None:
    audited = sum(batch.audited for batch in batches)
    return _rate(sum(batch.wrong for batch in batches), audited) if audited else None


def _rate(wrong: int, audited: int) -> ErrorRate:
    low, high = wilson_interval(wrong / audited, audited)
    return ErrorRate(audited=audited, wrong=wrong, rate=wrong / audited, low=low, high=high)
