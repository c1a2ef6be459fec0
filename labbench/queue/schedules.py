"""Add, list and remove schedules."""

from datetime import date, datetime
from typing import Annotated

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from db import editions, models, schedules
from db.schedules import Mode, Schedule
from families import suggest
from labbench.base.errors import BadInputError, NotFoundError, Step
from labbench.catalog.editions import find_or_freeze_bundled
from labbench.lab import Lab
from labbench.queue import cron, placement
from labbench.runs.loop import why_it_needs_amending

_Text = Annotated[str, Field(max_length=100, pattern=r"^[^\x00-\x1f]*$")]
_LONGEST_BASE_NAME = 89  # leaves room for the date


class NewSchedule(BaseModel, extra="forbid"):
    edition: _Text
    mode: Mode = "fill"
    cron: Annotated[_Text, Field(examples=["0 22 * * *"])]
    timezone: Annotated[_Text, Field(examples=["America/Santiago"])]
    window: Annotated[_Text | None, Field(examples=["22:00-07:00"])] = None
    models: Annotated[list[_Text], Field(max_length=100)] = []
    """Registered names, for a dated schedule. Without any, it runs every registered model."""
    machine: _Text | None = None
    """As for a job."""


class Firing(BaseModel):
    date: date
    summary: str | None


class ScheduleRecord(NewSchedule):
    id: int
    next_at: datetime | None
    firings: list[Firing]
    """The latest, newest first."""
    problem: str | None
    """What keeps it from queueing anything, with the remedy."""


def add_schedule(lab: Lab, new: NewSchedule) -> ScheduleRecord:
    cron.check_cron(new.cron)
    cron.zone_of(new.timezone)
    if new.window is not None:
        cron.parse_window(new.window)
    if new.models and new.mode == "fill":
        raise BadInputError("A fill schedule takes every model that lacks a pass. Models are chosen for a dated one.")
    with lab.db.read() as connection:
        known = [model.name for model in models.registered(connection).values()]
    for name in new.models:
        if name not in known:
            raise NotFoundError(
                f"No model is registered as {name!r}. {suggest(name, known)} Register it first.", Step("add_model")
            )
    edition = find_or_freeze_bundled(lab, new.edition)
    if new.mode == "dated" and (edition.base or len(edition.name) > _LONGEST_BASE_NAME):
        raise BadInputError(f"{edition.name} cannot be dated: it is dated already, or its name is too long.")
    with lab.db.write() as connection:
        place = new.machine or placement.usual_place(lab, connection)
        if place not in (placement.ANY, placement.ALL):
            (machine,) = placement.machines_named(lab, connection, place)
            # With its device, or whichever of the machine's workers fires it would choose its own.
            place = (
                machine.device_key
                if machine in [worker.machine for worker in placement.workers_of(lab, connection)]
                else place
            )
        return schedule_record(
            connection,
            schedules.add(
                connection, edition_id=edition.id, machine=place, **new.model_dump(exclude={"edition", "machine"})
            ),
        )


def remove_schedule(lab: Lab, schedule_id: int) -> None:
    """Jobs that it has queued stay in the queue."""
    with lab.db.write() as connection:
        if not (0 < schedule_id < 2**31 and schedules.remove(connection, schedule_id)):
            raise NotFoundError(f"There is no schedule {schedule_id}. See the list.", Step("list_schedules"))


def schedule_record(connection: Connection, schedule: Schedule) -> ScheduleRecord:
    fired = [
        Firing(date=row.local_date, summary=row.summary) for row in schedules.last_firings(connection, schedule, 7)
    ]
    upcoming = cron.firing_times(
        schedule.cron, schedule.timezone, schedule.created_at, fired[0].date if fired else None
    )
    return ScheduleRecord(
        edition=schedule.edition_name,
        **{name: getattr(schedule, name) for name in ("id", "mode", "cron", "timezone", "window", "models", "machine")},
        next_at=next((moment for _, moment in upcoming), None),
        firings=fired,
        problem=why_it_needs_amending(editions.get(connection, schedule.edition_id)) or _why_idle(connection, schedule),
    )


def _why_idle(connection: Connection, schedule: Schedule) -> str | None:
    if schedule.mode == "dated" and not models.registered(connection, limit=1):
        return "No model is registered, so it will queue nothing. Register one with `labbench model add`."
    for other in schedules.listed(connection):
        is_alike = all(getattr(other, name) == getattr(schedule, name) for name in ("edition_id", "mode", "machine"))
        has_its_models = not other.models or (schedule.models and set(schedule.models) <= set(other.models))
        if schedule.mode == "dated":
            # A date has one dated edition, at whatever minute and hour two schedules fire.
            at_same_times = other.cron.split()[2:] == schedule.cron.split()[2:]
        else:
            at_same_times = other.cron.split() == schedule.cron.split()
        if other.id < schedule.id and is_alike and has_its_models and at_same_times:
            return f"Schedule {other.id} does the same on the same days, so this one adds nothing. Remove one."
    return None
