"""Declare the tables of editions, models and machines."""

from sqlalchemy import (
    JSON,
    Column,
    Date,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    String,
    Table,
    UniqueConstraint,
)

from db.columns import FingerprintSet, Typed, Verbatim
from db.facts import Source
from db.tables.declaring import created_at, id_column, key_column, metadata, number_column, required

blobs = Table("blobs", metadata, Column("hash", String, primary_key=True), required("content", LargeBinary))

editions = Table(
    "editions",
    metadata,
    number_column(),
    required("name", String, unique=True),
    required("content_hash", ForeignKey("blobs.hash")),
    created_at(),
)

# Amendment 0 is the key that the edition was frozen with.
answer_keys = Table(
    "answer_keys",
    metadata,
    Column("edition_id", ForeignKey("editions.id"), primary_key=True),
    Column("amendment", Integer, primary_key=True),
    required("key_hash", ForeignKey("blobs.hash")),
    required("judge_versions", JSON),
    Column("reason", Verbatim),
    created_at(),
)

# Which cases each family has, without their text, so that looks at the same cases can be found across editions.
fingerprints = Table(
    "fingerprints",
    metadata,
    key_column("content_hash", String),
    key_column("family", String),
    *(required(name, FingerprintSet) for name in ("scored", "practice")),
)

dated_editions = Table(
    "dated_editions",
    metadata,
    Column("edition_id", ForeignKey("editions.id"), primary_key=True),
    required("base_id", ForeignKey("editions.id")),
    required("local_date", Date),
    UniqueConstraint("base_id", "local_date"),
)

# An edition that is a study's tasks. Its runs are its two arms.
studies = Table(
    "studies",
    metadata,
    Column("edition_id", ForeignKey("editions.id"), primary_key=True),
    required("protocol_hash", ForeignKey("blobs.hash")),
    required("lock_hash", ForeignKey("blobs.hash")),
    created_at(),
)

# The options under which a family's table was read, so that new items need none. They are no part of its content.
table_readings = Table(
    "table_readings",
    metadata,
    Column("edition_id", ForeignKey("editions.id"), primary_key=True),
    key_column("family", String),
    required("options", JSON),
)

models = Table(
    "models",
    metadata,
    Column("hash", String, primary_key=True),
    required("weights_hash", String, index=True),
    required("settings", JSON),
    created_at(),
)

# `source` is the model's settings with the places of its files, which are no part of its identity.
model_names = Table(
    "model_names",
    metadata,
    number_column(),
    required("name", String, unique=True),
    required("model_hash", ForeignKey("models.hash")),
    required("source", Typed(Source)),
    created_at(),
)

# The latest that were stated. They are no part of a model, so they may change.
prices = Table(
    "prices", metadata, Column("model_hash", ForeignKey("models.hash"), primary_key=True), required("stated", JSON)
)

machines = Table(
    "machines",
    metadata,
    id_column(),
    required("name", String),
    required("device", String),
    required("memory_limit_mib", Integer),  # 0 for none: a unique constraint takes no two nulls for equal
    required("device_name", String),
    UniqueConstraint("name", "device", "memory_limit_mib"),
)

# `setup_hash` covers the weights, the launch settings, the engine build and the device.
loads = Table(
    "loads",
    metadata,
    id_column(),
    required("setup_hash", String, index=True),
    required("context_tokens", Integer),
    required("filled_tokens", Integer),
    Column("peak_memory_mib", Double),
    required("free_mib", Double),
    created_at(),
    Column("bound_mib", Double),
)
