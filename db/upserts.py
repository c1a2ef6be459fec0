"""Inserts that meet a row with the same key. SQLite and PostgreSQL spell them alike, in separate dialects."""

from sqlalchemy import Connection, Insert, Table
from sqlalchemy.dialects import postgresql, sqlite


def upsert(dialect: str, table: Table) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


def insert_if_absent(connection: Connection, table: Table) -> Insert:
    """It also yields to a row that is written at this very moment."""
    return upsert(connection.dialect.name, table).on_conflict_do_nothing()
