"""Commands about machines: doctor, machine list and machine forget."""

from typing import Annotated

import typer

from hardware import open_device
from labbench.base.settings import load_settings
from labbench.cli import options
from labbench.cli.output import displayed, show, show_json, show_list, show_table
from labbench.downloads.engine_builds import update_servers
from labbench.lab import Lab
from labbench.queue import placement
from labbench.runs.doctor import examine

app = typer.Typer()
machine_app = typer.Typer(help="List the machines that have workers.", no_args_is_help=True)
app.add_typer(machine_app, name="machine")


@machine_app.command("list")
def list_machines(as_json: options.Json = False) -> None:
    """List each device that a worker has served, and whether it is there now."""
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
    placement.forget(Lab(), name)
    show_json({"forgotten": name}) if as_json else show(f"{name} is forgotten, until a worker starts there again.")


@app.command()
def doctor(
    update_engine: Annotated[bool, typer.Option("--update-engine", help="Install the newest llama.cpp.")] = False,
    as_json: options.Json = False,
) -> None:
    """Check this machine: settings, database, disk, device, engine and sandbox."""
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
