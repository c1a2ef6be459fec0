"""Declare the tables of each kind of run, and their totals."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    String,
    Table,
    UniqueConstraint,
)

from db.columns import Exact, Moment, Parts, Typed, Verbatim
from db.facts import Applied, Fit, Hardware
from db.tables.declaring import (
    created_at,
    id_column,
    key_column,
    metadata,
    number_column,
    one_pass,
    pass_columns,
    required,
)

RunKind = Literal["official", "probe", "diagnostic", "study", "trial", "draft", "batch"]

CASE_KEY = ("family", "case_id", "repetition")
RESTARTED = "restarted"
"""The kind of note that gives an attempt up."""
UNLIKE = "timed_otherwise"
"""The flag of a reused reply whose time, energy and memory were measured under other conditions than its run's."""


def _totals(name: str, *groups_and_sums: Column[Any]) -> Table:
    types = {"kind": String, "run_id": Integer, "family": String}
    return Table(name, metadata, *(key_column(key, type_) for key, type_ in types.items()), *groups_and_sums)


# Both are kept up as evidence is stored, and counted again after any migration. See `db/totals.py`.
verdict_totals = _totals(
    "verdict_totals",
    key_column("amendment", Integer),
    *(key_column(name, String) for name in ("outcome", "stage")),
    key_column("undelivered", Verbatim),  # the reason of a `no_delivery`
    *(key_column(name, Exact) for name in ("points", "max_points", "unrepaired_points")),
    *(key_column(name, Boolean) for name in ("repaired", "unrepaired_correct")),
    required("cases", Integer),
)
reply_totals = _totals(
    "reply_totals",
    key_column("flags", String),
    key_column("lacking", String),  # the figures that these replies should have, and do not
    *(required(name, Integer) for name in ("replies", "reasoned", "reused")),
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
            id_column(),
            required("run_id", Integer),
            required("edition_id", Integer),
            *columns,
            created_at(),
            ForeignKeyConstraint(["run_id", "edition_id"], [f"{kind}_runs.id", f"{kind}_runs.edition_id"]),
        )

    def of_case(*, nullable: bool = False) -> list[Column[Any]]:
        types = {"family": String, "case_id": String, "repetition": Integer}
        return [Column(name, type_, nullable=nullable) for name, type_ in types.items()]

    runs = Table(
        f"{kind}_runs",
        metadata,
        number_column(),
        *pass_columns(),
        required("engine", String),
        Column("engine_build", String),
        Column("context_tokens", Integer),
        required("capabilities", JSON),
        required("applied", Typed(Applied)),
        Column("fit", Typed(Fit)),
        Column("hardware", Typed(Hardware)),
        required("labbench_version", String),
        created_at(),
        Column("voided_at", Moment),
        Column("void_reason", Verbatim),
        *own,
        UniqueConstraint("id", "edition_id"),
        CheckConstraint("(voided_at IS NULL) = (void_reason IS NULL)"),
    )
    replies = of_run(
        "replies",
        *of_case(),
        required("attempt", Integer),
        required("turn", Integer),
        Column("feedback", Verbatim),  # what a retry was told of the attempt before it
        required("content", Verbatim),
        required("reasoning", Verbatim),
        Column("tool_calls", JSON(none_as_null=True)),
        required("finish_reason", Verbatim),
        Column("cut_off", Verbatim),
        Column("out_of_context", Verbatim),
        required("reasoned", Boolean),
        required("reported", JSON),  # the server's usage and timings as sent
        *(Column(name, BigInteger) for name in ("prompt_tokens", "completion_tokens", "read_tokens", "timed_tokens")),
        *(Column(name, BigInteger) for name in ("draft_tokens", "draft_accepted_tokens", "yardstick_tokens")),
        *(Column(name, Double) for name in ("read_seconds", "generation_seconds", "peak_memory_mib", "energy_joules")),
        required("wall_seconds", Double),
        required("flags", String),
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
        required("amendment", Integer),
        required("judge_version", String),
        required("attempt", Integer),  # the one that it is on
        required("outcome", String),
        required("reason", Verbatim),
        Column("stage", String),
        required("fixes", String),
        required("points", Exact),
        required("max_points", Exact),
        required("unrepaired_points", Exact),
        required("unrepaired_correct", Boolean),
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
        required("kind", String),
        required("text", Verbatim),
        Index(f"{kind}_notes_by_run", "run_id", "id"),
    )
    # Apart from the reply, which is on disk before its tool calls are carried out.
    effects = of_run(
        "effects",
        *of_case(),
        *(required(name, Integer) for name in ("attempt", "turn", "calls", "malformed_calls")),
        required("results", JSON),
        required("tool_seconds", Double),
        Column("final", JSON(none_as_null=True)),
        UniqueConstraint("run_id", "family", "case_id", "repetition", "attempt", "turn"),
    )
    return RunTables(runs, replies, verdicts, notes, effects)


def _following_up() -> list[Column[Any]]:
    return [required("official_run_id", ForeignKey("official_runs.id")), required("variation", JSON)]


RUN_TABLES: dict[RunKind, RunTables] = {
    "official": _run_tables("official", one_pass("one_official_pass", "voided_at IS NULL")),
    "probe": _run_tables("probe", *_following_up()),
    "diagnostic": _run_tables("diagnostic", *_following_up()),
    "study": _run_tables("study", required("variation", JSON)),
    "trial": _run_tables("trial", required("variation", JSON)),
    "draft": _run_tables("draft", required("variation", JSON)),
    "batch": _run_tables(
        "batch", Column("official_run_id", ForeignKey("official_runs.id")), required("variation", JSON)
    ),
}
