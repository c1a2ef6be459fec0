"""Find a model's best settings on an edition's practice cases."""

from collections.abc import Sequence
from typing import Any

from db import experiments
from db.models import Model
from editions import Edition
from labbench.actions.foreground import Ending, Submission, Watcher, work_experiment
from labbench.base.progress import Progress
from labbench.catalog.editions import find_edition
from labbench.experiments.tuning import submit_tuning
from labbench.lab import Lab
from labbench.queue import job_queue
from labbench.reports.tuning import Tuning, tuning_begun_by, tuning_record

Changes = Sequence[tuple[str, Any]]


def queue_tuning(
    lab: Lab, model: Model, edition: Edition, tries: Changes, progress: Progress, *, priority: int = 0
) -> Submission:
    """Start the tuning or resume it. The job is that of its first trial, whose id is the tuning's."""
    return submit_tuning(lab, model, edition, tries, progress, priority=priority)


def tune(lab: Lab, model: Model, edition: Edition, tries: Changes, watcher: Watcher) -> tuple[Tuning, list[Ending]]:
    """Work a tuning in this process. The endings are those of the last trial, which say why it is unfinished."""
    with watcher.progress(model.name) as progress:
        first = queue_tuning(lab, model, edition, tries, progress)
    with lab.db.read() as connection:
        experiment = tuning_begun_by(connection, first[0])
    endings = work_experiment(lab, experiment, watcher, is_queued_here=first[1])
    return get_tuning(lab, first[0].id), endings


def get_tuning(lab: Lab, tuning_id: int) -> Tuning:
    first = job_queue.find(lab, tuning_id)
    with lab.db.read() as connection:
        return tuning_record(connection, first)


def list_tunings(lab: Lab, edition: str, *, after: int = 0, limit: int | None = None) -> list[Tuning]:
    edition_id = find_edition(lab, edition).id
    with lab.db.read() as connection:
        firsts = [job for job in experiments.first_jobs(connection, "tuning", edition_id) if job.id > after]
        return [tuning_record(connection, job) for job in firsts[:limit]]
