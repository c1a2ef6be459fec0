"""Take over a stored official reply where asking again could only repeat it."""

from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row

from db import editions, reuse
from db.runs import Run
from families import Request
from labbench.base.hashes import digest
from labbench.engines.dialects import Dialect
from labbench.engines.templates import TODAY


def request_hash(dialect: Dialect, request: Request, draw: int) -> str:
    """Leave out what the runs themselves are compared by: the model, the context, and the refused fields."""
    context = None if dialect.ollama_context is None else 0
    return digest(replace(dialect, served_name="", ollama_context=context, dropped=()).body(request, repetition=draw))


class EarlierReplies:
    def __init__(self, connection: Connection, run: Run) -> None:
        # A dated edition is there to ask again, and a template that prints today's date makes each day's prompt new.
        asks_all = editions.get(connection, run.edition_id).date is not None or run.applied.template_date == TODAY
        earlier = [] if asks_all else reuse.standing_runs(connection, run.model_hash, run.machine_id)
        self._run = run
        self.runs = {
            other.id: other
            for other in earlier
            if other.id != run.id and not other.differences(run).keys() - {"context"}
        }

    def find(self, connection: Connection, request: str, case_id: str, answers_as: str | None) -> Row[Any] | None:
        """Find the case's own reply if it has one, and else the oldest."""
        usable = [
            reply
            for reply in reuse.replies_to(connection, request, self.runs)
            if self._fits(reply) and answers_as in (None, reply.reported.get("model", answers_as))
        ]
        return min(usable, key=lambda reply: reply.case_id != case_id, default=None)

    def was_timed_alike(self, reply: Row[Any]) -> bool:
        source = self.runs[reply.run_id]
        return (source.context_tokens, source.hardware) == (self._run.context_tokens, self._run.hardware)

    def _fits(self, reply: Row[Any]) -> bool:
        """Tell whether the context cannot have mattered."""
        context = self._run.context_tokens
        if context is not None and self.runs[reply.run_id].context_tokens == context:
            return True
        if reply.out_of_context or context is None:
            return not reply.out_of_context and self.runs[reply.run_id].context_tokens is None
        return None not in (counts := (reply.prompt_tokens, reply.completion_tokens)) and sum(counts) < context - 1
