"""Declare the tables as the migrations leave them. The triggers that keep evidence append-only are only there."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Connection,
    Date,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    UniqueConstraint,
    func,
    select,
    text,
)

from db.columns import Exact, FingerprintSet, Moment, Parts, Typed, Verbatim, now
from db.facts import Applied, Fit, Hardware, Layout, Source

RunKind = Literal["official", "probe", "diagnostic", "study", "trial", "draft", "batch"]
ExperimentKind = Literal["tuning", "choice"]

CASE_KEY = ("family", "case_id", "repetition")
RESTARTED = "restarted"
"""The kind of note that gives an attempt up."""
UNLIKE = "timed_otherwise"
"""The flag of a reused reply whose time, energy and memory were measured under other conditions than its run's."""

metadata = MetaData()


def _required(name: str, *type_and_constraints: Any, **options: Any) -> Column[Any]:
    return Column(name, *type_and_constraints, nullable=False, **options)


def _key(name: str, type_: Any) -> Column[Any]:
    return Column(name, type_, primary_key=True, autoincrement=False)


def _id() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def _number() -> Column[int]:
    """This id names its row to the user, so it is never given again, even after the row is forgotten."""
    return Column("id", Integer, primary_key=True, default=_next_number)


def _next_number(context: Any) -> int:
    table = context.compiled.statement.table
    if context.dialect.name == "postgresql":
        return int(context.connection.scalar(select(func.nextval(func.pg_get_serial_sequence(table.name, "id")))))
    return last_number(context.connection, table) + 1


def last_number(connection: Connection, table: Table) -> int:
    spent = connection.scalar(select(spent_numbers.c.last_id).filter_by(table_name=table.name))
    return max(spent or 0, connection.scalar(select(func.max(table.c.id))) or 0)


def _created_at() -> Column[Any]:
    return _required("created_at", Moment, default=now)


def _only(condition: str) -> dict[str, Any]:
    return {"sqlite_where": text(condition), "postgresql_where": text(condition)}


blobs = Table("blobs", metadata, Column("hash", String, primary_key=True), _required("content", LargeBinary))

editions = Table(
    "editions",
    metadata,
    _number(),
    _required("name", String, unique=True),
    _required("content_hash", ForeignKey("blobs.hash")),
    _created_at(),
)

# Amendment 0 is the key that the edition was frozen with.
answer_keys = Table(
    "answer_keys",
    metadata,
    Column("edition_id", ForeignKey("editions.id"), primary_key=True),
    Column("amendment", Integer, primary_key=True),
    _required("key_hash", ForeignKey("blobs.hash")),
    _required("judge_versions", JSON),
    Column("reason", Verbatim),
    _created_at(),
)

# Which cases each family has, without their text, so that looks at the same cases can be found across editions.
fingerprints = Table(
    "fingerprints",
    metadata,
    _key("content_hash", String),
    _key("family", String),
    *(_required(name, FingerprintSet) for name in ("scored", "practice")),
)

# An audit has found a promise broken. It refers to nothing, so that it outlasts whatever is forgotten.
alarms = Table(
    "alarms",
    metadata,
    _id(),
    *(_required(name, String) for name in ("run", "family")),
    # Among the audited items that would have been automatic.
    *(_required(name, Integer) for name in ("audited", "wrong")),
    # The task's cases and items that the lab had by then. They cannot earn the promise back.
    _required("known", FingerprintSet),
    # The names of the families that asked something else of the same cases.
    _required("other_tasks", JSON),
    _created_at(),
    Column("announced_at", Moment),
)

models = Table(
    "models",
    metadata,
    Column("hash", String, primary_key=True),
    _required("weights_hash", String, index=True),
    _required("settings", JSON),
    _created_at(),
)

# `source` is the model's settings with the places of its files, which are no part of its identity.
model_names = Table(
    "model_names",
    metadata,
    _number(),
    _required("name", String, unique=True),
    _required("model_hash", ForeignKey("models.hash")),
    _required("source", Typed(Source)),
    _created_at(),
)

# The latest that were stated. They are no part of a model, so they may change.
prices = Table(
    "prices", metadata, Column("model_hash", ForeignKey("models.hash"), primary_key=True), _required("stated", JSON)
)

