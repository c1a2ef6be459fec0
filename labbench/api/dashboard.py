"""Routes that gather what the dashboard shows."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from typing import Annotated, get_args

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from db import StorageError, editions, facts, jobs, models
from db.jobs import State
from editions import bundled_editions
from labbench import __version__
from labbench.api.catalog import get_results
from labbench.api.experiments import get_study
from labbench.api.requests import TheLab, TheTariff
from labbench.api.runs import compare_runs
from labbench.base.settings import Workload
from labbench.catalog.editions import find_edition
from labbench.catalog.uploads import MOST_BYTES
from labbench.lab import hardware_of
from labbench.models.folders import gguf_files
from labbench.queue import placement
from labbench.reports.cases import find_run
from labbench.reports.morning import morning
from labbench.reports.records import JobRecord, job_record
from labbench.reports.results import report
from labbench.reports.run_records import run_record
from labbench.reports.trends import Series, trends
from labbench.runs.flags import FLAGS
from labbench.views.comparison import comparison_section
from labbench.views.document import Section
from labbench.views.morning import morning_sections
from labbench.views.run import run_sections
from labbench.views.sheet import sheet
from labbench.views.study import study_document, tasks_section

router = APIRouter(tags=["dashboard"])

_EVENT_POLL_SECONDS = 0.5
_HEARTBEAT_SECONDS = 15


class EditionName(BaseModel):
    name: str
    dated_from: str | None


class Summary(BaseModel):
    version: str
    machine: str
    paused: bool
    jobs: dict[State, int]
    editions: list[EditionName]
    """Newest first."""
    edition_choices: list[str]
    model_choices: list[str]
    workload: Workload
    """From the settings, for the monthly figures."""
    upload_mib: int
    flags: dict[str, str]
    """What each of a result's flags means."""


class Queue(BaseModel):
    paused: bool
    running: list[JobRecord]
    queued: list[JobRecord]
    """In the order of work."""
    recent: list[JobRecord]
    machines: list[placement.MachineRecord]


class Hardware(BaseModel):
    machine: str
    sheet: facts.Hardware
    free_mib: int
    memory_limit_mib: int | None
    throttling: list[str]


class Trends(BaseModel):
    series: list[Series]


@router.get("/dashboard/summary")
def get_summary(lab: TheLab) -> Summary:
    with lab.db.read() as connection:
        counts, frozen = jobs.count_by_state(connection), editions.listed(connection)[::-1]
        names = [model.name for model in models.registered(connection).values()]
        paused = placement.is_lab_paused(lab, connection)
    files = [str(path.relative_to(folder)) for folder in lab.settings.model_dirs for path in gguf_files([folder])]
    files = [name for name in files if "mmproj" not in name.lower()]
    return Summary(
        version=__version__,
        machine=lab.machine_name,
        paused=paused,
        jobs={state: counts.get(state, 0) for state in get_args(State)},
        editions=[EditionName(name=edition.name, dated_from=edition.base) for edition in frozen],
        edition_choices=list(dict.fromkeys([*(each.name for each in frozen if not each.base), *bundled_editions()])),
        model_choices=[*names, *filter(str.isprintable, files), "starter:Q8_0"],
        workload=lab.tariff.workload,
        upload_mib=MOST_BYTES >> 20,
        flags=FLAGS,
    )


@router.get("/dashboard/queue")
def get_queue(lab: TheLab) -> Queue:
    with lab.db.read() as connection:
        active = placement.job_records(lab, connection, jobs.active(connection))
        return Queue(
            paused=placement.is_lab_paused(lab, connection),
            running=[job for job in active if job.state == "running"],
            queued=[job for job in active if job.state == "queued"],
            recent=[job_record(job) for job in jobs.recently_ended(connection, 20)],
            machines=placement.machine_records(lab, connection),
        )


@router.get("/dashboard/hardware")
def get_hardware(lab: TheLab) -> Hardware:
    return Hardware(
        machine=lab.machine_name,
        sheet=hardware_of(lab.device),
        free_mib=round(lab.device.free_mib()),
        memory_limit_mib=lab.settings.memory_limit,
        throttling=sorted(lab.device.throttling()),
    )


@router.get("/dashboard/trends")
def get_trends(
    lab: TheLab,
    edition: Annotated[str | None, Query(description="A base edition. All of them, if left out.")] = None,
    last: Annotated[int, Query(ge=1, le=366, description="How many of the latest dates.")] = 30,
) -> Trends:
    """Results of dated editions, which watch for drift and are no part of their base edition's results."""
    chosen = [] if edition is None else [find_edition(lab, edition)]
    with lab.db.read() as connection:
        frozen = editions.listed(connection)
        bases = chosen or [each for each in frozen if each.name in {dated.base for dated in frozen}]
        return Trends(series=[series for base in bases for series in trends(connection, base, lab.tariff, last=last)])


@router.get("/dashboard/sheet")
def get_sheet_view(lab: TheLab, edition: str, tariff: TheTariff) -> Sequence[Section]:
    """This and the others like it give a view ready to draw. Its words may change in any release."""
    return sheet(get_results(lab, edition, tariff)).sections


@router.get("/dashboard/morning")
def get_morning_view(lab: TheLab) -> Sequence[Section]:
    with lab.db.read() as connection:
        return morning_sections(morning(connection, lab.tariff))


@router.get("/dashboard/run")
def get_run_view(lab: TheLab, run: str) -> Sequence[Section]:
    with lab.db.read() as connection:
        found = find_run(connection, run)
        record, edition = run_record(connection, found, lab.tariff), editions.get(connection, found.edition_id)
        alone = report(connection, edition, lab.tariff, only=[found.id] if record.results else [])
    return run_sections(record, alone)


@router.get("/dashboard/comparison")
def get_comparison_view(lab: TheLab, run: str, other: str) -> Sequence[Section]:
    return [comparison_section(compare_runs(lab, run, other))]


@router.get("/dashboard/study")
def get_study_view(lab: TheLab, study: str) -> Sequence[Section]:
    result = get_study(lab, study)
    first, *others = study_document(result, result.arms).sections
    return [first, *([tasks_section(result)] if result.arms else []), *others]


@router.get("/events", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}})
def get_events(lab: TheLab, request: Request) -> StreamingResponse:
    """A `queue` event with the body of `/dashboard/queue`: at once, and then whenever it changes."""

    async def events() -> AsyncIterator[str]:
        sent, sent_at = "", time.monotonic()
        # The database is the source, so jobs that `labbench run` works show up too.
        while request.app.state.is_working() and request.scope["may_enter"]():
            with suppress(StorageError):
                state = (await run_in_threadpool(get_queue, lab)).model_dump_json()
                if state != sent or time.monotonic() - sent_at > _HEARTBEAT_SECONDS:
                    yield f"event: queue\ndata: {state}\n\n" if state != sent else ": still here\n\n"
                    sent, sent_at = state, time.monotonic()
            await asyncio.sleep(_EVENT_POLL_SECONDS)

    return StreamingResponse(events(), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})
