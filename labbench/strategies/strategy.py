"""Define what a strategy is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import BaseModel, JsonValue
from sqlalchemy import Connection

from db import editions, jobs, runs
from db.jobs import Job
from db.machines import Machine
from db.models import Model
from db.runs import Slot
from db.tables import ExperimentKind
from db.totals import Measures
from labbench.runs.case_results import case_results
from labbench.runs.clock import Clock
from labbench.runs.racing import CaseResult
from labbench.runs.variation import Variation

ChangeSettings = Callable[[Model, Mapping[str, Any]], Model | None]
"""Gives the model with these settings changed, or None if they change nothing or do not go with its others."""


@dataclass(frozen=True, slots=True)
class JobResult:
    """This is a job of an experiment, with what its run has shown so far."""

    job: Job
    model: Model
    cases: Mapping[Slot, CaseResult]
    measures: Sequence[Measures]
    """One for each family."""
    is_void: bool = False
    capabilities: Sequence[str] = ()

    @property
    def seconds(self) -> float:
        """Give the time that it held the device. Of attempts before the last, only the replies are on record."""
        job, replies = self.job, sum(case.seconds for case in self.cases.values() if not case.is_reused)
        last = (job.finished_at - job.started_at).total_seconds() if job.finished_at and job.started_at else 0.0
        return max(last, replies)

    @property
    def was_cut_off(self) -> bool:
        """Tell whether its clock stopped it in the middle of a reply or a load. The job's message says which."""
        return self.job.state == "done" and self.job.message is not None

    @property
    def has_reasoned(self) -> bool:
        return any(measures.reasoned for measures in self.measures)


@dataclass(frozen=True, slots=True)
class NextJob:
    model: Model
    machine: Machine | None
    variation: Variation


class Strategy(BaseModel, ABC):
    """Its fields are stored as JSON in the experiment's row. It reads and writes nothing itself."""

    kind: ClassVar[ExperimentKind]

    @abstractmethod
    def identity(self) -> JsonValue:
        """Give what two requests must share to be one experiment, which the second then resumes."""

    @abstractmethod
    def next_jobs(self, experiment_id: int, results: Sequence[JobResult], change: ChangeSettings) -> list[NextJob]:
        """Decide the next round from the earlier ones, whose last has ended. No job means that it is over."""

    def clock_for(self, job: Job, earlier: Sequence[JobResult]) -> Clock | None:
        """Give the time that one of its jobs has, after those of the rounds before it."""
        return None


def place_of(machine: Machine | None) -> JsonValue:
    return [machine.name, machine.device, machine.memory_limit_mib] if machine else None


def result_of(connection: Connection, job: Job) -> JobResult:
    model, run = jobs.model_of(connection, job), runs.named(connection, job.run_name or "")
    if run is None:
        return JobResult(job, model, {}, [])
    totals = runs.totals_of(connection, run, editions.get(connection, run.edition_id).amendment)
    measures = [family_totals.measures for family_totals in totals.values()]
    return JobResult(job, model, case_results(connection, run), measures, run.void_reason is not None, run.capabilities)