machines = Table(
    "machines",
    metadata,
    _id(),
    _required("name", String),
    _required("device", String),
    _required("memory_limit_mib", Integer),  # 0 for none: a unique constraint takes no two nulls for equal
    _required("device_name", String),
    UniqueConstraint("name", "device", "memory_limit_mib"),
)

# `setup_hash` covers the weights, the launch settings, the engine build and the device.
loads = Table(
    "loads",
    metadata,
    _id(),
    _required("setup_hash", String, index=True),
    _required("context_tokens", Integer),
    _required("filled_tokens", Integer),
    Column("peak_memory_mib", Double),
    _required("free_mib", Double),
    _created_at(),
    Column("bound_mib", Double),
)


def _pass_columns() -> list[Column[Any]]:
    return [
        _required("edition_id", ForeignKey("editions.id")),
        _required("model_hash", ForeignKey("models.hash")),
        Column("machine_id", ForeignKey("machines.id")),  # null for a remote endpoint
        _required("model_name", String),
    ]


def _one_pass(name: str, condition: str, *more: str) -> Index:
    the_pass = ("edition_id", "model_hash", text("coalesce(machine_id, 0)"))
    return Index(name, *the_pass, *more, unique=True, **_only(condition))


jobs = Table(
    "jobs",
    metadata,
    _number(),
    _required("kind", String),
    *_pass_columns(),
    _required("source", Typed(Source)),
    Column("variation", JSON(none_as_null=True)),  # how it departs from an official pass
    Column("variation_hash", String),
    Column("device_key", String),
    _required("anywhere", Boolean, default=False),  # it needs a machine, and any that has its weights will do
    Column("pinned_to", String),  # the machine that must work it: its own, or the one that began it
    _required("starts", Integer, default=0),  # only the latest start may write
    _required("priority", Integer),
    _required("state", String, index=True),
    _required("cancel_requested", Boolean, default=False),
    # Both count attempts in a row that stored nothing.
    _required("failures", Integer, default=0),
    _required("interruptions", Integer, default=0),
    Column("message", Verbatim),
    Column("progress", JSON(none_as_null=True)),
    Column("run_id", Integer),
    _created_at(),
    Column("started_at", Moment),
    Column("finished_at", Moment),
    Column("schedule_id", Integer),  # whose window it keeps to
    _required("times_faulted", Integer, default=0),
    _required("unannounced", Boolean, default=False),  # it has ended, and the webhook has not heard
    Column("not_before", Moment),  # of its next attempt, under a daemon
    CheckConstraint("state IN ('queued', 'running', 'done', 'faulted', 'cancelled')"),
    _one_pass("one_job_per_official_pass", "kind = 'official'"),
    _one_pass("one_job_per_variation", "kind <> 'official'", "variation_hash"),
    Index("one_running_job_per_device", "device_key", unique=True, **_only("state = 'running'")),
)

# An experiment of many jobs. `strategy` is what decides them, and `identity_hash` is how a repeated request finds it.
experiments = Table(
    "experiments",
    metadata,
    _number(),
    _required("kind", String),
    _required("edition_id", ForeignKey("editions.id")),
    _required("identity_hash", String),
    _required("strategy", JSON),
    UniqueConstraint("edition_id", "kind", "identity_hash"),
)
# Not a column of `jobs`, because an official pass has one job however many experiments want it.
experiment_jobs = Table(
    "experiment_jobs",
    metadata,
    Column("experiment_id", ForeignKey("experiments.id"), primary_key=True),
    _key("round", Integer),
    _key("place", Integer),
    _required("job_id", ForeignKey("jobs.id"), index=True),
)

# Each device that a worker has served from PostgreSQL.
workers = Table(
    "workers",
    metadata,
    Column("machine_name", String, primary_key=True),
    Column("device", String, primary_key=True),
    _required("device_name", String),
    _required("memory_limit_mib", Integer),
    _required("hardware", Typed(Hardware)),
    _required("lacking", JSON),  # the hashes of waiting models that it cannot serve
    Column("dispatch_id", BigInteger),  # under which it takes tickets from Procrastinate
    _required("started_at", Moment),
    Column("heard_at", Moment),  # its last heartbeat, by the database's clock
    Column("job_id", Integer),  # the job that it has taken
)

