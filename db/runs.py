"""Runs and their evidence. The three kinds share this code and nothing else."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, NamedTuple, cast

from sqlalchemy import Connection, Row, Select, select

from db import machines
from db.columns import now
from db.machines import Machine
from db.tables import RUN_TABLES, RunKind, RunTables
from db.tables import machines as machines_table


class Slot(NamedTuple):
    """One case in one run."""

    family: str
    case_id: str
    repetition: int


@dataclass(frozen=True, slots=True)
class Run:
    id: int
    edition_id: int
    model_hash: str
    model_name: str
    engine: str
    engine_build: str | None
    context_tokens: int | None
    capabilities: list[str]
    applied: dict[str, Any]
    fit: dict[str, Any] | None
    hardware: dict[str, Any] | None
    labbench_version: str
    created_at: datetime
    void_reason: str | None
    kind: RunKind
    machine: Machine | None

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.id}"

    @property
    def tables(self) -> RunTables:
        return RUN_TABLES[self.kind]


def add(connection: Connection, kind: RunKind, values: Mapping[str, Any]) -> Run:
    table = RUN_TABLES[kind].runs
    run_id = connection.execute(table.insert().returning(table.c.id), values).scalar_one()
    return _run(kind, connection.execute(_select(kind).where(table.c.id == run_id)).one())


def named(connection: Connection, name: str) -> Run | None:
    match = re.fullmatch(r"(official|probe|diagnostic)-([0-9]{1,9})", name)
    if match is None:
        return None
    kind = cast(RunKind, match[1])
    row = connection.execute(_select(kind).where(RUN_TABLES[kind].runs.c.id == int(match[2]))).first()
    return _run(kind, row) if row else None


def listed(
    connection: Connection, kind: RunKind, *, edition_id: int | None = None, after: int = 0, limit: int | None = None
) -> list[Run]:
    """Voided ones too."""
    table = RUN_TABLES[kind].runs
    query = _select(kind).where(table.c.id > after).order_by(table.c.id).limit(limit)
    if edition_id is not None:
        query = query.where(table.c.edition_id == edition_id)
    return [_run(kind, row) for row in connection.execute(query)]


def void(connection: Connection, run: Run, reason: str) -> None:
    table = run.tables.runs
    connection.execute(table.update().where(table.c.id == run.id).values(voided_at=now(), void_reason=reason))


def add_reply(connection: Connection, run: Run, slot: Slot, values: Mapping[str, Any]) -> None:
    connection.execute(run.tables.replies.insert(), {**_keys(run, slot), **values})


def add_verdict(connection: Connection, run: Run, slot: Slot, values: Mapping[str, Any]) -> None:
    connection.execute(run.tables.verdicts.insert(), {**_keys(run, slot), **values})


def add_note(connection: Connection, run: Run, kind: str, text: str, slot: Slot | None = None) -> None:
    connection.execute(run.tables.notes.insert(), {**_keys(run, slot), "kind": kind, "text": text})


def replies(connection: Connection, run: Run, slot: Slot) -> list[Row[Any]]:
    table = run.tables.replies
    query = select(table).filter_by(run_id=run.id, **slot._asdict()).order_by(table.c.attempt, table.c.turn)
    return list(connection.execute(query))


def reply_figures(connection: Connection, run: Run, family: str) -> list[Row[Any]]:
    """A family's replies without their text."""
    table = run.tables.replies
    columns = (column for column in table.c if column.name not in ("content", "reasoning", "tool_calls"))
    return list(connection.execute(select(*columns).filter_by(run_id=run.id, family=family).order_by(table.c.id)))


def replied_slots(connection: Connection, run: Run) -> set[Slot]:
    table = run.tables.replies
    return {Slot(*row) for row in connection.execute(select(*table.c[*Slot._fields]).filter_by(run_id=run.id))}


def verdicts(connection: Connection, run: Run, amendment: int) -> dict[Slot, Row[Any]]:
    table = run.tables.verdicts
    columns = table.c[*Slot._fields, "outcome", "reason", "stage", "fixes", "points", "max_points", "detail"]
    rows = connection.execute(select(*columns).filter_by(run_id=run.id, amendment=amendment))
    return {Slot(*row[:3]): row for row in rows}


def notes(connection: Connection, run: Run) -> list[Row[Any]]:
    table = run.tables.notes
    return list(connection.execute(select(table).filter_by(run_id=run.id).order_by(table.c.id)))


def faults(connection: Connection, run: Run) -> dict[Slot, str]:
    """Each case's last fault, whether or not it got a verdict later. The case that faulted longest ago comes first."""
    found: dict[Slot, str] = {}
    for note in notes(connection, run):
        if note.kind == "fault" and note.case_id is not None:
            slot = Slot(note.family, note.case_id, note.repetition)
            found.pop(slot, None)
            found[slot] = note.text
    return found


def _keys(run: Run, slot: Slot | None) -> dict[str, Any]:
    return {"run_id": run.id, "edition_id": run.edition_id, **(slot._asdict() if slot else {})}


def _select(kind: RunKind) -> Select[Any]:
    return select(RUN_TABLES[kind].runs, *machines.COLUMNS).outerjoin(machines_table)


def _run(kind: RunKind, row: Row[Any]) -> Run:
    values = {field.name: getattr(row, field.name) for field in fields(Run) if field.name not in ("kind", "machine")}
    return Run(**values, kind=kind, machine=machines.from_row(row))
