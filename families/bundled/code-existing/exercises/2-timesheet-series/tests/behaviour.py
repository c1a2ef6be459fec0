from datetime import date

from support import Case, booked, days_of, march
from timesheet.model import RuleError
from timesheet.sheets import Timesheets

USUAL = {
    "worker": "w1",
    "project": "OPS",
    "first_day": "2027-03-01",
    "last_day": "2027-03-22",
    "weekdays": ["mon"],
    "minutes": 60,
}


class SeriesCase(Case):
    def setUp(self):
        self.sheets = Timesheets()

    def series(self, **changes):
        return self.sheets.add_series(*(USUAL | changes).values())

    def refuse(self, code, **changes):
        what = f"a series with {changes}" if changes else "a series on four Mondays"
        self.expect(f"the error code for {what}", self.refused(what, RuleError, self.series, **changes).code, code)


class Adding(SeriesCase):
    def test_both_ends_are_included(self):
        self.expect("the days of the series", days_of(self.series().entries), march(1, 8, 15, 22))
        self.expect("the days in the worker's weeks", days_of(booked(self.sheets)), march(1, 8, 15, 22))

    def test_entries_are_ordinary_ones(self):
        single = self.sheets.add("w1", "OPS", "2027-03-02", 15)
        series = self.series(project=" ops ", last_day="2027-03-01")
        found = [[e.id, e.worker, e.project, e.day, e.minutes, e.series_id] for e in series.entries]
        self.expect("the fields of a one-day series' entry", found, [[2, "w1", "OPS", date(2027, 3, 1), 60, 1]])
        self.expect("series_id of an entry made with add", single.series_id, None)

    def test_ids_count_across_workers(self):
        self.expect("the ids of two workers' series", [self.series().id, self.series(worker="w2").id], [1, 2])

    def test_weekdays_in_any_order_and_twice(self):
        series = self.series(weekdays=["sun", "wed", "sun"], last_day="2027-03-13")
        self.expect("the days for sun, wed, sun", days_of(series.entries), march(3, 7, 10))

    def test_closed_days_are_passed_over(self):
        every_day = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
        series = self.series(first_day="2027-03-24", last_day="2027-03-30", weekdays=every_day)
        self.expect("the days around two closed ones", days_of(series.entries), march(24, 25, 27, 28, 30))

    def test_the_longest_series(self):
        self.refuse("bad_input", last_day="2028-03-01")
        self.expect("entries up to 365 days after the first", len(self.series(last_day="2028-02-29").entries), 52)

    def test_bad_weekdays(self):
        for weekdays in ([], "mon", None, ["Mon"], ["mon", "monday"], [0]):
            self.refuse("bad_input", weekdays=weekdays)

    def test_other_bad_input(self):
        self.refuse("bad_input", last_day="2027-02-22")
        self.refuse("bad_input", first_day="soon")
        self.refuse("bad_input", last_day=None)
        self.refuse("bad_input", minutes=50)
        self.refuse("bad_input", project=" ")

    def test_a_series_without_entries(self):
        self.refuse("bad_input", first_day="2027-03-02", last_day="2027-03-07")
        self.refuse("bad_input", first_day="2027-03-29", last_day="2027-03-29")

    def test_a_full_day_refuses_all_and_uses_no_id(self):
        self.sheets.add("w1", "OPS", "2027-03-15", 555)
        self.refuse("day_full")
        self.expect("the days booked after a refused series", days_of(booked(self.sheets)), march(15))
        series = self.series(minutes=45)
        self.expect("the next series' id", series.id, 1)
        self.expect("the next entries' ids", sorted(entry.id for entry in series.entries), [2, 3, 4, 5])

    def test_a_submitted_week_refuses_all(self):
        self.sheets.submit("w1", "2027-03-17")
        self.refuse("week_submitted")
        self.expect("the days booked after a refused series", days_of(booked(self.sheets)), [])
        self.expect("another worker's series", days_of(self.series(worker="w2").entries), march(1, 8, 15, 22))


class Ending(SeriesCase):
    def test_only_this_series_from_that_day(self):
        series = self.series()
        self.series(weekdays=["tue"], first_day="2027-03-16")
        self.sheets.add("w1", "OPS", "2027-03-22", 60)
        self.expect("the number removed", self.sheets.end_series(series.id, "2027-03-08"), 3)
        self.expect("the days left", days_of(booked(self.sheets)), march(1, 16, 22))

    def test_submitted_weeks_stay(self):
        series = self.series()
        self.sheets.submit("w1", "2027-03-10")
        self.expect("the number removed", self.sheets.end_series(series.id, "2027-03-01"), 3)
        self.expect("the days left", days_of(booked(self.sheets)), march(8))

    def test_an_entry_removed_singly_is_not_counted(self):
        series = self.series()
        self.sheets.remove(series.entries[1].id)
        self.expect("the number removed", self.sheets.end_series(series.id, "2027-03-01"), 3)

    def test_an_emptied_series_stays_known(self):
        series_id = self.series().id
        self.sheets.end_series(series_id, "2027-03-01")
        self.expect("the number removed the second time", self.sheets.end_series(series_id, "2027-03-01"), 0)
        self.expect("the next series' id", self.series().id, 2)

    def test_refusals(self):
        error = self.refused("an unknown series", RuleError, self.sheets.end_series, 1, "2027-03-01")
        self.expect("the error code for an unknown series", error.code, "not_found")
        error = self.refused("a bad from_day", RuleError, self.sheets.end_series, self.series().id, "soon")
        self.expect("the error code for a bad from_day", error.code, "bad_input")