paused_queues = Table("paused_queues", metadata, Column("machine_name", String, primary_key=True))

schedules = Table(
    "schedules",
    metadata,
    _number(),
    _required("edition_id", ForeignKey("editions.id")),
    *(_required(name, String) for name in ("mode", "cron", "timezone")),
    Column("window", String),
    _required("models", JSON),
    _created_at(),
    _required("machine", String, default="any"),  # a name, "any" or "all"
    Column("removed_at", Moment),  # kept, because its jobs and firings refer to it
)

# The key is what makes a schedule fire once a date. `summary` is null until the firing has been carried out.
firings = Table(
    "firings",
    metadata,
    Column("schedule_id", ForeignKey("schedules.id"), primary_key=True),
    Column("local_date", Date, primary_key=True),
    Column("summary", Verbatim),
    _created_at(),
)

dated_editions = Table(
    "dated_editions",
    metadata,
    Column("edition_id", ForeignKey("editions.id"), primary_key=True),
    _required("base_id", ForeignKey("editions.id")),
    _required("local_date", Date),
    UniqueConstraint("base_id", "local_date"),
)

# An edition that is a study's tasks. Its runs are its two arms.
studies = Table(
    "studies",
    metadata,
    Column("edition_id", ForeignKey("editions.id"), primary_key=True),
    _required("protocol_hash", ForeignKey("blobs.hash")),
    _required("lock_hash", ForeignKey("blobs.hash")),
    _created_at(),
)

# The options under which a family's table was read, so that new items need none. They are no part of its content.
table_readings = Table(
    "table_readings",
    metadata,
    Column("edition_id", ForeignKey("editions.id"), primary_key=True),
    _key("family", String),
    _required("options", JSON),
)

# `db/batches.py` describes the columns of these two.
batches = Table(
    "batches",
    metadata,
    _number(),
    _required("edition_id", ForeignKey("editions.id"), unique=True),
    Column("official_run_id", ForeignKey("official_runs.id")),
    _required("family", String),
    _required("size", Integer),
    _required("layout", Typed(Layout)),
    Column("cutoff", Double),
    *(Column(name, Verbatim) for name in ("held_because", "warning")),
    Column("remarks", JSON(none_as_null=True)),
    # The first is no foreign key, since that edition may be forgotten while the batch stays.
    *(Column(name, Integer) for name in ("learnt_into", "learnt_revisions")),
    _created_at(),
)
batch_items = Table(
    "batch_items",
    metadata,
    Column("batch_id", ForeignKey("batches.id"), primary_key=True),
    _key("number", Integer),
    *(_required(name, Verbatim) for name in ("case_id", "prompt", "own_input")),
    *(_required(name, JSON) for name in ("cells", "attachments")),
    *(_required(name, Boolean) for name in ("is_sampled", "is_settled", "would_be_automatic")),
    Column("fingerprint", LargeBinary),
    *(Column(name, Verbatim) for name in ("problem", "answer", "reason", "confirmed")),
    Column("confidence", Double),
    _required("status", String),
    _required("revision", Integer),
    Column("confirmed_at", Moment),
    Column("is_wrong", Boolean),
    Column("returned_in", JSON),
    CheckConstraint("status IN ('automatic', 'review', 'audit')"),
)
# The items' attachments as they came, and the images that were made of them.
batch_files = Table(
    "batch_files",
    metadata,
    Column("batch_id", ForeignKey("batches.id"), primary_key=True),
    _key("hash", String),
    _required("content", LargeBinary),
)
# The hash of each file that a batch was written to. Such a file holds nobody's work, and may be replaced.
batch_outputs = Table(
    "batch_outputs", metadata, Column("batch_id", ForeignKey("batches.id"), primary_key=True), _key("hash", String)
)

