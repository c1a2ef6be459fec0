"""Schedules, dated editions, the queue's pause, workers, and what a job needs to run overnight and elsewhere."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "schedules",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("edition_id", sa.Integer, sa.ForeignKey("editions.id"), nullable=False),
        *(sa.Column(name, sa.String, nullable=False) for name in ("mode", "cron", "timezone", "machine")),
        sa.Column("window", sa.String),
        sa.Column("models", sa.JSON, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("removed_at", sa.DateTime),
    )
    op.create_table(
        "firings",
        sa.Column("schedule_id", sa.Integer, sa.ForeignKey("schedules.id"), primary_key=True),
        sa.Column("local_date", sa.Date, primary_key=True),
        sa.Column("summary", sa.LargeBinary),
        sa.Column("created_at", sa.DateTime, nullable=False),
    )
    op.create_table(
        "dated_editions",
        sa.Column("edition_id", sa.Integer, sa.ForeignKey("editions.id"), primary_key=True),
        sa.Column("base_id", sa.Integer, sa.ForeignKey("editions.id"), nullable=False),
        sa.Column("local_date", sa.Date, nullable=False),
        sa.UniqueConstraint("base_id", "local_date"),
    )
    op.create_table("paused_queues", sa.Column("machine_name", sa.String, primary_key=True))
    op.create_table(
        "workers",
        *(sa.Column(name, sa.String, primary_key=True) for name in ("machine_name", "device")),
        sa.Column("device_name", sa.String, nullable=False),
        sa.Column("memory_limit_mib", sa.Integer, nullable=False),
        *(sa.Column(name, sa.JSON, nullable=False) for name in ("hardware", "lacking")),
        sa.Column("dispatch_id", sa.BigInteger),
        sa.Column("started_at", sa.DateTime, nullable=False),
    )
    op.add_column("jobs", sa.Column("anywhere", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("jobs", sa.Column("pinned_to", sa.String))
    op.add_column("jobs", sa.Column("sitting", sa.Integer, nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("schedule_id", sa.Integer))
    op.add_column("jobs", sa.Column("times_faulted", sa.Integer, nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("unannounced", sa.Boolean, nullable=False, server_default=sa.false()))
