"""Store and read runs and their evidence. The kinds share this code and nothing else."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Literal, NamedTuple, cast

from sqlalchemy import ColumnElement, Connection, Row, Select, String, Table, and_, case, exists, func, literal, select

from db import machines, totals
from db.cache import cached
from db.columns import now
from db.facts import Facts
from db.machines import Machine
from db.tables import RESTARTED, RUN_TABLES, RunKind, RunTables, models
from db.tables import machines as machines_table
from db.totals import stands_at
from judges import Part

_FEW = 1000  # well within the number of values that a statement may have


class Slot(NamedTuple):
    """A slot is one case in one run."""

    family: str
    case_id: str
    repetition: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Run(Facts):
    id: int
    edition_id: int
    model_hash: str
    machine_id: int | None
    model_name: str
    labbench_version: str
    created_at: datetime
    void_reason: str | None
    kind: RunKind
    machine: Machine | None
    official_run_id: int | None = None
    variation: dict[str, Any] | None = None

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.id}"

    @property
    def tables(self) -> RunTables:
        return RUN_TABLES[self.kind]


def add(connection: Connection, kind: RunKind, facts: Facts, **values: Any) -> Run:
    table = RUN_TABLES[kind].runs
    values |= {field.name: getattr(facts, field.name) for field in fields(Facts)}
    run_id = connection.execute(table.insert().returning(table.c.id), values).scalar_one()
    return _run(kind, connection.execute(_select(kind).where(table.c.id == run_id)).one())


def named(connection: Connection, name: str) -> Run | None:
    match = re.fullmatch(rf"({'|'.join(RUN_TABLES)})-([0-9]{{1,9}})", name)
    if match is None:
        return None
    kind = cast(RunKind, match[1])
    row = connection.execute(_select(kind).where(RUN_TABLES[kind].runs.c.id == int(match[2]))).first()
    return _run(kind, row) if row else None


def official(connection: Connection, run_id: int | None) -> Run:
    """Read an official run that is known to exist."""
    return _run(
        "official", connection.execute(_select("official").where(RUN_TABLES["official"].runs.c.id == run_id)).one()
    )


def official_of(connection: Connection, run: Run) -> Run:
    """Read the run that a probe or a diagnostic follows up."""
    return official(connection, run.official_run_id)


def listed(
    connection: Connection, kind: RunKind, *, edition_id: int | None = None, after: int = 0, limit: int | None = None
) -> list[Run]:
    """List the runs of this kind, void ones too."""
    table = RUN_TABLES[kind].runs
    query = _select(kind).where(table.c.id > after).order_by(table.c.id).limit(limit)
    if edition_id is not None:
        query = query.where(table.c.edition_id == edition_id)
    return [_run(kind, row) for row in connection.execute(query)]


def of_editions(connection: Connection, edition_ids: Collection[int]) -> list[Run]:
    """List the runs of every kind, void ones too, edition by edition."""
    listed = [
        _run(kind, row)
        for kind, tables in RUN_TABLES.items()
        for row in connection.execute(
            _select(kind).where(tables.runs.c.edition_id.in_(edition_ids)).order_by(tables.runs.c.id)
        )
    ]
    return sorted(listed, key=lambda run: run.edition_id)


def void(connection: Connection, run: Run, reason: str) -> None:
    table = run.tables.runs
    connection.execute(table.update().where(table.c.id == run.id).values(voided_at=now(), void_reason=reason))


def add_reply(connection: Connection, run: Run, slot: Slot, values: Mapping[str, Any]) -> None:
    insert = run.tables.replies.insert().returning(run.tables.replies.c.id)
    reply_id = connection.execute(insert, {**_keys(run, slot), **values}).scalar_one()
    totals.add_replies(connection, run.kind, run.id, reply_id)


def add_replies(connection: Connection, run: Run, by_slot: Mapping[Slot, Mapping[str, Any]]) -> None:
    if by_slot:
        rows = [{**values, **_keys(run, slot)} for slot, values in by_slot.items()]
        ids = connection.scalars(run.tables.replies.insert().returning(run.tables.replies.c.id), rows)
        totals.add_replies(connection, run.kind, run.id, min(ids))


def add_verdicts(connection: Connection, run: Run, by_slot: Mapping[Slot, Mapping[str, Any]]) -> None:
    if by_slot:
        rows = [{**values, **_keys(run, slot)} for slot, values in by_slot.items()]
        ids = connection.scalars(run.tables.verdicts.insert().returning(run.tables.verdicts.c.id), rows)
        totals.add_verdicts(connection, run.kind, run.id, first := min(ids))
        if any(row["amendment"] for row in rows):
            totals.subtract_superseded(connection, run.kind, run.id, first)


def add_effects(connection: Connection, run: Run, slot: Slot, values: Mapping[str, Any]) -> None:
    connection.execute(run.tables.effects.insert(), {**_keys(run, slot), **values})


def copy_evidence(
    connection: Connection,
    source: Run,
    target: Run,
    subjects: Iterable[Literal["replies", "effects", "notes", "verdicts"]],
    is_wanted: Callable[[Table], ColumnElement[bool]],
) -> None:
    """Copy the wanted rows of each table. Of the notes, only those that give an attempt up are copied."""
    for subject in subjects:
        old, new = getattr(source.tables, subject), getattr(target.tables, subject)
        names = [column.name for column in old.c if column.name not in ("id", "run_id")]
        rows = select(literal(target.id), *old.c[*names]).where(old.c.run_id == source.id, is_wanted(old))
        if subject == "notes":
            rows = rows.where(old.c.kind == RESTARTED)
        connection.execute(new.insert().from_select(["run_id", *names], rows.order_by(old.c.id)))
    totals.count_again(connection, target.kind, target.id)


def copy_for_retries(
    connection: Connection, source: Run, target: Run, families: Collection[str], amendment: int
) -> None:
    """Copy these families' replies, and the verdicts of the cases that need no retry."""

    def is_correct(table: Table) -> ColumnElement[bool]:
        return table.c.family.in_(families) & stands_at(table, amendment) & (table.c.outcome == "correct")

    copy_evidence(
        connection, source, target, ("replies", "effects", "notes"), lambda table: table.c.family.in_(families)
    )
    copy_evidence(connection, source, target, ("verdicts",), is_correct)


