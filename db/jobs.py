"""The queue. Every change of state names the states that it may come from, so racing processes cannot undo each other."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, Row, func, select

from db import machines, models
from db.columns import now
from db.database import insert_if_absent
from db.machines import Machine
from db.models import Model
from db.tables import RunKind, editions, jobs
from db.tables import machines as machines_table

State = Literal["queued", "running", "done", "faulted", "cancelled"]
ACTIVE: tuple[State, ...] = ("queued", "running")


@dataclass(frozen=True, slots=True)
class Job:
    id: int
    kind: RunKind
    edition_id: int
    edition_name: str
    model_hash: str
    model_name: str
    source: dict[str, Any]
    machine_id: int | None
    device_key: str | None
    priority: int
    state: State
    cancel_requested: bool
    failures: int
    interruptions: int
    message: str | None
    progress: dict[str, Any] | None
    run_id: int | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    machine: Machine | None


_JOBS = select(jobs, editions.c.name.label("edition_name"), *machines.COLUMNS).join(editions).outerjoin(machines_table)
_FRESH = {"cancel_requested": False, "failures": 0, "interruptions": 0, "message": None, "finished_at": None}


def enqueue(
    connection: Connection, edition_id: int, model: Model, machine: Machine | None, priority: int
) -> tuple[Job, bool]:
    """The job for this official pass, and whether this call put it in the queue."""
    models.add(connection, model)
    machine_id = machines.add(connection, machine) if machine else None
    the_pass = {"kind": "official", "edition_id": edition_id, "model_hash": model.hash, "machine_id": machine_id}
    request = {"model_name": model.name, "source": model.source, "priority": priority, "state": "queued"}
    query = select(jobs.c.id).filter_by(**the_pass)
    # Looking first keeps PostgreSQL from spending a job number on every repeated request.
    queued = connection.scalar(query) is None and bool(
        connection.scalar(
            insert_if_absent(connection, jobs).returning(jobs.c.id),
            the_pass | request | {"device_key": machine and f"{machine.name}/{machine.device}"},
        )
    )
    job_id = connection.execute(query).scalar_one()
    queued |= change(connection, job_id, ("faulted", "cancelled"), **request, **_FRESH)
    change(connection, job_id, ("queued",), source=model.source)  # the files may have moved
    return one(connection, job_id), queued


def change(connection: Connection, job_id: int, from_states: tuple[State, ...], **values: Any) -> bool:
    update = jobs.update().where(jobs.c.id == job_id, jobs.c.state.in_(from_states)).values(**values)
    return connection.execute(update).rowcount == 1


def start(connection: Connection, job: Job) -> bool:
    """For a caller that holds the job's device. Whatever else claims to be running there has lost its worker."""
    if job.device_key:
        others = select(jobs.c.id).where(jobs.c.device_key == job.device_key, jobs.c.state == "running")
        for other in connection.scalars(others).all():
            recover(connection, other)
    return change(connection, job.id, ("queued",), state="running", started_at=now(), message=None)


def recover(connection: Connection, job_id: int) -> None:
    """For a running job whose worker is known to be dead."""
    stop(connection, job_id, ("running",), "queued", "Its worker died.", interruptions=jobs.c.interruptions + 1)


def stop(
    connection: Connection,
    job_id: int,
    from_states: tuple[State, ...],
    state: State,
    message: str | None,
    **values: Any,
) -> None:
    """Leave the running state. A job whose cancellation was asked for does not go back in the queue."""
    if state == "queued" and connection.scalar(
        select(jobs.c.cancel_requested).where(jobs.c.id == job_id).with_for_update()
    ):
        state, message = "cancelled", None
    finished_at = None if state == "queued" else now()
    change(connection, job_id, from_states, state=state, message=message, progress=None, finished_at=finished_at, **values)


def cancel(connection: Connection, job_id: int) -> None:
    """A queued job ends here; a running one ends when its worker sees the request."""
    change(connection, job_id, ACTIVE, cancel_requested=True)
    stop(connection, job_id, ("queued",), "cancelled", None)


def get(connection: Connection, job_id: int) -> Job | None:
    row = connection.execute(_JOBS.where(jobs.c.id == job_id)).first()
    return _job(row) if row else None


def one(connection: Connection, job_id: int) -> Job:
    return _job(connection.execute(_JOBS.where(jobs.c.id == job_id)).one())


def active(connection: Connection) -> list[Job]:
    """In the order of work: running, then by priority, then oldest first."""
    query = _JOBS.where(jobs.c.state.in_(ACTIVE)).order_by(jobs.c.state != "running", jobs.c.priority.desc(), jobs.c.id)
    return [_job(row) for row in connection.execute(query)]


def listed(connection: Connection, *, state: State | None = None, after: int = 0, limit: int | None = None) -> list[Job]:
    query = _JOBS.where(jobs.c.id > after).order_by(jobs.c.id).limit(limit)
    return [_job(row) for row in connection.execute(query.where(jobs.c.state == state) if state else query)]


def count_by_state(connection: Connection) -> dict[str, int]:
    return dict(connection.execute(select(jobs.c.state, func.count()).group_by(jobs.c.state)).tuples().all())


def _job(row: Row[Any]) -> Job:
    values = {field.name: getattr(row, field.name) for field in fields(Job) if field.name != "machine"}
    return Job(**values, machine=machines.from_row(row))
