import unittest

from results import number, rows


class Checks(unittest.TestCase):
    def assert_column(self, column, **due):
        found = [(person, number(cell)) for person, cell in rows("hours.csv", "id", column)]
        self.assertCountEqual(found, [(person, number(cell)) for person, cell in due.items()])

    def test_paid_hours(self):
        self.assert_column("paid_hours", E1="41.5", E2="32.25", E3="17.75", E4="0")

    def test_overtime(self):
        self.assert_column("overtime_hours", E1="3.5", E2="2.25", E3="0", E4="0")

    def test_breaches(self):
        due = [
            ("E1", "2026-03-11", "short-break"),
            ("E1", "2026-03-12", "long-shift"),
            ("E2", "2026-03-10", "short-rest"),
            ("E2", "2026-03-11", "long-shift"),
            ("E3", "2026-03-14", "long-shift"),
            ("E3", "2026-03-14", "short-break"),
        ]
        self.assertCountEqual(rows("breaches.csv", "id", "date", "rule"), due)
