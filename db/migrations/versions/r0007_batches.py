"""Add batches with their items, files and runs, audits' alarms, and how each edition's tables were read."""

import sqlalchemy as sa
from alembic import op

from db.migrations.versions.r0001_evidence import _create_run_tables, _refuse, _required, _table

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "table_readings",
        sa.Column("edition_id", sa.Integer, sa.ForeignKey("editions.id"), primary_key=True),
        sa.Column("family", sa.String, primary_key=True),
        _required("options", sa.JSON),
    )
    _table(
        "batches",
        _required("edition_id", sa.Integer, sa.ForeignKey("editions.id"), unique=True),
        sa.Column("official_run_id", sa.Integer, sa.ForeignKey("official_runs.id")),
        _required("family", sa.String),
        _required("size", sa.Integer),
        _required("layout", sa.JSON),
        sa.Column("cutoff", sa.Double),
        *(sa.Column(name, sa.LargeBinary) for name in ("held_because", "warning")),
        sa.Column("remarks", sa.JSON(none_as_null=True)),
        *(sa.Column(name, sa.Integer) for name in ("learnt_into", "learnt_revisions")),
    )
    op.create_table(
        "batch_items",
        sa.Column("batch_id", sa.Integer, sa.ForeignKey("batches.id"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        *(_required(name, sa.LargeBinary) for name in ("case_id", "prompt", "own_input")),
        *(_required(name, sa.JSON) for name in ("cells", "attachments")),
        *(_required(name, sa.Boolean) for name in ("is_sampled", "is_settled", "would_be_automatic")),
        *(sa.Column(name, sa.LargeBinary) for name in ("fingerprint", "problem", "answer", "reason", "confirmed")),
        sa.Column("confidence", sa.Double),
        _required("status", sa.String),
        _required("revision", sa.Integer),
        sa.Column("confirmed_at", sa.DateTime),
        *(sa.Column(name, sa.Boolean) for name in ("is_wrong", "was_found_wrong")),
        sa.Column("returned_in", sa.JSON),
        sa.CheckConstraint("status IN ('automatic', 'review', 'audit')"),
    )
    op.create_table(
        "batch_files",
        sa.Column("batch_id", sa.Integer, sa.ForeignKey("batches.id"), primary_key=True),
        sa.Column("hash", sa.String, primary_key=True),
        _required("content", sa.LargeBinary),
    )
    op.create_table(
        "batch_outputs",
        sa.Column("batch_id", sa.Integer, sa.ForeignKey("batches.id"), primary_key=True),
        sa.Column("hash", sa.String, primary_key=True),
    )
    _table(
        "alarms",
        *(_required(name, sa.String) for name in ("run", "family")),
        *(_required(name, sa.Integer) for name in ("audited", "wrong")),
        _required("known", sa.LargeBinary),
        _required("other_tasks", sa.JSON),
        sa.Column("announced_at", sa.DateTime),
    )
    _create_run_tables("batch")
    # Alembic would rebuild a SQLite table to add a foreign key, although SQLite takes this.
    op.execute("ALTER TABLE batch_runs ADD COLUMN official_run_id INTEGER REFERENCES official_runs (id)")
    added = {"confidence": sa.Double, "sent": sa.JSON, "request_hash": sa.String, "reused_from": sa.Integer}
    for name, type_ in added.items():
        op.add_column("batch_replies", sa.Column(name, type_))
    op.add_column("batch_verdicts", sa.Column("parts", sa.LargeBinary))
    _refuse("batch_replies", "update", "UPDATE")
