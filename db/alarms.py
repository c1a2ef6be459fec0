"""Store the alarms that audits raise. None is ever taken back."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, select

from db.cache import cached
from db.columns import now
from db.tables import alarms

_AUDIT_LOCK = 0x6C62_6175


class Alarm(NamedTuple):
    id: int
    run: str
    family: str
    audited: int
    wrong: int
    other_tasks: list[str]
    created_at: datetime
    announced_at: datetime | None


def hold(connection: Connection) -> None:
    """Make other audits wait until this transaction ends, so that one of them sees the answers of both."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_AUDIT_LOCK)))


def add(connection: Connection, **columns: Any) -> None:
    connection.execute(alarms.insert().values(**columns))


def listed(connection: Connection) -> list[Alarm]:
    """List them oldest first."""
    return [Alarm(*row) for row in connection.execute(select(*alarms.c[Alarm._fields]).order_by(alarms.c.id))]


def known(connection: Connection, alarm: Alarm) -> frozenset[bytes]:
    def read() -> frozenset[bytes]:
        return frozenset(connection.execute(select(alarms.c.known).filter_by(id=alarm.id)).scalar_one())

    return cached(connection, "overlaps", ("alarm", alarm.id, alarm.created_at), read)


def mark_announced(connection: Connection, alarm: Alarm) -> None:
    connection.execute(alarms.update().filter_by(id=alarm.id).values(announced_at=now()))
