"""The morning's two questions: what needs a person, and what happened overnight."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from db import editions, jobs, schedules
from db.jobs import Job
from labbench.base.tariff import Tariff
from labbench.base.text import spelled_out
from labbench.reports.records import job_record
from labbench.reports.results import Result, report
from labbench.reports.trends import trends
from labbench.runs.loop import why_it_needs_amending
from labbench.views.document import Action, Cell, Link, Section, Text, notes, table
from labbench.views.phrases import count, percent, score_text, state

_NIGHT = timedelta(hours=24)
_MOST_ROWS = 20
_NIGHTS_TO_COMPARE = 7


def morning(connection: Connection, tariff: Tariff) -> list[Section]:
    ended = jobs.ended_since(connection, datetime.now(UTC) - _NIGHT)
    done = [job for job in ended if job.state == "done" and job.kind == "official" and job.run_id]
    results = {
        edition_id: report(
            connection,
            editions.get(connection, edition_id),
            tariff,
            only=[job.run_id or 0 for job in done if job.edition_id == edition_id],
        )
        for edition_id in dict.fromkeys(job.edition_id for job in done[:_MOST_ROWS])
    }
    shown = [(found.edition, each) for found in results.values() for each in found.results]
    needs = [*_troubles(connection), *_drift(connection, done, tariff), *_near_misses(shown)]
    states = {name: sum(job.state == name for job in ended) for name in ("done", "faulted", "cancelled")}
    summary = ", ".join(f"{number:,} {name}" for name, number in states.items() if number)
    rows: list[list[Cell]] = [
        [
            Text(result.about.model, link=Link("run", {"run": result.about.run})),
            Text(result.about.family, [edition], link=Link("results", {"edition": edition})),
            score_text(result.scoring.score),
            _advice(result),
        ]
        for edition, result in shown[:_MOST_ROWS]
    ]
    overnight = Section(
        "overnight",
        "The last 24 hours",
        finding=f"{count(len(ended), 'job')} ended: {summary}." if ended else "No job ended.",
        tables=[table("Overnight", ["Model", "Family", "Score", "Advice"], rows)] if rows else [],
        notes=notes("Results has the rest." if len(shown) > _MOST_ROWS else None),
    )
    attention = Section("attention", "Needs a person", tables=[table("Needs a person", ["What", "Why", "", ""], needs)])
    return [attention, overnight] if needs else [overnight]


def _advice(result: Result) -> Text:
    decision, said = result.decision, []
    if decision.gate and decision.advice != "delegate":
        said.append(f"{percent(decision.automatic_share)} alone")
    if any(part.weak for part in result.breakdown.slices):
        said.append("has a weak slice")
    return state(decision.advice or result.scoring.verdict, *said)


def _troubles(connection: Connection) -> Iterator[list[Cell]]:
    """A faulted job stays here until someone retries or dismisses it."""
    waiting = [job for job in jobs.active(connection) if job.not_before and job.failures]
    for job in (*reversed(jobs.listed(connection, state="faulted")), *waiting):
        is_faulted, purpose = job.state == "faulted", job_record(job).purpose
        where = Link("run", {"run": job.run_name}) if job.run_name else None
        about = f"Job {job.id}, {purpose + ', ' if purpose else ''}{'faulted' if is_faulted else 'waiting'}"
        yield [
            Text(f"{job.model_name} on {job.edition_name}", [about], link=where),
            spelled_out(job.message or ""),
            Text("Retry", action=Action(f"Retry job {job.id}", f"/jobs/{job.id}/retry", {})),
            Text("Dismiss", action=Action(f"Dismiss job {job.id}", f"/jobs/{job.id}/dismiss", {}))
            if is_faulted
            else "",
        ]
    for edition in {
        each.edition_id: editions.get(connection, each.edition_id) for each in schedules.listed(connection)
    }.values():
        if problem := why_it_needs_amending(edition):
            yield [Text(edition.name, ["scheduled"], link=Link("results", {"edition": edition.name})), problem, "", ""]


def _drift(connection: Connection, done: Sequence[Job], tariff: Tariff) -> Iterator[list[Cell]]:
    names = {job.run_name for job in done}
    for base in {base for job in done if (base := editions.get(connection, job.edition_id).base)}:
        edition = editions.named(connection, base)
        for series in trends(connection, edition, tariff, last=_NIGHTS_TO_COMPARE) if edition else ():
            if (point := series.points[-1]).drift and point.result.about.run in names:
                where = {"run": point.result.about.run, "family": series.family, "since": point.against or ""}
                changed = count(point.replies_changed or 0, "reply", "replies")
                yield [
                    Text(f"{series.model} on {series.family}", ["drift"], link=Link("case", where)),
                    f"{changed} changed on {point.date}.",
                    "",
                    "",
                ]


def _near_misses(shown: Sequence[tuple[str, Result]]) -> Iterator[list[Cell]]:
    for edition, result in shown[:_MOST_ROWS]:
        if near_misses := result.breakdown.near_misses:
            about = result.about
            where = Link("case", {"run": about.run, "family": about.family, "only": "near_miss"})
            said = f"{count(near_misses, 'near miss', 'near misses')} to accept, or to leave."
            yield [Text(f"{about.model} on {about.family}", [edition], link=where), said, "", ""]
