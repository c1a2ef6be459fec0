"""A variation says how a job departs from an official pass. The run loop never asks which kind of run it has."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any, ClassVar

from pydantic import BaseModel

from db.runs import Slot
from db.tables import RunKind
from editions import Plan
from labbench.runs.racing import CaseResult, Contest, Race
from labbench.runs.served_model import serve
from labbench.runs.serving import ServedModel, Setup


class Variation(BaseModel):
    """Its fields are stored with the job and with its run. Each kind of run overrides what it does otherwise."""

    kind: ClassVar[RunKind]
    reuses_replies: ClassVar[bool] = False
    warms_up: ClassVar[bool] = False
    """Whether each user first sends a family's instructions, untimed."""
    asks_practice: ClassVar[bool] = False
    has_key: ClassVar[bool] = True
    """Whether its replies can be judged."""

    @property
    def purpose(self) -> str | None:
        return None

    @property
    def retries(self) -> int:
        return 0

    @property
    def requests_at_once(self) -> int:
        return 1

    @property
    def followed_run_id(self) -> int | None:
        """Give the official run whose context and engine this one imitates, and whose replies it retries."""
        return None

    @property
    def rival_job_id(self) -> int | None:
        """Give the job whose run this one races. It is asked no further once it cannot win."""
        return None

    @property
    def waits_out_outages(self) -> bool:
        return True

    def race_against(self, rival: Mapping[Slot, CaseResult]) -> Race[Slot] | Contest[Slot]:
        return Race(rival)

    def vary(self, plan: Plan) -> Plan:
        return plan

    def serve(self, setup: Setup) -> AbstractContextManager[ServedModel]:
        return serve(setup)

    def stored(self) -> dict[str, Any] | None:
        """Give it as JSON. A repeated command finds its job by the hash of this, so any change needs a migration."""
        return self.model_dump(exclude_defaults=True)


class Official(Variation):
    kind = "official"
    reuses_replies = True

    def stored(self) -> None:
        return None
