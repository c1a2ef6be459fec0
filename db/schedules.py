"""Store schedules and their firings."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal

from sqlalchemy import Connection, Row, case, func, select

from db.columns import now
from db.tables import dated_editions, editions, firings, jobs, schedules
from db.upserts import insert_if_absent

Mode = Literal["fill", "dated"]


@dataclass(frozen=True, slots=True)
class Schedule:
    id: int
    edition_id: int
    mode: Mode
    cron: str
    timezone: str
    window: str | None
    models: list[str]
    created_at: datetime
    machine: str
    removed_at: datetime | None
    edition_name: str


_SCHEDULES = select(schedules, editions.c.name).join(editions).order_by(schedules.c.id)
_KEPT = schedules.c.removed_at.is_(None)


def add(connection: Connection, **values: Any) -> Schedule:
    return get(connection, connection.execute(schedules.insert().returning(schedules.c.id), values).scalar_one())


def remove(connection: Connection, schedule_id: int) -> bool:
    update = schedules.update().where(schedules.c.id == schedule_id, _KEPT).values(removed_at=now())
    return connection.execute(update).rowcount == 1


def get(connection: Connection, schedule_id: int) -> Schedule:
    return Schedule(*connection.execute(_SCHEDULES.where(schedules.c.id == schedule_id)).one())


def listed(connection: Connection, *, after: int = 0, limit: int | None = None) -> list[Schedule]:
    return [Schedule(*row) for row in connection.execute(_SCHEDULES.where(_KEPT, schedules.c.id > after).limit(limit))]


def add_firing(connection: Connection, schedule: Schedule, day: date) -> None:
    connection.execute(insert_if_absent(connection, firings), {"schedule_id": schedule.id, "local_date": day})


def last_firings(connection: Connection, schedule: Schedule, limit: int) -> list[Row[Any]]:
    """List them newest first."""
    query = select(firings).filter_by(schedule_id=schedule.id).order_by(firings.c.local_date.desc()).limit(limit)
    return list(connection.execute(query))


def dated_firings(connection: Connection, edition_id: int) -> dict[date, str]:
    """Say what came of each date on which a dated schedule of the edition was due."""
    query = select(firings).join(schedules).where(schedules.c.edition_id == edition_id, schedules.c.mode == "dated")
    return {row.local_date: row.summary for row in connection.execute(query) if row.summary}


def open_firings(connection: Connection) -> dict[int, list[date]]:
    """List the dates that are not carried out yet, oldest first, by schedule."""
    query = select(firings).join(schedules).where(firings.c.summary.is_(None), _KEPT).order_by(firings.c.local_date)
    days: dict[int, list[date]] = {}
    for row in connection.execute(query):
        days.setdefault(row.schedule_id, []).append(row.local_date)
    return days


def hold_firing(connection: Connection, schedule: Schedule, day: date) -> bool:
    """Return false if another daemon has carried it out. One that is doing so is waited for."""
    query = select(firings).filter_by(schedule_id=schedule.id, local_date=day, summary=None).with_for_update()
    return connection.execute(query).first() is not None


def close_firing(connection: Connection, schedule: Schedule, day: date, summary: str) -> None:
    connection.execute(
        firings.update().filter_by(schedule_id=schedule.id, local_date=day, summary=None).values(summary=summary)
    )


def faulted_nights(connection: Connection, base_id: int, model_hash: str, limit: int) -> int:
    """Count the latest dated editions that a model was queued for and in which it faulted on every machine."""
    query = (
        select(func.min(case(((jobs.c.state == "faulted") & (jobs.c.times_faulted > 0), 1), else_=0)))
        .join_from(jobs, dated_editions, dated_editions.c.edition_id == jobs.c.edition_id)
        .where(dated_editions.c.base_id == base_id, jobs.c.model_hash == model_hash, jobs.c.kind == "official")
        .group_by(dated_editions.c.local_date)
        .order_by(dated_editions.c.local_date.desc())
    )
    return int(sum(connection.scalars(query.limit(limit))))
