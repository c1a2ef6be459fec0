"""Find who has seen which cases: the official runs that were judged on them, and the tunings and drafts."""

from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import Connection, func, select, union_all

from db.tables import (
    RUN_TABLES,
    answer_keys,
    dated_editions,
    editions,
    forgotten_looks,
    forgotten_runs,
    models,
    verdict_totals,
)

_RUNS = RUN_TABLES["official"].runs


class Look(NamedTuple):
    """A look is one family in one official run, void or not, with at least one verdict."""

    run_id: int
    family: str
    edition_id: int
    content_hash: str
    model_hash: str
    is_void: bool
    verdicts: int
    amendment: int
    is_forgotten: bool = False


class Exposure(NamedTuple):
    """Some weights were asked the cases of an edition outside any official run."""

    weights_hash: str
    edition_id: int
    content_hash: str
    began_at: datetime


def listed(connection: Connection, *, dated_edition_id: int) -> list[Look]:
    """List the looks, oldest first. Of the dated editions, only the one named is included."""
    is_dated = _RUNS.c.edition_id.in_(select(dated_editions.c.edition_id))
    look = (_RUNS.c.id, verdict_totals.c.family, _RUNS.c.edition_id, editions.c.content_hash, _RUNS.c.model_hash)
    amendment = select(func.max(answer_keys.c.amendment)).filter_by(edition_id=_RUNS.c.edition_id).scalar_subquery()
    query = (
        select(*look, _RUNS.c.voided_at.is_not(None), func.sum(verdict_totals.c.cases), amendment)
        .join_from(
            verdict_totals, _RUNS, (verdict_totals.c.kind == "official") & (verdict_totals.c.run_id == _RUNS.c.id)
        )
        .join(editions)
        .where(~is_dated | (_RUNS.c.edition_id == dated_edition_id))
        .group_by(*look, _RUNS.c.voided_at)
    )
    return sorted([*(Look(*row) for row in connection.execute(query)), *_forgotten(connection)])


def _forgotten(connection: Connection) -> list[Look]:
    run, look = forgotten_runs.c, forgotten_looks.c
    query = select(
        *look["run_id", "family"], *run["edition_id", "content_hash", "model_hash", "is_void"], look.verdicts
    )
    query = query.where(run.kind == "official", run.run_id == look.run_id, ~run.is_dated, look.verdicts > 0)
    return [Look(**row, amendment=0, is_forgotten=True) for row in connection.execute(query).mappings()]


def exposures(connection: Connection, kind: Literal["trial", "draft"]) -> list[Exposure]:
    table = RUN_TABLES[kind].runs
    subject = (models.c.weights_hash, editions.c.id, editions.c.content_hash)
    query = select(*subject, func.min(table.c.created_at)).join_from(table, models).join(editions).group_by(*subject)
    past = forgotten_runs.c["weights_hash", "edition_id", "content_hash"]
    forgotten = select(*past, func.min(forgotten_runs.c.created_at)).filter_by(kind=kind).group_by(*past)
    rows = [*connection.execute(query), *connection.execute(forgotten)]
    return sorted((Exposure(*row) for row in rows), key=lambda exposure: exposure.edition_id)


def first_official_runs(connection: Connection) -> dict[str, datetime]:
    """Find when each model's first official run began, by the model's hash."""
    forgotten = select(*forgotten_runs.c["model_hash", "created_at"]).filter_by(kind="official")
    begun = union_all(select(*_RUNS.c["model_hash", "created_at"]), forgotten).subquery()
    return dict(
        connection.execute(select(begun.c.model_hash, func.min(begun.c.created_at)).group_by("model_hash")).all()
    )


def names_of(connection: Connection, weights_hash: str) -> set[str]:
    """List every name under which these weights have run."""
    tables = (tables.runs for tables in RUN_TABLES.values())
    queries = (select(table.c.model_name).join(models).where(models.c.weights_hash == weights_hash) for table in tables)
    forgotten = select(forgotten_runs.c.model_name).filter_by(weights_hash=weights_hash)
    return {name for query in (*queries, forgotten) for name in connection.scalars(query.distinct())}
