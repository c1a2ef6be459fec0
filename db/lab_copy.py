"""Copy a whole lab into an empty database, with every number that names a run or a job."""

from itertools import islice

from sqlalchemy import Connection, func, select

from db import jobs
from db.tables import batch_files, blobs, last_number, metadata

_ROWS_AT_ONCE = 200


def is_empty(connection: Connection) -> bool:
    return all(connection.execute(select(table).limit(1)).first() is None for table in metadata.sorted_tables)


def copy_lab(source: Connection, target: Connection) -> dict[str, int]:
    """How many rows each table has, as counted in the target, which is PostgreSQL."""
    counts = {}
    for table in metadata.sorted_tables:
        rows = source.execute(select(table).order_by(*table.primary_key)).mappings()
        while batch := [dict(row) for row in islice(rows, 1 if table in (blobs, batch_files) else _ROWS_AT_ONCE)]:
            target.execute(table.insert(), batch)
        counts[table.name] = target.execute(select(func.count()).select_from(table)).scalar_one()
        if "id" in table.c and (last_id := last_number(source, table)):
            target.execute(select(func.setval(func.pg_get_serial_sequence(table.name, "id"), last_id)))
    for job in jobs.active(target):
        jobs.recover(target, job.id)
    return counts
