"""Store and read the records without content that forgetting leaves, so that forgetting earns no promise."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, and_, bindparam, func, select

from db import models
from db.runs import Run
from db.tables import (
    CASE_KEY,
    RUN_TABLES,
    forgettings,
    forgotten_batches,
    forgotten_looks,
    forgotten_repeats,
    forgotten_replies,
    forgotten_runs,
)
from editions import Edition
from families import Terms

_REPLIES, _VERDICTS = RUN_TABLES["official"].replies, RUN_TABLES["official"].verdicts


@dataclass(frozen=True, slots=True)
class Forgetting:
    id: int
    kind: str
    name: str
    needed_models: list[str]
    """The hashes of the models that quote it, and stayed because another edition uses them."""
    leftovers: dict[str, list[str]] | None
    """What is still to be removed from the home folder. None once that is done and the database is scrubbed."""
    created_at: datetime

    @property
    def sentence(self) -> str:
        return f"The {self.kind} {self.name} was forgotten on {self.created_at:%Y-%m-%d}."


@dataclass(frozen=True, slots=True, kw_only=True)
class ForgottenBatch:
    """This is what audits need of a batch in which people have answered items."""

    id: int
    name: str
    run: str
    content_hash: str
    """Of the run's edition."""
    family: str
    other_tasks: list[str]
    """The names of the families that asked something else of the same cases."""
    were_wrong: list[bool]
    """One for each audited item that would have been automatic, in the order in which they are tested."""
    bound: float
    sampled: int
    unanswered: int
    overturned: int
    reviewed: int
    answered: frozenset[bytes]
    """The fingerprints of the items that a person has answered."""
    created_at: datetime


class RunFamily(NamedTuple):
    """This names one family in one official run, which may have been forgotten."""

    run_id: int
    family: str


class ForgottenRepeats(NamedTuple):
    """This is what the rules on drift need of one family in one official run."""

    sources: list[RunFamily]
    """Those whose replies it reused, directly or through another."""
    nights: list[dict[str, Any]]
    """Its latest dated repeats that are forgotten, as `labbench/reports/repeats.py` describes them."""


def add(
    connection: Connection, kind: str, name: str, needed_models: list[str], leftovers: dict[str, list[str]]
) -> None:
    values = {"kind": kind, "name": name, "needed_models": needed_models, "leftovers": leftovers}
    connection.execute(forgettings.insert(), values)


def listed(connection: Connection) -> list[Forgetting]:
    """List them oldest first."""
    return [Forgetting(*row) for row in connection.execute(select(forgettings).order_by(forgettings.c.id))]


def named(connection: Connection, name: str) -> list[Forgetting]:
    """A name can be used and forgotten again."""
    return [past for past in listed(connection) if past.name == name]


def count(connection: Connection) -> int:
    return connection.execute(select(func.count()).select_from(forgettings)).scalar_one()


def mark_finished(connection: Connection, ids: Collection[int]) -> None:
    connection.execute(forgettings.update().where(forgettings.c.id.in_(ids)).values(leftovers=None))


def add_run(connection: Connection, run: Run, edition: Edition, drafted: frozenset[bytes] | None) -> None:
    values = {
        "kind": run.kind,
        "run_id": run.id,
        "edition_id": edition.id,
        "edition_name": edition.name,
        "content_hash": edition.content_hash,
        "model_hash": run.model_hash,
        "weights_hash": models.weights_hashes(connection, [run.model_hash])[run.model_hash],
        "model_name": run.model_name,
        "is_dated": edition.base is not None,
        "is_void": run.void_reason is not None,
        "drafted": drafted,
        "created_at": run.created_at,
    }
    connection.execute(forgotten_runs.insert(), values)


