"""Commands for running a lab: the daemon, its queue, and a check of the machine."""

from typing import Annotated

import typer

from labbench.cli import options
from labbench.cli.output import show, show_json, show_list, show_table

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8080,
    as_json: options.Json = False,
) -> None:
    """Work the queue and the schedules, and serve the API and the dashboard."""
    from labbench.daemon import Daemon
    from labbench.lab import Lab

    lab = Lab()
    daemon = Daemon(lab, host, port)
    link = f"{daemon.url}/#token={daemon.quoted_token}"
    if as_json:
        show_json({"url": daemon.url, "sign_in": link})
    else:
        show(f"labbench is at {daemon.url}. This link signs you in:\n{link}")
    daemon.run()


@app.command()
def enqueue(
    model: options.ModelArgument,
    edition: Annotated[str, typer.Option(metavar="NAME", help="A frozen or bundled edition.")],
    priority: Annotated[int, typer.Option(min=-1_000_000, max=1_000_000, help="Higher goes first.")] = 0,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    memory_limit: options.MemoryLimit = None,
    as_json: options.Json = False,
) -> None:
    """Queue a model's official pass for `labbench serve` to work."""
    from labbench import catalog, queue
    from labbench.lab import Lab
    from labbench.reports.records import job_record

    lab = Lab()
    chosen = options.read_model(lab, model, base_url, api_key_env)
    limit_mib = options.read_memory_limit(memory_limit, [chosen])
    frozen = catalog.find_or_freeze_bundled(lab, edition)
    job, queued = queue.submit(lab, chosen, frozen, priority=priority, memory_limit_mib=limit_mib)
    if as_json:
        show_json(job_record(job))
    else:
        state = "queued for `labbench serve`" if queued else f"already {job.state}"
        show(f"Job {job.id}, {job.model_name} on {job.edition_name}, is {state}.")


@app.command()
def jobs(as_json: options.Json = False) -> None:
    """List the jobs."""
    import db.jobs
    from labbench.lab import Lab
    from labbench.reports.records import job_record

    with Lab().db.read() as connection:
        found = [job_record(job) for job in db.jobs.listed(connection)]
    if as_json:
        show_list(found)
    elif found:
        rows = [(job.id, job.model, job.edition, job.priority, job.state, job.run, job.summary) for job in found]
        show_table(("Job", "Model", "Edition", "Priority", "State", "Run", ""), rows, ("Job", "Priority"))
    else:
        show("There are no jobs. Queue one with: labbench enqueue MODEL --edition NAME")


@app.command()
def cancel(job: Annotated[int, typer.Argument(metavar="JOB")], as_json: options.Json = False) -> None:
    """Cancel a job. Its replies stay stored, and queueing it again resumes it."""
    from labbench import queue
    from labbench.lab import Lab
    from labbench.reports.records import job_record

    found = queue.cancel(Lab(), job)
    state = "cancelled" if found.state == "cancelled" else "stopping"
    show_json(job_record(found)) if as_json else show(f"Job {job} is {state}.")


@app.command()
def doctor(
    update_engine: Annotated[bool, typer.Option("--update-engine", help="Install the newest llama.cpp.")] = False,
    as_json: options.Json = False,
) -> None:
    """Check this machine: settings, database, disk, device and engine."""
    from labbench.cli.display import displayed
    from labbench.doctor import examine
    from labbench.engines.install import install
    from labbench.settings import load_settings

    settings = load_settings()
    if update_engine:
        with displayed("llama.cpp") as progress:
            install(settings, progress, update=True)
    findings = examine(settings)
    if as_json:
        show_json(findings)
    else:
        show_table(("Check", "", ""), [(each.name, "ok" if each.ok else "PROBLEM", each.text) for each in findings.checks])
    raise typer.Exit(0 if findings.ok else 1)
