"""Totals, trials and drafts; each reply's request and confidence; jobs that wait; the bound on a load's peak."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from db.migrations.versions.r0001_evidence import _create_run_tables

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("loads", sa.Column("bound_mib", sa.Double))
    op.alter_column("jobs", "sitting", new_column_name="starts")
    op.add_column("jobs", sa.Column("not_before", sa.DateTime))
    for kind in ("trial", "draft"):
        _create_run_tables(kind)
    added = {"confidence": sa.Double, "sent": sa.JSON, "request_hash": sa.String, "reused_from": sa.Integer}
    for kind in ("official", "probe", "diagnostic", "study", "trial", "draft"):
        for name, type_ in added.items():
            op.add_column(f"{kind}_replies", sa.Column(name, type_))
    op.create_index("official_replies_by_request", "official_replies", ["request_hash"])
    op.create_table("drafts", sa.Column("edition_id", sa.Integer, sa.ForeignKey("editions.id"), primary_key=True))
    op.create_table(
        "confirmations",
        sa.Column("edition_id", sa.Integer, sa.ForeignKey("drafts.edition_id"), primary_key=True),
        *_keys(case_id=sa.String),
        sa.Column("answer", sa.LargeBinary, nullable=False),
    )
    _create_totals()


def _create_totals() -> None:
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
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("replies", "reasoned", "reused")),
        *(sa.Column(f"{name}_tokens", sa.BigInteger) for name in tokens),
        *(sa.Column(f"{name}_seconds", sa.Double) for name in ("wall", "read", "generation")),
        *(sa.Column(name, sa.Double) for name in ("energy_joules", "peak_memory_mib")),
    )


def _keys(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, type_, primary_key=True, autoincrement=False) for name, type_ in types.items()]
