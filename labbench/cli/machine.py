"""Commands for a lab of several machines: worker, machine and db copy."""

from typing import Annotated

import typer

from labbench.base.errors import BadInputError
from labbench.cli import options
from labbench.cli.output import show, show_json, show_list, show_table

app = typer.Typer()
machine_app = typer.Typer(help="List the machines that have workers.", no_args_is_help=True)
db_app = typer.Typer(help="Move a lab to PostgreSQL.", no_args_is_help=True)
app.add_typer(machine_app, name="machine")
app.add_typer(db_app, name="db")


@app.command()
def worker(unconfined: options.Unconfined = False, as_json: options.Json = False) -> None:
    """Work this device's share of a PostgreSQL lab's jobs. Start one for each device, with LABBENCH_DEVICE."""
    from labbench.daemon.serve import run_worker
    from labbench.lab import Lab

    lab = Lab(unconfined=unconfined)
    if lab.db.file:
        raise BadInputError(
            "Workers share a lab through PostgreSQL: set LABBENCH_DATABASE_URL. On one machine, use `labbench serve`."
        )
    machine = lab.machine(lab.settings.memory_limit)
    show_json({"machine": machine.name, "device": machine.device}) if as_json else show(f"Working as {machine.label}.")
    run_worker(lab)


@machine_app.command("list")
def list_machines(as_json: options.Json = False) -> None:
    """List each device that a worker has served, and whether it is there now."""
    from labbench.lab import Lab
    from labbench.queue import placement

    lab = Lab()
    with lab.db.read() as connection:
        found = placement.machine_records(lab, connection)
    if as_json:
        show_list(found)
    elif found:
        rows = [
            (e.label, e.device, "gone" if not e.alive else "paused" if e.paused else "ready", e.running_job)
            for e in found
        ]
        show_table(("Machine", "Device", "State", "Job"), rows)
    else:
        show(f"No worker has run. This machine is {lab.machine_name}.")


@machine_app.command()
def forget(name: Annotated[str, typer.Argument(metavar="NAME")], as_json: options.Json = False) -> None:
    """Leave a retired machine out of `--machine all`. Its results stay."""
    from labbench.lab import Lab
    from labbench.queue import placement

    placement.forget(Lab(), name)
    show_json({"forgotten": name}) if as_json else show(f"{name} is forgotten, until a worker starts there again.")


@db_app.command()
def copy(
    url: Annotated[str, typer.Argument(metavar="URL", help="An empty database: postgresql://USER@HOST/DATABASE.")],
    as_json: options.Json = False,
) -> None:
    """Copy this SQLite lab to PostgreSQL, and check that every report is the same there."""
    from labbench.cli.db import copy_to_postgres
    from labbench.lab import Lab

    counts = copy_to_postgres(Lab(), url)
    if as_json:
        show_json({"rows": counts})
    else:
        show(f"Copied {sum(counts.values()):,} rows, and the reports are equal. To use it, set LABBENCH_DATABASE_URL.")
