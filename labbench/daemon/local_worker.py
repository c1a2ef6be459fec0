"""The daemon's worker: take the next job that may run, one at a time, whatever happened to the last."""

import logging
import threading
import time
from collections.abc import Collection
from datetime import UTC, datetime
from functools import partial

from sqlalchemy import Connection

from db import StorageError, jobs
from db.database import is_full
from db.jobs import Job
from labbench.base.errors import StoppedError, is_disk_full
from labbench.base.progress import Progress
from labbench.daemon.logs import log_failure
from labbench.lab import Lab
from labbench.queue import firings, job_queue, placement, worker
from labbench.runs.seat import Seat

_log = logging.getLogger(__name__)

_IDLE_SECONDS = 0.25
_LONGEST_SETBACK_SECONDS = 120


class LocalWorker(threading.Thread):
    def __init__(self, lab: Lab) -> None:
        super().__init__(name="worker", daemon=True)
        self._lab = lab
        self._stopping = threading.Event()
        self._progress = Progress()
        self._seat = Seat()

    def is_working(self) -> bool:
        return self.is_alive() and not self._stopping.is_set()

    def stop(self) -> None:
        self._stopping.set()
        self._progress.stop("The daemon was stopped.")

    def run(self) -> None:
        with self._seat:
            self._work_until_stopped()

    def _work_until_stopped(self) -> None:
        setback = 1
        while not self._stopping.is_set():
            began = time.monotonic()
            try:
                self._turn()
                setback = 1
            except StoppedError:
                pass
            except Exception as error:
                # Storage is full or away. Each try may cost a model's load or a paid request, so they grow rarer.
                log_failure(error)
                self._seat.leave()
                setback = 1 if time.monotonic() - began > _LONGEST_SETBACK_SECONDS else setback
                self._stopping.wait(setback)
                setback = min(2 * setback, _LONGEST_SETBACK_SECONDS)
                self._wait_for_disk_space()

    def _turn(self) -> None:
        self._fire_schedules()
        line = self._line()
        for job in line:
            if self._work(job, {other.id for other in line}):
                return
        self._seat.leave()
        self._stopping.wait(_IDLE_SECONDS)

    def _fire_schedules(self) -> None:
        try:
            firings.carry_out(self._lab, self._new_progress(None))
        except (StoppedError, StorageError):
            raise
        except Exception as error:  # a schedule that cannot fire must not hold up the queue
            log_failure(error)
            self._stopping.wait(5)

    def _line(self) -> list[Job]:
        """The jobs that may run here now, in order."""
        with self._lab.db.read() as connection:
            ours = [(job, self._why_held(connection, job)) for job in jobs.active(connection) if self._is_ours(job)]
        # A job that is held gets no attempt, which is what would notice that its worker has died.
        for job in (
            job for job, reason in ours if reason and job.pinned_to and (job.state == "running" or job.progress)
        ):
            with job_queue.claim(self._lab, job.id) as has_no_worker, self._lab.db.write() as connection:
                if has_no_worker:
                    jobs.recover(connection, job.id)
                    jobs.change(connection, job.id, ("queued",), progress=None)
        moment = datetime.now(UTC)
        return [job for job, reason in ours if not reason and (job.not_before or moment) <= moment]

    def _is_ours(self, job: Job) -> bool:
        return placement.is_local(self._lab, job)

    def _work(self, job: Job, passed_over: Collection[int]) -> bool:
        """False if another process has the job."""
        about = {"job": job.id, "model": job.model_name, "edition": job.edition_name}
        hold = partial(self._why_stop, passed_over)
        with job_queue.claim(self._lab, job.id) as is_claimed:
            if not is_claimed:
                return False
            error = worker.attempt(
                self._lab, job.id, self._seat, self._new_progress(job.id), unattended=True, hold=hold
            )
        if error and (isinstance(error, StorageError) or is_disk_full(error)):
            raise error
        job = job_queue.find(self._lab, job.id)
        _log.log(logging.WARNING if error else logging.INFO, "job %s", job.state, extra=about | {"reason": job.message})
        return True

    def _why_held(self, connection: Connection, job: Job) -> str | None:
        return placement.why_held(connection, job, self._lab.machine_name)

    def _why_stop(self, passed_over: Collection[int], job: Job) -> str | None:
        with self._lab.db.read() as connection:
            # A job that still waits for the device gives way to a more urgent newcomer. One that runs does not.
            for other in jobs.active(connection) if job.state == "queued" else ():
                if (
                    other.priority > job.priority
                    and other.id not in passed_over
                    and other.state == "queued"
                    and (other.not_before is None or other.not_before <= datetime.now(UTC))
                    and self._is_ours(other)
                    and not self._why_held(connection, other)
                ):
                    return f"Job {other.id} goes first."
            return self._why_held(connection, job)

    def _new_progress(self, job_id: int | None) -> Progress:
        self._progress = Progress(
            lambda phase: _log.info(phase.name, extra={"job": job_id, "detail": phase.detail}),
            lambda warning: _log.warning(warning, extra={"job": job_id}),
        )
        if self._stopping.is_set():
            raise StoppedError
        return self._progress

    def _wait_for_disk_space(self) -> None:
        while is_full(self._lab.settings.home) and not self._stopping.wait(1):
            pass
