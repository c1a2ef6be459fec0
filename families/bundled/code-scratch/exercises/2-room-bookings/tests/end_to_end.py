"""Each test has a day of its own."""

import labkit
from serving import ServerTest

module = labkit.javascript("client.mjs")


def slot(day, start="09:00", end="10:00"):
    return {"day": day, "start": start, "end": end, "team": "sales"}


class EndToEnd(ServerTest):
    def start(self):
        return labkit.serve("python3", "server.py", env={"PORT": "{port}"})

    def setUp(self):
        super().setUp()
        self.client = module.BookingClient(self.url)

    def occupy(self, room, day, start, end):
        return self.call(201, "POST", f"/rooms/{room}/bookings", slot(day, start, end)).json()

    def stored(self, room, day):
        return self.call(200, "GET", f"/rooms/{room}/days/{day}").json()["bookings"]

    def earliest(self, rooms, day, minutes):
        booking = self.client.bookEarliest(rooms, {"day": day, "minutes": minutes, "team": "support"})
        self.assertIsNotNone(booking, f"there is room for {minutes} minutes")
        self.assertIn(booking, self.stored(booking["room"], day), "the server's bookings")
        self.assertEqual(booking["team"], "support")
        return booking["room"], booking["start"], booking["end"]

    def test_a_booking_reaches_the_server(self):
        booking = self.client.book("library", slot("2031-04-01"))
        self.assertEqual([booking], self.stored("library", "2031-04-01"))
        self.assertEqual(booking, {"id": booking["id"], "room": "library", **slot("2031-04-01")})

    def test_refusals_are_api_errors(self):
        self.occupy("atrium", "2031-04-02", "09:00", "10:00")
        for status, booking in [(409, slot("2031-04-02")), (400, slot("2031-04-02", "12:10", "13:00"))]:
            error = self.assert_rejects(status, self.client.book, "atrium", booking)
            self.assertIsInstance(error, module.ApiError)

    def test_cancel_says_whether_there_was_a_booking(self):
        number = self.occupy("booth", "2031-04-03", "09:00", "10:00")["id"]
        self.assertIs(self.client.cancel(number), True, "the first cancel")
        self.assertEqual(self.stored("booth", "2031-04-03"), [])
        self.assertIs(self.client.cancel(number), False, "the second cancel")

    def test_the_earliest_room_wins(self):
        self.occupy("atrium", "2031-04-04", "08:00", "11:00")
        self.occupy("library", "2031-04-04", "08:00", "09:45")
        self.assertEqual(self.earliest(["atrium", "library"], "2031-04-04", 75), ("library", "09:45", "11:00"))

    def test_a_tie_goes_to_the_first_room_asked_for(self):
        rooms = ["booth", "atrium", "library"]
        self.assertEqual(self.earliest(rooms, "2031-04-05", 60), ("booth", "08:00", "09:00"))

    def test_a_short_period_is_passed_over_and_an_exact_one_is_taken(self):
        self.occupy("atrium", "2031-04-06", "08:30", "10:00")
        self.occupy("atrium", "2031-04-06", "10:45", "12:00")
        self.assertEqual(self.earliest(["atrium"], "2031-04-06", 45), ("atrium", "10:00", "10:45"))

    def test_no_free_period_is_null(self):
        taken = self.occupy("booth", "2031-04-07", "08:30", "17:30")
        self.assertIsNone(self.client.bookEarliest(["booth"], {"day": "2031-04-07", "minutes": 45, "team": "support"}))
        self.assertEqual(self.stored("booth", "2031-04-07"), [taken])

    def test_an_unknown_room_rejects_the_search(self):
        wish = {"day": "2031-04-08", "minutes": 30, "team": "support"}
        self.assertIsInstance(self.assert_rejects(404, self.client.bookEarliest, ["cellar"], wish), module.ApiError)
