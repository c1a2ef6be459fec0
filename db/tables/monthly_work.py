"""Declare the tables of batches, and of the alarms that their audits raise."""

from sqlalchemy import (
    JSON,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    String,
    Table,
)

from db.columns import FingerprintSet, Moment, Typed, Verbatim
from db.facts import Layout
from db.tables.declaring import created_at, id_column, key_column, metadata, number_column, required

# `db/batches.py` describes the columns of these two.
batches = Table(
    "batches",
    metadata,
    number_column(),
    required("edition_id", ForeignKey("editions.id"), unique=True),
    Column("official_run_id", ForeignKey("official_runs.id")),
    required("family", String),
    required("size", Integer),
    required("layout", Typed(Layout)),
    Column("cutoff", Double),
    *(Column(name, Verbatim) for name in ("held_because", "warning")),
    Column("remarks", JSON(none_as_null=True)),
    # The first is no foreign key, since that edition may be forgotten while the batch stays.
    *(Column(name, Integer) for name in ("learnt_into", "learnt_revisions")),
    created_at(),
)
batch_items = Table(
    "batch_items",
    metadata,
    Column("batch_id", ForeignKey("batches.id"), primary_key=True),
    key_column("number", Integer),
    *(required(name, Verbatim) for name in ("case_id", "prompt", "own_input")),
    *(required(name, JSON) for name in ("cells", "attachments")),
    *(required(name, Boolean) for name in ("is_sampled", "is_settled", "would_be_automatic")),
    Column("fingerprint", LargeBinary),
    *(Column(name, Verbatim) for name in ("problem", "answer", "reason", "confirmed")),
    Column("confidence", Double),
    required("status", String),
    required("revision", Integer),
    Column("confirmed_at", Moment),
    *(Column(name, Boolean) for name in ("is_wrong", "was_found_wrong")),
    Column("returned_in", JSON),
    CheckConstraint("status IN ('automatic', 'review', 'audit')"),
)
# The items' attachments as they came, and the images that were made of them.
batch_files = Table(
    "batch_files",
    metadata,
    Column("batch_id", ForeignKey("batches.id"), primary_key=True),
    key_column("hash", String),
    required("content", LargeBinary),
)
# The hash of each file that a batch was written to. Such a file holds nobody's work, and may be replaced.
batch_outputs = Table(
    "batch_outputs",
    metadata,
    Column("batch_id", ForeignKey("batches.id"), primary_key=True),
    key_column("hash", String),
)

# An audit has found a promise broken. It refers to nothing, so that it outlasts whatever is forgotten.
alarms = Table(
    "alarms",
    metadata,
    id_column(),
    *(required(name, String) for name in ("run", "family")),
    # Among the audited items that would have been automatic.
    *(required(name, Integer) for name in ("audited", "wrong")),
    # The task's cases and items that the lab had by then. They cannot earn the promise back.
    required("known", FingerprintSet),
    # The names of the families that asked something else of the same cases.
    required("other_tasks", JSON),
    created_at(),
    Column("announced_at", Moment),
)
