"""Make one attempt at one job, for the daemon and `labbench run` alike: wait for the device, and record the ending."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from functools import partial
from typing import Any

from sqlalchemy import Connection

from db import StorageError, editions, jobs
from db.columns import now
from db.jobs import ACTIVE, Job, State
from labbench.base.errors import FaultError, StoppedError, explain, is_disk_full
from labbench.base.progress import Progress
from labbench.base.text import quoted
from labbench.engines.process import EngineDiedError
from labbench.lab import Lab
from labbench.queue import experiments, placement
from labbench.queue.batch_job import work_batch
from labbench.reports.results import report
from labbench.runs.batch_loop import run_batch
from labbench.runs.loop import run_job
from labbench.runs.run_kinds import variation_of
from labbench.runs.seat import Seat
from labbench.runs.watchdog import OutOfTimeError, kept_to

_log = logging.getLogger(__name__)

# Both count attempts in a row that stored nothing.
MAX_FAILURES = 3
MAX_INTERRUPTIONS = 12  # a kill from outside is seldom the job's doing, but the kernel's may be

# Under a daemon, after each failure in a row. Those for an outage add up to over ten hours.
_PAUSE_SECONDS = (2, 10)
_OUTAGE_PAUSE_SECONDS = (5, 15, 30, 60, 120, 300, 600, 900, *[1800] * 20)
_LONGEST_PAUSE_IN_A_JOB_SECONDS = 10
_WATCH_SECONDS = 0.5


class _SupersededError(Exception):
    """This attempt fell silent for so long that its job went back in the queue."""


def attempt(
    lab: Lab,
    job_id: int,
    seat: Seat,
    progress: Progress,
    *,
    unattended: bool,
    hold: Callable[[Job], str | None] = lambda _: None,
) -> Exception | None:
    """Work a job that the caller has claimed. Return the error, if any; the job's state says what follows from it.

    While `hold` gives a reason, the job stops between two cases and goes back in the queue. The seat is still
    taken afterwards only if the same model's next trial is queued. The caller leaves it before any wait.
    """
    with lab.db.write() as connection:
        if not placement.take(lab, connection, job_id):
            return None
        jobs.recover(connection, job_id)
        job = jobs.one(connection, job_id)
    if job.state != "queued":
        return None
    if unattended:  # other jobs can use the time
        progress.longest_pause_seconds = _LONGEST_PAUSE_IN_A_JOB_SECONDS
    # The job's last state is written before the device is let go, or the next holder would take it for abandoned.
    with suppress(_SupersededError), ExitStack() as held:
        held.callback(seat.leave)
        try:
            if job.interruptions >= MAX_INTERRUPTIONS:
                raise FaultError(
                    f"It was killed {job.interruptions} times in a row without storing anything. "
                    "Look in the system log for the out-of-memory killer.",
                    lasting=True,
                )
            with _watched(lab, job, progress, hold):
                seat.take(lab, job, progress)
                with lab.db.write() as connection:
                    if not jobs.start(connection, job):
                        return None
                    job = jobs.one(connection, job_id)
                # On SQLite every process is on this machine, and the claim is proof enough.
                lab = lab if lab.db.file else lab.guarded(partial(_require_latest_start, job))
                if job.failures or job.interruptions:
                    # With the evidence and not after it, since a kill can come in between.
                    progress.on_store = partial(jobs.clear_attempts, job_id=job_id)
                with lab.db.read() as connection:
                    clock = experiments.clock_for(connection, job)
                if job.kind == "batch":
                    work_batch(lab, job, seat, progress)
                elif job.kind == "draft":
                    run_batch(lab, job, seat, progress, lambda: None)
                else:
                    with kept_to(clock, progress):
                        run_job(lab, job, seat, progress, clock)
        except OutOfTimeError as overdue:
            _end(lab, job, "done", str(overdue), is_final=True)
        except StoppedError as stop:
            _end(lab, job, "queued", str(stop))
        except _SupersededError:
            progress.warn(f"Job {job_id} was taken for abandoned, so this attempt stores nothing more.")
        except KeyboardInterrupt:
            with suppress(_SupersededError):
                _end(lab, job, "queued", "Interrupted.")
            raise
        except Exception as error:
            _fail(lab, job, error, unattended=unattended)
            return error
        else:
            _end(lab, job, "done", None, is_final=True)
            with lab.db.read() as connection:
                if any(seat.suits(following) for following in experiments.jobs_after(connection, job)):
                    held.pop_all()
            if unattended and job.kind == "official":
                _prepare_report(lab, job)
    return None


def _prepare_report(lab: Lab, job: Job) -> None:
    """Its figures are kept, so that nobody waits for them in the morning. No model is being timed meanwhile."""
    try:
        with lab.db.read() as connection:
            report(connection, editions.get(connection, job.edition_id), lab.tariff)
    except Exception:
        _log.exception("a report could not be prepared", extra={"job": job.id})


def _require_latest_start(job: Job, connection: Connection) -> None:
    if not jobs.is_latest_start(connection, job):
        raise _SupersededError


def _fail(lab: Lab, job: Job, error: Exception, *, unattended: bool) -> None:
    explained = explain(error)
    if explained is None:
        _log.error("job failed unexpectedly", exc_info=error, extra={"job": job.id})
    message = explained[0] if explained else f"A bug in labbench: {quoted(repr(error))}. Please report it."
    if is_disk_full(error) or isinstance(error, StorageError):
        # No other job would fare better, so the daemon waits for storage to come back. This write may fail as well.
        with suppress(StorageError):
            _end(lab, job, "queued" if unattended else "faulted", message)
        return
    with lab.db.read() as connection:
        job = jobs.one(connection, job.id)
    failures, interruptions = job.failures, job.interruptions
    if isinstance(error, EngineDiedError) and error.killed:
        interruptions += 1
    else:
        failures += 1
    counts: dict[str, Any] = {"failures": failures, "interruptions": interruptions}
    fault = error if isinstance(error, FaultError) and not error.lasting else None
    is_outage = fault is not None and fault.outage == "sure" and variation_of(job).waits_out_outages
    if fault and is_outage and unattended and failures <= len(_OUTAGE_PAUSE_SECONDS):
        until = now() + timedelta(seconds=max(fault.retry_after or 0, _OUTAGE_PAUSE_SECONDS[failures - 1]))
        message += f" The job waits until {until:%H:%M:%S} UTC, and others run meanwhile."
        _end(lab, job, "queued", message, not_before=until, **counts)
    # Someone who is watching would rather hear of an endpoint's fault at once. Its passing ones were retried already.
    elif (
        fault and (unattended or job.source.is_local) and failures < MAX_FAILURES and interruptions < MAX_INTERRUPTIONS
    ):
        until = now() + timedelta(seconds=_PAUSE_SECONDS[failures - 1] if failures else 1)
        _end(lab, job, "queued", message, not_before=until, **counts)
    else:
        _end(lab, job, "faulted", message, is_final=not is_outage, **counts)


def _end(lab: Lab, job: Job, state: State, message: str | None, *, is_final: bool = False, **values: Any) -> None:
    with lab.db.write() as connection:
        jobs.stop(connection, job.id, ACTIVE, state, message, **values)
        if is_final:
            experiments.advance(lab, connection, jobs.one(connection, job.id))


@contextmanager
def _watched(lab: Lab, job: Job, progress: Progress, hold: Callable[[Job], str | None]) -> Iterator[None]:
    """Through the job's row, other processes see its progress and can cancel it."""
    finished = threading.Event()

    def look() -> None:
        with lab.db.read() as connection:
            current = jobs.one(connection, job.id)
        if current.cancel_requested:
            progress.stop("Cancelled.")
        elif reason := hold(current):
            progress.stop(reason, finish_case=True)
        if (snapshot := _snapshot(progress)) != current.progress:
            with lab.db.write() as connection:
                jobs.change(connection, job.id, ACTIVE, progress=snapshot)

    def watch() -> None:
        while not finished.wait(_WATCH_SECONDS):
            with suppress(StorageError):  # the loop meets the same error, and reports it
                look()

    watcher = threading.Thread(target=watch, name=f"job-{job.id}", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join(60)


def _snapshot(progress: Progress) -> dict[str, Any]:
    phase, memory = progress.phase, progress.memory_mib()
    left = phase.seconds_left
    return {
        "phase": phase.name,
        "detail": phase.detail,
        "done": phase.done,
        "total": phase.total,
        "unit": phase.unit,
        "seconds_left": left and round(left),
        "memory_mib": memory and round(memory),
        "budget_mib": progress.budget_mib,
    }
