"""Sum a run's rows once, however often they are asked for and however many there are.

Evidence is only ever added, by one writer at a time for each run. So a run's last row stands for all before it.
"""

from collections.abc import Callable, Hashable, Sequence
from datetime import datetime
from functools import cache
from typing import Any

from sqlalchemy import Connection, Row, Select, Table, bindparam, select

from db.memory import remembered
from db.runs import Run

STRIDE = 256
"""A run that is growing is summed whole once in this many ids, and in between only its newest rows are."""
_NO_LIMIT = 2**31 - 1

Query = Select[*tuple[Any, ...]]


def last_row(connection: Connection, run: Run, table: Table, below: int = _NO_LIMIT) -> tuple[int, datetime] | None:
    """With its time, because a rollback or a restored backup gives an id out again."""
    row = connection.execute(_last_row(table), {"run": run.id, "below": below}).first()
    return (row.id, row.created_at) if row else None


def partial_sums(
    connection: Connection, run: Run, table: Table, key: Hashable, query: Callable[[], Query]
) -> Sequence[Row[Any]]:
    """The rows of a grouping query on the run's part of `table`. A group may come twice, for the caller to add up.

    `key` names the query, and whatever it depends on beside this table.
    """
    last = last_row(connection, run, table)
    if last is None:
        return ()
    edge = last[0] - last[0] % STRIDE

    def older() -> Sequence[Row[Any]]:
        return connection.execute(query().where(table.c.id < edge)).all()

    def both() -> Sequence[Row[Any]]:
        settled = (table, run.id, key, "below", last_row(connection, run, table, edge))
        newer = connection.execute(query().where(table.c.id >= edge)).all()
        return (*remembered(connection, "sums", settled, older), *newer)

    return remembered(connection, "sums", (table, run.id, key, last), both)


@cache
def _last_row(table: Table) -> Query:
    query = select(*table.c["id", "created_at"]).where(table.c.run_id == bindparam("run"))
    return query.where(table.c.id < bindparam("below")).order_by(table.c.id.desc()).limit(1)
