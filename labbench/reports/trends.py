"""Report drift: the same content's results on different dates, with what changed in between."""

from collections.abc import Sequence
from datetime import date

from pydantic import BaseModel
from sqlalchemy import Connection

from db import editions, jobs, runs, schedules
from db.machines import Machine
from db.runs import Run
from editions import Edition
from labbench.base.tariff import Tariff
from labbench.base.text import Printable, before_quotations
from labbench.reports.cases import find_run
from labbench.reports.circumstances import changes_between
from labbench.reports.results import Result, report, results_of
from labbench.reports.withdrawal import is_lower

_Subject = tuple[str, Machine | None, str]
"""A model's hash, a machine and a family."""


class FromBase(BaseModel):
    """This is how one night differs from the model's run of the base edition."""

    run: str
    replies_changed: int
    earns_less: bool
    """Whether its advice is lower, or its gate narrower, than that run's replies earned."""


class Point(BaseModel):
    date: date
    edition: str
    result: Result
    """As the night's own replies earned it, whatever later nights gave."""
    replies_changed: int | None
    """Since the last complete night. None for the first, and for a night that is incomplete itself."""
    against: str | None
    """That night's run."""
    changes: list[Printable]
    """What differs, from that night, in how the run was made."""
    drift: bool
    """Whether replies changed although nothing did on labbench's side."""
    from_base: FromBase | None = None
    """None unless both the night and the model's run of the base edition have a score."""


class Missed(BaseModel):
    date: date
    why: Printable


class Series(BaseModel):
    edition: str
    """The base edition, whose own results these are no part of."""
    model: str
    machine: str | None
    family: str
    points: list[Point]
    missed: list[Missed] = []
    """The nights since its first that gave no score."""
    standing: Result | None = None
    """The model's result in the base edition, with the advice that stands now."""


def trends(connection: Connection, base: Edition, tariff: Tariff, *, last: int) -> list[Series]:
    series: dict[_Subject, Series] = {}
    complete: dict[_Subject, Run] = {}
    dated = editions.dated_from(connection, base)[-last:]
    for edition in dated:
        assert edition.date
        listed = runs.listed(connection, "official", edition_id=edition.id)
        standing = {run.name: run for run in listed if run.void_reason is None}
        for result in results_of(connection, list(standing.values()), edition, tariff, as_earned=True):
            run = standing[result.about.run]
            subject = (run.model_hash, run.machine, result.about.family)
            earlier = complete.get(subject) if result.scoring.verdict != "incomplete" else None
            if result.scoring.verdict != "incomplete":
                complete[subject] = run
            empty = Series(
                edition=base.name,
                model=result.about.model,
                machine=result.about.machine,
                family=result.about.family,
                points=[],
            )
            series.setdefault(subject, empty).points.append(_point(connection, edition, result, run, earlier))
    nights = schedules.dated_firings(connection, base.id) | {edition.date: "" for edition in dated if edition.date}
    for (model_hash, machine, _), line in series.items():
        _add_base(connection, line, base, tariff, _base_run(connection, base, model_hash, machine))
        line.missed = _missed(connection, line, model_hash, machine, nights, dated)
    return list(series.values())


def withdrawn_results(connection: Connection, name: str, tariff: Tariff) -> list[Result]:
    """List the results of an edition whose advice a dated repeat has lowered."""
    edition = editions.named(connection, name)
    results = report(connection, edition, tariff).results if edition else []
    return [result for result in results if result.decision.withdrawn]


def _point(connection: Connection, edition: Edition, result: Result, run: Run, earlier: Run | None) -> Point:
    assert edition.date
    changed = len(runs.replies_that_differ(connection, run, earlier).get(result.about.family, ())) if earlier else None
    theirs, ours = changes_between(connection, earlier, run) if earlier else ([], [])
    return Point(
        date=edition.date,
        edition=edition.name,
        result=result,
        replies_changed=changed,
        against=earlier and earlier.name,
        changes=[*theirs, *ours],
        drift=bool(changed) and not ours,
    )


def _base_run(connection: Connection, base: Edition, model_hash: str, machine: Machine | None) -> Run | None:
    listed = runs.listed(connection, "official", edition_id=base.id)
    own = [run for run in listed if run.model_hash == model_hash and run.void_reason is None]
    return min(own, key=lambda run: run.machine != machine, default=None)


def _add_base(connection: Connection, series: Series, base: Edition, tariff: Tariff, run: Run | None) -> None:
    if run is None:
        return

    def result_of(*, as_earned: bool) -> Result:
        results = results_of(connection, [run], base, tariff, as_earned=as_earned)
        return next(result for result in results if result.about.family == series.family)

    series.standing, earned = result_of(as_earned=False), result_of(as_earned=True)
    for point in series.points:
        if earned.scoring.score is not None and point.result.scoring.score is not None:
            differing = runs.replies_that_differ(connection, find_run(connection, point.result.about.run), run)
            point.from_base = FromBase(
                run=run.name,
                replies_changed=len(differing.get(series.family, ())),
                earns_less=is_lower(point.result.decision, earned.decision),
            )


def _missed(
    connection: Connection,
    series: Series,
    model_hash: str,
    machine: Machine | None,
    nights: dict[date, str],
    dated: Sequence[Edition],
) -> list[Missed]:
    scored = {point.date for point in series.points if point.result.scoring.verdict != "incomplete"}
    by_date, missed = {edition.date: edition for edition in dated}, []
    for day in sorted(day for day in nights if day >= series.points[0].date and day not in scored):
        of_the_night = jobs.of_edition(connection, by_date[day].id) if day in by_date else []
        own = [job for job in of_the_night if (job.kind, job.model_hash) == ("official", model_hash)]
        # A job for any machine has none until it is taken.
        job = next((job for job in own if job.machine in (machine, None)), None)
        if job is None:
            why = "The model was queued only for another machine." if own else nights[day]
            missed.append(Missed(date=day, why=why or "The model was not queued."))
        elif job.state not in jobs.ACTIVE:
            why = "Its run is void." if job.state == "done" else f"Its job is {job.state}."
            missed.append(
                Missed(date=day, why=f"{why} {before_quotations(job.message) if job.message else ''}".strip())
            )
    return missed
