"""Delete editions with all their rows. This is the only path on which evidence is not append-only."""

import json
import sqlite3
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, select, union
from sqlalchemy.exc import OperationalError

from db import tables
from db.database import StorageError
from db.tables import RUN_TABLES, metadata, spent_numbers

_LOCK_TRIES, _LOCK_PAUSE_SECONDS = 600, 0.05


@contextmanager
def unguarded(connection: Connection) -> Iterator[None]:
    """Keep all other writers out, and lift the triggers until the block ends.

    Both databases change their schema within the transaction, so no other connection ever finds a trigger missing.
    """
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA secure_delete = ON")
        triggers = connection.exec_driver_sql("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'").all()
        lifting = [f'DROP TRIGGER "{name}"' for name, _ in triggers]
        restoring = [statement for _, statement in triggers]
    else:
        names = [table.name for table in evidence_tables()]
        _lock(connection, names)
        lifting = [f"ALTER TABLE {name} DISABLE TRIGGER USER" for name in names]
        restoring = [f"ALTER TABLE {name} ENABLE TRIGGER USER" for name in names]
    for statement in lifting:
        connection.exec_driver_sql(statement)
    yield  # After an error, the rollback restores them.
    for statement in restoring:
        connection.exec_driver_sql(statement)


def evidence_tables() -> list[Table]:
    """A worker whose heartbeat had to wait would be taken for dead, so its table is never locked."""
    return [table for table in metadata.sorted_tables if table is not tables.workers]


def _lock(connection: Connection, names: list[str]) -> None:
    """Take all locks or none. Waiting with some of them would deadlock with a worker that writes to two tables."""
    for _ in range(_LOCK_TRIES):
        try:
            with connection.begin_nested():
                connection.exec_driver_sql(f"LOCK TABLE {', '.join(names)} IN EXCLUSIVE MODE NOWAIT")
        except OperationalError as error:
            if getattr(error.orig, "sqlstate", None) != "55P03":  # lock_not_available
                raise
            time.sleep(_LOCK_PAUSE_SECONDS)
        else:
            return
    raise StorageError("Others are writing to the lab without a break. Nothing was changed. Pause the queue first.")


def delete_editions(connection: Connection, edition_ids: Collection[int]) -> None:
    def ids_in(table: Table) -> Any:
        return select(table.c.id).where(table.c.edition_id.in_(edition_ids))

    _spend_numbers(connection)
    for kind, run_tables in RUN_TABLES.items():
        for totals in (tables.verdict_totals, tables.reply_totals):
            _delete(connection, totals, (totals.c.kind == kind) & totals.c.run_id.in_(ids_in(run_tables.runs)))
    _delete(connection, tables.experiment_jobs, tables.experiment_jobs.c.job_id.in_(ids_in(tables.jobs)))
    _delete(connection, tables.firings, tables.firings.c.schedule_id.in_(ids_in(tables.schedules)))
    for table in reversed(metadata.sorted_tables):
        if "batch_id" in table.c:
            _delete(connection, table, table.c.batch_id.in_(ids_in(tables.batches)))
        if "edition_id" in table.c and table is not tables.forgotten_runs:
            _delete(connection, table, table.c.edition_id.in_(edition_ids))
    _delete(connection, tables.editions, tables.editions.c.id.in_(edition_ids))
    # Where no model has seen the cases, there is no look to count.
    wanted = union(select(tables.editions.c.content_hash), select(tables.forgotten_runs.c.content_hash))
    _delete(connection, tables.fingerprints, tables.fingerprints.c.content_hash.not_in(wanted))


def delete_blobs(connection: Connection, hashes: Collection[str]) -> None:
    for digest in hashes:
        _delete(connection, tables.blobs, tables.blobs.c.hash == digest)


def delete_models(connection: Connection, hashes: Collection[str]) -> None:
    for table in (tables.model_names, tables.prices):
        _delete(connection, table, table.c.model_hash.in_(hashes))
    _delete(connection, tables.models, tables.models.c.hash.in_(hashes))


def model_settings(connection: Connection) -> dict[str, dict[str, Any]]:
    """Read the settings of every model, by its hash."""
    return dict(connection.execute(select(*tables.models.c["hash", "settings"])).all())


def editions_by_model(connection: Connection) -> dict[str, set[int]]:
    """For each model's hash, find the editions whose jobs, runs, experiments or schedules name it."""
    users: dict[str, set[int]] = {digest: set() for digest in connection.scalars(select(tables.models.c.hash))}
    for table in (tables.jobs, *(run_tables.runs for run_tables in RUN_TABLES.values())):
        for digest, edition_id in connection.execute(select(*table.c["model_hash", "edition_id"]).distinct()):
            users[digest].add(edition_id)
    for edition_id, strategy in connection.execute(select(*tables.experiments.c["edition_id", "strategy"])):
        written = json.dumps(strategy)
        for digest, edition_ids in users.items():
            if digest in written:
                edition_ids.add(edition_id)
    by_name: dict[str, str] = dict(connection.execute(select(*tables.model_names.c["name", "model_hash"])).all())
    standing = select(*tables.schedules.c["edition_id", "models"]).filter_by(removed_at=None)
    for edition_id, names in connection.execute(standing):
        for name in by_name.keys() & set(names):
            users[by_name[name]].add(edition_id)
    return users


def copy_holds(file: Path, table: Table, column: str, values: Collection[str]) -> bool:
    """Tell whether a copy of a lab, at any schema, may have a row with one of these values."""
    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro&immutable=1", uri=True)) as copy:
            if not copy.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table.name]).fetchone():
                return False
            return any(value in values for (value,) in copy.execute(f"SELECT {column} FROM {table.name}"))
    except sqlite3.Error:
        return True


def _spend_numbers(connection: Connection) -> None:
    for table in metadata.sorted_tables:
        if "id" in table.c and table.c.id.default is not None:
            row = {"table_name": table.name, "last_id": tables.last_number(connection, table)}
            _delete(connection, spent_numbers, spent_numbers.c.table_name == table.name)
            connection.execute(spent_numbers.insert(), row)


def _delete(connection: Connection, table: Table, condition: ColumnElement[bool]) -> None:
    connection.execute(table.delete().where(condition))
