"""Track the devices that workers serve from PostgreSQL. Each worker records its heartbeat and its job here.

Procrastinate has heartbeats too, but no public way to ask which workers are alive.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, func, inspect, select, text

from db.columns import now
from db.facts import Hardware
from db.machines import Machine
from db.tables import workers

SCHEMA = "dispatch"
"""Procrastinate's tables. They hold nothing that cannot be made again from the jobs."""

_SCHEMA_LOCK = 0x1AB_D15
_SERVER_NOW = func.timezone("UTC", func.now())  # the machines' own clocks may disagree


@dataclass(frozen=True, slots=True)
class Worker:
    machine: Machine
    hardware: Hardware
    lacking: list[str]
    dispatch_id: int | None
    started_at: datetime
    is_alive: bool
    job_id: int | None
    """The job that it has taken, and not yet put down."""


def prepare_dispatch(connection: Connection, schema_sql: str) -> None:
    connection.execute(text(f"SELECT pg_advisory_xact_lock({_SCHEMA_LOCK})"))
    if not inspect(connection).get_table_names(SCHEMA):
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


def beat(connection: Connection, dispatch_id: int) -> None:
    connection.execute(workers.update().filter_by(dispatch_id=dispatch_id).values(heard_at=_SERVER_NOW))


def sign_off(connection: Connection, dispatch_id: int) -> None:
    """Without its id, a heartbeat that is still under way cannot revive the worker."""
    connection.execute(workers.update().filter_by(dispatch_id=dispatch_id).values(dispatch_id=None, heard_at=None))


def set_job(connection: Connection, dispatch_id: int, job_id: int | None) -> None:
    connection.execute(workers.update().filter_by(dispatch_id=dispatch_id).values(job_id=job_id))


def release_job(connection: Connection, machine: Machine) -> None:
    """Take its job from a worker that has fallen silent."""
    connection.execute(workers.update().filter_by(**_key(machine)).values(job_id=None))


def listed(connection: Connection, silent_seconds: float) -> list[Worker]:
    """A worker whose last heartbeat is older than `silent_seconds` is not alive."""
    is_alive = workers.c.heard_at > _SERVER_NOW - timedelta(seconds=silent_seconds)
    query = select(workers, is_alive.label("is_alive")).order_by(workers.c.machine_name, workers.c.device)
    return [
        Worker(
            Machine(row.machine_name, row.device, row.device_name, row.memory_limit_mib),
            row.hardware,
            row.lacking,
            row.dispatch_id,
            row.started_at,
            is_alive=bool(row.is_alive),
            job_id=row.job_id,
        )
        for row in connection.execute(query)
    ]


def _key(machine: Machine) -> dict[str, str]:
    return {"machine_name": machine.name, "device": machine.device}