# These six are what forgetting leaves. None holds any content. See `db/forgotten.py`.
spent_numbers = Table("spent_numbers", metadata, _key("table_name", String), _required("last_id", Integer))
forgettings = Table(
    "forgettings",
    metadata,
    _id(),
    *(_required(name, String) for name in ("kind", "name")),
    _required("needed_models", JSON),
    Column("leftovers", JSON(none_as_null=True)),
    _created_at(),
)
forgotten_runs = Table(
    "forgotten_runs",
    metadata,
    _key("kind", String),
    _key("run_id", Integer),
    _required("edition_id", Integer),
    *(_required(name, String) for name in ("edition_name", "content_hash", "model_hash", "weights_hash", "model_name")),
    *(_required(name, Boolean) for name in ("is_dated", "is_void")),
    Column("drafted", FingerprintSet),  # the cases that a draft was asked for
    _required("created_at", Moment),  # of the run
)
forgotten_looks = Table(
    "forgotten_looks",
    metadata,
    _id(),
    _required("run_id", Integer),
    _required("family", String),
    _required("verdicts", Integer),
    *(_required(name, Exact) for name in ("threshold", "delegate_at")),
    _required("outcomes", JSON),  # see `labbench/reports/outcomes.py`
    UniqueConstraint("run_id", "family"),
)
# `db/forgotten.py` describes its columns.
forgotten_batches = Table(
    "forgotten_batches",
    metadata,
    _key("id", Integer),
    *(_required(name, String) for name in ("name", "run", "content_hash", "family")),
    *(_required(name, JSON) for name in ("other_tasks", "were_wrong")),
    _required("bound", Double),
    *(_required(name, Integer) for name in ("sampled", "unanswered", "reviewed")),
    _required("answered", FingerprintSet),
    _required("created_at", Moment),
)
# A row stands for all of a look's replies that were reused, and that were lost or were not.
forgotten_replies = Table(
    "forgotten_replies",
    metadata,
    _id(),
    _required("look_id", ForeignKey("forgotten_looks.id")),
    _required("was_lost", Boolean),
)


def _totals(name: str, *groups_and_sums: Column[Any]) -> Table:
    types = {"kind": String, "run_id": Integer, "family": String}
    return Table(name, metadata, *(_key(key, type_) for key, type_ in types.items()), *groups_and_sums)


# Both are kept up as evidence is stored, and counted again after any migration. See `db/totals.py`.
verdict_totals = _totals(
    "verdict_totals",
    _key("amendment", Integer),
    *(_key(name, String) for name in ("outcome", "stage")),
    _key("undelivered", Verbatim),  # the reason of a `no_delivery`
    *(_key(name, Exact) for name in ("points", "max_points", "unrepaired_points")),
    *(_key(name, Boolean) for name in ("repaired", "unrepaired_correct")),
    _required("cases", Integer),
)
reply_totals = _totals(
    "reply_totals",
    _key("flags", String),
    _key("lacking", String),  # the figures that these replies should have, and do not
    *(_required(name, Integer) for name in ("replies", "reasoned", "reused")),
    *(Column(name, BigInteger) for name in ("prompt_tokens", "completion_tokens", "read_tokens", "timed_tokens")),
    *(Column(name, BigInteger) for name in ("draft_tokens", "draft_accepted_tokens")),
    *(Column(name, Double) for name in ("wall_seconds", "read_seconds", "generation_seconds", "energy_joules")),
    Column("peak_memory_mib", Double),
)


@dataclass(frozen=True, slots=True)
class RunTables:
    runs: Table
    replies: Table
    verdicts: Table
    notes: Table
    effects: Table


