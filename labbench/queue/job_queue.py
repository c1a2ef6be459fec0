"""Put jobs in the queue and take them out, for the command line and the API alike."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout
from sqlalchemy import Connection

from db import editions, jobs
from db.jobs import Job
from db.models import Model
from db.runs import Run
from editions import Edition
from families import leak_text, suggest
from families.remedies import Option
from labbench.base.errors import BadInputError, ConflictError, NotFoundError, Step
from labbench.lab import Lab
from labbench.learning.lessons import require_lessons, taught
from labbench.queue import placement
from labbench.reports.caveats import leaked_by_settings
from labbench.runs.variation import Variation


def submit(
    lab: Lab,
    model: Model,
    edition: Edition,
    *,
    place: str | None = None,
    priority: int = 0,
    memory_limit_mib: int | None = None,
) -> list[tuple[Job, bool]]:
    """Return the job for each pass, and whether this call queued it. A faulted or cancelled one is queued again.

    `place` is a machine, `any` or `all`. Only the last can give several.
    """
    with lab.db.write() as connection:
        place = place or (lab.machine_name if memory_limit_mib else placement.usual_place(lab, connection))
        submitted = placement.enqueue(lab, connection, model, edition.id, place, memory_limit_mib, priority=priority)
        if any(is_new and job.run_id is None for job, is_new in submitted):
            require_lessons(connection, model, edition)
            require_no_leak(connection, model, edition)
        return submitted


def require_no_leak(connection: Connection, model: Model, edition: Edition) -> None:
    """Check before a night is spent on a score that could give no advice."""
    told, shown = model.source.system_prompt, model.settings.get("examples", {})
    families = editions.content(connection, edition).families if told or shown else []
    for family in families:
        if leaked := leaked_by_settings(family, told, shown.get(family.name, [])):
            leak = leak_text(family.name, leaked, f"the system prompt or examples of {model.name}")
            raise BadInputError(leak, Option("practice", "0.3"))


def submit_variation(
    lab: Lab, model: Model, official: Run, variation: Variation, *, priority: int = 0
) -> tuple[Job, bool]:
    """Queue a follow-up on the official run's edition and machine."""
    with lab.db.write() as connection:
        return jobs.enqueue(
            connection,
            official.edition_id,
            taught(connection, model, official.edition_id),
            official.machine,
            priority=priority,
            kind=variation.kind,
            variation=variation.stored(),
        )


def find(lab: Lab, job_id: int) -> Job:
    with lab.db.read() as connection:
        job = jobs.get(connection, job_id) if 0 < job_id < 2**31 else None
    if job is None:
        raise NotFoundError(f"There is no job {job_id}. See the list.", Step("list_jobs"))
    return job


def recover_abandoned(lab: Lab) -> None:
    """Put back the running jobs whose process has died. Only on SQLite does a free claim prove that."""
    if not lab.db.file:
        return
    with lab.db.read() as connection:
        running = [job.id for job in jobs.active(connection) if job.state == "running" and placement.is_local(lab, job)]
    for job_id in running:
        with claim(lab, job_id) as has_no_worker:
            if has_no_worker:
                with lab.db.write() as connection:
                    jobs.recover(connection, job_id)


def cancel(lab: Lab, job_id: int) -> Job:
    job = find(lab, job_id)
    if job.state in ("done", "faulted"):
        raise ConflictError(f"Job {job_id} has already ended: it is {job.state}.")
    with claim(lab, job_id) as has_no_worker, lab.db.write() as connection:
        jobs.cancel(connection, job_id)
        # Elsewhere, a second request is taken as word that nothing is left to hear the first.
        is_unheard = job.cancel_requested or placement.is_abandoned(lab, connection, job)
        if has_no_worker if placement.is_local(lab, job) else is_unheard:
            jobs.recover(connection, job_id)
        return jobs.one(connection, job_id)


def retry(lab: Lab, job_id: int) -> Job:
    return _changed(lab, job_id, jobs.retry, "queued again")


def dismiss(lab: Lab, job_id: int) -> Job:
    return _changed(
        lab,
        job_id,
        lambda connection, job: jobs.change(connection, job.id, ("faulted",), state="cancelled"),
        "dismissed",
    )


def set_priority(lab: Lab, job_id: int, priority: int) -> Job:
    return _changed(
        lab,
        job_id,
        lambda connection, job: jobs.change(connection, job.id, jobs.ACTIVE, priority=priority),
        "reordered",
    )


def _changed(lab: Lab, job_id: int, change: Callable[[Connection, Job], bool], what: str) -> Job:
    find(lab, job_id)
    with lab.db.write() as connection:
        if not change(connection, job := jobs.one(connection, job_id)):
            raise ConflictError(f"Job {job_id} is {job.state}, so it cannot be {what}.")
        return jobs.one(connection, job_id)


def set_paused(lab: Lab, machine: str | None, *, paused: bool) -> None:
    """A paused daemon finishes its current case, frees the device and starts nothing. `labbench run` is not held."""
    with lab.db.write() as connection:
        known = {lab.machine_name, *(worker.machine.name for worker in placement.workers_of(lab, connection))}
        if machine is not None and machine not in known:
            raise NotFoundError(f"There is no machine {machine!r}. {suggest(machine, known)}")
        jobs.set_paused(connection, machine, paused=paused)
        if machine and not paused and jobs.is_paused(connection, machine):
            raise ConflictError("The whole lab is paused. Resume it without naming a machine.")


@contextmanager
def claim(lab: Lab, job_id: int) -> Iterator[bool]:
    """Tell whether the job is ours now. It is an OS lock, so a running job that can be claimed has no worker."""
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
