"""Store the alarms that audits raise. None is ever taken back."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from db.cache import cached
from db.columns import now
from db.tables import alarms


class Alarm(NamedTuple):
    id: int
    run: str
    family: str
    audited: int
    wrong: int
    last_batch_id: int
    created_at: datetime
    announced_at: datetime | None


def add(
    connection: Connection,
    run: str,
    family: str,
    *,
    audited: int,
    wrong: int,
    known: frozenset[bytes],
    last_batch_id: int,
) -> None:
    counts = {"audited": audited, "wrong": wrong}
    connection.execute(
        alarms.insert().values(run=run, family=family, known=known, last_batch_id=last_batch_id, **counts)
    )


def listed(connection: Connection) -> list[Alarm]:
    """List them oldest first."""
    return [Alarm(*row) for row in connection.execute(select(*alarms.c[Alarm._fields]).order_by(alarms.c.id))]


def known(connection: Connection, alarm: Alarm) -> frozenset[bytes]:
    def read() -> frozenset[bytes]:
        return frozenset(connection.execute(select(alarms.c.known).filter_by(id=alarm.id)).scalar_one())

    return cached(connection, "overlaps", ("alarm", alarm.id, alarm.created_at), read)


def mark_announced(connection: Connection, alarm: Alarm) -> None:
    connection.execute(alarms.update().filter_by(id=alarm.id).values(announced_at=now()))