def _run_tables(kind: RunKind, *own: Column[Any] | Index) -> RunTables:
    def of_run(subject: str, *columns: Any) -> Table:
        return Table(
            f"{kind}_{subject}",
            metadata,
            _id(),
            _required("run_id", Integer),
            _required("edition_id", Integer),
            *columns,
            _created_at(),
            ForeignKeyConstraint(["run_id", "edition_id"], [f"{kind}_runs.id", f"{kind}_runs.edition_id"]),
        )

    def of_case(*, nullable: bool = False) -> list[Column[Any]]:
        types = {"family": String, "case_id": String, "repetition": Integer}
        return [Column(name, type_, nullable=nullable) for name, type_ in types.items()]

    runs = Table(
        f"{kind}_runs",
        metadata,
        _number(),
        *_pass_columns(),
        _required("engine", String),
        Column("engine_build", String),
        Column("context_tokens", Integer),
        _required("capabilities", JSON),
        _required("applied", Typed(Applied)),
        Column("fit", Typed(Fit)),
        Column("hardware", Typed(Hardware)),
        _required("labbench_version", String),
        _created_at(),
        Column("voided_at", Moment),
        Column("void_reason", Verbatim),
        *own,
        UniqueConstraint("id", "edition_id"),
        CheckConstraint("(voided_at IS NULL) = (void_reason IS NULL)"),
    )
    replies = of_run(
        "replies",
        *of_case(),
        _required("attempt", Integer),
        _required("turn", Integer),
        Column("feedback", Verbatim),  # what a retry was told of the attempt before it
        _required("content", Verbatim),
        _required("reasoning", Verbatim),
        Column("tool_calls", JSON(none_as_null=True)),
        _required("finish_reason", Verbatim),
        Column("cut_off", Verbatim),
        Column("out_of_context", Verbatim),
        _required("reasoned", Boolean),
        _required("reported", JSON),  # the server's usage and timings as sent
        *(Column(name, BigInteger) for name in ("prompt_tokens", "completion_tokens", "read_tokens", "timed_tokens")),
        *(Column(name, BigInteger) for name in ("draft_tokens", "draft_accepted_tokens", "yardstick_tokens")),
        *(Column(name, Double) for name in ("read_seconds", "generation_seconds", "peak_memory_mib", "energy_joules")),
        _required("wall_seconds", Double),
        _required("flags", String),
        Column("confidence", Double),
        Column("sent", JSON(none_as_null=True)),  # the request's body, without its messages and tools
        Column("request_hash", String),
        # The official reply that this one is a copy of. Below 0, it is minus the id in `forgotten_replies`.
        Column("reused_from", Integer),
        *([Index("official_replies_by_request", "request_hash")] if kind == "official" else []),
        Index(f"{kind}_replies_by_run", "run_id", "id"),
        UniqueConstraint("run_id", "family", "case_id", "repetition", "attempt", "turn"),
    )
    verdicts = of_run(
        "verdicts",
        *of_case(),
        _required("amendment", Integer),
        _required("judge_version", String),
        _required("attempt", Integer),  # the one that it is on
        _required("outcome", String),
        _required("reason", Verbatim),
        Column("stage", String),
        _required("fixes", String),
        _required("points", Exact),
        _required("max_points", Exact),
        _required("unrepaired_points", Exact),
        _required("unrepaired_correct", Boolean),
        Column("detail", JSON(none_as_null=True)),
        Column("parts", Parts),
        UniqueConstraint("run_id", "family", "case_id", "repetition", "amendment", "judge_version"),
        ForeignKeyConstraint(["edition_id", "amendment"], ["answer_keys.edition_id", "answer_keys.amendment"]),
        Index(f"{kind}_verdicts_by_run", "run_id", "id"),
        # A fault is a note, never a verdict, so that it cannot be scored.
        CheckConstraint("outcome IN ('correct', 'incorrect', 'no_delivery', 'invalid', 'out_of_context')"),
    )
    notes = of_run(
        "notes",
        *of_case(nullable=True),
        Column("attempt", Integer),
        _required("kind", String),
        _required("text", Verbatim),
        Index(f"{kind}_notes_by_run", "run_id", "id"),
    )
    # Apart from the reply, which is on disk before its tool calls are carried out.
    effects = of_run(
        "effects",
        *of_case(),
        *(_required(name, Integer) for name in ("attempt", "turn", "calls", "malformed_calls")),
        _required("results", JSON),
        _required("tool_seconds", Double),
        Column("final", JSON(none_as_null=True)),
        UniqueConstraint("run_id", "family", "case_id", "repetition", "attempt", "turn"),
    )
    return RunTables(runs, replies, verdicts, notes, effects)


def _following_up() -> list[Column[Any]]:
    return [_required("official_run_id", ForeignKey("official_runs.id")), _required("variation", JSON)]


RUN_TABLES: dict[RunKind, RunTables] = {
    "official": _run_tables("official", _one_pass("one_official_pass", "voided_at IS NULL")),
    "probe": _run_tables("probe", *_following_up()),
    "diagnostic": _run_tables("diagnostic", *_following_up()),
    "study": _run_tables("study", _required("variation", JSON)),
    "trial": _run_tables("trial", _required("variation", JSON)),
    "draft": _run_tables("draft", _required("variation", JSON)),
    "batch": _run_tables(
        "batch", Column("official_run_id", ForeignKey("official_runs.id")), _required("variation", JSON)
    ),
}
