"""These commands keep running: serve and worker."""

import sys
from typing import Annotated

import typer

from labbench.base.errors import BadInputError
from labbench.cli import options
from labbench.cli.output import show, show_json
from labbench.daemon.serve import Daemon, run_worker
from labbench.lab import Lab

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on. 0 takes any free one.")] = 8080,
    no_worker: Annotated[bool, typer.Option("--no-worker", help="Work no jobs in this process.")] = False,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
) -> None:
    """Work the queue and the schedules, and serve the API and the dashboard."""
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
def worker(unconfined: options.Unconfined = False, as_json: options.Json = False) -> None:
    """Work this device's share of a PostgreSQL lab's jobs. Start one for each device, with LABBENCH_DEVICE."""
    lab = Lab(unconfined=unconfined)
    if not lab.is_shared:
        raise BadInputError(
            "Workers share a lab through PostgreSQL: set LABBENCH_DATABASE_URL. On one machine, use `labbench serve`."
        )
    machine = lab.machine(lab.settings.memory_limit)
    if as_json:
        show_json({"machine": machine.name, "device": machine.device})
    else:
        show(f"Working as {machine.label}.")
    run_worker(lab)
