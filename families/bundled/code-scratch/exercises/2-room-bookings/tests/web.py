"""Each test has a day of its own."""

import labkit
from serving import ServerTest

BOOKINGS = "/rooms/atrium/bookings"


def slot(day, start="09:00", end="10:00"):
    return {"day": day, "start": start, "end": end, "team": "sales"}


class Web(ServerTest):
    def start(self):
        return labkit.serve("python3", "server.py", env={"PORT": "{port}"})

    def test_it_listens_on_loopback_only(self):
        self.assert_loopback_only()

    def test_each_room_can_be_booked(self):
        for room in ("atrium", "library", "booth"):
            booking = self.call(201, "POST", f"/rooms/{room}/bookings", slot("2031-03-01")).json()
            self.assertIsInstance(booking.get("id"), int, "the booking's id")
            self.assertEqual(booking, {"id": booking["id"], "room": room, **slot("2031-03-01")})

    def test_a_day_shows_bookings_and_free_periods(self):
        booking = self.call(201, "POST", BOOKINGS, slot("2031-03-02")).json()
        free = [{"start": "08:00", "end": "09:00"}, {"start": "10:00", "end": "18:00"}]
        day = self.call(200, "GET", "/rooms/atrium/days/2031-03-02").json()
        self.assertEqual(day, {"bookings": [booking], "free": free})

    def test_a_clash_is_409_with_the_ids(self):
        booking = self.call(201, "POST", BOOKINGS, slot("2031-03-03")).json()
        answer = self.refused(409, "POST", BOOKINGS, slot("2031-03-03", "09:30", "11:00"))
        self.assertEqual(answer.get("ids"), [booking["id"]], "the ids in the 409")

    def test_a_booking_is_deleted_once(self):
        booking = self.call(201, "POST", BOOKINGS, slot("2031-03-04")).json()
        self.call(204, "DELETE", f"/bookings/{booking['id']}")
        self.assertEqual(self.call(200, "GET", "/rooms/atrium/days/2031-03-04").json()["bookings"], [])
        self.refused(404, "DELETE", f"/bookings/{booking['id']}")

    def test_a_malformed_body_is_400(self):
        good = slot("2031-03-05")
        incomplete = [{name: value for name, value in good.items() if name != left_out} for left_out in good]
        for body in [b"{not json", [], *incomplete, good | {"start": 9}, good | {"team": 7}]:
            self.refused(400, "POST", BOOKINGS, body)

    def test_a_refused_time_is_400(self):
        self.refused(400, "POST", BOOKINGS, slot("2031-03-06", "09:10"))

    def test_an_unknown_room_is_404(self):
        self.refused(404, "POST", "/rooms/cellar/bookings", slot("2031-03-07"))
        self.refused(404, "GET", "/rooms/cellar/days/2031-03-07")

    def test_an_unknown_booking_is_404(self):
        self.refused(404, "DELETE", "/bookings/9999")
        self.refused(404, "DELETE", "/bookings/latest")

    def test_another_path_is_404(self):
        self.refused(404, "GET", "/rooms")
        self.refused(404, "POST", "/rooms/atrium/chairs", slot("2031-03-08"))
        self.refused(404, "DELETE", "/chairs/1")
