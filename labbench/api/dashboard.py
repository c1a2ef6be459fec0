"""These routes gather what the dashboard shows."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from labbench.actions import machines, overview, results, runs, studies
from labbench.actions.machines import Hardware
from labbench.actions.overview import Queue, Summary
from labbench.api.requests import TheLab, TheTariff
from labbench.api.upload_work import TaskOutline, TheUploadWork
from labbench.base.errors import StorageError
from labbench.reports.differences import Comparable
from labbench.reports.task_results import TaskListing
from labbench.reports.trends import Series
from labbench.views.comparison import comparison_section
from labbench.views.document import Section, Text
from labbench.views.morning import morning_sections
from labbench.views.run import run_sections
from labbench.views.sheet import sheet
from labbench.views.study import study_document, tasks_section
from labbench.views.task import TaskView, task_view
from labbench.views.trends import finding_of

router = APIRouter(tags=["dashboard"])

_EVENT_POLL_SECONDS = 0.5
_HEARTBEAT_SECONDS = 15


class QueueAndTries(Queue):
    tries: list[TaskOutline]
    """A try is no job, but it holds the device or waits for it."""


class Trends(BaseModel):
    series: list[Series]
    findings: list[Text]
    """For each series, what it means for the advice. The words may change in any release."""


@router.get("/dashboard/summary")
def get_summary(lab: TheLab) -> Summary:
    """Get what every page needs: counts of jobs, the editions, and the models to choose from."""
    return overview.get_summary(lab)


@router.get("/dashboard/queue")
def get_queue(lab: TheLab, work: TheUploadWork) -> QueueAndTries:
    """Get the running, queued and recent jobs, the machines, and the tries."""
    tries = [task for task in work.running() if task.work == "try_out"]
    return QueueAndTries(**dict(overview.get_queue(lab)), tries=tries)


@router.get("/dashboard/hardware")
def get_hardware(lab: TheLab) -> Hardware:
    """Describe the daemon's device, with its free memory now."""
    return machines.get_hardware(lab)


@router.get("/dashboard/trends")
def get_trends(
    lab: TheLab,
    edition: Annotated[str | None, Query(description="A base edition. All of them, if left out.")] = None,
    last: Annotated[int, Query(ge=1, le=366, description="How many of the latest dates.")] = 30,
) -> Trends:
    """Get the results of dated editions, which watch for drift and are no part of their base edition's results."""
    series = results.get_trends(lab, edition, last=last)
    return Trends(series=series, findings=list(map(finding_of, series)))


@router.get("/dashboard/sheet")
def get_sheet_view(lab: TheLab, edition: str, tariff: TheTariff) -> Sequence[Section]:
    """Get an `edition`'s delegation sheet as sections, ready to draw. A view's words may change in any release."""
    return sheet(results.get_results(lab, edition, tariff)).sections


@router.get("/dashboard/tasks")
def list_tasks(lab: TheLab) -> Sequence[TaskListing]:
    """List the families by name, each with its editions."""
    return results.list_tasks(lab)


@router.get("/dashboard/task")
def get_task_view(lab: TheLab, edition: str, tariff: TheTariff, family: str | None = None) -> TaskView:
    """Get the decision on a `family` of an `edition`, or on its first, with the evidence, ready to draw."""
    return task_view(results.get_task_results(lab, edition, family, tariff))


@router.get("/dashboard/morning")
def get_morning_view(lab: TheLab) -> Sequence[Section]:
    """Get what needs a person, and what ended in the last 24 hours, ready to draw."""
    return morning_sections(overview.get_morning(lab))


@router.get("/dashboard/run")
def get_run_view(lab: TheLab, run: str) -> Sequence[Section]:
    """Get a `run`'s results or findings, ready to draw."""
    return run_sections(*runs.get_run_with_report(lab, run))


@router.get("/dashboard/comparison")
def get_comparison_view(lab: TheLab, run: str, other: str, family: str | None = None) -> Sequence[Section]:
    """Get the comparison of a `run` with the `other`, in all families or in one `family`, ready to draw."""
    return [comparison_section(results.compare_runs(lab, run, other, family))]


@router.get("/dashboard/comparable")
def get_comparable_runs(lab: TheLab, edition: str) -> list[Comparable]:
    """List the runs to compare: an `edition`'s, its dated repeats', and those of the editions of the same name."""
    return results.list_comparable_runs(lab, edition)


@router.get("/dashboard/study")
def get_study_view(lab: TheLab, study: str) -> Sequence[Section]:
    """Get a `study`'s result, ready to draw."""
    result = studies.get_study(lab, study)
    first, *others = study_document(result, result.arms).sections
    return [first, tasks_section(result), *others] if result.arms else [first, *others]


@router.get("/events", response_class=StreamingResponse, responses={200: {"content": {"text/event-stream": {}}}})
def get_events(lab: TheLab, work: TheUploadWork, request: Request) -> StreamingResponse:
    """Stream a `queue` event with the body of `/dashboard/queue`: at once, and then whenever it changes."""

    async def events() -> AsyncIterator[str]:
        sent, sent_at = "", time.monotonic()
        # The database is the source, so jobs that `labbench run` works show up too.
        while request.app.state.is_working() and request.scope["may_enter"]():
            with suppress(StorageError):
                state = (await run_in_threadpool(get_queue, lab, work)).model_dump_json()
                if state != sent or time.monotonic() - sent_at > _HEARTBEAT_SECONDS:
                    yield f"event: queue\ndata: {state}\n\n" if state != sent else ": still here\n\n"
                    sent, sent_at = state, time.monotonic()
            await asyncio.sleep(_EVENT_POLL_SECONDS)

    return StreamingResponse(events(), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})
