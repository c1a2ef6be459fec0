"""Store the queue. A change names the states that it may come from, so racing processes cannot undo each other."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, Row, func, select

from db import machines, models, runs
from db.columns import now
from db.facts import Source
from db.machines import Machine
from db.models import Model
from db.runs import Run
from db.tables import RunKind, dated_editions, editions, jobs, paused_queues
from db.tables import machines as machines_table
from db.upserts import insert_if_absent

State = Literal["queued", "running", "done", "faulted", "cancelled"]
ACTIVE: tuple[State, ...] = ("queued", "running")
MAX_FAULTED_NIGHTS = 2


@dataclass(frozen=True, slots=True)
class Job:
    id: int
    kind: RunKind
    edition_id: int
    edition_name: str
    model_hash: str
    model_name: str
    source: Source
    variation: dict[str, Any] | None
    machine_id: int | None
    device_key: str | None
    anywhere: bool
    pinned_to: str | None
    starts: int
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
    schedule_id: int | None
    times_faulted: int
    not_before: datetime | None
    machine: Machine | None

    @property
    def run_name(self) -> str | None:
        return None if self.run_id is None else f"{self.kind}-{self.run_id}"


_JOBS = select(jobs, editions.c.name.label("edition_name"), *machines.COLUMNS).join(editions).outerjoin(machines_table)
_FRESH = {"cancel_requested": False, "failures": 0, "interruptions": 0, "message": None, "finished_at": None}
_FRESH |= {"not_before": None}
_EVERY_MACHINE = ""
_ENDED = jobs.c.state.not_in(ACTIVE)


def enqueue(
    connection: Connection,
    edition_id: int,
    model: Model,
    machine: Machine | None,
    *,
    priority: int = 0,
    schedule_id: int | None = None,
    kind: RunKind = "official",
    variation: dict[str, Any] | None = None,
    anywhere: bool = False,
    pinned_to: str | None = None,
) -> tuple[Job, bool]:
    """Return the job for this pass, and whether this call put it in the queue.

    A job goes back in the queue if it was cancelled, if its run was voided, or if it faulted. A schedule gives up on
    one that keeps faulting; a person may always try again, and may raise the priority of one that is waiting.
    With `anywhere`, a pass on any machine will do, and a new job gets its machine when a worker takes it.
    `pinned_to` is for a remote endpoint's job, which has no machine but may be left to one.
    """
    models.add(connection, model)
    if schedule_id is None:
        models.state_prices(connection, model)
        _forgive_nights(connection, edition_id, model.hash)
    if anywhere:
        machine = _machine_with_pass(connection, edition_id, model.hash)
    elif machine and kind == "official" and not machine.memory_limit_mib:
        waiting = select(jobs.c.id).filter_by(
            edition_id=edition_id, model_hash=model.hash, anywhere=True, state="queued"
        )
        for job_id in connection.scalars(waiting).all():
            _bind(connection, one(connection, job_id), machine)
    machine_id = machines.add(connection, machine) if machine else None
    the_pass = {"kind": kind, "edition_id": edition_id, "model_hash": model.hash, "machine_id": machine_id}
    if variation is not None:
        the_pass["variation_hash"] = hashlib.sha256(json.dumps(variation, sort_keys=True).encode()).hexdigest()
    request = {"state": "queued", "source": model.source, "priority": priority, "schedule_id": schedule_id}
    request |= {"pinned_to": machine.name if machine else pinned_to, "anywhere": anywhere and machine is None}
    query = select(jobs.c.id).filter_by(**the_pass)
    # Looking first keeps PostgreSQL from spending a job number on every repeated request.
    queued = connection.scalar(query) is None and bool(
        connection.scalar(
            insert_if_absent(connection, jobs).returning(jobs.c.id),
            the_pass
            | request
            | {"model_name": model.name, "variation": variation}
            | {"device_key": machine and machine.device_key},
        )
    )
    job = one(connection, connection.execute(query).scalar_one())
    run = runs.named(connection, job.run_name or "")
    again = {
        "cancelled": True,
        "done": run is not None and run.void_reason is not None,
        "faulted": schedule_id is None or job.times_faulted < MAX_FAULTED_NIGHTS,
    }
    if again.get(job.state):
        queued = change(connection, job.id, (job.state,), **request, **_FRESH)
    change(connection, job.id, ("queued", "done"), source=model.source)  # the files may have moved
    if pinned_to and job.pinned_to is None:
        connection.execute(jobs.update().filter_by(id=job.id, pinned_to=None).values(pinned_to=pinned_to))
    if schedule_id is None:
        change(connection, job.id, ("queued",), priority=max(priority, job.priority), not_before=None)
    return one(connection, job.id), queued


def change(connection: Connection, job_id: int, from_states: tuple[State, ...], **values: Any) -> bool:
    update = jobs.update().where(jobs.c.id == job_id, jobs.c.state.in_(from_states)).values(**values)
    return connection.execute(update).rowcount == 1


def model_of(connection: Connection, job: Job) -> Model:
    return models.with_hash(connection, job.model_hash, job.model_name, job.source)


def take(connection: Connection, job_id: int, machine_name: str, here: Machine | None) -> bool:
    """Make the job this machine's alone, and tell whether that was possible. One for any machine gets `here`."""
    connection.execute(select(jobs.c.id).filter_by(id=job_id).with_for_update())
    job = one(connection, job_id)
    if here and job.anywhere and job.state == "queued" and not _bind(connection, job, here):
        earlier, _ = enqueue(
            connection,
            job.edition_id,
            model_of(connection, job),
            here,
            priority=job.priority,
            schedule_id=job.schedule_id,
        )
        stop(connection, job_id, ACTIVE, "cancelled", f"Job {earlier.id} makes this pass, on {here.label}.")
        return False
    return job.pinned_to in (None, machine_name) and change(connection, job_id, ACTIVE, pinned_to=machine_name)


