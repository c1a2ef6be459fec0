"""Add, list and remove schedules."""

from db import schedules as stored
from labbench.actions.window import EVERYTHING, Window
from labbench.lab import Lab
from labbench.queue import schedules
from labbench.queue.schedules import NewSchedule as NewSchedule
from labbench.queue.schedules import ScheduleRecord as ScheduleRecord


def add_schedule(lab: Lab, new: NewSchedule) -> ScheduleRecord:
    return schedules.add_schedule(lab, new)


def list_schedules(lab: Lab, window: Window = EVERYTHING) -> dict[int, ScheduleRecord]:
    with lab.db.read() as connection:
        listed = stored.listed(connection, after=window.after, limit=window.limit)
        return {schedule.id: schedules.schedule_record(connection, schedule) for schedule in listed}


def remove_schedule(lab: Lab, schedule_id: int) -> None:
    schedules.remove_schedule(lab, schedule_id)
