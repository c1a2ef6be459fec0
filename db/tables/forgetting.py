"""Declare the tables that forgetting leaves. None holds any content. `db/forgotten.py` writes them."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    String,
    Table,
    UniqueConstraint,
)

from db.columns import Exact, FingerprintSet, Moment
from db.tables.declaring import created_at, id_column, key_column, metadata, required

forgettings = Table(
    "forgettings",
    metadata,
    id_column(),
    *(required(name, String) for name in ("kind", "name")),
    required("needed_models", JSON),
    Column("leftovers", JSON(none_as_null=True)),
    created_at(),
)
forgotten_runs = Table(
    "forgotten_runs",
    metadata,
    key_column("kind", String),
    key_column("run_id", Integer),
    required("edition_id", Integer),
    *(required(name, String) for name in ("edition_name", "content_hash", "model_hash", "weights_hash", "model_name")),
    *(required(name, Boolean) for name in ("is_dated", "is_void")),
    Column("drafted", FingerprintSet),  # the cases that a draft was asked for
    required("created_at", Moment),  # of the run
)
forgotten_looks = Table(
    "forgotten_looks",
    metadata,
    id_column(),
    required("run_id", Integer),
    required("family", String),
    required("verdicts", Integer),
    *(required(name, Exact) for name in ("threshold", "delegate_at")),
    required("outcomes", JSON),  # see `labbench/reports/outcomes.py`
    UniqueConstraint("run_id", "family"),
)
# `db/forgotten.py` describes the columns of these two.
forgotten_repeats = Table(
    "forgotten_repeats",
    metadata,
    id_column(),
    required("run_id", Integer),
    required("family", String),
    *(required(name, JSON) for name in ("sources", "nights")),
)
forgotten_batches = Table(
    "forgotten_batches",
    metadata,
    key_column("id", Integer),
    *(required(name, String) for name in ("name", "run", "content_hash", "family")),
    *(required(name, JSON) for name in ("other_tasks", "were_wrong")),
    required("bound", Double),
    *(required(name, Integer) for name in ("sampled", "unanswered", "overturned", "reviewed")),
    required("answered", FingerprintSet),
    required("created_at", Moment),
)
# A row stands for all of a look's replies that were reused, and that were lost or were not.
forgotten_replies = Table(
    "forgotten_replies",
    metadata,
    id_column(),
    required("look_id", ForeignKey("forgotten_looks.id")),
    required("was_lost", Boolean),
)
