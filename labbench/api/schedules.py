"""Routes for schedules."""

from functools import partial

from fastapi import APIRouter

from db import schedules
from labbench.api.paging import Page, Paging
from labbench.api.requests import TheLab
from labbench.queue.schedules import NewSchedule, ScheduleRecord, add_schedule, remove_schedule, schedule_record

router = APIRouter(tags=["schedules"])


@router.post("/schedules", status_code=201)
def post_schedule(lab: TheLab, new: NewSchedule) -> ScheduleRecord:
    return add_schedule(lab, new)


@router.get("/schedules")
def list_schedules(lab: TheLab, paging: Paging) -> Page[ScheduleRecord]:
    with lab.db.read() as connection:
        found = schedules.listed(connection, after=paging.after, limit=paging.fetch)
        return paging.by_id(((schedule.id, schedule) for schedule in found), partial(schedule_record, connection))


@router.delete("/schedules/{schedule_id}", status_code=204)
def delete_schedule(lab: TheLab, schedule_id: int) -> None:
    """Jobs that it has queued stay in the queue."""
    remove_schedule(lab, schedule_id)
