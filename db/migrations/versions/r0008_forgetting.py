"""Add the records without content that forgetting leaves."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "spent_numbers", sa.Column("table_name", sa.String, primary_key=True), _required("last_id", sa.Integer)
    )
    op.create_table(
        "forgettings",
        sa.Column("id", sa.Integer, primary_key=True),
        *(_required(name, sa.String) for name in ("kind", "name")),
        _required("needed_models", sa.JSON),
        sa.Column("leftovers", sa.JSON),
        _required("created_at", sa.DateTime),
    )
    op.create_table(
        "forgotten_runs",
        sa.Column("kind", sa.String, primary_key=True),
        sa.Column("run_id", sa.Integer, primary_key=True, autoincrement=False),
        _required("edition_id", sa.Integer),
        *(_required(name, sa.String) for name in ("edition_name", "content_hash")),
        *(_required(name, sa.String) for name in ("model_hash", "weights_hash", "model_name")),
        *(_required(name, sa.Boolean) for name in ("is_dated", "is_void")),
        sa.Column("drafted", sa.LargeBinary),
        _required("created_at", sa.DateTime),
    )
    op.create_table(
        "forgotten_looks",
        sa.Column("id", sa.Integer, primary_key=True),
        _required("run_id", sa.Integer),
        _required("family", sa.String),
        _required("verdicts", sa.Integer),
        *(_required(name, sa.String) for name in ("threshold", "delegate_at")),
        _required("outcomes", sa.JSON),
        sa.UniqueConstraint("run_id", "family"),
    )
    op.create_table(
        "forgotten_repeats",
        sa.Column("id", sa.Integer, primary_key=True),
        _required("run_id", sa.Integer),
        _required("family", sa.String),
        *(_required(name, sa.JSON) for name in ("sources", "nights")),
    )
    op.create_table(
        "forgotten_batches",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        *(_required(name, sa.String) for name in ("name", "run", "content_hash", "family")),
        *(_required(name, sa.JSON) for name in ("other_tasks", "were_wrong")),
        _required("bound", sa.Double),
        *(_required(name, sa.Integer) for name in ("sampled", "unanswered", "overturned", "reviewed")),
        _required("answered", sa.LargeBinary),
        _required("created_at", sa.DateTime),
    )
    op.create_table(
        "forgotten_replies",
        sa.Column("id", sa.Integer, primary_key=True),
        _required("look_id", sa.Integer, sa.ForeignKey("forgotten_looks.id")),
        _required("was_lost", sa.Boolean),
    )


def _required(name: str, *type_and_constraints: Any) -> sa.Column[Any]:
    return sa.Column(name, *type_and_constraints, nullable=False)
