import labkit
from support import Case, ServerCase, booked, days_of, march
from timesheet.model import RuleError
from timesheet.sheets import Timesheets


class SheetsCase(Case):
    def setUp(self):
        self.sheets = Timesheets()

    def refuse(self, what, code, function, *arguments):
        self.expect(f"the error code for {what}", self.refused(what, RuleError, function, *arguments).code, code)


class EveryFewWeeks(SheetsCase):
    def days(self, first, last, weekdays, every):
        return days_of(self.sheets.add_series("w1", "OPS", first, last, weekdays, 60, every_weeks=every).entries)

    def test_weeks_start_on_monday(self):
        days = self.days("2027-03-03", "2027-03-31", ["tue", "thu"], 2)
        self.expect("every second tue and thu from Wednesday the 3rd", days, march(4, 16, 18, 30))

    def test_week_zero_may_be_empty(self):
        self.expect(
            "every third mon from Wednesday the 3rd", self.days("2027-03-03", "2027-03-31", ["mon"], 3), march(22)
        )

    def test_across_the_new_year(self):
        days = self.days("2026-12-21", "2027-02-15", ["mon"], 4)
        self.expect("every fourth mon from 21 December", days, ["2026-12-21", "2027-01-18", "2027-02-15"])

    def test_a_week_without_entries_may_be_submitted(self):
        self.sheets.submit("w1", "2027-03-08")
        self.expect("every second mon", self.days("2027-03-01", "2027-03-15", ["mon"], 2), march(1, 15))

    def test_bad_input(self):
        for every in (0, 5, "2", 1.5):
            self.refuse(f"every_weeks={every!r}", "bad_input", self.days, "2027-03-01", "2027-03-31", ["mon"], every)
        self.refuse("a series without entries", "bad_input", self.days, "2027-03-02", "2027-03-09", ["mon"], 2)


class Resizing(SheetsCase):
    def setUp(self):
        super().setUp()
        self.series_id = self.sheets.add_series("w1", "OPS", "2027-03-01", "2027-03-22", ["mon"], 60).id

    def minutes(self):
        return [entry.minutes for entry in booked(self.sheets)]

    def test_only_open_entries_from_that_day(self):
        self.sheets.add("w1", "OPS", "2027-03-23", 60)
        self.sheets.submit("w1", "2027-03-15")
        self.expect("the number resized", self.sheets.resize_series(self.series_id, "2027-03-08", 90), 2)
        self.expect("the minutes", self.minutes(), [60, 90, 60, 90, 60])

    def test_the_other_fields_stay(self):
        before = [[e.id, e.worker, e.project, e.day, e.series_id] for e in booked(self.sheets)]
        self.sheets.resize_series(self.series_id, "2027-03-01", 30)
        after = [[e.id, e.worker, e.project, e.day, e.series_id] for e in booked(self.sheets)]
        self.expect("the resized entries", after, before)
        self.expect("the number that end_series removes", self.sheets.end_series(self.series_id, "2027-03-01"), 4)

    def test_unchanged_minutes_count(self):
        self.expect("the number resized", self.sheets.resize_series(self.series_id, "2027-03-01", 60), 4)

    def test_the_limit_is_on_the_result(self):
        self.sheets.add("w1", "WEB", "2027-03-22", 480)
        self.refuse("615 minutes on one day", "day_full", self.sheets.resize_series, self.series_id, "2027-03-01", 135)
        self.expect("the minutes after a refusal", self.minutes(), [60, 60, 60, 60, 480])
        self.sheets.resize_series(self.series_id, "2027-03-01", 120)
        self.expect("the minutes with one day just full", self.minutes(), [120, 120, 120, 120, 480])

    def test_refusals(self):
        self.refuse("an unknown series", "not_found", self.sheets.resize_series, 9, "2027-03-01", 30)
        self.refuse("a bad from_day", "bad_input", self.sheets.resize_series, self.series_id, "soon", 30)
        self.refuse("20 minutes", "bad_input", self.sheets.resize_series, self.series_id, "2027-03-01", 20)


class Service(ServerCase):
    def test_the_routes(self):
        body = {
            "project": "ops",
            "first_day": "2027-03-01",
            "last_day": "2027-03-22",
            "weekdays": ["mon"],
            "minutes": 30,
        }
        self.call("POST", "/workers/w1/series", body | {"every_weeks": 0}, 422)
        path = f"/series/{self.call('POST', '/workers/w1/series', body | {'every_weeks': 2}, 201)['id']}"
        self.expect("the answer", self.call("PATCH", path, {"from_day": "2027-03-01", "minutes": 45}), {"resized": 2})
        self.call("PATCH", path, {"from_day": "2027-03-01", "minutes": 615}, 409)

    def test_the_client(self):
        js = labkit.javascript("client.mjs")
        given = {
            "project": "ops",
            "firstDay": "2027-03-01",
            "lastDay": "2027-03-22",
            "weekdays": ["mon"],
            "minutes": 30,
        }
        series = js.addSeries(self.url, "w2", given | {"everyWeeks": 3})
        self.expect("addSeries()", series, {"entries": [{"day": day} for day in march(1, 22)]})
        self.expect("resizeSeries()", js.resizeSeries(self.url, series["id"], "2027-03-02", 45), 1)
        self.expect("getWeek()", js.getWeek(self.url, "w2", "2027-03-22"), {"totalMinutes": 45})
