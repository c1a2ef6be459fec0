"""Drift: the same content on different dates, with what changed in between."""

from datetime import date

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, runs
from db.runs import Run
from editions import Edition
from labbench.engines.templates import TODAY
from labbench.lab import Tariff
from labbench.reports.results import Result, results_of


class Point(BaseModel):
    date: date
    edition: str
    result: Result
    replies_changed: int | None
    """Since the point before. None for the first."""
    changes: list[str]
    """What differs, from the point before, in how the run was made."""


class Series(BaseModel):
    edition: str
    """The base edition, whose own results these are no part of."""
    model: str
    machine: str | None
    family: str
    points: list[Point]


def trends(connection: Connection, base: Edition, tariff: Tariff, *, last: int) -> list[Series]:
    series: dict[tuple[object, ...], Series] = {}
    previous: dict[tuple[object, ...], Run] = {}
    for edition in editions.dated_from(connection, base)[-last:]:
        assert edition.date
        for run in runs.listed(connection, "official", edition_id=edition.id):
            if run.void_reason is not None:
                continue
            subject = (run.model_hash, run.machine)
            earlier, previous[subject] = previous.get(subject), run
            differing = runs.replies_that_differ(connection, run, earlier) if earlier else None
            for result in results_of(connection, [run], edition, tariff):
                empty = Series(
                    edition=base.name, model=result.model, machine=result.machine, family=result.family, points=[]
                )
                series.setdefault((*subject, result.family), empty).points.append(
                    Point(
                        date=edition.date,
                        edition=edition.name,
                        result=result,
                        replies_changed=None if differing is None else differing[result.family],
                        changes=_changes(earlier, run) if earlier else [],
                    )
                )
    return list(series.values())


def _changes(earlier: Run, run: Run) -> list[str]:
    def circumstances(of: Run) -> dict[str, object]:
        return {
            "engine build": of.engine_build,
            "processor": of.computer,
            "driver": of.hardware and of.hardware.driver,
            "system": of.hardware and of.hardware.system,
            "labbench": of.labbench_version,
            "context": of.context_tokens,
            "reasoning budget": of.applied.reasoning_budget,
        }

    before, after = circumstances(earlier), circumstances(run)
    changes = [f"{name}: {before[name]} → {after[name]}" for name in after if before[name] != after[name]]
    return changes + ["the date that the chat template prints"] * (_printed_date(earlier) != _printed_date(run))


def _printed_date(run: Run) -> str | None:
    day = run.applied.template_date
    return run.created_at.date().isoformat() if day == TODAY else day
