"""Who has which meeting room, and when."""

from itertools import count

OPENS, CLOSES = "08:00", "18:00"
TIMES = {f"{hour:02}:{minute:02}" for hour in range(8, 18) for minute in (0, 15, 30, 45)} | {CLOSES}


class ClashError(Exception):
    def __init__(self, ids):
        super().__init__(f"the room is taken by the bookings {ids}")
        self.ids = ids


class Planner:
    def __init__(self, rooms):
        self._rooms = set(rooms)
        self._bookings = {}
        self._ids = count(1)

    def book(self, room, day, start, end, team):
        others = self.schedule(room, day)
        if start not in TIMES or end not in TIMES or end <= start:
            raise ValueError("give a start and a later end, on quarter hours from 08:00 to 18:00")
        if not team:
            raise ValueError("name the team")
        if ids := sorted(other["id"] for other in others if other["start"] < end and start < other["end"]):
            raise ClashError(ids)
        booking = {"id": next(self._ids), "room": room, "day": day, "start": start, "end": end, "team": team}
        self._bookings[booking["id"]] = booking
        return dict(booking)

    def cancel(self, booking_id):
        del self._bookings[booking_id]

    def schedule(self, room, day):
        if room not in self._rooms:
            raise KeyError(room)
        found = [dict(each) for each in self._bookings.values() if (each["room"], each["day"]) == (room, day)]
        return sorted(found, key=lambda each: each["start"])

    def gaps(self, room, day):
        taken = self.schedule(room, day)
        starts = [OPENS, *(each["end"] for each in taken)]
        ends = [*(each["start"] for each in taken), CLOSES]
        return [{"start": start, "end": end} for start, end in zip(starts, ends, strict=True) if start < end]
