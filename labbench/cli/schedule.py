"""Commands for nightly work: schedule add, list and remove."""

from typing import Annotated, Literal

import typer
import tzlocal

from db import schedules
from families import validate
from labbench.cli import options
from labbench.cli.output import say, show, show_json, show_list, show_table
from labbench.lab import Lab
from labbench.queue.cron import zone_of
from labbench.queue.schedules import NewSchedule, add_schedule, remove_schedule, schedule_record

app = typer.Typer()
schedule_app = typer.Typer(help="Queue work every night, for `labbench serve` to do.", no_args_is_help=True)
app.add_typer(schedule_app, name="schedule")


@schedule_app.command()
def add(
    edition: Annotated[str, typer.Option(metavar="NAME", help="A frozen or bundled edition.")],
    cron: Annotated[str, typer.Option(help="When to fire, once a day at most, such as '0 22 * * *'.")],
    timezone: Annotated[str | None, typer.Option(help="Such as America/Santiago. Default: this machine's.")] = None,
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
    """Add a schedule."""
    zone = timezone or tzlocal.get_localzone_name() or "UTC"
    stated = {"edition": edition, "mode": mode, "cron": cron, "timezone": zone, "window": window, "models": model or []}
    added = add_schedule(Lab(), validate(NewSchedule, stated | {"machine": machine}, "The schedule"))
    if added.problem:
        say(f"Warning: {added.problem}")
    if as_json:
        show_json(added)
    elif added.next_at:
        first = added.next_at.astimezone(zone_of(zone))
        show(f"Schedule {added.id} first fires on {first:%a %F at %R} ({zone}), and then once a day at most.")


@schedule_app.command("list")
def list_schedules(as_json: options.Json = False) -> None:
    """List the schedules, each with what it last did."""
    with Lab().db.read() as connection:
        found = [schedule_record(connection, schedule) for schedule in schedules.listed(connection)]
    if as_json:
        show_list(found)
    elif found:
        rows = [
            (
                *(
                    each.id,
                    each.edition,
                    each.mode,
                    f"{each.cron} {each.timezone}",
                    each.window,
                    ", ".join(each.models),
                ),
                next((f"{firing.date}: {firing.summary or 'due'}" for firing in each.firings), None),
            )
            for each in found
        ]
        show_table(("Id", "Edition", "Mode", "When", "Window", "Models", "Last firing"), rows)
        for each in found:
            if each.problem:
                show(f"Schedule {each.id} queues nothing. {each.problem}")
    else:
        show("There are no schedules. Add one with: labbench schedule add --edition NAME --cron '0 22 * * *'")


@schedule_app.command()
def remove(schedule: Annotated[int, typer.Argument(metavar="ID")], as_json: options.Json = False) -> None:
    """Remove a schedule. Jobs that it has queued stay in the queue."""
    remove_schedule(Lab(), schedule)
    show_json({"removed": schedule}) if as_json else show(f"Schedule {schedule} is removed.")
