"""Keep each run's totals by family. They change with each stored reply or verdict, so that reports sum nothing.

An amendment stores verdicts only for the cases that it touches, so its rows of `verdict_totals` are differences.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache, reduce
from operator import add
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    FromClause,
    Insert,
    Select,
    Table,
    and_,
    bindparam,
    case,
    exists,
    func,
    literal,
    select,
)

from db.tables import CASE_KEY, RESTARTED, RUN_TABLES, UNLIKE, RunKind, reply_totals, verdict_totals
from db.upserts import upsert
from judges import Tally

_WHOLE = (
    *("wall_seconds", "prompt_tokens", "completion_tokens", "read_tokens", "read_seconds", "timed_tokens"),
    *("generation_seconds", "energy_joules"),
)
# The engine leaves these two out of a reply in which nothing was drafted.
_DRAFTED = ("draft_tokens", "draft_accepted_tokens")
_OF_THE_CONDITIONS = ("read_tokens", "read_seconds", "timed_tokens", "generation_seconds", "peak_memory_mib")


@dataclass(frozen=True, slots=True)
class Measures:
    """Each is None unless every reply that should count towards it has the figure."""

    wall_seconds: float | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    read_tokens: int | None = None
    read_seconds: float | None = None
    timed_tokens: int | None = None
    generation_seconds: float | None = None
    energy_joules: float | None = None
    draft_tokens: int | None = None
    draft_accepted_tokens: int | None = None
    peak_memory_mib: float | None = None
    replies: int = 0
    reasoned: int = 0
    reused: int = 0
    """In cases."""
    flags: tuple[str, ...] = ()


@dataclass(slots=True)
class Totals:
    tally: Tally = field(default_factory=Tally)
    undelivered: Counter[str] = field(default_factory=Counter)
    """How often each reason was given for a `no_delivery`."""
    measures: Measures = field(default_factory=Measures)


def of_runs(
    connection: Connection, kind: RunKind, run_ids: Collection[int], amendment: int
) -> defaultdict[tuple[int, str], Totals]:
    """Read the totals by run id and family."""
    by_key: defaultdict[tuple[int, str], Totals] = defaultdict(Totals)

    alike = [column for column in verdict_totals.primary_key if column.name != "amendment"]
    cases = func.sum(verdict_totals.c.cases)
    summed = select(*alike, cases.label("cases")).filter_by(kind=kind).group_by(*alike).having(cases != 0)
    for row in connection.execute(
        summed.where(verdict_totals.c.run_id.in_(run_ids), verdict_totals.c.amendment <= amendment)
    ):
        totals, times = by_key[row.run_id, row.family], row.cases
        totals.tally.add(row.outcome, row.stage, row.points, row.max_points, repaired=row.repaired, times=times)
        totals.tally.add_unrepaired(row.outcome, row.unrepaired_points, is_correct=row.unrepaired_correct, times=times)
        if row.outcome == "no_delivery":
            totals.undelivered[row.undelivered] += times
    groups = defaultdict(list)
    for row in connection.execute(select(reply_totals).filter_by(kind=kind).where(reply_totals.c.run_id.in_(run_ids))):
        groups[row.run_id, row.family].append(row._asdict())
    for key, group in groups.items():
        by_key[key].measures = _added_up(group)
    verdicts, notes = RUN_TABLES[kind].verdicts, RUN_TABLES[kind].notes
    is_judged = exists().where(*(verdicts.c[name] == notes.c[name] for name in ("run_id", *CASE_KEY)))
    faults = select(*notes.c["run_id", *CASE_KEY]).filter_by(kind="fault").distinct()
    for row in connection.execute(faults.where(notes.c.run_id.in_(run_ids), notes.c.case_id.is_not(None), ~is_judged)):
        by_key[row.run_id, row.family].tally.outcomes["fault"] += 1
    return by_key


def add_replies(connection: Connection, kind: RunKind, run_id: int, first_id: int) -> None:
    connection.execute(_adding_replies(connection.dialect.name, kind), {"run": run_id, "first": first_id})


def add_verdicts(connection: Connection, kind: RunKind, run_id: int, first_id: int) -> None:
    connection.execute(_adding_verdicts(connection.dialect.name, kind), {"run": run_id, "first": first_id})


def subtract_superseded(connection: Connection, kind: RunKind, run_id: int, first_id: int) -> None:
    """Take out each verdict that one of the run's from this id on replaces."""
    connection.execute(_subtracting_verdicts(connection.dialect.name, kind), {"run": run_id, "first": first_id})


def reply_counts(connection: Connection) -> dict[str, int]:
    """Count the replies by the run's name."""
    run = reply_totals.c["kind", "run_id"]
    rows = connection.execute(select(*run, func.sum(reply_totals.c.replies).label("replies")).group_by(*run))
    return {f"{row.kind}-{row.run_id}": int(row.replies) for row in rows}


def count_again(connection: Connection, kind: RunKind, run_id: int) -> None:
    for table in (reply_totals, verdict_totals):
        connection.execute(table.delete().filter_by(kind=kind, run_id=run_id))
    add_replies(connection, kind, run_id, 0)
    add_verdicts(connection, kind, run_id, 0)
    subtract_superseded(connection, kind, run_id, 0)


