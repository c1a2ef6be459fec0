"""The devices that workers serve from PostgreSQL. Whether one is alive is for Procrastinate's heartbeats to say."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select, text

from db.columns import now
from db.facts import Hardware
from db.machines import Machine
from db.tables import workers

SCHEMA = "dispatch"
"""Procrastinate's tables. They hold nothing that cannot be made again from the jobs."""

_SCHEMA_LOCK = 0x1AB_D15


@dataclass(frozen=True, slots=True)
class Worker:
    machine: Machine
    hardware: Hardware
    lacking: list[str]
    dispatch_id: int | None
    started_at: datetime
    is_alive: bool


def prepare_dispatch(connection: Connection, schema_sql: str) -> None:
    connection.execute(text(f"SELECT pg_advisory_xact_lock({_SCHEMA_LOCK})"))
    if not _has_dispatch(connection):
        connection.execute(text(f"CREATE SCHEMA IF NOT EXISTS {SCHEMA}; SET LOCAL search_path = {SCHEMA}"))
        connection.exec_driver_sql(schema_sql.replace("%", "%%"))


def register(connection: Connection, machine: Machine, hardware: Hardware, dispatch_id: int) -> None:
    forget(connection, machine)
    described = {"device_name": machine.device_name, "memory_limit_mib": machine.memory_limit_mib, "hardware": hardware}
    started = {"lacking": [], "dispatch_id": dispatch_id, "started_at": now()}
    connection.execute(workers.insert().values(**_key(machine), **described, **started))


def forget(connection: Connection, machine: Machine) -> None:
    connection.execute(workers.delete().filter_by(**_key(machine)))


def set_lacking(connection: Connection, machine: Machine, model_hashes: list[str]) -> None:
    connection.execute(workers.update().filter_by(**_key(machine)).values(lacking=model_hashes))


def listed(connection: Connection, silent_seconds: float) -> list[Worker]:
    """One whose last heartbeat is older than that is not alive."""
    rows = connection.execute(select(workers).order_by(workers.c.machine_name, workers.c.device)).all()
    beating = f"SELECT id FROM {SCHEMA}.procrastinate_workers WHERE last_heartbeat > now() - :seconds * interval '1 s'"
    alive = (
        set(connection.scalars(text(beating), {"seconds": silent_seconds}))
        if rows and _has_dispatch(connection)
        else ()
    )
    return [
        Worker(
            Machine(row.machine_name, row.device, row.device_name, row.memory_limit_mib),
            row.hardware,
            row.lacking,
            row.dispatch_id,
            row.started_at,
            is_alive=row.dispatch_id in alive,
        )
        for row in rows
    ]


def dispatched(connection: Connection) -> set[int]:
    """The jobs that a worker has taken, as against a `labbench run`."""
    query = text(f"SELECT (args->>'job_id')::int FROM {SCHEMA}.procrastinate_jobs WHERE status = 'doing'")
    return set(connection.scalars(query)) if _has_dispatch(connection) else set()


def _has_dispatch(connection: Connection) -> bool:
    exists = text(f"SELECT to_regclass('{SCHEMA}.procrastinate_jobs')")
    return connection.dialect.name == "postgresql" and connection.scalar(exists) is not None


def _key(machine: Machine) -> dict[str, str]:
    return {"machine_name": machine.name, "device": machine.device}
