"""Machines, and the loads measured on them."""

from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection, Row, select

from db.tables import loads, machines
from db.upserts import insert_if_absent


@dataclass(frozen=True, slots=True)
class Machine:
    name: str
    device: str
    device_name: str
    memory_limit_mib: int

    @property
    def device_key(self) -> str:
        return f"{self.name}/{self.device}"

    @property
    def label(self) -> str:
        limit = f", {self.memory_limit_mib} MiB limit" if self.memory_limit_mib else ""
        return f"{self.name} ({'CPU' if self.device == 'cpu' else self.device_name}{limit})"


COLUMNS = (machines.c.name.label("machine_name"), *machines.c["device", "device_name", "memory_limit_mib"])


def add(connection: Connection, machine: Machine) -> int:
    connection.execute(insert_if_absent(connection, machines), asdict(machine))
    same = {"name": machine.name, "device": machine.device, "memory_limit_mib": machine.memory_limit_mib}
    return int(connection.execute(select(machines.c.id).filter_by(**same)).scalar_one())


def from_row(row: Row[Any]) -> Machine | None:
    """From a row of an outer join that selected COLUMNS."""
    return row.machine_name and Machine(row.machine_name, row.device, row.device_name, row.memory_limit_mib)


def add_load(connection: Connection, setup_hash: str, load: dict[str, Any]) -> None:
    connection.execute(loads.insert(), {"setup_hash": setup_hash, **load})


def loads_of(connection: Connection, setup_hash: str) -> list[dict[str, Any]]:
    """Oldest first."""
    query = select(*loads.c["context_tokens", "filled_tokens", "peak_memory_mib", "free_mib", "bound_mib"])
    rows = connection.execute(query.where(loads.c.setup_hash == setup_hash).order_by(loads.c.id))
    return [row._asdict() for row in rows]
