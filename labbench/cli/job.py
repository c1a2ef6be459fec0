"""These commands steer the queue: enqueue, jobs, cancel, pause and resume."""

from typing import Annotated

import typer

from labbench.actions import jobs as queue
from labbench.cli import inputs, options
from labbench.cli.output import show, show_json, show_list, show_table
from labbench.lab import Lab
from labbench.reports.records import JobRecord

app = typer.Typer()

_OneMachine = Annotated[str | None, typer.Option(metavar="NAME", help="Only this machine, and not the whole lab.")]


@app.command()
def enqueue(
    model: options.ModelArgument,
    edition: Annotated[str, typer.Option(metavar="NAME", help="A frozen or bundled edition.")],
    machine: options.Place = None,
    priority: Annotated[
        int, typer.Option(min=-1_000_000, max=1_000_000, help="A job with a higher one goes first.")
    ] = 0,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    memory_limit: options.MemoryLimit = None,
    as_json: options.Json = False,
) -> None:
    """Queue a model's official pass for `labbench serve` to work."""
    lab = Lab()
    chosen = inputs.read_model(lab, model, base_url, api_key_env)
    limit_mib = inputs.read_memory_limit(memory_limit, [chosen])
    submissions = queue.enqueue(lab, chosen, edition, machine=machine, priority=priority, memory_limit_mib=limit_mib)
    if as_json:
        show_json(queue.as_one_record(submissions))
        return
    for job, is_new in queue.queued_records(submissions):
        state = "queued for `labbench serve`" if is_new else f"already {job.state}, with priority {job.priority}"
        if lab.is_shared and (job.anywhere or job.machine):
            state = f"{'queued' if is_new else state}, for {job.machine or 'any machine'}"
        show(f"Job {job.id}, {job.model} on {job.edition}, is {state}.")


@app.command()
def jobs(as_json: options.Json = False) -> None:
    """List the jobs, each with its state and its progress or its fault."""
    lab = Lab()
    queue.recover_abandoned(lab)
    listed = queue.list_jobs(lab).values()
    if as_json:
        show_list(listed)
    elif listed:
        columns = ("Job", "Model", "Edition", "Machine", "Priority", "State", "Run", "")
        show_table(columns, map(_row, listed), ("Job", "Priority"))
    else:
        show("There are no jobs. Queue one with: labbench enqueue MODEL --edition NAME")


def _row(job: JobRecord) -> tuple[object, ...]:
    machine = job.machine or ("any" if job.anywhere else "")
    remarks = "; ".join(filter(None, (job.purpose, job.summary)))
    return job.id, job.model, job.edition, machine, job.priority, job.state, job.run, remarks


@app.command()
def cancel(
    job: Annotated[int, typer.Argument(metavar="JOB", help="Its number, as `labbench jobs` shows it.")],
    as_json: options.Json = False,
) -> None:
    """Cancel a job. Its replies stay stored, and queueing it again resumes it."""
    record = queue.cancel_job(Lab(), job)
    state = "cancelled" if record.state == "cancelled" else "stopping"
    if as_json:
        show_json(record)
    else:
        show(f"Job {job} is {state}.")


@app.command()
def pause(machine: _OneMachine = None, as_json: options.Json = False) -> None:
    """Have the daemon finish its current case, free the device and start nothing."""
    _set_paused(machine, paused=True, as_json=as_json)


@app.command()
def resume(machine: _OneMachine = None, as_json: options.Json = False) -> None:
    """Let the daemon work the queue again."""
    _set_paused(machine, paused=False, as_json=as_json)


def _set_paused(machine: str | None, *, paused: bool, as_json: bool) -> None:
    queue.set_paused(Lab(), machine, paused=paused)
    if as_json:
        show_json({"paused": paused})
    else:
        show(f"The queue{f' of {machine}' if machine else ''} is {'paused' if paused else 'open'}.")
