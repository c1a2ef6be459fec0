from itertools import count

from timesheet import rules
from timesheet.model import Entry, RuleError, Week


class Timesheets:
    def __init__(self):
        self._entries = {}
        self._entry_ids = count(1)  # payroll refers to these, so none is ever used twice
        self._submitted = set()

    def add(self, worker, project, day, minutes):
        project, day, minutes = rules.parse_project(project), rules.parse_day(day), rules.parse_minutes(minutes)
        if day in rules.CLOSED_DAYS:
            raise RuleError("closed_day", f"the company is closed on {day}")
        self._check_open(worker, day)
        self._check_room(worker, day, minutes)
        entry = Entry(next(self._entry_ids), worker, project, day, minutes)
        self._entries[entry.id] = entry
        return entry

    def remove(self, entry_id):
        if (entry := self._entries.get(entry_id)) is None:
            raise RuleError("not_found", f"there is no entry {entry_id}")
        self._check_open(entry.worker, entry.day)
        del self._entries[entry_id]

    def week(self, worker, day):
        """The worker's week, Monday to Sunday, that holds this day."""
        monday = rules.monday_of(rules.parse_day(day))
        entries = [e for e in self._entries.values() if e.worker == worker and rules.monday_of(e.day) == monday]
        entries.sort(key=lambda entry: (entry.day, entry.id))
        return Week(monday, self._is_submitted(worker, monday), sum(e.minutes for e in entries), entries)

    def submit(self, worker, day):
        """Hands the week to payroll. Nothing in it may change afterwards."""
        monday = rules.monday_of(rules.parse_day(day))
        self._check_open(worker, monday)
        self._submitted.add((worker, monday))
        return self.week(worker, day)

    def _is_submitted(self, worker, day):
        return (worker, rules.monday_of(day)) in self._submitted

    def _check_open(self, worker, day):
        if self._is_submitted(worker, day):
            raise RuleError("week_submitted", f"the week of {day} is submitted")

    def _check_room(self, worker, day, minutes):
        booked = sum(e.minutes for e in self._entries.values() if e.worker == worker and e.day == day)
        if booked + minutes > rules.MAX_MINUTES_A_DAY:
            raise RuleError("day_full", f"{day} would have more than {rules.MAX_MINUTES_A_DAY} minutes")