def is_counted(kind: RunKind, table: Table) -> ColumnElement[bool]:
    """Select the rows of replies or effects whose attempt was not given up."""
    notes = RUN_TABLES[kind].notes
    same_attempt = (notes.c[name] == table.c[name] for name in ("run_id", *CASE_KEY, "attempt"))
    return ~exists().where(notes.c.kind == RESTARTED, *same_attempt)


def stands_at(verdicts: FromClause, amendment: Any) -> ColumnElement[bool]:
    """Select the verdicts that are their case's latest, up to this amendment."""
    later = verdicts.alias()
    same_case = (later.c[name] == verdicts.c[name] for name in ("run_id", *CASE_KEY))
    superseding = exists().where(*same_case, later.c.amendment > verdicts.c.amendment, later.c.amendment <= amendment)
    return and_(verdicts.c.amendment <= amendment, ~superseding.correlate_except(later))


@cache
def _adding_verdicts(dialect: str, kind: RunKind) -> Insert:
    verdicts = RUN_TABLES[kind].verdicts
    return _adding(dialect, kind, verdict_totals, verdicts, _counted(verdicts, verdicts.c.amendment, 1))


@cache
def _subtracting_verdicts(dialect: str, kind: RunKind) -> Insert:
    verdicts = RUN_TABLES[kind].verdicts
    old = verdicts.alias()
    same_case = (old.c[name] == verdicts.c[name] for name in ("run_id", *CASE_KEY))
    rows = _counted(old, verdicts.c.amendment, -1).where(*same_case, stands_at(old, verdicts.c.amendment - 1))
    return _adding(dialect, kind, verdict_totals, verdicts, rows)


def _counted(verdicts: FromClause, amendment: ColumnElement[int], times: int) -> Select[*tuple[Any, ...]]:
    return select(
        amendment,
        *verdicts.c["outcome", "points", "max_points", "unrepaired_points", "unrepaired_correct"],
        func.coalesce(verdicts.c.stage, "").label("stage"),
        case((verdicts.c.outcome == "no_delivery", verdicts.c.reason), else_=b"").label("undelivered"),
        (verdicts.c.fixes != "").label("repaired"),
        literal(times).label("cases"),
    )


@cache
def _adding_replies(dialect: str, kind: RunKind) -> Insert:
    replies = RUN_TABLES[kind].replies
    lacking = reduce(add, (case((replies.c[name].is_(None), f"{name} "), else_="") for name in _WHOLE))
    rows = select(
        *replies.c["flags", "peak_memory_mib", *_WHOLE, *_DRAFTED],
        # A prompt that was refused has no figures, and needs none.
        case((replies.c.out_of_context.is_(None) & (replies.c.finish_reason != "refused"), lacking), else_="").label(
            "lacking"
        ),
        case((replies.c.reused_from.is_not(None) & (replies.c.turn == 0), 1), else_=0).label("reused"),
        case((replies.c.reasoned, 1), else_=0).label("reasoned"),
        literal(1).label("replies"),
    )
    return _adding(dialect, kind, reply_totals, replies, rows.where(is_counted(kind, replies)))


def _adding(dialect: str, kind: RunKind, totals: Table, evidence: Table, rows: Any) -> Insert:
    """Group the run's rows from the id `first` on by the totals' key, and add each group to its total."""
    rows = rows.add_columns(literal(kind).label("kind"), *evidence.c["run_id", "family"])
    new = rows.where(evidence.c.run_id == bindparam("run"), evidence.c.id >= bindparam("first")).subquery()
    keys, sums = totals.primary_key.columns.keys(), [column.name for column in totals.c if not column.primary_key]
    summed = ((func.max if name == "peak_memory_mib" else func.sum)(new.c[name]) for name in sums)
    insert = upsert(dialect, totals).from_select([*keys, *sums], select(*new.c[*keys], *summed).group_by(*new.c[*keys]))

    def joined(old: Any, more: Any) -> Any:
        both = case((old > more, old), else_=more) if old.name == "peak_memory_mib" else old + more
        return func.coalesce(both, old, more)

    changes = {name: joined(totals.c[name], insert.excluded[name]) for name in sums}
    return insert.on_conflict_do_update(index_elements=keys, set_=changes)


def _added_up(groups: Sequence[dict[str, Any]]) -> Measures:
    alike = [group for group in groups if UNLIKE not in group["flags"].split()]

    def known(name: str) -> list[Any]:
        return [group[name] for group in (alike if name in _OF_THE_CONDITIONS else groups) if group[name] is not None]

    usable = {*_WHOLE, *_DRAFTED, "replies", "reasoned", "reused"} - {*" ".join(known("lacking")).split()}
    # A speed holds for a part of the replies, and a sum does not.
    usable -= {"wall_seconds", "energy_joules"} if len(alike) < len(groups) else set()
    return Measures(
        **{name: sum(figures) for name in usable if (figures := known(name))},
        peak_memory_mib=max(known("peak_memory_mib"), default=None),
        flags=tuple(sorted({*" ".join(known("flags")).split()})),
    )
