"""Putting jobs in the queue and taking them out, for the command line and the API alike."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from db import jobs
from db.jobs import Job
from db.machines import Machine
from db.models import Model
from db.runs import Run
from db.tables import RunKind
from editions import Edition
from labbench.errors import ConflictError, NotFoundError
from labbench.lab import Lab
from labbench.models.settings import EndpointSettings, parse_settings
from labbench.runs.variations import Diagnostic, Probe


def machine_for(lab: Lab, model: Model, memory_limit_mib: int | None = None) -> Machine | None:
    settings = parse_settings(model.source, model.name)
    if isinstance(settings, EndpointSettings):
        return lab.machine(None) if settings.on_loopback else None
    return lab.machine(memory_limit_mib or lab.settings.memory_limit)


def submit(
    lab: Lab, model: Model, edition: Edition, *, priority: int = 0, memory_limit_mib: int | None = None
) -> tuple[Job, bool]:
    """The job for this pass, and whether this call queued it. A faulted or cancelled one is queued again."""
    machine = machine_for(lab, model, memory_limit_mib)
    with lab.db.write() as connection:
        return jobs.enqueue(connection, edition.id, model, machine, priority=priority)


def submit_variation(
    lab: Lab, model: Model, official: Run, variation: Diagnostic | Probe, *, priority: int = 0
) -> tuple[Job, bool]:
    """As `submit`, on the official run's edition and machine."""
    kind: RunKind = "probe" if isinstance(variation, Probe) else "diagnostic"
    stored = variation.model_dump(exclude_defaults=True)
    with lab.db.write() as connection:
        return jobs.enqueue(
            connection, official.edition_id, model, official.machine, priority=priority, kind=kind, variation=stored
        )


def find(lab: Lab, job_id: int) -> Job:
    with lab.db.read() as connection:
        job = jobs.get(connection, job_id) if 0 < job_id < 2**31 else None
    if job is None:
        raise NotFoundError(f"There is no job {job_id}. `labbench jobs` lists them.")
    return job


def cancel(lab: Lab, job_id: int) -> Job:
    job = find(lab, job_id)
    if job.state in ("done", "faulted"):
        raise ConflictError(f"Job {job_id} has already ended: it is {job.state}.")
    with claim(lab, job_id) as has_no_worker, lab.db.write() as connection:
        jobs.cancel(connection, job_id)
        if has_no_worker and is_local(lab, job):
            jobs.recover(connection, job_id)
        return jobs.one(connection, job_id)


def set_paused(lab: Lab, *, paused: bool) -> None:
    """A paused daemon finishes the case in hand, frees the device and starts nothing. `labbench run` is not held."""
    with lab.db.write() as connection:
        jobs.set_paused(connection, lab.machine_name, paused=paused)


def is_local(lab: Lab, job: Job) -> bool:
    """Whether this machine is the one to work the job."""
    return job.machine is None or job.machine.name == lab.machine_name


@contextmanager
def claim(lab: Lab, job_id: int) -> Iterator[bool]:
    """Whether the job is ours now. It is an OS lock, so a running job that can be claimed has lost its worker."""
    lock = FileLock(lab.settings.home / "claims" / f"{job_id}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()
