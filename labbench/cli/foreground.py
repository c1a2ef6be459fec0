"""Work a command's own jobs in this process, through the same queue as the daemon."""

import shlex
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from functools import partial

import typer

from db import StorageError, editions, jobs
from db.jobs import ACTIVE, Job
from db.models import Model
from editions import Edition
from labbench.base.errors import explain
from labbench.cli.output import displayed, say, show, show_document, show_json, show_sections, status_of
from labbench.lab import Lab
from labbench.queue import job_queue, placement, worker
from labbench.reports.cases import find_run
from labbench.reports.decision import Advice
from labbench.reports.records import submitted_record
from labbench.reports.results import report
from labbench.runs.flags import SCALAR_ENGINE
from labbench.runs.forecast import describe_work
from labbench.views.run import findings, run_record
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


def work_jobs(lab: Lab, submissions: Iterable[tuple[Job, bool]]) -> tuple[list[Job], int]:
    """The jobs as they ended, and the exit status. Each submission says whether this command queued it."""
    queued_here: list[int] = []
    claimed: dict[int, bool] = {}
    with ExitStack() as claims:
        try:
            for job, queued in submissions:
                if queued:
                    queued_here.append(job.id)
                if job.id not in claimed:
                    claimed[job.id] = claims.enter_context(job_queue.claim(lab, job.id))
            _announce(lab, [job_queue.find(lab, job_id) for job_id in claimed])
            statuses = [_work(lab, job_id, claimed=is_ours) for job_id, is_ours in claimed.items()]
        except KeyboardInterrupt:
            # Left in the queue, they would start by themselves under the next daemon.
            with suppress(StorageError), lab.db.write() as connection:
                for job_id in queued_here:
                    jobs.cancel(connection, job_id)
            say(f"Interrupted. Every finished case is stored. To resume: labbench {shlex.join(sys.argv[1:])}")
            raise typer.Exit(130) from None
    return [job_queue.find(lab, job_id) for job_id in claimed], max(statuses)


def _announce(lab: Lab, found: Sequence[Job]) -> None:
    if job := next((each for each in found if each.state != "done" and each.kind == "official"), None):
        with lab.db.read() as connection:
            say(describe_work(editions.content(connection, editions.get(connection, job.edition_id))))


def _work(lab: Lab, job_id: int, *, claimed: bool) -> int:
    job = job_queue.find(lab, job_id)
    if job.state == "done":
        say(f"{job.model_name}: {job.run_name} is its stored pass, so nothing is asked again.")
    error = None
    while job.state in ACTIVE:
        if not placement.is_local(lab, job):
            say(f"Job {job_id} is for the machine {job.pinned_to} to work. `labbench jobs` follows it.")
            return 1
        if error:
            say(f"Warning: {job.message}\nTrying {job.model_name} again.")
        with ExitStack() as claim, displayed(job.model_name) as progress:
            while not (claimed or claim.enter_context(job_queue.claim(lab, job_id))):
                claim.close()
                if progress.phase.name != "waiting":
                    progress.begin("waiting", f"another labbench process is working job {job_id}")
                progress.sleep(0.2)
            error = worker.attempt(lab, job_id, progress, unattended=False)
        if isinstance(error, StorageError):
            raise error
        job = job_queue.find(lab, job_id)
    return 0 if job.state == "done" else _explain_end(job, error)


def _explain_end(job: Job, error: Exception | None) -> int:
    status = explained[1] if error and (explained := explain(error)) else 1
    message = job.message or f"The job was {job.state}."
    resume = "\nThe same command resumes it." if job.run_id and status == 1 else ""
    say(f"Error: {message if job.model_name in message else f'{job.model_name}: {message}'}{resume}")
    return status
