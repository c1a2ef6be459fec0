"""The worker of one device among many, which takes its jobs through Procrastinate.

The jobs table stays the truth. Each worker sees to it that every job that it could run has one ticket in Procrastinate,
which hands the ticket to one worker. A ticket that is lost is simply made again.
"""

import asyncio
import logging
import os
import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

import procrastinate
from filelock import FileLock, Timeout
from procrastinate.exceptions import AlreadyEnqueued, ConnectorException
from procrastinate.jobs import Job as Ticket
from procrastinate.jobs import Status
from procrastinate.manager import JobManager
from procrastinate.schema import SchemaManager
from psycopg import OperationalError
from sqlalchemy import Connection

from db import StorageError, jobs, workers
from db.facts import Source
from db.jobs import Job
from labbench.base.hashes import digest
from labbench.daemon.local_worker import LocalWorker
from labbench.lab import Lab, hardware_of
from labbench.models.folders import found_here
from labbench.queue import job_queue, placement

_log = logging.getLogger(__name__)

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")

_TICK_SECONDS = 0.5
_LOOK_AGAIN_SECONDS = 5  # for weights that were not here


class PostgresWorker(LocalWorker):
    def __init__(self, lab: Lab) -> None:
        super().__init__(lab)
        self._machine = lab.machine(lab.settings.memory_limit)
        self._mark = lab.settings.home / "claims" / f"worker-{digest(self._machine.device_key)[:16]}.mark"
        self._only_one = FileLock(self._mark.with_suffix(".lock"))
        self._busy = threading.Lock()
        self._disconnected = threading.Event()
        self._queues: list[str] = []
        self._sources: dict[int, Source | None] = {}
        self._looked_at = 0.0
        self._standby_reason = ""

    def _turn(self) -> None:
        """A turn lasts until the daemon stops or the database goes away."""
        try:
            with self._only_one.acquire(blocking=False):
                with self._lab.db.write() as connection:
                    workers.prepare_dispatch(connection, SchemaManager.get_schema())
                if (earlier := self._own_record()) and earlier.is_alive and not self._was_started_here(earlier):
                    self._stand_by(
                        f"another computer is working as {self._machine.name}, so this one stands by. "
                        "Give each a name of its own, with LABBENCH_MACHINE"
                    )
                    return
                self._disconnected.clear()
                asyncio.run(self._serve(earlier))
        except Timeout:
            self._stand_by("another process is this device's worker, so this one stands by")
        except (ConnectorException, OperationalError) as error:
            raise StorageError(
                f"Lost the database {self._lab.db.name}: {str(error.__cause__ or error).splitlines()[0]}"
            ) from None

    def _stand_by(self, reason: str) -> None:
        if reason != self._standby_reason:
            _log.warning(reason)
        self._standby_reason = reason
        self._stopping.wait(1)

    def _was_started_here(self, record: workers.Worker) -> bool:
        return self._mark.exists() and self._mark.read_text() == _mark_of(record.dispatch_id)

    async def _serve(self, earlier: workers.Worker | None) -> None:
        connector = procrastinate.PsycopgConnector(
            conninfo=self._lab.db.connection_string,
            kwargs={"options": f"-c search_path={workers.SCHEMA}"},
            min_size=1,
            max_size=4,
            timeout=5,
        )
        async with procrastinate.App(connector=connector).open_async() as app:
            if earlier and earlier.dispatch_id:
                await app.job_manager.unregister_worker(earlier.dispatch_id)
            dispatch_id = await app.job_manager.register_worker()
            await asyncio.to_thread(self._register, dispatch_id)
            beating = asyncio.create_task(self._keep_beating(dispatch_id))
            taking = asyncio.create_task(self._take_tickets(app.job_manager, dispatch_id))
            try:
                while not (beating.done() or taking.done() or self._stopping.is_set()):
                    # Taken for dead or replaced, it must register again, or its tickets would go unwatched.
                    record = await asyncio.to_thread(self._own_record)
                    if not (record and record.is_alive and record.dispatch_id == dispatch_id):
                        break
                    await self._clear_abandoned_tickets(app.job_manager)
                    await self._issue_tickets(app, await asyncio.to_thread(self._offers))
                    await asyncio.sleep(_TICK_SECONDS)
            finally:
                self._disconnected.set()
                await asyncio.wait([taking])  # the heartbeat goes on until the job has been put down
                beating.cancel()
                outcomes = await asyncio.gather(taking, beating, return_exceptions=True)
                await asyncio.to_thread(self._record, workers.sign_off, dispatch_id)
                await app.job_manager.unregister_worker(dispatch_id)
        for outcome in outcomes:
            if isinstance(outcome, Exception):
                raise outcome

    async def _keep_beating(self, dispatch_id: int) -> None:
        while True:
            await asyncio.sleep(self._lab.settings.worker_silence_seconds / 6)
            await asyncio.to_thread(self._record, workers.beat, dispatch_id)

    async def _take_tickets(self, tickets: JobManager, dispatch_id: int) -> None:
        """Procrastinate's own worker serves a fixed list of queues, and ours changes with the weights that are here."""
        while not self._disconnected.is_set():
            ticket = await tickets.fetch_job(self._queues, dispatch_id)
            if ticket is None:
                await asyncio.sleep(_TICK_SECONDS)
                continue
            await asyncio.to_thread(self._take, _job_of(ticket), dispatch_id)
            await _close(tickets, ticket)

    async def _clear_abandoned_tickets(self, tickets: JobManager) -> None:
        # In this order, since a worker registers before it takes a ticket.
        taken = await tickets.list_jobs_async(status=Status.DOING.value)
        alive = {worker.dispatch_id for worker in await asyncio.to_thread(self._workers) if worker.is_alive}
        for ticket in taken:
            if ticket.worker_id not in alive:
                await asyncio.to_thread(self._recover, _job_of(ticket))
                await _close(tickets, ticket)

    async def _issue_tickets(self, app: procrastinate.App, offers: list[Job]) -> None:
        wanted = {job.id: (_queue_of(job), job.priority) for job in offers}
        self._queues = list({_queue_of(job) for job in offers})
        for ticket in await app.job_manager.list_jobs_async():
            job_id, terms = _job_of(ticket), (ticket.queue, ticket.priority)
            if ticket.id and ticket.status == Status.TODO.value and wanted.get(job_id, terms) != terms:
                await app.job_manager.cancel_job_by_id_async(ticket.id, delete_job=True)
            else:
                wanted.pop(job_id, None)
        for job_id, (name, priority) in wanted.items():
            with suppress(AlreadyEnqueued):
                ticket_for = app.configure_task("work", queue=name, priority=priority, queueing_lock=str(job_id))
                await ticket_for.defer_async(job_id=job_id)

    def _take(self, job_id: int, dispatch_id: int) -> None:
        """The line decides the order. Tickets come in the order of their making, and some were made again."""
        with self._busy:
            line = self._line()
            self._between_jobs(line)
            first = next((job for job in line if self._sources[job.id] and self._has_no_worker(job)), None)
            if first and first.id == job_id:
                self._work_if_here(first, {job.id for job in line}, dispatch_id)
                self._between_jobs(self._line())

    def _work_if_here(self, job: Job, passed_over: set[int], dispatch_id: int) -> None:
        if source := self._source_here(job):
            with self._lab.db.write() as connection:
                if not placement.take(self._lab, connection, job.id):
                    return
                jobs.change(connection, job.id, jobs.ACTIVE, source=source)
                workers.set_job(connection, dispatch_id, job.id)
            with self._seat:  # the next job may come on another thread, and an engine ends with its own
                self._work(job, passed_over)
            with self._lab.db.write() as connection:
                workers.set_job(connection, dispatch_id, None)

    def _offers(self) -> list[Job]:
        line = self._line()
        if self._busy.acquire(blocking=False):
            try:
                self._between_jobs(line)
            finally:
                self._busy.release()
        return [
            job for job in line if self._sources.get(job.id) and (job.state == "queued" or self._has_no_worker(job))
        ]

    def _between_jobs(self, line: list[Job]) -> None:
        """Both may hash weights, which must not happen beside a timed generation."""
        self._fire_schedules()
        known = self._sources
        if time.monotonic() - self._looked_at > _LOOK_AGAIN_SECONDS:
            known, self._looked_at = {}, time.monotonic()
        sources = {job.id: known[job.id] if job.id in known else self._source_here(job) for job in line}
        if sources != self._sources:
            with self._lab.db.write() as connection:
                workers.set_lacking(connection, self._machine, [job.model_hash for job in line if not sources[job.id]])
        self._sources = sources

    def _source_here(self, job: Job) -> Source | None:
        if not job.pinned_to and (key := job.source.api_key_env) and not os.environ.get(key):
            return None
        with self._lab.db.read() as connection:
            # The machine that is too small for a model is also the first to be free again.
            if job.anywhere and jobs.has_faulted_on(connection, job, self._machine):
                return None
            model = jobs.model_of(connection, job)
        return found_here(self._lab, model, self._new_progress(None))

    def _is_ours(self, job: Job) -> bool:
        return placement.may_work(self._machine, job)

    def _has_no_worker(self, job: Job) -> bool:
        with job_queue.claim(self._lab, job.id) as has_no_worker:
            return has_no_worker

    def _why_stop(self, passed_over: Collection[int], job: Job) -> str | None:
        # With no heartbeat, the job would soon be taken for abandoned in the middle of a case.
        return "Its worker is reconnecting." if self._disconnected.is_set() else super()._why_stop(passed_over, job)

    def _recover(self, job_id: int) -> None:
        with self._lab.db.write() as connection:
            known = placement.workers_of(self._lab, connection)
            job = jobs.get(connection, job_id)  # It may have been forgotten.
            if job and not placement.alive_for(job, known):
                jobs.recover(connection, job_id)
            for worker in known:
                if worker.job_id == job_id and not worker.is_alive:
                    workers.release_job(connection, worker.machine)

    def _register(self, dispatch_id: int) -> None:
        self._mark.write_text(_mark_of(dispatch_id))  # first, so that a kill between the two leaves no stranger
        with self._lab.db.write() as connection:
            workers.register(connection, self._machine, hardware_of(self._lab.device), dispatch_id)
            workers.beat(connection, dispatch_id)
        self._sources, self._queues, self._standby_reason = {}, [], ""

    def _record(self, change: Callable[[Connection, int], None], dispatch_id: int) -> None:
        with self._lab.db.write() as connection:
            change(connection, dispatch_id)

    def _workers(self) -> list[workers.Worker]:
        with self._lab.db.read() as connection:
            return placement.workers_of(self._lab, connection)

    def _own_record(self) -> workers.Worker | None:
        own_key = self._machine.device_key
        return next((worker for worker in self._workers() if worker.machine.device_key == own_key), None)


def _mark_of(dispatch_id: int | None) -> str:
    """The mark has the kernel's boot id, since a home folder that is copied to another computer brings it along."""
    return f"{BOOT_ID.read_text().strip()} {dispatch_id}"


def _job_of(ticket: Ticket) -> int:
    return int(str(ticket.task_kwargs["job_id"]))


async def _close(tickets: JobManager, ticket: Ticket) -> None:
    with suppress(ConnectorException):  # another worker was first, or will do it when the database is back
        await tickets.finish_job(ticket, Status.SUCCEEDED, delete_job=True)


def _queue_of(job: Job) -> str:
    # Hashed, since it becomes part of a channel's name, for which PostgreSQL allows 63 bytes.
    return digest(job.device_key or job.pinned_to or ["any", job.model_hash])[:32]