def add_note(
    connection: Connection, run: Run, kind: str, text: str, slot: Slot | None = None, attempt: int | None = None
) -> None:
    connection.execute(run.tables.notes.insert(), {**_keys(run, slot), "kind": kind, "text": text, "attempt": attempt})
    if kind == RESTARTED:
        totals.count_again(connection, run.kind, run.id)


def replies(connection: Connection, run: Run, slot: Slot) -> list[Row[Any]]:
    """Read each reply with the columns of its effects, which are null if it has none."""
    table, effects = run.tables.replies, run.tables.effects
    same_turn = [effects.c[name] == table.c[name] for name in ("run_id", *Slot._fields, "attempt", "turn")]
    query = (
        select(table, *effects.c["results", "malformed_calls", "tool_seconds", "final"])
        .outerjoin_from(table, effects, and_(*same_turn))
        .where(table.c.run_id == run.id, *(table.c[name] == value for name, value in slot._asdict().items()))
    )
    return list(connection.execute(query.order_by(table.c.attempt, table.c.turn)))


def totals_of(connection: Connection, run: Run, amendment: int) -> defaultdict[str, totals.Totals]:
    """Read the run's totals by family."""
    stored = totals.of_runs(connection, run.kind, [run.id], amendment)
    return defaultdict(totals.Totals, {family: summed for (_, family), summed in stored.items()})


def reply_figures(connection: Connection, run: Run, family: str) -> list[Row[Any]]:
    """Read a family's replies without their text, and without those of attempts that were given up."""
    table = run.tables.replies
    columns = (column for column in table.c if column.name not in ("content", "reasoning", "tool_calls", "sent"))
    query = select(*columns).filter_by(run_id=run.id, family=family).where(totals.is_counted(run.kind, table))
    return list(connection.execute(query.order_by(table.c.id)))


def lost_with_flag(connection: Connection, run: Run, amendment: int, family: str, flag: str) -> list[tuple[str, str]]:
    """Give the outcome and reason of each case that is not correct, and of which a reply has this flag."""
    verdicts, replies = run.tables.verdicts, run.tables.replies
    same_attempt = (replies.c[name] == verdicts.c[name] for name in ("run_id", *Slot._fields, "attempt"))
    flagged = exists().where(*same_attempt, replies.c.flags.contains(flag))
    query = select(*verdicts.c["outcome", "reason"]).filter_by(run_id=run.id, family=family)
    lost = connection.execute(query.where(verdicts.c.outcome != "correct", flagged, stands_at(verdicts, amendment)))
    return [(row.outcome, row.reason) for row in lost]


