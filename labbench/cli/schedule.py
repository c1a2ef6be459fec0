"""These commands add, list and remove the schedules of nightly work."""

from typing import Annotated, Literal
from zoneinfo import ZoneInfo

import typer
import tzlocal

from families import validate
from labbench.actions import schedules
from labbench.actions.schedules import NewSchedule, ScheduleRecord
from labbench.cli import options
from labbench.cli.output import say, show, show_json, show_list, show_table
from labbench.lab import Lab

app = typer.Typer()
schedule_app = typer.Typer(help="Queue work every night, for `labbench serve` to do.", no_args_is_help=True)
app.add_typer(schedule_app, name="schedule")


@schedule_app.command()
def add(
    edition: Annotated[str, typer.Option(metavar="NAME", help="A frozen or bundled edition.")],
    cron: Annotated[str, typer.Option(help="When to fire, once a day at most, such as '0 22 * * *'.")],
    timezone: Annotated[
        str | None,
        typer.Option(
            metavar="ZONE", help="The zone of those times, such as America/Santiago. Default: this machine's."
        ),
    ] = None,
    mode: Annotated[
        Literal["fill", "dated"],
        typer.Option(help="fill: run whatever lacks a pass. dated: run the same content again, to watch for drift."),
    ] = "fill",
    window: Annotated[str | None, typer.Option(help="Work only between these times, such as 22:00-07:00.")] = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="For dated: a registered model. Repeat it. Default: all.")
    ] = None,
    machine: options.Place = None,
    as_json: options.Json = False,
) -> None:
    """Add a schedule, which queues passes of an edition at a time of day."""
    zone = timezone or tzlocal.get_localzone_name() or "UTC"
    stated = {"edition": edition, "mode": mode, "cron": cron, "timezone": zone, "window": window, "models": model or []}
    added = schedules.add_schedule(Lab(), validate(NewSchedule, stated | {"machine": machine}, "The schedule"))
    if added.problem:
        say(f"Warning: {added.problem}")
    if as_json:
        show_json(added)
    elif added.next_at:
        first = added.next_at.astimezone(ZoneInfo(zone))
        show(f"Schedule {added.id} first fires on {first:%a %F at %R} ({zone}), and then once a day at most.")


@schedule_app.command("list")
def list_schedules(as_json: options.Json = False) -> None:
    """List the schedules, each with what it last did."""
    listed = schedules.list_schedules(Lab()).values()
    if as_json:
        show_list(listed)
    elif listed:
        show_table(("Id", "Edition", "Mode", "When", "Window", "Models", "Last firing"), map(_row, listed))
        for schedule in listed:
            if schedule.problem:
                show(f"Schedule {schedule.id} queues nothing. {schedule.problem}")
    else:
        show("There are no schedules. Add one with: labbench schedule add --edition NAME --cron '0 22 * * *'")


def _row(schedule: ScheduleRecord) -> tuple[object, ...]:
    last = next((f"{firing.date}: {firing.summary or 'due'}" for firing in schedule.firings), None)
    when = f"{schedule.cron} {schedule.timezone}"
    return schedule.id, schedule.edition, schedule.mode, when, schedule.window, ", ".join(schedule.models), last


@schedule_app.command()
def remove(
    schedule: Annotated[int, typer.Argument(metavar="ID", help="As `schedule list` shows it.")],
    as_json: options.Json = False,
) -> None:
    """Remove a schedule. Jobs that it has queued stay in the queue."""
    schedules.remove_schedule(Lab(), schedule)
    if as_json:
        show_json({"removed": schedule})
    else:
        show(f"Schedule {schedule} is removed.")