def add_look(connection: Connection, run: Run, terms: Terms, verdicts: int, outcomes: Any) -> None:
    """Record one family of an official run, and make that record the source of the replies that were reused."""
    values = {"run_id": run.id, "family": terms.name, "verdicts": verdicts, "outcomes": outcomes}
    values |= {"threshold": terms.threshold, "delegate_at": terms.delegate_at}
    look_id = connection.execute(forgotten_looks.insert().returning(forgotten_looks.c.id), values).scalar_one()
    for was_lost, copy_ids in _copies(connection, run, terms.name).items():
        new = forgotten_replies.insert().values(look_id=look_id, was_lost=was_lost)
        source_id = connection.execute(new.returning(forgotten_replies.c.id)).scalar_one()
        update = _REPLIES.update().where(_REPLIES.c.id == bindparam("copy")).values(reused_from=-source_id)
        connection.execute(update, [{"copy": copy_id} for copy_id in copy_ids])


def add_batch(connection: Connection, batch: ForgottenBatch) -> None:
    connection.execute(forgotten_batches.insert(), asdict(batch))


def batches(connection: Connection) -> list[ForgottenBatch]:
    rows = connection.execute(select(forgotten_batches).order_by(forgotten_batches.c.id)).mappings()
    return [ForgottenBatch(**row) for row in rows]


def add_repeats(connection: Connection, result: RunFamily, record: ForgottenRepeats) -> None:
    connection.execute(forgotten_repeats.insert(), result._asdict() | record._asdict())


def repeats(connection: Connection) -> dict[RunFamily, ForgottenRepeats]:
    """A later record of the same result takes the place of an earlier one."""
    rows = connection.execute(select(forgotten_repeats).order_by(forgotten_repeats.c.id))
    return {
        RunFamily(row.run_id, row.family): ForgottenRepeats(list(map(RunFamily._make, row.sources)), row.nights)
        for row in rows
    }


def contents(connection: Connection) -> list[str]:
    """List the content hashes of the forgotten editions that had an official run."""
    return list(connection.scalars(select(forgotten_runs.c.content_hash).filter_by(kind="official").distinct()))


def outcomes(connection: Connection, run_id: int, family: str) -> Any:
    return connection.execute(select(forgotten_looks.c.outcomes).filter_by(run_id=run_id, family=family)).scalar_one()


def drafted_cases(connection: Connection, edition_id: int) -> frozenset[bytes] | None:
    """Give the cases that a forgotten draft had no answer to, or None if the draft is not forgotten."""
    query = select(forgotten_runs.c.drafted).filter_by(kind="draft", edition_id=edition_id)
    drafted: frozenset[bytes] | None = connection.scalar(query.limit(1))
    return drafted


def runs_that_reuse(connection: Connection, edition_ids: Collection[int]) -> set[int]:
    """List the official runs that took replies over from these editions."""
    sources = select(_REPLIES.c.id).where(_REPLIES.c.edition_id.in_(edition_ids))
    copies = _REPLIES.alias()
    return set(connection.scalars(select(copies.c.run_id).where(copies.c.reused_from.in_(sources)).distinct()))


def _copies(connection: Connection, run: Run, family: str) -> dict[bool, list[int]]:
    """List the copies of the family's replies, by whether the case was lost when it was first judged."""
    copy, source, first = _REPLIES.alias(), _REPLIES.alias(), _VERDICTS.alias()
    place = ("run_id", *CASE_KEY)
    earliest = select(func.min(_VERDICTS.c.amendment)).where(*(_VERDICTS.c[name] == source.c[name] for name in place))
    is_first = and_(
        *(first.c[name] == source.c[name] for name in place), first.c.amendment == earliest.scalar_subquery()
    )
    query = select(copy.c.id, first.c.outcome).join_from(copy, source, copy.c.reused_from == source.c.id)
    query = query.outerjoin(first, is_first).where(source.c.run_id == run.id, source.c.family == family)
    copies: dict[bool, list[int]] = {}
    for copy_id, outcome in connection.execute(query):
        copies.setdefault(outcome not in (None, "correct"), []).append(copy_id)
    return copies