def has_faulted_on(connection: Connection, job: Job, machine: Machine) -> bool:
    """Tell whether the same pass has faulted as a job of that device."""
    the_pass = {"kind": job.kind, "edition_id": job.edition_id, "model_hash": job.model_hash}
    return (
        connection.scalar(select(jobs.c.id).filter_by(**the_pass, device_key=machine.device_key, state="faulted"))
        is not None
    )


def is_latest_start(connection: Connection, job: Job) -> bool:
    """Tell whether the job still runs from the start that gave this record. That holds until the transaction ends."""
    current = select(jobs.c.id).filter_by(id=job.id, state="running", starts=job.starts)
    return connection.scalar(current.with_for_update(key_share=True)) is not None


def start(connection: Connection, job: Job) -> bool:
    """The caller holds the job's device, so whatever else claims to be running there has lost its worker."""
    if job.device_key:
        others = select(jobs.c.id).where(jobs.c.device_key == job.device_key, jobs.c.state == "running")
        for other in connection.scalars(others).all():
            recover(connection, other)
    anew = {"started_at": now(), "message": None, "not_before": None, "starts": jobs.c.starts + 1}
    return change(connection, job.id, ("queued",), state="running", **anew)


def clear_attempts(connection: Connection, job_id: int) -> None:
    """Failures and interruptions count only while nothing is stored between them."""
    change(connection, job_id, ACTIVE, failures=0, interruptions=0)


def recover(connection: Connection, job_id: int) -> None:
    """Put back a running job whose worker is known to be dead."""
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
    values |= {"finished_at": None if state == "queued" else now(), "unannounced": state in ("done", "faulted")}
    if state == "faulted":
        values["times_faulted"] = jobs.c.times_faulted + 1
    change(connection, job_id, from_states, state=state, message=message, progress=None, **values)


def cancel(connection: Connection, job_id: int) -> None:
    """A queued job ends here; a running one ends when its worker sees the request."""
    change(connection, job_id, ACTIVE, cancel_requested=True)
    stop(connection, job_id, ("queued",), "cancelled", None)


def retry(connection: Connection, job: Job) -> bool:
    """A person has asked, so no schedule's window holds it."""
    if job.state == "queued":
        return change(connection, job.id, ("queued",), not_before=None)
    _forgive_nights(connection, job.edition_id, job.model_hash)
    return change(connection, job.id, ("faulted", "cancelled"), state="queued", schedule_id=None, **_FRESH)


def get(connection: Connection, job_id: int) -> Job | None:
    row = connection.execute(_JOBS.where(jobs.c.id == job_id)).first()
    return _job(row) if row else None


def one(connection: Connection, job_id: int) -> Job:
    return _job(connection.execute(_JOBS.where(jobs.c.id == job_id)).one())


def standing_run(connection: Connection, job: Job) -> Run | None:
    """Read the job's run, unless that is void."""
    run = runs.named(connection, job.run_name or "")
    return run if run and run.void_reason is None else None


def source_of(connection: Connection, official: Run) -> Source:
    """Read the model's source as it was last given for this pass, without prices, which may have changed since."""
    the_pass = {name: getattr(official, name) for name in ("kind", "edition_id", "model_hash", "machine_id")}
    source = connection.execute(select(jobs.c.source).filter_by(**the_pass)).scalar_one()
    return Source(**source.model_dump(exclude=set(models.PRICE_KEYS)))


def hold_editions(connection: Connection, edition_ids: Collection[int]) -> list[Job]:
    """List their running jobs. No other can be added or started until the transaction ends."""
    connection.execute(select(editions.c.id).where(editions.c.id.in_(edition_ids)).with_for_update())
    connection.execute(select(jobs.c.id).where(jobs.c.edition_id.in_(edition_ids)).with_for_update())
    return [job for job in active(connection) if job.state == "running" and job.edition_id in edition_ids]


