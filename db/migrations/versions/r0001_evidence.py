"""Editions, models, machines, the queue, and a set of run tables for each kind of run."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_KINDS = ("official", "probe", "diagnostic", "study")
_RUN_FACTS = (
    "id, edition_id, model_hash, machine_id, model_name, engine, engine_build, context_tokens, capabilities, applied, "
    "fit, hardware, labbench_version, created_at"
)


def upgrade() -> None:
    _create_subjects()
    _create_jobs()
    for kind in _KINDS:
        _create_run_tables(kind)
    _one_pass("one_official_pass", "official_runs", "voided_at IS NULL")
    _make_append_only()


def _required(name: str, *type_and_constraints: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, *type_and_constraints, nullable=False, **options)


def _table(name: str, *items: Any) -> None:
    op.create_table(name, sa.Column("id", sa.Integer, primary_key=True), *items, _required("created_at", sa.DateTime))


def _pass_columns() -> list[sa.Column[Any]]:
    return [
        _required("edition_id", sa.Integer, sa.ForeignKey("editions.id")),
        _required("model_hash", sa.String, sa.ForeignKey("models.hash")),
        sa.Column("machine_id", sa.Integer, sa.ForeignKey("machines.id")),
        _required("model_name", sa.String),
    ]


def _one_pass(name: str, table: str, condition: str, *more: str) -> None:
    columns = ", ".join(["edition_id", "model_hash", "coalesce(machine_id, 0)", *more])
    op.execute(f"CREATE UNIQUE INDEX {name} ON {table} ({columns}) WHERE {condition}")


def _create_subjects() -> None:
    op.create_table("blobs", sa.Column("hash", sa.String, primary_key=True), _required("content", sa.LargeBinary))
    _table(
        "editions",
        _required("name", sa.String, unique=True),
        _required("content_hash", sa.String, sa.ForeignKey("blobs.hash")),
    )
    op.create_table(
        "answer_keys",
        sa.Column("edition_id", sa.Integer, sa.ForeignKey("editions.id"), primary_key=True),
        sa.Column("amendment", sa.Integer, primary_key=True),
        _required("key_hash", sa.String, sa.ForeignKey("blobs.hash")),
        _required("judge_versions", sa.JSON),
        sa.Column("reason", sa.LargeBinary),
        _required("created_at", sa.DateTime),
    )
    op.create_table(
        "models",
        sa.Column("hash", sa.String, primary_key=True),
        _required("weights_hash", sa.String, index=True),
        _required("settings", sa.JSON),
        _required("created_at", sa.DateTime),
    )
    op.create_table(
        "studies",
        sa.Column("edition_id", sa.Integer, sa.ForeignKey("editions.id"), primary_key=True),
        *(_required(name, sa.String, sa.ForeignKey("blobs.hash")) for name in ("protocol_hash", "lock_hash")),
        _required("created_at", sa.DateTime),
    )
    _table(
        "model_names",
        _required("name", sa.String, unique=True),
        _required("model_hash", sa.String, sa.ForeignKey("models.hash")),
        _required("source", sa.JSON),
    )
    op.create_table(
        "prices",
        sa.Column("model_hash", sa.String, sa.ForeignKey("models.hash"), primary_key=True),
        _required("stated", sa.JSON),
    )
    op.create_table(
        "machines",
        sa.Column("id", sa.Integer, primary_key=True),
        *(_required(name, sa.String) for name in ("name", "device", "device_name")),
        _required("memory_limit_mib", sa.Integer),
        sa.UniqueConstraint("name", "device", "memory_limit_mib"),
    )
    _table(
        "loads",
        _required("setup_hash", sa.String, index=True),
        *(_required(name, sa.Integer) for name in ("context_tokens", "filled_tokens")),
        sa.Column("peak_memory_mib", sa.Double),
        _required("free_mib", sa.Double),
    )


def _create_jobs() -> None:
    _table(
        "jobs",
        _required("kind", sa.String),
        *_pass_columns(),
        _required("source", sa.JSON),
        sa.Column("variation", sa.JSON),
        *(sa.Column(name, sa.String) for name in ("variation_hash", "device_key")),
        *(_required(name, sa.Integer) for name in ("priority", "failures", "interruptions")),
        _required("state", sa.String, index=True),
        _required("cancel_requested", sa.Boolean),
        sa.Column("message", sa.LargeBinary),
        sa.Column("progress", sa.JSON),
        sa.Column("run_id", sa.Integer),
        *(sa.Column(name, sa.DateTime) for name in ("started_at", "finished_at")),
        sa.CheckConstraint("state IN ('queued', 'running', 'done', 'faulted', 'cancelled')"),
    )
    _one_pass("one_job_per_official_pass", "jobs", "kind = 'official'")
    _one_pass("one_job_per_variation", "jobs", "kind <> 'official'", "variation_hash")
    op.execute("CREATE UNIQUE INDEX one_running_job_per_device ON jobs (device_key) WHERE state = 'running'")


def _create_run_tables(kind: str) -> None:
    def of_run(subject: str, *items: Any, case_is_optional: bool = False) -> None:
        _table(
            f"{kind}_{subject}",
            *(_required(name, sa.Integer) for name in ("run_id", "edition_id")),
            *(sa.Column(name, sa.String, nullable=case_is_optional) for name in ("family", "case_id")),
            sa.Column("repetition", sa.Integer, nullable=case_is_optional),
            *items,
            sa.ForeignKeyConstraint(["run_id", "edition_id"], [f"{kind}_runs.id", f"{kind}_runs.edition_id"]),
        )

    own = [] if kind == "official" else [_required("variation", sa.JSON)]
    if kind in ("probe", "diagnostic"):
        own.append(_required("official_run_id", sa.Integer, sa.ForeignKey("official_runs.id")))
    _table(
        f"{kind}_runs",
        *_pass_columns(),
        *(_required(name, sa.String) for name in ("engine", "labbench_version")),
        sa.Column("engine_build", sa.String),
        sa.Column("context_tokens", sa.Integer),
        *(_required(name, sa.JSON) for name in ("capabilities", "applied")),
        *(sa.Column(name, sa.JSON) for name in ("fit", "hardware")),
        sa.Column("voided_at", sa.DateTime),
        sa.Column("void_reason", sa.LargeBinary),
        *own,
        sa.UniqueConstraint("id", "edition_id"),
        sa.CheckConstraint("(voided_at IS NULL) = (void_reason IS NULL)"),
    )
    of_run(
        "replies",
        *(_required(name, sa.Integer) for name in ("attempt", "turn")),
        *(_required(name, sa.LargeBinary) for name in ("content", "reasoning", "finish_reason")),
        sa.Column("tool_calls", sa.JSON),
        *(sa.Column(name, sa.LargeBinary) for name in ("feedback", "cut_off", "out_of_context")),
        _required("reasoned", sa.Boolean),
        _required("reported", sa.JSON),
        *(
            sa.Column(f"{name}_tokens", sa.BigInteger)
            for name in ("prompt", "completion", "read", "timed", "draft", "draft_accepted", "yardstick")
        ),
        *(
            sa.Column(name, sa.Double)
            for name in ("read_seconds", "generation_seconds", "peak_memory_mib", "energy_joules")
        ),
        _required("wall_seconds", sa.Double),
        _required("flags", sa.String),
        sa.UniqueConstraint("run_id", "family", "case_id", "repetition", "attempt", "turn"),
    )
    of_run(
        "verdicts",
        *(_required(name, sa.Integer) for name in ("amendment", "attempt")),
        *(_required(name, sa.String) for name in ("judge_version", "outcome", "fixes")),
        *(_required(name, sa.String) for name in ("points", "max_points", "unrepaired_points")),
        _required("unrepaired_correct", sa.Boolean),
        sa.Column("detail", sa.JSON),
        _required("reason", sa.LargeBinary),
        sa.Column("stage", sa.String),
        sa.UniqueConstraint("run_id", "family", "case_id", "repetition", "amendment", "judge_version"),
        sa.ForeignKeyConstraint(["edition_id", "amendment"], ["answer_keys.edition_id", "answer_keys.amendment"]),
        sa.CheckConstraint("outcome IN ('correct', 'incorrect', 'no_delivery', 'invalid', 'out_of_context')"),
    )
    of_run(
        "effects",
        *(_required(name, sa.Integer) for name in ("attempt", "turn", "calls", "malformed_calls")),
        _required("results", sa.JSON),
        _required("tool_seconds", sa.Double),
        sa.Column("final", sa.JSON),
        sa.UniqueConstraint("run_id", "family", "case_id", "repetition", "attempt", "turn"),
    )
    said = [_required("kind", sa.String), _required("text", sa.LargeBinary)]
    of_run("notes", sa.Column("attempt", sa.Integer), *said, case_is_optional=True)
    for subject in ("replies", "verdicts", "notes"):
        op.create_index(f"{kind}_{subject}_by_run", f"{kind}_{subject}", ["run_id", "id"])


def _make_append_only() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute(
            "CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
            "RAISE integrity_constraint_violation USING MESSAGE = TG_TABLE_NAME || ' is append-only'; END $$"
        )
    counted = ("official", "study")
    evidence = (f"{kind}_{subject}" for kind in counted for subject in ("replies", "verdicts", "notes", "effects"))
    frozen = ("blobs", "editions", "answer_keys", "models", "studies", *evidence)
    for table in frozen:
        _refuse(table, "update", "UPDATE")
    for table in (*frozen, *(f"{kind}_runs" for kind in counted)):
        _refuse(table, "delete", "DELETE")
        if op.get_bind().dialect.name == "postgresql":
            op.execute(f"CREATE TRIGGER no_truncate BEFORE TRUNCATE ON {table} EXECUTE FUNCTION refuse_change()")
    # The one change that a run allows is to be voided, once.
    for kind in counted:
        _refuse(f"{kind}_runs", "update", f"UPDATE OF {_RUN_FACTS}" + ", variation" * (kind == "study"))
        _refuse(f"{kind}_runs", "unvoid", "UPDATE", "WHEN (OLD.voided_at IS NOT NULL)")


def _refuse(table: str, name: str, event: str, condition: str = "") -> None:
    if op.get_bind().dialect.name == "postgresql":
        action = "EXECUTE FUNCTION refuse_change()"
    else:
        action = f"BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END"
    op.execute(f"CREATE TRIGGER {table}_no_{name} BEFORE {event} ON {table} FOR EACH ROW {condition} {action}")
