"""Bring a database to the current schema."""

from pathlib import Path

from sqlalchemy import Connection, Table, inspect, text

from db import tables

_FOLDER = Path(__file__).parent / "migrations"


def known_revisions() -> list[str]:
    """Oldest first. Read from the file names, because importing Alembic would slow every command."""
    return sorted(file.name[1:5] for file in (_FOLDER / "versions").glob("r*.py"))


def revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]


def create_on_sqlite(connection: Connection) -> None:
    """A new lab, as the migrations would leave it. Importing Alembic takes longer than all of this."""
    tables.metadata.create_all(connection, checkfirst=False)
    counted = (tables.RUN_TABLES["official"], tables.RUN_TABLES["study"])
    frozen = [tables.blobs, tables.editions, tables.answer_keys, tables.models, tables.studies]
    frozen += [table for each in counted for table in (each.replies, each.verdicts, each.notes, each.effects)]

    def refuse(table: Table, name: str, event: str, condition: str = "") -> None:
        connection.exec_driver_sql(
            f"CREATE TRIGGER {table.name}_no_{name} BEFORE {event} ON {table.name} FOR EACH ROW {condition} "
            f"BEGIN SELECT RAISE(ABORT, '{table.name} is append-only'); END"
        )

    for table in frozen:
        refuse(table, "update", "UPDATE")
        refuse(table, "delete", "DELETE")
    for runs in (each.runs for each in counted):
        facts = ", ".join(column.name for column in runs.c if column.name not in ("voided_at", "void_reason"))
        refuse(runs, "update", f"UPDATE OF {facts}")
        refuse(runs, "unvoid", "UPDATE", "WHEN (OLD.voided_at IS NOT NULL)")
        refuse(runs, "delete", "DELETE")
    connection.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
    connection.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", (known_revisions()[-1],))


def upgrade(connection: Connection, revision: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    command.upgrade(config, revision)
