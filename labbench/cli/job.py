"""Commands for the queue: enqueue, jobs, cancel, pause and resume."""

from typing import Annotated

import typer

import db.jobs
from labbench.catalog.editions import find_or_freeze_bundled
from labbench.cli import options
from labbench.cli.output import show, show_json, show_list, show_table
from labbench.lab import Lab
from labbench.queue import job_queue, placement
from labbench.reports.records import job_record, submitted_record

app = typer.Typer()

_OneMachine = Annotated[str | None, typer.Option(metavar="NAME", help="Only this machine, and not the whole lab.")]


@app.command()
def enqueue(
    model: options.ModelArgument,
    edition: Annotated[str, typer.Option(metavar="NAME", help="A frozen or bundled edition.")],
    machine: options.Place = None,
    priority: Annotated[int, typer.Option(min=-1_000_000, max=1_000_000, help="Higher goes first.")] = 0,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    memory_limit: options.MemoryLimit = None,
    as_json: options.Json = False,
) -> None:
    """Queue a model's official pass for `labbench serve` to work."""
    lab = Lab()
    chosen = options.read_model(lab, model, base_url, api_key_env)
    limit_mib = options.read_memory_limit(memory_limit, [chosen])
    frozen = find_or_freeze_bundled(lab, edition)
    submitted = job_queue.submit(lab, chosen, frozen, place=machine, priority=priority, memory_limit_mib=limit_mib)
    if as_json:
        show_json(submitted_record([job for job, _ in submitted]))
    for job, queued in () if as_json else submitted:
        state = "queued for `labbench serve`" if queued else f"already {job.state}, with priority {job.priority}"
        if not lab.db.file and (job.anywhere or job.machine):
            state = f"{'queued' if queued else state}, for {job.machine.label if job.machine else 'any machine'}"
        show(f"Job {job.id}, {job.model_name} on {job.edition_name}, is {state}.")


@app.command()
def jobs(as_json: options.Json = False) -> None:
    """List the jobs."""
    lab = Lab()
    job_queue.recover_abandoned(lab)
    with lab.db.read() as connection:
        found = placement.job_records(lab, connection, db.jobs.listed(connection))
    if as_json:
        show_list(found)
    elif found:
        rows = [
            (
                job.id,
                job.model,
                job.edition,
                job.machine or "any" * job.anywhere,
                job.priority,
                job.state,
                job.run,
                "; ".join(filter(None, (job.purpose, job.summary))),
            )
            for job in found
        ]
        show_table(("Job", "Model", "Edition", "Machine", "Priority", "State", "Run", ""), rows, ("Job", "Priority"))
    else:
        show("There are no jobs. Queue one with: labbench enqueue MODEL --edition NAME")


@app.command()
def cancel(job: Annotated[int, typer.Argument(metavar="JOB")], as_json: options.Json = False) -> None:
    """Cancel a job. Its replies stay stored, and queueing it again resumes it."""
    found = job_queue.cancel(Lab(), job)
    state = "cancelled" if found.state == "cancelled" else "stopping"
    show_json(job_record(found)) if as_json else show(f"Job {job} is {state}.")


@app.command()
def pause(machine: _OneMachine = None, as_json: options.Json = False) -> None:
    """Have the daemon finish its current case, free the device and start nothing."""
    _set_paused(machine, paused=True, as_json=as_json)


@app.command()
def resume(machine: _OneMachine = None, as_json: options.Json = False) -> None:
    """Let the daemon work the queue again."""
    _set_paused(machine, paused=False, as_json=as_json)


def _set_paused(machine: str | None, *, paused: bool, as_json: bool) -> None:
    job_queue.set_paused(Lab(), machine, paused=paused)
    show_json({"paused": paused}) if as_json else show(
        f"The queue{f' of {machine}' if machine else ''} is {'paused' if paused else 'open'}."
    )
