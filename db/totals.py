"""Sums over a run's evidence, by family. The database adds them up, so a report never loads a reply."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import Connection, Row, bindparam, case, exists, func, select

from db.memory import remembered
from db.runs import RESTARTED, Run, Slot, of_counted_attempts
from db.summing import Query, last_row, partial_sums
from db.tables import RunTables
from judges import Tally

_WHOLE = (
    *("wall_seconds", "prompt_tokens", "completion_tokens", "read_tokens", "read_seconds", "timed_tokens"),
    *("generation_seconds", "energy_joules"),
)
# The engine leaves these two out of a reply in which nothing was drafted.
_DRAFTED = ("draft_tokens", "draft_accepted_tokens")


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
    reasoned: int = 0
    flags: tuple[str, ...] = ()


def tallies(connection: Connection, run: Run, amendment: int) -> defaultdict[str, Tally]:
    verdicts = run.tables.verdicts

    def query() -> Query:
        groups = verdicts.c[
            "family", "outcome", "stage", "points", "max_points", "fixes", "unrepaired_points", "unrepaired_correct"
        ]
        counted = select(*groups, func.count().label("times"))
        return counted.filter_by(run_id=run.id, amendment=amendment).group_by(*groups)

    found: defaultdict[str, Tally] = defaultdict(Tally)
    for row in partial_sums(connection, run, verdicts, ("tallies", amendment), query):
        tally = found[row.family]
        tally.add(row.outcome, row.stage, row.points, row.max_points, repaired=bool(row.fixes), times=row.times)
        tally.add_unrepaired(row.outcome, row.unrepaired_points, is_correct=row.unrepaired_correct, times=row.times)
    for slot in connection.execute(_faulted(run.tables), {"run": run.id}):
        found[slot.family].outcomes["fault"] += 1
    return found


def undelivered(connection: Connection, run: Run, amendment: int) -> defaultdict[str, Counter[str]]:
    """By family, how often each reason was given for a `no_delivery`."""
    verdicts = run.tables.verdicts

    def query() -> Query:
        groups = verdicts.c["family", "reason"]
        counted = select(*groups, func.count().label("times"))
        return counted.filter_by(run_id=run.id, amendment=amendment, outcome="no_delivery").group_by(*groups)

    found: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row in partial_sums(connection, run, verdicts, ("undelivered", amendment), query):
        found[row.family][row.reason] += row.times
    return found


def lost_with_flag(connection: Connection, run: Run, amendment: int, family: str, flag: str) -> list[tuple[str, str]]:
    """The outcome and reason of each case that is not correct, and of which a reply has this flag."""
    verdicts, replies = run.tables.verdicts, run.tables.replies
    same_attempt = (replies.c[name] == verdicts.c[name] for name in ("run_id", *Slot._fields, "attempt"))
    flagged = exists().where(*same_attempt, replies.c.flags.contains(flag))
    query = select(*verdicts.c["outcome", "reason"]).filter_by(run_id=run.id, amendment=amendment, family=family)
    return [
        (row.outcome, row.reason) for row in connection.execute(query.where(verdicts.c.outcome != "correct", flagged))
    ]


def tool_use(connection: Connection, run: Run, family: str) -> dict[str, Any]:
    effects, notes = run.tables.effects, run.tables.notes
    sums = {"tool_calls": "calls", "malformed_calls": "malformed_calls", "tool_seconds": "tool_seconds"}
    query = select(
        func.count().label("turns"),
        *(func.coalesce(func.sum(effects.c[column]), 0).label(name) for name, column in sums.items()),
    )
    found = connection.execute(query.where(of_counted_attempts(run, effects), effects.c.family == family)).one()
    restarted = select(notes.c.case_id, notes.c.repetition).filter_by(run_id=run.id, family=family, kind=RESTARTED)
    return found._asdict() | {"restarted_cases": len(connection.execute(restarted.distinct()).all())}


def details(connection: Connection, run: Run, amendment: int, family: str) -> list[dict[str, Any]]:
    verdicts = run.tables.verdicts
    query = select(verdicts.c.detail).filter_by(run_id=run.id, amendment=amendment, family=family)
    return list(connection.scalars(query.where(verdicts.c.detail.is_not(None))))


def replies_that_differ(connection: Connection, run: Run, earlier: Run) -> Counter[str]:
    """By family, among the replies that both runs have."""

    def count() -> dict[str, int]:
        ours, theirs = run.tables.replies.alias(), earlier.tables.replies.alias()
        same_place = [ours.c[name] == theirs.c[name] for name in (*Slot._fields, "attempt", "turn")]
        query = select(ours.c.family, func.count()).where(ours.c.run_id == run.id, theirs.c.run_id == earlier.id)
        query = query.where(*same_place, ours.c.content != theirs.c.content).group_by(ours.c.family)
        return dict(connection.execute(query).all())

    states = [(each.name, last_row(connection, each, each.tables.replies)) for each in (run, earlier)]
    return Counter(remembered(connection, "sums", ("differing", *states), count))


def measures(connection: Connection, run: Run) -> defaultdict[str, Measures]:
    replies = run.tables.replies

    def query() -> Query:
        # A prompt that was refused as too long has no figures, and needs none.
        lacks = {name: replies.c[name].is_(None) & replies.c.out_of_context.is_(None) for name in _WHOLE}
        sums = select(
            replies.c.family,
            *(func.sum(column).cast(column.type).label(column.name) for column in replies.c[*_WHOLE, *_DRAFTED]),
            *(func.count(case((lacking, 1))).label(f"without_{name}") for name, lacking in lacks.items()),
            func.max(replies.c.peak_memory_mib).label("peak_memory_mib"),
            func.count(case((replies.c.reasoned, 1))).label("reasoned"),
        )
        # Grouped by the family alone, SQLite would walk the whole run in that order to sum its newest rows.
        return sums.where(of_counted_attempts(run, replies)).group_by(replies.c.family, replies.c.reasoned)

    def flagged() -> Query:
        return select(*replies.c["family", "flags"]).filter_by(run_id=run.id).distinct()

    flags: defaultdict[str, set[str]] = defaultdict(set)
    for row in partial_sums(connection, run, replies, "flags", flagged):
        flags[row.family].update(row.flags.split())
    # A restart takes earlier replies out of the sums.
    restarts = tuple(connection.execute(_restarts(run.tables), {"run": run.id}).one())
    parts: defaultdict[str, list[Row[Any]]] = defaultdict(list)
    for row in partial_sums(connection, run, replies, ("measures", restarts), query):
        parts[row.family].append(row)
    return defaultdict(Measures, {family: _added_up(rows, flags[family]) for family, rows in parts.items()})


def _added_up(parts: Sequence[Row[Any]], flags: set[str]) -> Measures:
    def known(name: str) -> list[Any]:
        return [figure for part in parts if (figure := getattr(part, name)) is not None]

    usable = [*(name for name in _WHOLE if not any(known(f"without_{name}"))), *_DRAFTED, "reasoned"]
    sums = {name: sum(figures) for name in usable if (figures := known(name))}
    return Measures(**sums, peak_memory_mib=max(known("peak_memory_mib"), default=None), flags=tuple(sorted(flags)))


@cache
def _faulted(tables: RunTables) -> Query:
    """The cases with a fault and no verdict."""
    verdicts, notes = tables.verdicts, tables.notes
    judged = exists().where(*(verdicts.c[name] == notes.c[name] for name in ("run_id", *Slot._fields)))
    faults = select(*notes.c[*Slot._fields]).filter_by(run_id=bindparam("run"), kind="fault")
    return faults.where(~judged, notes.c.case_id.is_not(None)).distinct()


@cache
def _restarts(tables: RunTables) -> Query:
    notes = tables.notes
    latest = select(func.count(), func.max(notes.c.created_at))
    return latest.where(notes.c.run_id == bindparam("run"), notes.c.kind == RESTARTED)
