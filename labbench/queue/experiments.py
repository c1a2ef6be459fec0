"""Keep an experiment's jobs in the queue. A round is queued in the transaction that ends the one before it.

So an experiment needs no process of its own: whoever works its jobs moves it on, and a kill can lose no decision.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import Any

from sqlalchemy import Connection

from db import experiments, jobs
from db.experiments import Experiment
from db.jobs import ACTIVE, Job
from db.machines import Machine
from db.models import Model
from db.tables import ExperimentKind, RunKind
from labbench.base.errors import BadInputError
from labbench.base.hashes import digest
from labbench.lab import Lab
from labbench.learning.lessons import taught
from labbench.models.identity import with_settings
from labbench.models.settings import settings_of
from labbench.runs.clock import Clock
from labbench.strategies.choice import ChoiceStrategy
from labbench.strategies.strategy import Strategy, result_of
from labbench.strategies.tuning import TuningStrategy

_STRATEGIES: dict[ExperimentKind, type[Strategy]] = {"tuning": TuningStrategy, "choice": ChoiceStrategy}


def submit(
    lab: Lab, connection: Connection, edition_id: int, strategy: Strategy, *, priority: int = 0
) -> tuple[Job, bool]:
    """Start the experiment, or resume it. Return its first job, and whether this call queued any."""
    identity_hash = digest(strategy.identity())
    experiment = experiments.add(connection, strategy.kind, edition_id, identity_hash, strategy.model_dump())
    has_queued = _Rounds(lab, connection, experiment, priority).decide(0)
    return experiments.rounds(connection, experiment)[0][0], has_queued


def resume(lab: Lab, connection: Connection, experiment: Experiment) -> bool:
    """Go on as it was declared. Return whether this call queued any job."""
    priority = experiments.rounds(connection, experiment)[-1][0].priority
    return _Rounds(lab, connection, experiment, priority).decide(0)


def advance(lab: Lab, connection: Connection, job: Job) -> None:
    """Move on the experiments of a job that has just ended: done, or with a fault that waiting will not cure."""
    for experiment in experiments.lock_those_of(connection, job.id):
        for number, round_jobs in enumerate(experiments.rounds(connection, experiment)):
            has_ended = all(member.state in ("done", "faulted") for member in round_jobs)
            if has_ended and job.id in [member.id for member in round_jobs]:
                _Rounds(lab, connection, experiment, job.priority, job.pinned_to).decide(number + 1)
                if job.cancel_requested:  # it ended before it heard the request, which must not be lost
                    for following in open_jobs(connection, experiment):
                        jobs.cancel(connection, following.id)
                break


def clock_for(connection: Connection, job: Job) -> Clock | None:
    for experiment in experiments.of_job(connection, job.id) if job.kind == "trial" else ():
        rounds = experiments.rounds(connection, experiment)
        before = takewhile(lambda round_jobs: job.id not in [member.id for member in round_jobs], rounds)
        earlier = [result_of(connection, member) for round_jobs in before for member in round_jobs]
        return _strategy_of(experiment).clock_for(job, earlier)
    return None


def jobs_after(connection: Connection, job: Job) -> list[Job]:
    """List what the experiments of a job that has ended go on with."""
    return [
        waiting
        for experiment in experiments.of_job(connection, job.id)
        for waiting in open_jobs(connection, experiment)
    ]


def _strategy_of(experiment: Experiment) -> Strategy:
    return _STRATEGIES[experiment.kind].model_validate(experiment.strategy)


def open_jobs(connection: Connection, experiment: Experiment) -> list[Job]:
    """List the queued and running jobs of the earliest round that has any."""
    for round_jobs in experiments.rounds(connection, experiment):
        active = [job for job in round_jobs if job.state in ACTIVE]
        if active:
            return active
    return []


@dataclass(frozen=True, slots=True)
class _Rounds:
    lab: Lab
    connection: Connection
    experiment: Experiment
    priority: int
    pinned_to: str | None = None

    def decide(self, number: int) -> bool:
        """Queue what the strategy wants for this round, given those before it. Return whether any job was queued.

        A job that was repeated may have come out otherwise. If the strategy then wants other jobs, the later rounds go.
        """
        strategy = _strategy_of(self.experiment)
        stored = experiments.rounds(self.connection, self.experiment)
        results = [result_of(self.connection, job) for round_jobs in stored[:number] for job in round_jobs]
        submitted = [
            self._enqueue(self._taught(wanted.model), wanted.machine, wanted.variation.kind, wanted.variation.stored())
            for wanted in strategy.next_jobs(self.experiment.id, results, partial(_change_settings, self.lab))
        ]
        round_jobs = [job for job, _ in submitted]
        is_unchanged = number < len(stored) and [job.id for job in stored[number]] == [job.id for job in round_jobs]
        if not is_unchanged:
            experiments.replace_rounds(self.connection, self.experiment, number, round_jobs)
            self._cancel_unwanted([job for replaced in stored[number:] for job in replaced])
        if not round_jobs or any(job.state != "done" for job in round_jobs):
            return any(is_queued for _, is_queued in submitted)
        # These jobs were done already, so no ending will come to move the experiment on.
        return self._resume(stored[number + 1 :]) if is_unchanged else self.decide(number + 1)

    def _taught(self, model: Model) -> Model:
        return taught(self.connection, model, self.experiment.edition_id)

    def _cancel_unwanted(self, replaced: Sequence[Job]) -> None:
        """A daemon would work them with no clock, and an official pass would be one more look."""
        for job in replaced:
            if job.state in ACTIVE and not experiments.of_job(self.connection, job.id):
                jobs.cancel(self.connection, job.id)

    def _resume(self, rounds: Sequence[Sequence[Job]]) -> bool:
        """Queue again the first round with a job that is faulted, cancelled or void. No decision is made anew."""
        for round_jobs in rounds:
            submitted = [
                self._enqueue(jobs.model_of(self.connection, job), job.machine, job.kind, job.variation)
                for job in round_jobs
            ]
            if any(job.state != "done" for job, _ in submitted):
                return any(is_queued for _, is_queued in submitted)
        return False

    def _enqueue(
        self, model: Model, machine: Machine | None, kind: RunKind, variation: dict[str, Any] | None
    ) -> tuple[Job, bool]:
        return jobs.enqueue(
            self.connection,
            self.experiment.edition_id,
            model,
            machine,
            priority=self.priority,
            kind=kind,
            variation=variation,
            pinned_to=self.pinned_to,
        )


def _change_settings(lab: Lab, model: Model, settings: Mapping[str, Any]) -> Model | None:
    try:
        changed = with_settings(lab, model, settings, "The trial")
    except BadInputError:
        return None
    return None if settings_of(changed).model_dump() == settings_of(model).model_dump() else changed
