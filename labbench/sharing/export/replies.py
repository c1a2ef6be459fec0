"""Stored replies as lines of JSON, read one case at a time."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Row

from db import runs
from db.runs import Run, Slot
from editions import Edition, Plan
from labbench.runs.attempts import assignments_of
from labbench.runs.run_kinds import variation_of

_INTERNAL = ("id", "run_id", "edition_id")


def reply_lines(connection: Connection, edition: Edition, plan: Plan, made: Sequence[Run]) -> Iterator[str]:
    for run in made:
        verdicts = runs.verdicts(connection, run, edition.amendment)
        label = {
            "edition": edition.name,
            "kind": run.kind,
            "run": run.name,
            "model": run.model_name,
            "void_reason": run.void_reason,
        }
        for assignment in assignments_of(variation_of(run).vary(plan), run):
            for reply in runs.replies(connection, run, assignment.slot):
                stored = {name: value for name, value in reply._asdict().items() if name not in _INTERNAL}
                stored |= {"flags": reply.flags.split(), "created_at": reply.created_at.isoformat()}
                # Escaped to ASCII, the only way in which a lone surrogate can be written.
                yield json.dumps(label | stored | {"verdict": _verdict_on(reply, verdicts.get(assignment.slot))}) + "\n"


def _verdict_on(reply: Row[Any], verdict: Row[Any] | None) -> dict[str, Any] | None:
    """A retried case's verdict is on one attempt. Beside another, it would call a wrong answer correct."""
    if verdict is None or verdict.attempt != reply.attempt:
        return None
    stored = {name: value for name, value in verdict._asdict().items() if name not in (*Slot._fields, "attempt")}
    points = {name: float(stored[name]) for name in ("points", "max_points", "unrepaired_points")}
    return stored | points | {"fixes": verdict.fixes.split()}
