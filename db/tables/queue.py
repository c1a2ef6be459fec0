"""Declare the tables of jobs, experiments, workers and schedules."""

from typing import Literal

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Date,
    ForeignKey,
    Index,
    Integer,
    String,
    Table,
    UniqueConstraint,
)

from db.columns import Moment, Typed, Verbatim
from db.facts import Hardware, Source
from db.tables.declaring import (
    created_at,
    key_column,
    metadata,
    number_column,
    one_pass,
    only_where,
    pass_columns,
    required,
)

ExperimentKind = Literal["tuning", "choice"]

jobs = Table(
    "jobs",
    metadata,
    number_column(),
    required("kind", String),
    *pass_columns(),
    required("source", Typed(Source)),
    Column("variation", JSON(none_as_null=True)),  # how it departs from an official pass
    Column("variation_hash", String),
    Column("device_key", String),
    required("anywhere", Boolean, default=False),  # it needs a machine, and any that has its weights will do
    Column("pinned_to", String),  # the machine that must work it: its own, or the one that began it
    required("starts", Integer, default=0),  # only the latest start may write
    required("priority", Integer),
    required("state", String, index=True),
    required("cancel_requested", Boolean, default=False),
    # Both count attempts in a row that stored nothing.
    required("failures", Integer, default=0),
    required("interruptions", Integer, default=0),
    Column("message", Verbatim),
    Column("progress", JSON(none_as_null=True)),
    Column("run_id", Integer),
    created_at(),
    Column("started_at", Moment),
    Column("finished_at", Moment),
    Column("schedule_id", Integer),  # whose window it keeps to
    required("times_faulted", Integer, default=0),
    required("unannounced", Boolean, default=False),  # it has ended, and the webhook has not heard
    Column("not_before", Moment),  # of its next attempt, under a daemon
    CheckConstraint("state IN ('queued', 'running', 'done', 'faulted', 'cancelled')"),
    one_pass("one_job_per_official_pass", "kind = 'official'"),
    one_pass("one_job_per_variation", "kind <> 'official'", "variation_hash"),
    Index("one_running_job_per_device", "device_key", unique=True, **only_where("state = 'running'")),
)

# An experiment of many jobs. `strategy` is what decides them, and `identity_hash` is how a repeated request finds it.
experiments = Table(
    "experiments",
    metadata,
    number_column(),
    required("kind", String),
    required("edition_id", ForeignKey("editions.id")),
    required("identity_hash", String),
    required("strategy", JSON),
    UniqueConstraint("edition_id", "kind", "identity_hash"),
)
# Not a column of `jobs`, because an official pass has one job however many experiments want it.
experiment_jobs = Table(
    "experiment_jobs",
    metadata,
    Column("experiment_id", ForeignKey("experiments.id"), primary_key=True),
    key_column("round", Integer),
    key_column("place", Integer),
    required("job_id", ForeignKey("jobs.id"), index=True),
)

# Each device that a worker has served from PostgreSQL.
workers = Table(
    "workers",
    metadata,
    Column("machine_name", String, primary_key=True),
    Column("device", String, primary_key=True),
    required("device_name", String),
    required("memory_limit_mib", Integer),
    required("hardware", Typed(Hardware)),
    required("lacking", JSON),  # the hashes of waiting models that it cannot serve
    Column("dispatch_id", BigInteger),  # under which it takes tickets from Procrastinate
    required("started_at", Moment),
    Column("heard_at", Moment),  # its last heartbeat, by the database's clock
    Column("job_id", Integer),  # the job that it has taken
)

paused_queues = Table("paused_queues", metadata, Column("machine_name", String, primary_key=True))

schedules = Table(
    "schedules",
    metadata,
    number_column(),
    required("edition_id", ForeignKey("editions.id")),
    *(required(name, String) for name in ("mode", "cron", "timezone")),
    Column("window", String),
    required("models", JSON),
    created_at(),
    required("machine", String, default="any"),  # a name, "any" or "all"
    Column("removed_at", Moment),  # kept, because its jobs and firings refer to it
)

# The key is what makes a schedule fire once a date. `summary` is null until the firing has been carried out.
firings = Table(
    "firings",
    metadata,
    Column("schedule_id", ForeignKey("schedules.id"), primary_key=True),
    Column("local_date", Date, primary_key=True),
    Column("summary", Verbatim),
    created_at(),
)
