"""Commands for running a lab: the daemon, its queue, and a check of the machine."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from labbench.base.errors import BadInputError
from labbench.cli import options
from labbench.cli.output import show, show_json, show_list, show_table

app = typer.Typer()

_OneMachine = Annotated[str | None, typer.Option(metavar="NAME", help="Only this machine, and not the whole lab.")]


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8080,
    no_worker: Annotated[bool, typer.Option("--no-worker", help="Work no jobs in this process.")] = False,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
) -> None:
    """Work the queue and the schedules, and serve the API and the dashboard."""
    from labbench.daemon.serve import Daemon
    from labbench.lab import Lab

    lab = Lab(unconfined=unconfined)
    daemon = Daemon(lab, host, port)
    # A token that the operator set is known to them, and stdout is often a log.
    link = daemon.sign_in_link if sys.stdout.isatty() or not lab.settings.token else daemon.url
    if as_json:
        show_json({"url": daemon.url, "sign_in": link})
    else:
        how = "with your token." if link == daemon.url else f"with this link:\n{link}"
        show(f"labbench is at {daemon.url}. Sign in {how}")
    daemon.run(works=not no_worker)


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
    from labbench.catalog.editions import find_or_freeze_bundled
    from labbench.lab import Lab
    from labbench.queue import job_queue
    from labbench.reports.records import submitted_record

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
    import db.jobs
    from labbench.lab import Lab
    from labbench.queue import job_queue, placement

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
    from labbench.lab import Lab
    from labbench.queue import job_queue
    from labbench.reports.records import job_record

    found = job_queue.cancel(Lab(), job)
    state = "cancelled" if found.state == "cancelled" else "stopping"
    show_json(job_record(found)) if as_json else show(f"Job {job} is {state}.")


@app.command()
def pause(machine: _OneMachine = None, as_json: options.Json = False) -> None:
    """Have the daemon finish the case in hand, free the device and start nothing."""
    _set_paused(machine, paused=True, as_json=as_json)


@app.command()
def resume(machine: _OneMachine = None, as_json: options.Json = False) -> None:
    """Let the daemon work the queue again."""
    _set_paused(machine, paused=False, as_json=as_json)


def _set_paused(machine: str | None, *, paused: bool, as_json: bool) -> None:
    from labbench.lab import Lab
    from labbench.queue import job_queue

    job_queue.set_paused(Lab(), machine, paused=paused)
    show_json({"paused": paused}) if as_json else show(
        f"The queue{f' of {machine}' if machine else ''} is {'paused' if paused else 'open'}."
    )


@app.command()
def backup(
    target: Annotated[
        Path | None,
        typer.Argument(metavar="[PATH]", help="A new file, or a folder. Default: backups/ in the home folder."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Make a consistent copy of a SQLite lab, also while it is in use."""
    from datetime import UTC, datetime

    from labbench.lab import Lab

    lab = Lab()
    if lab.db.file is None:
        raise BadInputError("This lab is in PostgreSQL. Back it up with pg_dump.")
    if target is None or target.is_dir():
        target = (target or lab.settings.home / "backups") / f"labbench-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.db"
    if target.exists():
        raise BadInputError(f"{target} exists, and a backup overwrites nothing. Name a new file.")
    target.parent.mkdir(parents=True, exist_ok=True)
    lab.db.backup(target)
    show_json({"path": target.absolute()}) if as_json else show(f"The lab is copied to {target}.")


@app.command()
def doctor(
    update_engine: Annotated[bool, typer.Option("--update-engine", help="Install the newest llama.cpp.")] = False,
    as_json: options.Json = False,
) -> None:
    """Check this machine: settings, database, disk, device, engine and sandbox."""
    from hardware import open_device
    from labbench.base.settings import load_settings
    from labbench.cli.display import displayed
    from labbench.downloads.engine_builds import update_servers
    from labbench.runs.doctor import examine

    settings = load_settings()
    if update_engine:
        with displayed("llama.cpp") as progress:
            update_servers(settings, open_device(settings.device), progress)
    findings = examine(settings)
    if as_json:
        show_json(findings)
    else:
        show_table(
            ("Check", "", ""), [(each.name, "ok" if each.ok else "PROBLEM", each.text) for each in findings.checks]
        )
    raise typer.Exit(0 if findings.ok else 1)
