"""Routes for schedules."""

from functools import partial

from fastapi import APIRouter

from db import schedules
from labbench.api.paging import Page, Paging
from labbench.api.requests import TheLab
from labbench.queue import schedules as keeping
from labbench.queue.schedules import NewSchedule, ScheduleRecord

router = APIRouter(tags=["schedules"])


@router.post("/schedules", status_code=201)
def add_schedule(lab: TheLab, new: NewSchedule) -> ScheduleRecord:
    return keeping.add(lab, new)


@router.get("/schedules")
def list_schedules(lab: TheLab, paging: Paging) -> Page[ScheduleRecord]:
    with lab.db.read() as connection:
        found = schedules.listed(connection, after=paging.after, limit=paging.fetch)
        return paging.by_id(((schedule.id, schedule) for schedule in found), partial(keeping.record, connection))


@router.delete("/schedules/{schedule_id}", status_code=204)
def remove_schedule(lab: TheLab, schedule_id: int) -> None:
    """Jobs that it has queued stay in the queue."""
    keeping.remove(lab, schedule_id)
