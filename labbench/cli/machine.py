"""These commands examine this machine, and list or forget the lab's machines."""

from typing import Annotated

import typer

from labbench.actions import machines
from labbench.actions.machines import MachineRecord
from labbench.base.settings import load_settings
from labbench.cli import options
from labbench.cli.output import displayed, show, show_json, show_list, show_table
from labbench.lab import Lab

app = typer.Typer()
machine_app = typer.Typer(help="List the machines that have workers.", no_args_is_help=True)
app.add_typer(machine_app, name="machine")


@machine_app.command("list")
def list_machines(as_json: options.Json = False) -> None:
    """List each device that a worker has served, and whether it is there now."""
    lab = Lab()
    listed = machines.list_machines(lab)
    if as_json:
        show_list(listed)
    elif listed:
        rows = [(machine.label, machine.device, _state(machine), machine.running_job) for machine in listed]
        show_table(("Machine", "Device", "State", "Job"), rows)
    else:
        show(f"No worker has run. This machine is {lab.machine_name}.")


def _state(machine: MachineRecord) -> str:
    if not machine.alive:
        return "gone"
    return "paused" if machine.paused else "ready"


@machine_app.command()
def forget(
    name: Annotated[str, typer.Argument(metavar="NAME", help="As `machine list` shows it.")],
    as_json: options.Json = False,
) -> None:
    """Leave a retired machine out of `--machine all`. Its results stay."""
    machines.forget_machine(Lab(), name)
    if as_json:
        show_json({"forgotten": name})
    else:
        show(f"{name} is forgotten, until a worker starts there again.")


@app.command()
def doctor(
    update_engine: Annotated[bool, typer.Option("--update-engine", help="Install the newest llama.cpp.")] = False,
    as_json: options.Json = False,
) -> None:
    """Check this machine: settings, database, disk, device, engine and sandbox."""
    settings = load_settings()
    if update_engine:
        with displayed("llama.cpp") as progress:
            machines.update_engine(settings, progress)
    findings = machines.examine_machine(settings)
    if as_json:
        show_json(findings)
    else:
        show_table(
            ("Check", "", ""), [(check.name, "ok" if check.ok else "PROBLEM", check.text) for check in findings.checks]
        )
    raise typer.Exit(0 if findings.ok else 1)
