"""Find a model's best settings on an edition's practice cases."""

from collections.abc import Sequence
from typing import Any

from db import jobs
from db.jobs import Job
from db.models import Model
from editions import Edition
from labbench.actions.foreground import Ending, Submission, Watcher, work_jobs
from labbench.base.errors import NotFoundError
from labbench.base.progress import Progress
from labbench.catalog.editions import find_edition
from labbench.experiments.tuning import submit_tuning
from labbench.lab import Lab
from labbench.queue import job_queue
from labbench.reports.tuning import Tuning, chain_from, tuning_record
from labbench.runs.tuning import previous_trial

Changes = Sequence[tuple[str, Any]]


def queue_tuning(
    lab: Lab, model: Model, edition: Edition, tries: Changes, progress: Progress, *, priority: int = 0
) -> Submission:
    """Queue the first trial, whose job's id is the tuning's."""
    return submit_tuning(lab, model, edition, tries, progress, priority=priority)


def tune(lab: Lab, model: Model, edition: Edition, tries: Changes, watcher: Watcher) -> tuple[Tuning, list[Ending]]:
    """Work a tuning in this process. The endings are those of the last trial, which say why it is unfinished."""
    with watcher.progress(model.name) as progress:
        first = queue_tuning(lab, model, edition, tries, progress)
    endings = _work_trials(lab, first, watcher)
    return get_tuning(lab, first[0].id), endings


def get_tuning(lab: Lab, tuning_id: int) -> Tuning:
    first = job_queue.find(lab, tuning_id)
    if not _is_first(first):
        raise NotFoundError(f"Job {tuning_id} is not the first trial of a tuning.")
    with lab.db.read() as connection:
        return tuning_record(connection, first)


def list_tunings(lab: Lab, edition: str, *, after: int = 0, limit: int | None = None) -> list[Tuning]:
    edition_id = find_edition(lab, edition).id
    with lab.db.read() as connection:
        firsts = [job for job in jobs.of_edition(connection, edition_id) if _is_first(job) and job.id > after]
        return [tuning_record(connection, job) for job in firsts[:limit]]


def _is_first(job: Job) -> bool:
    return job.kind == "trial" and previous_trial(job) is None


def _work_trials(lab: Lab, submitted: Submission, watcher: Watcher) -> list[Ending]:
    """A trial that fails for a reason of its own is passed over."""
    while True:
        job = submitted[0]
        endings = [] if job.state == "done" else work_jobs(lab, [submitted], watcher)
        with lab.db.write() as connection:
            following = chain_from(connection, job)[1:2]
            if not following:
                return endings
            (job,) = following
            model = jobs.model_of(connection, job)
            queued, _ = jobs.enqueue(
                connection, job.edition_id, model, job.machine, kind=job.kind, variation=job.variation
            )
            submitted = queued, True
