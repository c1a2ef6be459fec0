"""Give the bodies of a stored run's requests."""

from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row

from db import editions, models
from db.facts import CLASSIFIER, Source
from db.runs import Run
from families import Request
from labbench.engines.dialects import Dialect, messages_for
from labbench.learning.examples import with_examples
from labbench.learning.lessons import lessons_for
from labbench.models.settings import Asking
from labbench.runs.attempts import Assignment, attempts_in, requests_of


def dialect_of(connection: Connection, run: Run) -> Dialect:
    stated, applied = models.with_hash(connection, run.model_hash, run.model_name, Source()).settings, run.applied
    return Dialect(
        applied.server,
        stated.get("served_name", run.model_name),
        Asking(**{name: value for name, value in stated.items() if name in Asking.model_fields}),
        applied.reasoning_budget,
        applied.reasoning_budget_message,
        applied.template_date,
        run.context_tokens if applied.own_api else None,
        tuple(applied.dropped),
    )


def bodies_of(
    connection: Connection, run: Run, assignment: Assignment, replies: list[Row[Any]]
) -> list[dict[str, Any]]:
    """Give one for each stored reply. An outside agent's are its own, and are not kept."""
    bodies = []
    for attempt in attempts_in(assignment, replies):
        rows = [reply for reply in replies if reply.attempt == attempt.number and "agent" not in reply.reported]
        for request, row in zip(map(assignment.as_sent, requests_of(assignment, attempt)), rows, strict=False):
            request = as_shown(connection, run, request, row)
            bodies.append(
                _filled(row.sent, request, run)
                if row.sent
                else _rebuilt(connection, run, request, assignment.draw(attempt), row)
            )
    return bodies


def as_shown(connection: Connection, run: Run, request: Request, reply: Row[Any] | None) -> Request:
    """Give the request as the model saw it: with its nearest examples, or for the classifier, the text alone."""
    if run.engine == CLASSIFIER:
        return replace(request, messages=request.messages[-1:])
    if reply is None or "examples" not in reply.reported:
        return request
    model = models.with_hash(connection, run.model_hash, run.model_name, Source())
    lessons = lessons_for(connection, model, editions.get(connection, run.edition_id))
    return with_examples(request, lessons[request.family], reply.reported["examples"])


def _filled(sent: dict[str, Any], request: Request, run: Run) -> dict[str, Any]:
    return (
        sent | {"messages": messages_for(request, run.applied)} | ({"tools": request.tools} if "tools" in sent else {})
    )


def _rebuilt(connection: Connection, run: Run, request: Request, draw: int, row: Row[Any]) -> dict[str, Any]:
    """Rebuild a request that was not stored with its reply, and so was sent before labbench asked for confidence."""
    return dialect_of(connection, run).body(
        replace(request, wants_confidence=False), repetition=draw, cached=row.turn > 0
    )
