"""Work a command's own jobs in this process, through the same queue as the daemon."""

import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import typer

from db import editions
from db.jobs import Job
from db.models import Model
from editions import Edition
from labbench.actions import foreground
from labbench.actions.foreground import Ending, Watcher
from labbench.base.errors import explain
from labbench.cli.output import displayed, say, show, show_document, show_json, show_sections, status_of
from labbench.cli.remedies import worded
from labbench.lab import Lab
from labbench.queue import job_queue, placement
from labbench.reports.cases import find_run
from labbench.reports.decision import Advice
from labbench.reports.records import submitted_record
from labbench.reports.results import report
from labbench.reports.run_records import run_record
from labbench.runs.flags import SCALAR_ENGINE
from labbench.views.run import findings
from labbench.views.sheet import summary

_SPEEDS = ("prompt_tokens_per_second", "generation_tokens_per_second", "wall_seconds")


def run_and_report(
    lab: Lab,
    models: Sequence[Model],
    edition: Edition,
    limit_mib: int | None,
    *,
    as_json: bool,
    require: bool = False,
    require_advice: Advice | None = None,
    only_true_speeds: bool = False,
) -> int:
    """Returns the exit status. With `only_true_speeds`, a scalar engine's speeds and times are left out."""
    submit = partial(job_queue.submit, lab, edition=edition, place=placement.HERE, memory_limit_mib=limit_mib)
    ended, status = work_jobs(lab, (each for model in models for each in submit(model)))
    with lab.db.read() as connection:
        only = [job.run_id for job in ended if job.run_id]
        results = report(connection, editions.get(connection, edition.id), lab.tariff, only=only)
    if only_true_speeds:
        for result in (result for result in results.results if SCALAR_ENGINE in result.resources.flags):
            result.resources = result.resources.model_copy(update=dict.fromkeys(_SPEEDS))
            result.costs.seconds_per_correct = None
    if as_json:
        unfinished = [{"model": job.model_name, "message": job.message} for job in ended if job.state != "done"]
        show_json({**dict(results), "unfinished": unfinished})
    elif results.results:
        show_document(summary(results))
    return status or status_of(results, require=require, advice=require_advice)


def follow_up(lab: Lab, *submitted: tuple[Job, bool], enqueue: bool, as_json: bool) -> int:
    """Work a diagnostic's or a probe's jobs and show what they found. Returns the exit status."""
    if enqueue:
        record = submitted_record([job for job, _ in submitted])
        said = (f"Job {job.id}, a {job.purpose}, is {job.state}." for job in (record, *record.others))
        show_json(record) if as_json else show("\n".join(said))
        return 0
    ended, status = work_jobs(lab, submitted)
    unfinished = [{"model": job.model_name, "message": job.message} for job in ended if job.state != "done"]
    if (job := next((each for each in ended if each.state == "done"), None)) is None:
        if as_json:
            show_json({"run": ended[0].run_name, "unfinished": unfinished})
        return status
    with lab.db.read() as connection:
        found = run_record(connection, find_run(connection, job.run_name or ""), lab.tariff)
    if as_json:
        show_json(
            {
                **dict(found.diagnosis or found.probe or found.capacity or ()),
                **({"unfinished": unfinished} if unfinished else {}),
            }
        )
    else:
        show(
            "A probe counts in no official result.\n"
            if found.capacity
            else f"{found.run} is a {found.purpose}. It counts in no official result.\n"
        )
        show_sections(findings(found))
    return status


class Terminal:
    """Shows the jobs of `labbench.actions.foreground` on stderr."""

    progress = staticmethod(displayed)
    tell = staticmethod(say)

    def ended(self, ending: Ending) -> None:
        job = ending.job
        if ending.is_elsewhere:
            say(f"Job {job.id} is for the machine {job.pinned_to} to work. `labbench jobs` follows it.")
        elif not ending.is_done:
            message = job.message or f"The job was {job.state}."
            if ending.error:
                message = worded(message, ending.error)
            if job.model_name not in message:
                message = f"{job.model_name}: {message}"
            if job.run_id and exit_status([ending]) == 1:
                message += "\nThe same command resumes it."
            say(f"Error: {message}")


@contextmanager
def watched() -> Iterator[Watcher]:
    """Show the work that is done in the block, and say how to resume it after an interrupt."""
    try:
        yield Terminal()
    except KeyboardInterrupt:
        say(f"Interrupted. Every finished case is stored. To resume: labbench {shlex.join(sys.argv[1:])}")
        raise typer.Exit(130) from None


def exit_status(endings: Iterable[Ending]) -> int:
    status = 0
    for ending in endings:
        if not ending.is_done:
            explained = explain(ending.error) if ending.error and not ending.is_elsewhere else None
            status = max(status, explained[1] if explained else 1)
    return status


def work_jobs(lab: Lab, submissions: Iterable[tuple[Job, bool]]) -> tuple[list[Job], int]:
    with watched() as watcher:
        endings = foreground.work_jobs(lab, submissions, watcher)
    return [ending.job for ending in endings], exit_status(endings)
