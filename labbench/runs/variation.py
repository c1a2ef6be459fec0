"""What the run loop asks of a job, so that it never needs to know which kind of run it has."""

from contextlib import AbstractContextManager
from typing import Any, ClassVar

from pydantic import BaseModel
from sqlalchemy import Connection

from db.jobs import Job
from db.runs import Run
from db.tables import RunKind
from editions import Plan
from labbench.lab import Lab
from labbench.runs.attempts import Assignment
from labbench.runs.reuse import EarlierReplies
from labbench.runs.served_model import ServedModel, Setup, serve


class Variation(BaseModel):
    """Each kind of run overrides what it does otherwise."""

    kind: ClassVar[RunKind]

    @property
    def purpose(self) -> str | None:
        return None

    @property
    def retries(self) -> int:
        return 0

    @property
    def needs_verdicts_at_once(self) -> bool:
        """Whether what is asked next depends on them. Then even code is judged between two generations."""
        return self.retries > 0

    @property
    def requests_at_once(self) -> int:
        return 1

    def vary(self, plan: Plan) -> Plan:
        return plan

    def run_to_imitate(self, connection: Connection) -> Run | None:
        """The run whose context and engine this one should have."""
        return None

    def serve(self, setup: Setup) -> AbstractContextManager[ServedModel]:
        return serve(setup)

    def columns(self) -> dict[str, Any]:
        """The values that only this kind's table of runs has."""
        return {"variation": self.model_dump(exclude_defaults=True)}

    def begin(self, connection: Connection, run: Run) -> None:
        """Called in the transaction that stores the new run."""

    def earlier_replies(self, connection: Connection, run: Run) -> EarlierReplies | None:
        return None

    def in_order(self, connection: Connection, run: Run, assignments: list[Assignment]) -> list[Assignment]:
        return assignments

    def is_settled(self, lab: Lab, run: Run) -> bool:
        """Whether the cases that are still open need not be asked."""
        return False

    def queue_next(self, lab: Lab, connection: Connection, job: Job) -> None:
        """Called in the transaction that ends the job: done, or with a fault that waiting will not cure."""


class Official(Variation):
    kind = "official"

    def columns(self) -> dict[str, Any]:
        return {}

    def earlier_replies(self, connection: Connection, run: Run) -> EarlierReplies | None:
        return EarlierReplies(connection, run)
