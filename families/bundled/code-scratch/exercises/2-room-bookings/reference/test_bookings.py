import unittest

from bookings import ClashError, Planner

DAY = "2031-03-10"


class Bookings(unittest.TestCase):
    def setUp(self):
        self.planner = Planner(["atrium"])
        self.first = self.planner.book("atrium", DAY, "09:00", "10:00", "sales")

    def test_a_booking_is_in_the_schedule(self):
        self.assertEqual(self.planner.schedule("atrium", DAY), [self.first])

    def test_an_overlap_is_refused(self):
        with self.assertRaises(ClashError):
            self.planner.book("atrium", DAY, "09:45", "11:00", "support")

    def test_an_odd_time_is_refused(self):
        with self.assertRaises(ValueError):
            self.planner.book("atrium", DAY, "11:10", "12:00", "support")

    def test_gaps_lie_around_a_booking(self):
        self.assertEqual([gap["start"] for gap in self.planner.gaps("atrium", DAY)], ["08:00", "10:00"])

    def test_cancelling_frees_the_room(self):
        self.planner.cancel(self.first["id"])
        self.assertEqual(self.planner.schedule("atrium", DAY), [])
