"""Make each draft a batch, and each confirmation a person's answer to one of its items."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    """A batch of size 0 is left with its confirmed items only. `db/upgrades.py` adds the rest from its cases."""
    connection, stored = op.get_bind(), sa.MetaData()
    editions, drafts, confirmations, batches, items = (
        sa.Table(name, stored, autoload_with=connection, resolve_fks=False)
        for name in ("editions", "drafts", "confirmations", "batches", "batch_items")
    )
    drafted = sa.select(*editions.c["id", "created_at"]).where(editions.c.id.in_(sa.select(drafts.c.edition_id)))
    for edition_id, created_at in connection.execute(drafted.order_by(editions.c.id)).all():
        batch = {"edition_id": edition_id, "family": "", "size": 0, "layout": {}, "created_at": created_at}
        batch_id = connection.scalar(batches.insert().returning(batches.c.id), batch)
        answers = sa.select(*confirmations.c["case_id", "answer"]).filter_by(edition_id=edition_id)
        rows = [
            {"batch_id": batch_id, "number": number, "case_id": case_id.encode(), "confirmed": answer, "revision": 1}
            | {"prompt": b"", "own_input": b"{}", "cells": [], "attachments": [], "status": "review"}
            | dict.fromkeys(("is_sampled", "is_settled", "would_be_automatic"), False)
            for number, (case_id, answer) in enumerate(connection.execute(answers).all(), 1)
        ]
        if rows:
            connection.execute(items.insert(), rows)
    op.drop_table("confirmations")
    op.drop_table("drafts")
