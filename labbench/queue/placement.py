"""Place a job on one of the lab's machines, and say why it waits for one."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection

from db import jobs, schedules, workers
from db.facts import Hardware
from db.jobs import ACTIVE, Job
from db.machines import Machine
from db.models import Model
from db.workers import Worker
from families import suggest
from hardware import Host
from labbench.base.errors import BadInputError, ConflictError, NotFoundError
from labbench.lab import Lab
from labbench.learning.lessons import taught
from labbench.models.settings import EndpointSettings, settings_of
from labbench.queue import cron
from labbench.reports.records import JobRecord, job_record

ANY, ALL = "any", "all"
PAUSED, _OUTSIDE_WINDOW = "The queue is paused.", "Waiting for its window"
HERE = "/"
"""This process's own device and memory limit. No machine can have that name."""


class MachineRecord(BaseModel):
    name: str
    device: str
    label: str
    hardware: Hardware
    started_at: datetime
    alive: bool
    paused: bool
    running_job: int | None


def workers_of(lab: Lab, connection: Connection) -> list[Worker]:
    return [] if lab.db.file else workers.listed(connection, lab.settings.worker_silence_seconds)


def usual_place(lab: Lab, connection: Connection) -> str:
    """Choose this machine, unless the lab is in PostgreSQL and no worker has run here."""
    works_here = lab.db.file or any(worker.machine.name == lab.machine_name for worker in workers_of(lab, connection))
    return lab.machine_name if works_here else ANY


def machines_named(lab: Lab, connection: Connection, place: str) -> list[Machine]:
    """`place` is a machine, with /DEVICE if it has several, or `all`. Each comes with its worker's memory limit."""
    known = [worker.machine for worker in workers_of(lab, connection)]
    own = [machine for machine in known if machine.name == lab.machine_name]
    if place == HERE or (place == lab.machine_name and not own) or (place in (ANY, ALL) and lab.db.file):
        return [lab.machine(lab.settings.memory_limit)]
    if place == lab.machine_name and (chosen := [machine for machine in own if machine.device == lab.device.id]):
        return chosen
    named = [machine for machine in known if place in (ALL, machine.name, machine.device_key)]
    if not named:
        hint = (
            suggest(place, [machine.name for machine in known])
            if known
            else "Start `labbench worker` on each, with PostgreSQL."
        )
        raise NotFoundError(f"No worker has run on {'any machine' if place == ALL else f'a machine {place!r}'}. {hint}")
    if len(named) > 1 and place != ALL:
        raise BadInputError(
            f"{place} has several devices. Name one: {', '.join(machine.device_key for machine in named)}."
        )
    return named


def enqueue(
    lab: Lab,
    connection: Connection,
    model: Model,
    edition_id: int,
    place: str,
    limit_mib: int | None = None,
    *,
    but_for: Collection[str | None] = (),
    **request: Any,
) -> list[tuple[Job, bool]]:
    """`but_for` are the keys of devices to leave out."""
    model = taught(connection, model, edition_id)
    if not _needs_machine(model):
        name = None if place in (ANY, ALL) else machines_named(lab, connection, place)[0].name
        return [jobs.enqueue(connection, edition_id, model, None, pinned_to=name, **request)]
    if place == ANY and not lab.db.file:
        if limit_mib:
            raise BadInputError("A memory limit is part of a machine. Name the machine, or all.")
        return [jobs.enqueue(connection, edition_id, model, None, anywhere=True, **request)]
    machines = machines_named(lab, connection, place)
    if not model.source.is_local:  # a computer has one loopback and one processor, however many devices it has
        machines = list({machine.name: machine for machine in reversed(machines)}.values())[::-1]
    return [
        jobs.enqueue(connection, edition_id, model, _as_measured(model, machine, limit_mib), **request)
        for machine in machines
        if machine.device_key not in but_for
    ]


def take(lab: Lab, connection: Connection, job_id: int) -> bool:
    """Tell whether the job is this machine's to work. One for any machine becomes so."""
    job = jobs.get(connection, job_id)
    if job is None:  # Its edition has just been forgotten.
        return False
    here = machine_for(lab, jobs.model_of(connection, job)) if job.anywhere else None
    return jobs.take(connection, job_id, lab.machine_name, here)


def machine_for(lab: Lab, model: Model, limit_mib: int | None = None) -> Machine | None:
    """Give this machine, unless the model is a remote endpoint."""
    return _as_measured(model, lab.machine(lab.settings.memory_limit), limit_mib) if _needs_machine(model) else None


def is_local(lab: Lab, job: Job) -> bool:
    """Tell whether this machine is the one to work the job."""
    return job.pinned_to in (None, lab.machine_name)


def _needs_machine(model: Model) -> bool:
    settings = settings_of(model)
    return not isinstance(settings, EndpointSettings) or settings.on_loopback


