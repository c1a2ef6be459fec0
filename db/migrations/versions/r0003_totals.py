"""Each run's totals, and a bound on the peak of a load that was not filled to its end."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("loads", sa.Column("bound_mib", sa.Double))
    op.alter_column("jobs", "sitting", new_column_name="starts")
    op.create_table(
        "verdict_totals",
        *_keys(kind=sa.String, run_id=sa.Integer, family=sa.String, amendment=sa.Integer),
        *_keys(outcome=sa.String, stage=sa.String, undelivered=sa.LargeBinary),
        *_keys(points=sa.String, max_points=sa.String, unrepaired_points=sa.String),
        *_keys(repaired=sa.Boolean, unrepaired_correct=sa.Boolean),
        sa.Column("cases", sa.Integer, nullable=False),
    )
    tokens = ("prompt", "completion", "read", "timed", "draft", "draft_accepted")
    op.create_table(
        "reply_totals",
        *_keys(kind=sa.String, run_id=sa.Integer, family=sa.String, flags=sa.String, lacking=sa.String),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("replies", "reasoned")),
        *(sa.Column(f"{name}_tokens", sa.BigInteger) for name in tokens),
        *(sa.Column(f"{name}_seconds", sa.Double) for name in ("wall", "read", "generation")),
        *(sa.Column(name, sa.Double) for name in ("energy_joules", "peak_memory_mib")),
    )


def _keys(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, type_, primary_key=True, autoincrement=False) for name, type_ in types.items()]
