"""Give all tables their one `metadata`, and the columns that several of them have."""

from typing import Any

from sqlalchemy import (
    Column,
    Connection,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    func,
    select,
    text,
)

from db.columns import Moment, now

metadata = MetaData()


def required(name: str, *type_and_constraints: Any, **options: Any) -> Column[Any]:
    return Column(name, *type_and_constraints, nullable=False, **options)


def key_column(name: str, type_: Any) -> Column[Any]:
    return Column(name, type_, primary_key=True, autoincrement=False)


def id_column() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def number_column() -> Column[int]:
    """This id names its row to the user, so it is never given again, even after the row is forgotten."""
    return Column("id", Integer, primary_key=True, default=_next_number)


def _next_number(context: Any) -> int:
    table = context.compiled.statement.table
    if context.dialect.name == "postgresql":
        return int(context.connection.scalar(select(func.nextval(func.pg_get_serial_sequence(table.name, "id")))))
    return last_number(context.connection, table) + 1


def last_number(connection: Connection, table: Table) -> int:
    spent = connection.scalar(select(spent_numbers.c.last_id).filter_by(table_name=table.name))
    return max(spent or 0, connection.scalar(select(func.max(table.c.id))) or 0)


def created_at() -> Column[Any]:
    return required("created_at", Moment, default=now)


def only_where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": text(condition), "postgresql_where": text(condition)}


def pass_columns() -> list[Column[Any]]:
    return [
        required("edition_id", ForeignKey("editions.id")),
        required("model_hash", ForeignKey("models.hash")),
        Column("machine_id", ForeignKey("machines.id")),  # null for a remote endpoint
        required("model_name", String),
    ]


def one_pass(name: str, condition: str, *more: str) -> Index:
    the_pass = ("edition_id", "model_hash", text("coalesce(machine_id, 0)"))
    return Index(name, *the_pass, *more, unique=True, **only_where(condition))


# The last number that each table had given when rows were forgotten.
spent_numbers = Table("spent_numbers", metadata, key_column("table_name", String), required("last_id", Integer))
