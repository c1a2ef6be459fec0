"""Find official replies that a later pass may take over, and where a pass took its own from."""

from collections.abc import Collection
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, FromClause, Row, and_, func, select

from db import editions, runs
from db.runs import Run
from db.tables import CASE_KEY, RUN_TABLES, dated_editions, forgotten_looks, forgotten_replies, forgotten_runs
from db.totals import stands_at

_RUNS, _REPLIES = RUN_TABLES["official"].runs, RUN_TABLES["official"].replies
_VERDICTS = RUN_TABLES["official"].verdicts


class Origin(NamedTuple):
    """An origin is one family in a run that supplied replies, with the bars that it had there."""

    run_id: int
    family: str
    edition: str
    created_at: datetime
    threshold: Decimal
    delegate_at: Decimal
    cases: int

    @property
    def run(self) -> str:
        return f"official-{self.run_id}"


def standing_runs(connection: Connection, model_hash: str, machine_id: int | None) -> list[Run]:
    """List a model's official runs on a machine that are neither void nor of a dated edition."""
    query = select(_RUNS.c.id).filter_by(model_hash=model_hash, machine_id=machine_id, voided_at=None)
    ids = connection.scalars(query.where(_RUNS.c.edition_id.not_in(select(dated_editions.c.edition_id)))).all()
    return [runs.official(connection, run_id) for run_id in ids]


def replies_to(connection: Connection, request_hash: str, run_ids: Collection[int]) -> list[Row[Any]]:
    """List them oldest first. A copy is left out, so that a void run's reply cannot come back through one."""
    query = select(_REPLIES).filter_by(request_hash=request_hash).where(is_original(_REPLIES))
    return list(connection.execute(query.where(_REPLIES.c.run_id.in_(run_ids)).order_by(_REPLIES.c.id)))


def is_original(replies: FromClause) -> ColumnElement[bool]:
    """A copy takes the place of a source that was forgotten."""
    return func.coalesce(replies.c.reused_from, 0) <= 0


def origins(connection: Connection, run: Run, family: str) -> list[Origin]:
    """List the runs that this family's replies were taken from, oldest first."""
    ours, theirs = _REPLIES.alias(), _REPLIES.alias()
    query = select(theirs.c.run_id, theirs.c.family, func.count()).join_from(
        ours, theirs, ours.c.reused_from == theirs.c.id
    )
    query = query.where(ours.c.run_id == run.id, ours.c.family == family, ours.c.turn == 0)
    listed = _forgotten_origins(connection, run, family)
    for run_id, name, cases in connection.execute(query.group_by(theirs.c.run_id, theirs.c.family)).all():
        source = runs.official(connection, run_id)
        edition = editions.get(connection, source.edition_id)
        terms = editions.listing_of(connection, edition, name).terms
        listed.append(Origin(run_id, name, edition.name, source.created_at, terms.threshold, terms.delegate_at, cases))
    return sorted(listed)


def _forgotten_origins(connection: Connection, run: Run, family: str) -> list[Origin]:
    source, look = forgotten_runs.c, forgotten_looks.c
    origin = (*look["run_id", "family"], *source["edition_name", "created_at"], *look["threshold", "delegate_at"])
    query = (
        select(*origin, func.count())
        .join_from(_REPLIES, forgotten_replies, forgotten_replies.c.id == -_REPLIES.c.reused_from)
        .join(forgotten_looks)
        .join(forgotten_runs, (source.kind == "official") & (source.run_id == look.run_id))
        .where(_REPLIES.c.run_id == run.id, _REPLIES.c.family == family, _REPLIES.c.turn == 0)
    )
    return [Origin._make(row) for row in connection.execute(query.group_by(*origin))]


def count_rekeyed(connection: Connection, run: Run, amendment: int, family: str) -> int:
    """Count the reused replies that are correct here, and were lost when they were first judged."""
    ours, theirs, now, first = _REPLIES.alias(), _REPLIES.alias(), _VERDICTS.alias(), _VERDICTS.alias()
    place = ("run_id", *CASE_KEY)
    amendments = select(func.min(_VERDICTS.c.amendment)).where(*(_VERDICTS.c[name] == theirs.c[name] for name in place))
    correct = select(func.count()).join_from(ours, now, and_(*(now.c[name] == ours.c[name] for name in place)))
    correct = correct.where(ours.c.run_id == run.id, ours.c.family == family, ours.c.turn == 0)
    correct = correct.where(stands_at(now, amendment), now.c.outcome == "correct")
    of_stored_runs = (
        correct.join(theirs, ours.c.reused_from == theirs.c.id)
        .join(first, and_(*(first.c[name] == theirs.c[name] for name in place)))
        .where(first.c.amendment == amendments.scalar_subquery(), first.c.outcome != "correct")
    )
    of_forgotten_runs = correct.where(ours.c.reused_from.in_(select(-forgotten_replies.c.id).filter_by(was_lost=True)))
    return connection.execute(of_stored_runs).scalar_one() + connection.execute(of_forgotten_runs).scalar_one()
