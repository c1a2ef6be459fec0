"""Count the cases of an edition that each earlier model would be asked, and those that it would take over."""

from dataclasses import replace

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, jobs, models, runs
from db.runs import Run
from editions import Edition
from labbench.learning.lessons import taught
from labbench.reports.requests import dialect_of
from labbench.runs.attempts import assignments_of
from labbench.runs.reuse import EarlierReplies, request_hash


class ToAsk(BaseModel):
    """The counts hold if its engine and machine are still those of that run."""

    model: str
    run: str
    """Its latest on a family of the same name. The API takes this as a model."""
    cases: int
    to_ask: int


def to_ask(connection: Connection, edition: Edition) -> list[ToAsk]:
    names = {listing.terms.name for listing in editions.listings(connection, edition)}
    related = {
        other.id
        for other in editions.listed(connection)
        if not other.base and names & {listing.terms.name for listing in editions.listings(connection, other)}
    }
    standing = [run for run in runs.listed(connection, "official") if run.edition_id in related and not run.void_reason]
    done = {(run.model_hash, run.machine_id) for run in standing if run.edition_id == edition.id}
    latest = {}
    for run in standing:
        model = models.with_hash(connection, run.model_hash, run.model_name, jobs.source_of(connection, run))
        latest[taught(connection, model, edition.id).hash, run.machine_id] = run
    return [_of(connection, edition, run) for subject, run in latest.items() if subject not in done]


def _of(connection: Connection, edition: Edition, run: Run) -> ToAsk:
    assignments = list(assignments_of(editions.content(connection, edition), run))
    new = len(assignments)
    if not run.applied.learnt_from:  # which is another model once the practice cases change
        earlier = EarlierReplies(connection, replace(run, id=0, edition_id=edition.id))
        dialect = dialect_of(connection, run)
        requests = ((case.as_sent(next(case.converse())), case.repetition) for case in assignments)
        new = sum(earlier.find(connection, request_hash(dialect, *request), "", None) is None for request in requests)
    return ToAsk(model=run.model_name, run=run.name, cases=len(assignments), to_ask=new)
