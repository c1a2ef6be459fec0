"""Work a command's own jobs in this process, through the same queue as the daemon."""

import shlex
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress

import typer

from db import StorageError, editions, jobs
from db.jobs import ACTIVE, Job
from db.models import Model
from editions import Edition
from labbench import queue, worker
from labbench.cli.display import displayed
from labbench.cli.output import say, show_json, show_report, status_of
from labbench.errors import explain
from labbench.lab import Lab
from labbench.reports.results import report
from labbench.runs.forecast import describe_work


def run_and_report(
    lab: Lab, models: Sequence[Model], edition: Edition, limit_mib: int | None, *, as_json: bool, require: bool = False
) -> int:
    """Returns the exit status."""
    queued_here: list[int] = []
    job_ids: list[int] = []
    with ExitStack() as claims:
        try:
            claimed = set()
            for model in models:
                job, queued = queue.submit(lab, model, edition, memory_limit_mib=limit_mib)
                queued_here += [job.id] * queued
                if job.id not in job_ids:
                    job_ids.append(job.id)
                    if claims.enter_context(queue.claim(lab, job.id)):
                        claimed.add(job.id)
            if any(queue.find(lab, job_id).state != "done" for job_id in job_ids):
                with lab.db.read() as connection:
                    say(describe_work(editions.content(connection, edition)))
            statuses = [_work(lab, job_id, claimed=job_id in claimed) for job_id in job_ids]
        except KeyboardInterrupt:
            # Left in the queue, they would start by themselves under the next daemon.
            with suppress(StorageError), lab.db.write() as connection:
                for job_id in queued_here:
                    jobs.cancel(connection, job_id)
            say(f"Interrupted. Every finished case is stored. To resume: labbench {shlex.join(sys.argv[1:])}")
            raise typer.Exit(130) from None
    with lab.db.read() as connection:
        ended = [jobs.one(connection, job_id) for job_id in job_ids]
        results = report(connection, edition, only=[job.run_id for job in ended if job.run_id])
    if as_json:
        unfinished = [{"model": job.model_name, "message": job.message} for job in ended if job.state != "done"]
        show_json({**dict(results), "unfinished": unfinished})
    elif results.results:
        show_report(results)
    return max(statuses) or status_of(results, require=require)


def _work(lab: Lab, job_id: int, *, claimed: bool) -> int:
    job = queue.find(lab, job_id)
    if job.state == "done":
        say(f"{job.model_name}: {job.run_name} is its stored pass, so nothing is asked again.")
    error = None
    while job.state in ACTIVE:
        if error:
            say(f"Warning: {job.message}\nTrying {job.model_name} again.")
        with ExitStack() as claim, displayed(job.model_name) as progress:
            while not (claimed or claim.enter_context(queue.claim(lab, job_id))):
                claim.close()
                if progress.phase.name != "waiting":
                    progress.begin("waiting", f"another labbench process is working job {job_id}")
                progress.sleep(0.2)
            error = worker.attempt(lab, job_id, progress, unattended=False)
        if isinstance(error, StorageError):
            raise error
        job = queue.find(lab, job_id)
    return 0 if job.state == "done" else _explain_end(job, error)


def _explain_end(job: Job, error: Exception | None) -> int:
    status = explained[1] if error and (explained := explain(error)) else 1
    message = job.message or f"The job was {job.state}."
    resume = "\nThe same command resumes it." if job.run_id and status == 1 else ""
    say(f"Error: {message if job.model_name in message else f'{job.model_name}: {message}'}{resume}")
    return status