def rated_verdicts(
    connection: Connection, run: Run, amendment: int, family: str, *, with_all_parts: bool
) -> Sequence[Row[*tuple[Any, ...]]]:
    """Read each verdict with its first reply's confidence. A correct one has no parts, unless they are wanted."""
    verdicts, replies = run.tables.verdicts, run.tables.replies
    same_attempt = (replies.c[name] == verdicts.c[name] for name in ("run_id", *Slot._fields, "attempt"))
    parts = verdicts.c.parts if with_all_parts else case((verdicts.c.outcome != "correct", verdicts.c.parts))
    query = select(*verdicts.c["case_id", "repetition", "outcome", "points", "max_points"], replies.c.confidence)
    query = query.add_columns(parts.label("parts")).join_from(
        verdicts, replies, and_(*same_attempt, replies.c.turn == 0)
    )
    query = query.where(verdicts.c.run_id == run.id, verdicts.c.family == family, stands_at(verdicts, amendment))
    return connection.execute(query.order_by(verdicts.c.id)).all()


def parts(connection: Connection, run: Run, amendment: int, slot: Slot) -> Sequence[Part] | None:
    table = run.tables.verdicts
    query = select(table.c.parts).filter_by(run_id=run.id, **slot._asdict()).where(stands_at(table, amendment))
    stored: Sequence[Part] | None = connection.scalar(query)
    return stored


def tool_use(connection: Connection, run: Run, family: str) -> dict[str, Any]:
    effects, notes = run.tables.effects, run.tables.notes
    sums = {"tool_calls": "calls", "malformed_calls": "malformed_calls", "tool_seconds": "tool_seconds"}
    query = select(
        func.count().label("turns"),
        *(func.coalesce(func.sum(effects.c[column]), 0).label(name) for name, column in sums.items()),
    ).where(effects.c.run_id == run.id, effects.c.family == family, totals.is_counted(run.kind, effects))
    restarted = select(notes.c.case_id, notes.c.repetition).filter_by(run_id=run.id, family=family, kind=RESTARTED)
    return connection.execute(query).one()._asdict() | {
        "restarted_cases": len(connection.execute(restarted.distinct()).all())
    }


def details(connection: Connection, run: Run, amendment: int, family: str) -> list[dict[str, Any]]:
    verdicts = run.tables.verdicts
    query = select(verdicts.c.detail).filter_by(run_id=run.id, family=family)
    return list(connection.scalars(query.where(verdicts.c.detail.is_not(None), stands_at(verdicts, amendment))))


def replies_that_differ(connection: Connection, run: Run, earlier: Run) -> dict[str, list[str]]:
    """Among the replies that both runs have, find those that differ, and give their cases' ids by family."""

    def find() -> dict[str, list[str]]:
        ours, theirs = run.tables.replies.alias(), earlier.tables.replies.alias()
        same_place = [ours.c[name] == theirs.c[name] for name in (*Slot._fields, "attempt", "turn")]
        differs = ours.c.content != theirs.c.content
        query = select(*ours.c["family", "case_id", "tool_calls"], theirs.c.tool_calls, differs)
        query = query.where(ours.c.run_id == run.id, theirs.c.run_id == earlier.id, *same_place)
        by_family = defaultdict(list)
        for family, case_id, *calls, has_other_text in connection.execute(
            query.where(differs | ours.c.tool_calls.is_not(None) | theirs.c.tool_calls.is_not(None)).order_by(ours.c.id)
        ):
            # A call's id is drawn at random.
            now, before = ([(call["name"], call["arguments"]) for call in of_a_reply or ()] for of_a_reply in calls)
            if has_other_text or now != before:
                by_family[family].append(case_id)
        return dict(by_family)

    # Replies are only ever added, so a run's last one stands for all before it.
    states = [(compared.name, compared.created_at, _last_reply_id(connection, compared)) for compared in (run, earlier)]
    return cached(connection, "figures", ("differing", *states), find)


def answered_as(connection: Connection, run: Run) -> str | None:
    """Find the name that the server gave its model in the run's replies."""
    table = run.tables.replies
    latest = select(table.c.reported).filter_by(run_id=run.id).order_by(table.c.id.desc()).limit(20)
    return next((metadata["model"] for metadata in connection.scalars(latest) if "model" in metadata), None)


def answered_otherwise(connection: Connection, run: Run) -> str | None:
    """Find the name that an endpoint gave its model, if that is not the one that it was asked for."""
    if run.engine != "endpoint":
        return None
    settings = connection.execute(select(models.c.settings).filter_by(hash=run.model_hash)).scalar_one()
    name = answered_as(connection, run)
    return None if name == settings.get("served_name") else name


def replied_slots(connection: Connection, run: Run) -> set[Slot]:
    table = run.tables.replies
    return {Slot(*row) for row in connection.execute(select(*table.c[*Slot._fields]).filter_by(run_id=run.id))}


