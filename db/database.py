"""Connect to the database, run transactions, and tell the user what to do when storage fails."""

import copy
import glob
import os
import shutil
import sqlite3
import stat
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Connection, create_engine, event, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError

from db import schema, upgrades
from db.cache import new_cache
from families.writing import write_whole

_FEWEST_FREE_BYTES = 1_000_000
_MIGRATION_LOCK = 0x1AB_BE9C
# Without keepalives, a server that vanishes would be waited for over two hours.
_CONNECTING = {"connect_timeout": 10, "keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}


class StorageError(Exception):
    def __init__(self, message: str, *, disk_full: bool = False) -> None:
        super().__init__(message)
        self.disk_full = disk_full


class Database:
    def __init__(self, location: Path | str, figures_folder: Path | None = None) -> None:
        """Open a SQLite file or a database URL, and migrate it if it is behind. Reports keep figures in the folder."""
        url = _url(location)
        self.file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        self.name = str(self.file) if self.file else url.render_as_string(hide_password=True).partition("?")[0]
        if self.file:
            _keep_private(self.file)
            self._engine = create_engine(url, connect_args={"timeout": 30, "isolation_level": None}, max_overflow=-1)
            event.listen(self._engine, "connect", _configure_sqlite)
        else:
            self._engine = create_engine(url, connect_args=_CONNECTING, pool_pre_ping=True, max_overflow=45)
            event.listen(self._engine, "connect", _configure_postgres)
        self._engine.update_execution_options(cache=new_cache(), figures_folder=figures_folder)
        self._guard: Callable[[Connection], None] = lambda _: None
        # Only when its last connection closes does SQLite move what was written from its log into the file itself.
        weakref.finalize(self, self._engine.dispose)
        self._migrate()

    def close(self) -> None:
        self._engine.dispose()

    @property
    def connection_string(self) -> str:
        """Give the string for psycopg itself. It may hold the password."""
        url = self._engine.url.update_query_dict({name: str(value) for name, value in _CONNECTING.items()})
        return url.set(drivername="postgresql").render_as_string(hide_password=False)

    def guarded(self, guard: Callable[[Connection], None]) -> Self:
        """Give the same database to a writer that may lose its right to write. `guard` raises, first in each write."""
        other = copy.copy(self)
        other._guard = guard
        return other

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Open one consistent view, whatever a worker writes meanwhile."""
        with self._explained(), self._engine.connect() as connection:
            connection.exec_driver_sql("BEGIN" if self.file else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._explained(), self._engine.begin() as connection:
            if self.file:
                # Taken later, SQLite's write lock would fail at once instead of waiting its turn.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            self._guard(connection)
            yield connection

    def backup(self, target: Path) -> None:
        """Copy a SQLite lab consistently, also while it is in use. The copy appears whole or not at all."""
        assert self.file
        with (
            write_whole(target, replace=True, private=True) as draft,
            self._explained(target),
            closing(sqlite3.connect(self.file, timeout=30)) as source,
        ):
            source.execute("VACUUM INTO ?", [str(draft)])

    def scrub(self, tables: Iterable[str]) -> None:
        """Rewrite the database, or on PostgreSQL these tables, so that no deleted row lingers in free space."""
        with self._explained(), self._engine.connect() as connection:
            if not self.file:
                connection.execution_options(isolation_level="AUTOCOMMIT")
                for table in tables:
                    connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {table}")
                return
            connection.exec_driver_sql("VACUUM")
            if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                raise StorageError(f"Another program has been reading {self.file} for a long time. Let it end.")

    def upgrade_copies(self, home: Path) -> list[Path]:
        """List the copies that upgrades made, also those from before a move to PostgreSQL."""
        file = self.file or home / "labbench.db"
        return sorted(file.parent.glob(f"{glob.escape(file.stem)}-before-schema-*"))

    def clear_cache(self) -> None:
        for entries in self._engine.get_execution_options()["cache"].values():
            entries.cache_clear()

    def _migrate(self) -> None:
        known = schema.known_revisions()
        with self.read() as connection:
            if schema.revision_of(connection) == known[-1]:
                return
        with self.write() as connection:
            if not self.file:
                connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
            revision = schema.revision_of(connection)
            if revision not in (None, *known):
                raise StorageError(
                    f"{self.name} was written by a newer labbench (schema {revision}; this one reads up to "
                    f"{known[-1]}). Upgrade labbench."
                )
            if self.file and revision not in (None, known[-1]):
                self.backup(self.file.with_name(f"{self.file.stem}-before-schema-{known[-1]}.db"))
            schema.upgrade(connection)
            if revision:
                upgrades.complete(connection)

    @contextmanager
    def _explained(self, file: Path | None = None) -> Iterator[None]:
        try:
            yield
        except IntegrityError:
            raise
        except (DBAPIError, sqlite3.Error) as error:
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            file = file or self.file
            # SQLite reports a full disk in several ways, among them as an I/O error and a file that will not open.
            no_room = file is not None and is_full(file.parent)
            if no_room or "disk is full" in cause or "No space left" in cause:
                raise StorageError(
                    f"The disk that holds {file or self.name} is full. Free some space and try again; "
                    "what was stored is intact.",
                    disk_full=True,
                ) from error
            remedy = "Check the file and its disk" if file else "Check the server and LABBENCH_DATABASE_URL"
            raise StorageError(f"Cannot use the database {file or self.name}: {cause}. {remedy}.") from error


def is_full(folder: Path) -> bool:
    return folder.exists() and shutil.disk_usage(folder).free < _FEWEST_FREE_BYTES


def _keep_private(file: Path) -> None:
    """Its folder may be open to all. SQLite gives its other files the mode of this one."""
    with suppress(OSError):  # SQLite says what is wrong with the place
        os.close(os.open(file, os.O_CREAT | os.O_EXCL, 0o600))
    for owned in (file, *(file.with_name(file.name + end) for end in ("-wal", "-shm"))):
        with suppress(OSError):
            mode = owned.stat().st_mode
            # A group that may write was let in on purpose.
            owned.chmod(mode & (0o770 if mode & stat.S_IWGRP else 0o700))


def _url(location: Path | str) -> URL:
    if isinstance(location, Path):
        return URL.create("sqlite", database=str(location))
    try:
        url = make_url(location)
    except (ArgumentError, ValueError):
        url = None
    if url and url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url and url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise StorageError("LABBENCH_DATABASE_URL must look like postgresql://USER@HOST/DATABASE or sqlite:///FILE.")


def _configure_postgres(connection: Any, _: Any) -> None:
    # A machine that freezes inside a transaction must not keep its locks from the others for ever.
    connection.execute("SET idle_in_transaction_session_timeout = '5min'")
    connection.commit()


def _configure_sqlite(connection: sqlite3.Connection, _: Any) -> None:
    # Two processes that create the file together get "locked" here without SQLite's usual wait.
    for remaining in range(100, -1, -1):
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            if not remaining or error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            time.sleep(0.05)
    connection.execute("PRAGMA synchronous = FULL")  # NORMAL can lose a commit in a power cut
    connection.execute("PRAGMA foreign_keys = ON")
