"""Add each verdict's parts, and the fingerprints of each family's cases. `db/upgrades.py` fills both in."""

import sqlalchemy as sa
from alembic import op

from db.migrations.versions.r0001_evidence import _refuse

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "fingerprints",
        *(sa.Column(name, sa.String, primary_key=True) for name in ("content_hash", "family")),
        *(sa.Column(name, sa.LargeBinary, nullable=False) for name in ("scored", "practice")),
    )
    for kind in ("official", "study"):
        _let_parts_be_written_once(f"{kind}_verdicts")
    for kind in ("probe", "diagnostic", "trial", "draft"):
        op.add_column(f"{kind}_verdicts", sa.Column("parts", sa.LargeBinary))


def _let_parts_be_written_once(table: str) -> None:
    others = ", ".join(column["name"] for column in sa.inspect(op.get_bind()).get_columns(table))
    op.add_column(table, sa.Column("parts", sa.LargeBinary))
    place = f" ON {table}" if op.get_bind().dialect.name == "postgresql" else ""
    op.execute(f"DROP TRIGGER {table}_no_update{place}")
    _refuse(table, "update", f"UPDATE OF {others}")
    _refuse(table, "other_parts", "UPDATE OF parts", "WHEN (OLD.parts IS NOT NULL)")
