"""Inserts for the rows that every case writes. SQLAlchemy's general way takes longer than the database does."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Dialect, Table

from db.columns import now


def insert_rows(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Into a table of evidence. A column that a row leaves out is null, and `created_at` is now."""
    sql, converters = _prepared(connection.dialect, table)
    bound: list[Any] = []
    for given in rows:
        row = {"created_at": now(), **given}
        values = [convert(row.get(name)) if convert else row.get(name) for name, convert in converters.items()]
        bound.append(tuple(values) if connection.dialect.positional else dict(zip(converters, values, strict=True)))
    connection.exec_driver_sql(sql, bound)


@lru_cache(maxsize=32)
def _prepared(dialect: Dialect, table: Table) -> tuple[str, dict[str, Callable[[Any], Any] | None]]:
    """The statement, and in its order each column's way from Python to the driver."""
    columns = [column for column in table.c if column.name != "id"]
    compiled = table.insert().inline().compile(dialect=dialect, column_keys=[column.name for column in columns])
    return str(compiled), {column.name: column.type.dialect_impl(dialect).bind_processor(dialect) for column in columns}
