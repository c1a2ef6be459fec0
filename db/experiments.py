"""Store experiments. Their jobs come in rounds, and each round is decided when the one before it has ended."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Select, select

from db import jobs
from db.jobs import Job
from db.tables import ExperimentKind, experiment_jobs, experiments
from db.tables import jobs as job_table
from db.upserts import insert_if_absent


@dataclass(frozen=True, slots=True)
class Experiment:
    id: int
    kind: ExperimentKind
    edition_id: int
    strategy: dict[str, Any]


_COLUMNS = experiments.c["id", "kind", "edition_id", "strategy"]
_FIRST_JOB = (experiment_jobs.c.round == 0) & (experiment_jobs.c.place == 0)


def add(
    connection: Connection, kind: ExperimentKind, edition_id: int, identity_hash: str, strategy: dict[str, Any]
) -> Experiment:
    """Store the experiment, or restate the strategy of the one with this identity. Either way, its row is locked."""
    identity = {"kind": kind, "edition_id": edition_id, "identity_hash": identity_hash}
    connection.execute(insert_if_absent(connection, experiments), identity | {"strategy": strategy})
    restating = experiments.update().filter_by(**identity).values(strategy=strategy).returning(*_COLUMNS)
    return Experiment(*connection.execute(restating).one())


def get(connection: Connection, kind: ExperimentKind, experiment_id: int) -> Experiment | None:
    row = connection.execute(select(*_COLUMNS).filter_by(kind=kind, id=experiment_id)).first()
    return Experiment(*row) if row else None


def listed(connection: Connection, kind: ExperimentKind, edition_id: int, *, after: int = 0) -> list[Experiment]:
    query = select(*_COLUMNS).filter_by(kind=kind, edition_id=edition_id).where(experiments.c.id > after)
    return [Experiment(*row) for row in connection.execute(query.order_by(experiments.c.id))]


def of_job(connection: Connection, job_id: int) -> list[Experiment]:
    return [Experiment(*row) for row in connection.execute(_of_job(job_id))]


def has_chosen(connection: Connection, run_id: int) -> bool:
    """Tell whether this official run is that of a choice's finalist."""
    its_job = select(job_table.c.id).filter_by(kind="official", run_id=run_id)
    return connection.scalar(select(experiment_jobs.c.job_id).where(experiment_jobs.c.job_id.in_(its_job))) is not None


def _of_job(job_id: int) -> Select[*tuple[Any, ...]]:
    its_own = select(experiment_jobs.c.experiment_id).filter_by(job_id=job_id)
    return select(*_COLUMNS).where(experiments.c.id.in_(its_own)).order_by(experiments.c.id)


def lock_those_of(connection: Connection, job_id: int) -> list[Experiment]:
    """Lock the job's experiments, so that of two jobs that end together, the second sees that the first has."""
    return [Experiment(*row) for row in connection.execute(_of_job(job_id).with_for_update())]


def begun_by(connection: Connection, kind: ExperimentKind, job_id: int) -> Experiment | None:
    query = select(*_COLUMNS).join(experiment_jobs).where(experiments.c.kind == kind, _FIRST_JOB)
    row = connection.execute(query.where(experiment_jobs.c.job_id == job_id)).first()
    return Experiment(*row) if row else None


def first_jobs(connection: Connection, kind: ExperimentKind, edition_id: int) -> list[Job]:
    """List the first job of each of the edition's experiments, oldest first."""
    query = select(experiment_jobs.c.job_id).join(experiments).filter_by(kind=kind, edition_id=edition_id)
    job_ids = connection.scalars(query.where(_FIRST_JOB).order_by(experiment_jobs.c.job_id)).all()
    return [jobs.one(connection, job_id) for job_id in job_ids]


def rounds(connection: Connection, experiment: Experiment) -> list[list[Job]]:
    query = select(*experiment_jobs.c["round", "job_id"]).filter_by(experiment_id=experiment.id)
    rows = connection.execute(query.order_by(*experiment_jobs.c["round", "place"])).all()
    return [[jobs.one(connection, row.job_id) for row in group] for _, group in groupby(rows, lambda row: row.round)]


def replace_rounds(connection: Connection, experiment: Experiment, number: int, round_jobs: Sequence[Job]) -> None:
    """Make these jobs the last round, in the place of all from this number on. The jobs of those stay in the lab."""
    its_jobs = experiment_jobs.delete().filter_by(experiment_id=experiment.id)
    connection.execute(its_jobs.where(experiment_jobs.c.round >= number))
    for place, job in enumerate(round_jobs):
        row = {"experiment_id": experiment.id, "round": number, "place": place, "job_id": job.id}
        connection.execute(experiment_jobs.insert(), row)
