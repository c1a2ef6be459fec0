import unittest

from bookings import ClashError, Planner

DAY = "2031-03-10"
NEXT_DAY = "2031-03-11"


class Bookings(unittest.TestCase):
    def setUp(self):
        self.planner = Planner(["north", "south"])

    def book(self, start, end, room="north", day=DAY, team="sales"):
        return self.planner.book(room, day, start, end, team)

    def gaps(self):
        return [(gap["start"], gap["end"]) for gap in self.planner.gaps("north", DAY)]

    def test_a_booking_is_returned(self):
        due = {"id": 1, "room": "north", "day": DAY, "start": "09:15", "end": "10:45", "team": "sales"}
        self.assertEqual(self.book("09:15", "10:45"), due)

    def test_planners_share_nothing(self):
        self.book("09:00", "10:00")
        self.assertEqual(Planner(["north"]).book("north", DAY, "09:00", "10:00", "support")["id"], 1)

    def test_ids_count_across_rooms_and_days(self):
        made = [self.book("09:00", "10:00", *place) for place in [("north", DAY), ("south", DAY), ("north", NEXT_DAY)]]
        self.assertEqual([booking["id"] for booking in made], [1, 2, 3])

    def test_a_cancelled_id_is_not_used_again(self):
        self.book("09:00", "10:00")
        self.book("10:00", "11:00")
        self.planner.cancel(2)
        self.assertEqual(self.book("12:00", "13:00")["id"], 3, "the id after 2 was cancelled")

    def test_a_refused_booking_uses_no_id(self):
        self.book("09:00", "10:00")
        self.assertRaises(ClashError, self.book, "09:00", "10:00")
        self.assertRaises(ValueError, self.book, "12:00", "11:00")
        self.assertEqual(self.book("12:00", "13:00")["id"], 2, "the id after two refusals")

    def test_an_unknown_room_is_a_key_error(self):
        with self.assertRaises(KeyError, msg="book"):
            self.book("09:00", "10:00", "cellar")
        with self.assertRaises(KeyError, msg="schedule"):
            self.planner.schedule("cellar", DAY)
        with self.assertRaises(KeyError, msg="gaps"):
            self.planner.gaps("cellar", DAY)

    def test_bad_times_are_refused(self):
        for start, end in [
            ("07:45", "09:00"),
            ("17:00", "18:15"),
            ("09:10", "10:00"),
            ("09:00", "10:20"),
            ("09:00", "10:60"),
            ("9:00", "10:00"),
            ("noon", "13:00"),
            ("10:00", "10:00"),
            ("11:00", "10:00"),
        ]:
            with self.assertRaises(ValueError, msg=f"from {start} to {end}"):
                self.book(start, end)

    def test_an_empty_team_is_refused(self):
        with self.assertRaises(ValueError):
            self.book("09:00", "10:00", team="")

    def test_the_checks_come_in_order(self):
        self.book("09:00", "10:00")
        with self.assertRaises(KeyError, msg="an unknown room and a bad time"):
            self.book("09:10", "10:00", "cellar")
        with self.assertRaises(ValueError, msg="a bad time and an overlap"):
            self.book("09:10", "10:00")

    def test_every_kind_of_overlap_clashes(self):
        self.book("10:00", "12:00")
        for start, end in [("09:00", "10:15"), ("11:45", "13:00"), ("10:30", "11:00"), ("09:00", "13:00")]:
            with self.assertRaises(ClashError, msg=f"{start} to {end}, beside 10:00 to 12:00"):
                self.book(start, end)

    def test_a_clash_names_the_bookings_lowest_id_first(self):
        for start, end in [("11:00", "12:00"), ("15:00", "16:00"), ("09:00", "10:00")]:
            self.book(start, end)
        with self.assertRaises(ClashError) as caught:
            self.book("09:30", "11:30")
        self.assertEqual(caught.exception.ids, [1, 3])

    def test_bookings_may_touch_and_leave_no_gap(self):
        for start, end in [("10:00", "11:00"), ("11:00", "12:00"), ("09:00", "10:00")]:
            self.book(start, end)
        self.assertEqual(self.gaps(), [("08:00", "09:00"), ("12:00", "18:00")])

    def test_the_schedule_has_one_room_and_day_in_order(self):
        late, early = self.book("14:00", "15:00"), self.book("08:00", "09:00")
        self.book("10:00", "11:00", "south")
        self.book("10:00", "11:00", day=NEXT_DAY)
        self.assertEqual(self.planner.schedule("north", DAY), [early, late])

    def test_cancelling_frees_the_room(self):
        self.planner.cancel(self.book("09:00", "10:00")["id"])
        self.assertEqual(self.planner.schedule("north", DAY), [])
        self.assertEqual(self.planner.gaps("north", DAY), [{"start": "08:00", "end": "18:00"}])

    def test_cancelling_needs_a_booking(self):
        self.planner.cancel(self.book("09:00", "10:00")["id"])
        for number in (1, 7):
            with self.assertRaises(KeyError, msg=f"cancel({number})"):
                self.planner.cancel(number)

    def test_gaps_lie_between_bookings(self):
        for start, end in [("17:00", "18:00"), ("08:00", "09:30"), ("09:45", "12:00")]:
            self.book(start, end)
        self.assertEqual(self.gaps(), [("09:30", "09:45"), ("12:00", "17:00")])

    def test_a_full_day_has_no_gaps(self):
        self.book("08:00", "18:00")
        self.assertEqual(self.planner.gaps("north", DAY), [])
