"""Find official replies that a later pass may take over, and where a pass took its own from."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Row, and_, func, select

from db import runs
from db.runs import Run
from db.tables import CASE_KEY, RUN_TABLES, dated_editions
from db.totals import stands_at

_RUNS, _REPLIES = RUN_TABLES["official"].runs, RUN_TABLES["official"].replies
_VERDICTS = RUN_TABLES["official"].verdicts


def standing_runs(connection: Connection, model_hash: str, machine_id: int | None) -> list[Run]:
    """List a model's official runs on a machine that are neither void nor of a dated edition."""
    query = select(_RUNS.c.id).filter_by(model_hash=model_hash, machine_id=machine_id, voided_at=None)
    ids = connection.scalars(query.where(_RUNS.c.edition_id.not_in(select(dated_editions.c.edition_id)))).all()
    return [runs.official(connection, run_id) for run_id in ids]


def replies_to(connection: Connection, request_hash: str, run_ids: Collection[int]) -> list[Row[Any]]:
    """List them oldest first. A copy is left out, so that a void run's reply cannot come back through one."""
    query = select(_REPLIES).filter_by(request_hash=request_hash, reused_from=None)
    return list(connection.execute(query.where(_REPLIES.c.run_id.in_(run_ids)).order_by(_REPLIES.c.id)))


def origins(connection: Connection, run: Run, family: str) -> list[tuple[Run, str, int]]:
    """Give each run and family that this family's replies were taken from, with the number of cases."""
    ours, theirs = _REPLIES.alias(), _REPLIES.alias()
    query = select(theirs.c.run_id, theirs.c.family, func.count()).join_from(
        ours, theirs, ours.c.reused_from == theirs.c.id
    )
    query = query.where(ours.c.run_id == run.id, ours.c.family == family, ours.c.turn == 0)
    rows = connection.execute(query.group_by(theirs.c.run_id, theirs.c.family).order_by(theirs.c.run_id)).all()
    return [(runs.official(connection, run_id), name, cases) for run_id, name, cases in rows]


def count_rekeyed(connection: Connection, run: Run, amendment: int, family: str) -> int:
    """Count the reused replies that are correct here, and were lost when they were first judged."""
    ours, theirs, now, first = _REPLIES.alias(), _REPLIES.alias(), _VERDICTS.alias(), _VERDICTS.alias()
    place = ("run_id", *CASE_KEY)
    amendments = select(func.min(_VERDICTS.c.amendment)).where(*(_VERDICTS.c[name] == theirs.c[name] for name in place))
    query = (
        select(func.count())
        .join_from(ours, theirs, ours.c.reused_from == theirs.c.id)
        .join(now, and_(*(now.c[name] == ours.c[name] for name in place)))
        .join(first, and_(*(first.c[name] == theirs.c[name] for name in place)))
        .where(ours.c.run_id == run.id, ours.c.family == family, ours.c.turn == 0)
        .where(stands_at(now, amendment), now.c.outcome == "correct")
        .where(first.c.amendment == amendments.scalar_subquery(), first.c.outcome != "correct")
    )
    return connection.execute(query).scalar_one()
