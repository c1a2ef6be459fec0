"""Work a caller's own jobs in this process, through the same queue as the daemon."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass
from typing import Protocol

from db import StorageError, editions, jobs
from db.experiments import Experiment
from db.jobs import ACTIVE, Job
from labbench.base.progress import Progress
from labbench.lab import Lab
from labbench.learning.examples import nearest_tokens
from labbench.learning.lessons import lessons_for
from labbench.queue import experiments, job_queue, placement, worker
from labbench.runs.forecast import describe_examples, describe_work
from labbench.runs.seat import Seat

Submission = tuple[Job, bool]
"""A job, and whether this caller queued it."""


@dataclass(frozen=True, slots=True)
class Ending:
    job: Job
    error: Exception | None = None
    """What ended its last attempt."""

    @property
    def is_done(self) -> bool:
        return self.job.state == "done"

    @property
    def is_elsewhere(self) -> bool:
        """Tell whether the job is still waiting, for another machine to work it."""
        return self.job.state in ACTIVE


class Watcher(Protocol):
    """A watcher shows the work to the person who waits for it, in their front end's way."""

    def progress(self, subject: str) -> AbstractContextManager[Progress]: ...

    def tell(self, text: str) -> None: ...

    def ended(self, ending: Ending) -> None: ...


def work_jobs(lab: Lab, submissions: Iterable[Submission], watcher: Watcher) -> list[Ending]:
    """Work each job until it ends. An interrupt cancels the jobs that this caller queued."""
    with Seat() as seat:
        return _work_all(lab, submissions, seat, watcher)


def _work_all(lab: Lab, submissions: Iterable[Submission], seat: Seat, watcher: Watcher) -> list[Ending]:
    queued_here: list[int] = []
    claimed: dict[int, bool] = {}
    endings = []
    with ExitStack() as claims:
        try:
            for job, queued in submissions:
                if queued:
                    queued_here.append(job.id)
                if job.id not in claimed:
                    claimed[job.id] = claims.enter_context(job_queue.claim(lab, job.id))
            _announce(lab, [job_queue.find(lab, job_id) for job_id in claimed], watcher)
            for job_id, is_ours in claimed.items():
                endings.append(_work(lab, job_id, seat, watcher, claimed=is_ours))
                watcher.ended(endings[-1])
        except KeyboardInterrupt:
            # Left in the queue, they would start by themselves under the next daemon.
            with suppress(StorageError), lab.db.write() as connection:
                for job_id in queued_here:
                    jobs.cancel(connection, job_id)
            raise
    return endings


def work_experiment(lab: Lab, experiment: Experiment, watcher: Watcher, *, is_queued_here: bool) -> list[Ending]:
    """Work each round as the one before it queues it. The endings are those of the last that was worked."""
    endings: list[Ending] = []
    with Seat() as seat:
        while not any(ending.is_elsewhere for ending in endings):
            with lab.db.read() as connection:
                waiting = experiments.open_jobs(connection, experiment)
            if not waiting:
                break
            endings = _work_all(lab, [(job, is_queued_here) for job in waiting], seat, watcher)
            is_queued_here = True
    return endings


def _announce(lab: Lab, waiting: Sequence[Job], watcher: Watcher) -> None:
    passes = [job for job in waiting if job.state != "done" and job.kind == "official"]
    if not passes:
        return
    with lab.db.read() as connection:
        edition = editions.get(connection, passes[0].edition_id)
        plan, models = editions.content(connection, edition), [jobs.model_of(connection, job) for job in passes]
        if not all(model.source.is_classifier for model in models):
            watcher.tell(describe_work(plan))
        for model in models:
            if model.settings.get("nearest_examples"):
                tokens = nearest_tokens(model, lessons_for(connection, model, edition))
                watcher.tell(describe_examples(plan, model.name, tokens))


def _work(lab: Lab, job_id: int, seat: Seat, watcher: Watcher, *, claimed: bool) -> Ending:
    job = job_queue.find(lab, job_id)
    if job.state == "done":
        watcher.tell(f"{job.model_name}: {job.run_name} is its stored pass, so nothing is asked again.")
    error = None
    while job.state in ACTIVE and placement.is_local(lab, job):
        if error:
            watcher.tell(f"Warning: {job.message}\nTrying {job.model_name} again.")
        with ExitStack() as claim, watcher.progress(job.model_name) as progress:
            while not (claimed or claim.enter_context(job_queue.claim(lab, job_id))):
                claim.close()
                seat.leave()  # that process needs the device
                if progress.phase.name != "waiting":
                    progress.begin("waiting", f"another labbench process is working job {job_id}")
                progress.sleep(0.2)
            error = worker.attempt(lab, job_id, seat, progress, unattended=False)
        if isinstance(error, StorageError):
            raise error
        job = job_queue.find(lab, job_id)
    return Ending(job, error)
