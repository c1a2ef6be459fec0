"""Sums over a run's evidence, by family. The database adds them up, so a report never loads a reply."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, case, exists, func, select

from db.runs import RESTARTED, Run, Slot, of_counted_attempts
from judges import Tally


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
    verdicts, notes = run.tables.verdicts, run.tables.notes
    found: defaultdict[str, Tally] = defaultdict(Tally)
    groups = verdicts.c[
        "family", "outcome", "stage", "points", "max_points", "fixes", "unrepaired_points", "unrepaired_correct"
    ]
    query: Select[*tuple[Any, ...]] = (
        select(*groups, func.count().label("times")).filter_by(run_id=run.id, amendment=amendment).group_by(*groups)
    )
    for row in connection.execute(query):
        tally = found[row.family]
        tally.add(row.outcome, row.stage, row.points, row.max_points, repaired=bool(row.fixes), times=row.times)
        tally.add_unrepaired(row.outcome, row.unrepaired_points, is_correct=row.unrepaired_correct, times=row.times)
    judged = exists().where(*(verdicts.c[name] == notes.c[name] for name in ("run_id", *Slot._fields)))
    faulted = select(*notes.c[*Slot._fields]).filter_by(run_id=run.id, kind="fault").where(~judged).distinct()
    for slot in connection.execute(faulted.where(notes.c.case_id.is_not(None))):
        found[slot.family].outcomes["fault"] += 1
    return found


def undelivered(connection: Connection, run: Run, amendment: int) -> defaultdict[str, Counter[str]]:
    """By family, how often each reason was given for a `no_delivery`."""
    groups = run.tables.verdicts.c["family", "reason"]
    query = select(*groups, func.count()).filter_by(run_id=run.id, amendment=amendment, outcome="no_delivery")
    found: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row in connection.execute(query.group_by(*groups)):
        found[row.family][row.reason] = row[-1]
    return found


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
    ours, theirs = run.tables.replies.alias(), earlier.tables.replies.alias()
    same_place = [ours.c[name] == theirs.c[name] for name in (*Slot._fields, "attempt", "turn")]
    query = (
        select(ours.c.family, func.count())
        .where(ours.c.run_id == run.id, theirs.c.run_id == earlier.id, *same_place, ours.c.content != theirs.c.content)
        .group_by(ours.c.family)
    )
    return Counter(dict(connection.execute(query).all()))


def measures(connection: Connection, run: Run) -> defaultdict[str, Measures]:
    replies = run.tables.replies

    def whole_sum(name: str) -> ColumnElement[Any]:
        # A prompt that was refused as too long has no figures, and needs none.
        missing = func.sum(case((replies.c[name].is_(None) & replies.c.out_of_context.is_(None), 1), else_=0))
        return case((missing == 0, func.sum(replies.c[name]))).cast(replies.c[name].type).label(name)

    sums = ("wall_seconds", "prompt_tokens", "completion_tokens", "read_tokens", "read_seconds", "timed_tokens")
    query = select(
        replies.c.family,
        *map(whole_sum, (*sums, "generation_seconds", "energy_joules")),
        # The engine leaves these two out of a reply in which nothing was drafted.
        *(
            func.sum(column).cast(column.type).label(column.name)
            for column in replies.c["draft_tokens", "draft_accepted_tokens"]
        ),
        func.max(replies.c.peak_memory_mib).label("peak_memory_mib"),
        func.sum(case((replies.c.reasoned, 1), else_=0)).label("reasoned"),
    )
    flags: defaultdict[str, set[str]] = defaultdict(set)
    for family, flagged in connection.execute(
        select(*replies.c["family", "flags"]).filter_by(run_id=run.id).distinct()
    ):
        flags[family].update(flagged.split())
    found: defaultdict[str, Measures] = defaultdict(Measures)
    for row in connection.execute(query.where(of_counted_attempts(run, replies)).group_by(replies.c.family)).mappings():
        figures = {name: value for name, value in row.items() if name != "family"}
        found[row["family"]] = Measures(**figures, flags=tuple(sorted(flags[row["family"]])))
    return found