def _as_measured(model: Model, machine: Machine, limit_mib: int | None) -> Machine:
    """Only an engine's memory can be limited. The classifier runs on the processor, whatever the machine's device."""
    if model.source.is_classifier:
        return Machine(machine.name, Host.id, machine.device_name if machine.device == Host.id else "CPU", 0)
    return replace(machine, memory_limit_mib=(limit_mib or machine.memory_limit_mib) if model.source.is_local else 0)


def machine_records(lab: Lab, connection: Connection) -> list[MachineRecord]:
    running = {job.device_key: job.id for job in jobs.active(connection) if job.state == "running"}
    return [
        MachineRecord(
            name=worker.machine.name,
            device=worker.machine.device,
            label=worker.machine.label,
            hardware=worker.hardware,
            started_at=worker.started_at,
            alive=worker.is_alive,
            paused=jobs.is_paused(connection, worker.machine.name),
            running_job=running.get(worker.machine.device_key),
        )
        for worker in workers_of(lab, connection)
    ]


def forget(lab: Lab, place: str) -> None:
    """Its results stay."""
    with lab.db.write() as connection:
        known = workers_of(lab, connection)
        named = [worker for worker in known if place in (worker.machine.name, worker.machine.device_key)]
        if not named:
            raise NotFoundError(
                f"No worker has run on {place!r}. {suggest(place, [worker.machine.name for worker in known])}"
            )
        if any(worker.is_alive for worker in named):
            raise ConflictError(f"A worker is running on {place}. Stop it first.")
        for worker in named:
            workers.forget(connection, worker.machine)


def job_records(lab: Lab, connection: Connection, listed: Sequence[Job]) -> list[JobRecord]:
    """Waits are worked out on reading: no machine can write that it is gone, nor a busy one that a pause is over."""
    known = workers_of(lab, connection) if any(job.state in ACTIVE for job in listed) else []
    taken = {worker.job_id for worker in known}
    records = []
    for job in listed:
        # Without a worker's part in it, a job that makes progress belongs to a `labbench run`.
        is_theirs = job.id in taken or (job.state == "queued" and job.progress is None)
        obstacle = _obstacle(job, known) if known and is_theirs and job.state in ACTIVE else None
        record = job_record(job)
        if job.state == "queued" and job.progress is None:
            held = why_held(connection, job, job.pinned_to or (lab.machine_name if lab.db.file else ""))
            is_stale = (job.message or "").startswith((PAUSED, _OUTSIDE_WINDOW))
            record.message = held or (None if is_stale else job.message)
        records.append(record.model_copy(update={"message": obstacle, "progress": None}) if obstacle else record)
    return records


def why_held(connection: Connection, job: Job, machine_name: str) -> str | None:
    """Say whether a pause holds the job, or the window of a schedule that still stands."""
    if jobs.is_paused(connection, machine_name):
        return PAUSED
    schedule = schedules.get(connection, job.schedule_id) if job.schedule_id else None
    if schedule is None or schedule.window is None or schedule.removed_at:
        return None
    is_open = cron.is_open(schedule.window, schedule.timezone, datetime.now(UTC))
    return None if is_open else f"{_OUTSIDE_WINDOW}, {schedule.window} in {schedule.timezone}."


def is_lab_paused(lab: Lab, connection: Connection) -> bool:
    """A lab on SQLite is its one machine."""
    return jobs.is_paused(connection, lab.machine_name if lab.db.file else "")


def is_abandoned(lab: Lab, connection: Connection, job: Job) -> bool:
    """Tell whether a worker took it, and has fallen silent."""
    known = workers_of(lab, connection)
    return any(worker.job_id == job.id for worker in known) and not alive_for(job, known)


def alive_for(job: Job, known: Sequence[Worker]) -> list[Worker]:
    return [worker for worker in known if worker.is_alive and may_work(worker.machine, job)]


def may_work(machine: Machine, job: Job) -> bool:
    has_its_device = job.source.is_classifier or job.device_key in (None, machine.device_key)
    return job.pinned_to in (None, machine.name) and has_its_device


def _obstacle(job: Job, known: Sequence[Worker]) -> str | None:
    alive = alive_for(job, known)
    if not alive and job.pinned_to:
        is_known = any(may_work(worker.machine, job) for worker in known)
        state = "is gone: its worker has stopped or fallen silent" if is_known else "has no worker for this device"
        message = f"The machine {job.pinned_to} {state}."
        if job.run_id:
            message += " A started pass resumes only there."
        return message
    if not alive:
        return "No worker is running."
    if job.state == "queued" and all(job.model_hash in worker.lacking for worker in alive):
        names = ", ".join(dict.fromkeys(worker.machine.name for worker in alive))
        need = "a file with the hash of its weights, in a model folder" if job.source.is_local else "its key"
        message = f"It waits for {need}, which is not on {names}."
        if job.anywhere:
            message += " It avoids machines on which it has faulted."
        return message
    return None
