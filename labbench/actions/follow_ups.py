"""Follow an official run up with a diagnostic or a probe."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from labbench.actions.foreground import Ending, Submission, Watcher, work_jobs
from labbench.actions.runs import get_run
from labbench.base.progress import Progress
from labbench.experiments.diagnostics import VARIABLES as VARIABLES
from labbench.experiments.diagnostics import read_changes as read_changes
from labbench.experiments.diagnostics import submit_diagnostic
from labbench.experiments.probes import USUAL_USERS as USUAL_USERS
from labbench.experiments.probes import submit_capacity, submit_probe
from labbench.lab import Lab
from labbench.models.folders import confined_to
from labbench.models.identity import relative_to
from labbench.reports.run_records import RunRecord
from labbench.runs.run_kinds import Question

ProbeQuestion = Literal[Question, "capacity"]


def queue_diagnostic(
    lab: Lab,
    run: str,
    changes: Sequence[tuple[str, Any]],
    families: Sequence[str],
    progress: Progress,
    *,
    is_confined: bool,
    priority: int = 0,
) -> list[Submission]:
    """With `is_confined`, a change may name only files in the model folders."""
    locate = confined_to(lab.settings.model_dirs) if is_confined else relative_to(Path())
    return [submit_diagnostic(lab, run, changes, families, progress, locate, priority=priority)]


def queue_probe(
    lab: Lab,
    question: ProbeQuestion,
    run: str,
    families: Sequence[str],
    *,
    most_cases: int,
    wordings: Sequence[str] = (),
    users: Sequence[int] = USUAL_USERS,
    priority: int = 0,
) -> list[Submission]:
    """Queue one job, or for capacity one for each number of users."""
    if question == "capacity":
        return submit_capacity(lab, run, families, users, most_cases=most_cases, priority=priority)
    return [submit_probe(lab, question, run, families, most_cases=most_cases, wordings=wordings, priority=priority)]


def work_follow_up(
    lab: Lab, submissions: Sequence[Submission], watcher: Watcher
) -> tuple[RunRecord | None, list[Ending]]:
    """Work those jobs in this process. The run has what they found, and is None if no job was done."""
    endings = work_jobs(lab, submissions, watcher)
    for ending in endings:
        if ending.is_done and ending.job.run_name:
            return get_run(lab, ending.job.run_name), endings
    return None, endings