def first_replies(connection: Connection, run: Run, family: str, case_ids: Collection[str]) -> dict[str, Row[Any]]:
    """Read the one reply that each of these cases has, by the case's id."""
    table = run.tables.replies
    query = select(table).filter_by(run_id=run.id, family=family).where(table.c.case_id.in_(case_ids))
    return {row.case_id: row for row in connection.execute(query)}


def count_replies(connection: Connection, run: Run) -> int:
    return connection.execute(select(func.count()).where(run.tables.replies.c.run_id == run.id)).scalar_one()


def verdicts(
    connection: Connection, run: Run, amendment: int, among: Collection[Slot] | None = None
) -> dict[Slot, Row[Any]]:
    """Read those that stand at this amendment, without their parts, in the order in which they were first judged.

    With `among`, give at least those of these slots, in any order.
    """
    table, hidden = run.tables.verdicts, ("id", "run_id", "edition_id", "created_at", "parts")
    columns = (
        literal(amendment).label(name) if name == "amendment" else column
        for name, column in table.c.items()
        if name not in hidden
    )
    query = select(*columns).where(table.c.run_id == run.id)
    if among is None or len(among) > _FEW:
        # A later verdict takes the place of an earlier one in the dictionary.
        query = query.where(table.c.amendment <= amendment).order_by(table.c.id)
    else:
        query = query.where(table.c.family.in_({slot.family for slot in among}), stands_at(table, amendment))
        query = query.where(table.c.case_id.in_({slot.case_id for slot in among}))
    return {Slot(row.family, row.case_id, row.repetition): row for row in connection.execute(query)}


def outcomes(
    connection: Connection, official: Collection[Run], amendment: int, family: str, case_ids: Collection[str]
) -> dict[Slot, dict[int, str]]:
    """Read each case's outcomes by run id."""
    table = RUN_TABLES["official"].verdicts
    # Not a row for each verdict: beside other threads, fetching a row costs far more than its worth.
    alike = (table.c.case_id, table.c.repetition, table.c.outcome)
    query = select(*alike, func.aggregate_strings(table.c.run_id.cast(String), " ")).group_by(*alike)
    query = query.where(table.c.family == family, stands_at(table, amendment))
    query = query.where(table.c.run_id.in_([run.id for run in official]), table.c.case_id.in_(case_ids))
    by_slot: dict[Slot, dict[int, str]] = {}
    for case_id, repetition, outcome, run_ids in connection.execute(query):
        of_the_case = by_slot.setdefault(Slot(family, case_id, repetition), {})
        of_the_case |= dict.fromkeys(map(int, run_ids.split()), outcome)
    return by_slot


def verdicts_before(connection: Connection, run: Run, slot: Slot, amendment: int) -> dict[int, Row[Any]]:
    """Give the case's verdict as it stood at each earlier amendment, since it was first judged."""
    table = run.tables.verdicts
    query = select(*table.c["amendment", "outcome", "reason"]).filter_by(run_id=run.id, **slot._asdict())
    rows = connection.execute(query.order_by(table.c.amendment))
    return {number: row for row in rows for number in range(row.amendment, amendment)}


def notes(connection: Connection, run: Run) -> list[Row[Any]]:
    table = run.tables.notes
    return list(connection.execute(select(table).filter_by(run_id=run.id).order_by(table.c.id)))


def faults(connection: Connection, run: Run) -> dict[Slot, str]:
    """Give each case's last fault, even if it got a verdict later. The case that faulted longest ago comes first."""
    by_slot: dict[Slot, str] = {}
    for note in notes(connection, run):
        if note.kind == "fault" and note.case_id is not None:
            slot = Slot(note.family, note.case_id, note.repetition)
            by_slot.pop(slot, None)
            by_slot[slot] = note.text
    return by_slot


def _last_reply_id(connection: Connection, run: Run) -> int | None:
    last_id: int | None = connection.scalar(select(func.max(run.tables.replies.c.id)).filter_by(run_id=run.id))
    return last_id


def _keys(run: Run, slot: Slot | None) -> dict[str, Any]:
    return {"run_id": run.id, "edition_id": run.edition_id, **(slot._asdict() if slot else {})}


def _select(kind: RunKind) -> Select[Any]:
    return select(RUN_TABLES[kind].runs, *machines.COLUMNS).outerjoin(machines_table)


def _run(kind: RunKind, row: Row[Any]) -> Run:
    values = {field.name: getattr(row, field.name) for field in fields(Run) if field.name in row._fields}
    return Run(**values, kind=kind, machine=machines.from_row(row))
