"""These routes serve schedules."""

from fastapi import APIRouter

from labbench.actions import schedules
from labbench.actions.schedules import NewSchedule, ScheduleRecord
from labbench.api.paging import Page, Paging
from labbench.api.requests import TheLab

router = APIRouter(tags=["schedules"])


@router.post("/schedules", status_code=201)
def post_schedule(lab: TheLab, new: NewSchedule) -> ScheduleRecord:
    """Queue passes of an `edition` when `cron` fires in that `timezone`, once a day at most.

    The `mode` `fill` runs whatever lacks a pass. `dated` runs the same content again, to watch for drift, for the
    registered `models` that are named, or for all. The jobs are worked only within the `window`, and on the `machine`,
    which is a name, `any` or `all`.
    """
    return schedules.add_schedule(lab, new)


@router.get("/schedules")
def list_schedules(lab: TheLab, paging: Paging) -> Page[ScheduleRecord]:
    """List the schedules, each with its latest firings."""
    return paging.page(schedules.list_schedules(lab, paging.window))


@router.delete("/schedules/{schedule_id}", status_code=204)
def delete_schedule(lab: TheLab, schedule_id: int) -> None:
    """Remove a schedule. Jobs that it has queued stay in the queue."""
    schedules.remove_schedule(lab, schedule_id)
