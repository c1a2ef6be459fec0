import unittest
from datetime import date, datetime

from desk import Desk, MoveError


def march(moment):
    return datetime.fromisoformat(f"2031-03-{moment}")


class Deadlines(unittest.TestCase):
    def setUp(self):
        self.desk = Desk([date(2031, 3, 17)])
        self.desk.create("No sound", "normal", march("10T09:00"))

    def test_a_full_day_ends_at_closing_time(self):
        self.assertEqual(self.desk.get(1)["due"], march("10T17:00"))

    def test_weekends_and_holidays_do_not_count(self):
        self.assertEqual(self.desk.create("No mail", "urgent", march("14T16:00"))["due"], march("18T10:00"))

    def test_waiting_does_not_count(self):
        self.desk.set_status(1, "waiting", march("10T10:00"))
        self.assertEqual(self.desk.set_status(1, "open", march("11T09:00"))["due"], march("11T16:00"))

    def test_a_priority_counts_from_the_start(self):
        self.assertEqual(self.desk.set_priority(1, "urgent")["due"], march("10T11:00"))

    def test_closed_is_final(self):
        self.desk.set_status(1, "closed", march("10T10:00"))
        self.assertRaises(MoveError, self.desk.set_status, 1, "open", march("10T11:00"))

    def test_the_queue_is_by_deadline(self):
        self.desk.create("No mail", "urgent", march("10T10:00"))
        self.assertEqual([ticket["id"] for ticket in self.desk.queue()], [2, 1])
