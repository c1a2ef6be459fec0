import unittest

from timesheet.model import RuleError
from timesheet.sheets import Timesheets


class SeriesTests(unittest.TestCase):
    def setUp(self):
        self.sheets = Timesheets()

    def mondays(self):
        return self.sheets.add_series("w1", "ops", "2027-03-01", "2027-03-31", ["mon"], 60)

    def test_closed_days_are_passed_over(self):
        self.assertEqual([entry.day.day for entry in self.mondays().entries], [1, 8, 15, 22])

    def test_entries_know_their_series(self):
        self.assertEqual({entry.series_id for entry in self.mondays().entries}, {1})

    def test_a_full_day_refuses_all(self):
        self.sheets.add("w1", "ops", "2027-03-15", 600)
        with self.assertRaises(RuleError):
            self.mondays()
        self.assertEqual(self.sheets.week("w1", "2027-03-01").entries, [])

    def test_ending_spares_submitted_weeks(self):
        series = self.mondays()
        self.sheets.submit("w1", "2027-03-15")
        self.assertEqual(self.sheets.end_series(series.id, "2027-03-08"), 2)

    def test_resizing(self):
        self.assertEqual(self.sheets.resize_series(self.mondays().id, "2027-03-08", 600), 3)