def active(connection: Connection) -> list[Job]:
    """List them in the order of work: running, then by priority, then oldest first."""
    query = _JOBS.where(jobs.c.state.in_(ACTIVE)).order_by(jobs.c.state != "running", jobs.c.priority.desc(), jobs.c.id)
    return [_job(row) for row in connection.execute(query)]


def listed(
    connection: Connection, *, state: State | None = None, after: int = 0, limit: int | None = None
) -> list[Job]:
    query = _JOBS.where(jobs.c.id > after).order_by(jobs.c.id).limit(limit)
    return [_job(row) for row in connection.execute(query.where(jobs.c.state == state) if state else query)]


def of_edition(connection: Connection, edition_id: int) -> list[Job]:
    return [_job(row) for row in connection.execute(_JOBS.where(jobs.c.edition_id == edition_id).order_by(jobs.c.id))]


def recently_ended(connection: Connection, limit: int) -> list[Job]:
    return [
        _job(row) for row in connection.execute(_JOBS.where(_ENDED).order_by(jobs.c.finished_at.desc()).limit(limit))
    ]


def ended_since(connection: Connection, moment: datetime) -> list[Job]:
    query = _JOBS.where(_ENDED, jobs.c.finished_at >= moment).order_by(jobs.c.finished_at.desc())
    return [_job(row) for row in connection.execute(query)]


def unannounced(connection: Connection) -> list[Job]:
    return [_job(row) for row in connection.execute(_JOBS.where(jobs.c.unannounced, _ENDED).order_by(jobs.c.id))]


def mark_announced(connection: Connection, job: Job) -> None:
    """Mark it, unless the job has been queued and has ended again meanwhile."""
    same_ending = (jobs.c.id == job.id) & (jobs.c.finished_at == job.finished_at)
    connection.execute(jobs.update().where(same_ending).values(unannounced=False))


def is_paused(connection: Connection, machine_name: str = _EVERY_MACHINE) -> bool:
    """Without a name, tell whether the whole lab is."""
    query = select(paused_queues).where(paused_queues.c.machine_name.in_((machine_name, _EVERY_MACHINE)))
    return connection.execute(query).first() is not None


def set_paused(connection: Connection, machine_name: str | None, *, paused: bool) -> None:
    """Without a name, this is for the whole lab."""
    if paused:
        connection.execute(
            insert_if_absent(connection, paused_queues), {"machine_name": machine_name or _EVERY_MACHINE}
        )
    else:
        connection.execute(paused_queues.delete().filter_by(**{"machine_name": machine_name} if machine_name else {}))


def count_by_state(connection: Connection) -> dict[str, int]:
    return dict(connection.execute(select(jobs.c.state, func.count()).group_by(jobs.c.state)).all())


def _forgive_nights(connection: Connection, edition_id: int, model_hash: str) -> None:
    """A dated schedule takes a model back once a person has queued it, on its edition or on any of its dates."""
    base_id = connection.scalar(select(dated_editions.c.base_id).filter_by(edition_id=edition_id)) or edition_id
    nights = jobs.c.edition_id.in_(select(dated_editions.c.edition_id).filter_by(base_id=base_id))
    connection.execute(
        jobs.update().filter_by(model_hash=model_hash, state="faulted").where(nights).values(times_faulted=0)
    )


def _machine_with_pass(connection: Connection, edition_id: int, model_hash: str) -> Machine | None:
    """Find one where the official pass is done, under way, or can be resumed."""
    query = _JOBS.where(jobs.c.kind == "official", jobs.c.edition_id == edition_id, jobs.c.model_hash == model_hash)
    for job in map(_job, connection.execute(query.order_by(jobs.c.state.not_in(("done", *ACTIVE)), jobs.c.id)).all()):
        if job.machine and (job.state in ACTIVE or standing_run(connection, job)):
            return job.machine
    return None


def _bind(connection: Connection, job: Job, machine: Machine) -> bool:
    """Give a job for any machine this one, unless the pass has a job there already."""
    machine_id = machines.add(connection, machine)
    the_pass = {"kind": job.kind, "edition_id": job.edition_id, "model_hash": job.model_hash, "machine_id": machine_id}
    if connection.scalar(select(jobs.c.id).filter_by(**the_pass)) is not None:
        return False
    place = {"machine_id": machine_id, "device_key": machine.device_key, "pinned_to": machine.name, "anywhere": False}
    return connection.execute(jobs.update().filter_by(id=job.id, anywhere=True).values(**place)).rowcount == 1


def _job(row: Row[Any]) -> Job:
    values = {field.name: getattr(row, field.name) for field in fields(Job) if field.name != "machine"}
    return Job(**values, machine=machines.from_row(row))
