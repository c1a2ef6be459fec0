from datetime import date

import labkit
from support import Case, ServerCase, days_of, march
from timesheet.model import RuleError
from timesheet.sheets import Timesheets


class Entries(Case):
    def setUp(self):
        self.sheets = Timesheets()

    def refuse(self, what, code, function, *arguments):
        self.expect(f"the error code for {what}", self.refused(what, RuleError, function, *arguments).code, code)

    def test_an_entry(self):
        entry = self.sheets.add("w1", " ops ", "2027-03-02", 45)
        self.expect("id, project and day", [entry.id, entry.project, entry.day], [1, "OPS", date(2027, 3, 2)])

    def test_bad_input(self):
        for given in (
            ("", "2027-03-02", 15),
            ("OPS", "2027-02-30", 15),
            ("OPS", "2027-03-02", 20),
            ("OPS", "2027-03-02", 0),
        ):
            self.refuse(f"the entry {given}", "bad_input", self.sheets.add, "w1", *given)

    def test_a_closed_day(self):
        self.refuse("an entry on a closed day", "closed_day", self.sheets.add, "w1", "OPS", "2027-03-26", 15)

    def test_the_daily_limit_is_for_each_worker(self):
        self.sheets.add("w1", "OPS", "2027-03-02", 600)
        self.sheets.add("w2", "OPS", "2027-03-02", 600)
        self.refuse("615 minutes on one day", "day_full", self.sheets.add, "w1", "WEB", "2027-03-02", 15)

    def test_a_week_runs_from_monday_to_sunday(self):
        for day in march(7, 8, 1):
            self.sheets.add("w1", "OPS", day, 30)
        week = self.sheets.week("w1", "2027-03-04")
        self.expect("the week's days", days_of(week.entries), march(1, 7))
        self.expect(
            "monday, submitted and total",
            [week.monday, week.submitted, week.total_minutes],
            [date(2027, 3, 1), False, 60],
        )

    def test_a_submitted_week_cannot_change(self):
        entry = self.sheets.add("w1", "OPS", "2027-03-02", 30)
        self.sheets.submit("w1", "2027-03-05")
        self.refuse("adding to a submitted week", "week_submitted", self.sheets.add, "w1", "OPS", "2027-03-07", 30)
        self.refuse("removing from a submitted week", "week_submitted", self.sheets.remove, entry.id)
        self.refuse("submitting twice", "week_submitted", self.sheets.submit, "w1", "2027-03-01")

    def test_no_id_is_used_twice(self):
        self.sheets.remove(self.sheets.add("w1", "OPS", "2027-03-02", 30).id)
        self.refuse("removing twice", "not_found", self.sheets.remove, 1)
        self.expect("the id after a removal", self.sheets.add("w1", "OPS", "2027-03-02", 30).id, 2)


class Service(ServerCase):
    def test_errors(self):
        self.expect("an unknown path", self.call("GET", "/projects", status=404), {"code": "not_found"})
        self.expect("a week without a day", self.call("GET", "/workers/w1/week", status=422), {"code": "bad_input"})
        self.call("POST", "/workers/w1/entries", {"project": "ops", "day": "2027-03-26", "minutes": 15}, 409)
        self.send("POST", "/workers/w1/entries", "{", {}, 422)

    def test_the_client(self):
        js = labkit.javascript("client.mjs")
        kept, dropped = (
            js.addEntry(self.url, "w 2", {"project": "ops", "day": day, "minutes": 30}) for day in march(1, 2)
        )
        js.removeEntry(self.url, dropped["id"])
        due = {"monday": "2027-03-01", "totalMinutes": 30, "entries": [{"worker": "w 2", "day": "2027-03-01"}]}
        self.expect("getWeek()", js.getWeek(self.url, "w 2", "2027-03-03"), due)
        self.expect("submitWeek()", js.submitWeek(self.url, "w 2", "2027-03-03"), {"submitted": True})
        error = self.refused("removing from a submitted week", js.TimesheetError, js.removeEntry, self.url, kept["id"])
        self.expect("the error code", error.code, "week_submitted")
