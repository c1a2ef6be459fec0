"""A load that is not filled to its end has a bound on its peak."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("loads", sa.Column("bound_mib", sa.Double))
