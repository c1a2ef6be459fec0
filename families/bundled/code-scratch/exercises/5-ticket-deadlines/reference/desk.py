"""Support tickets, with deadlines in business time."""

from datetime import datetime, time, timedelta

HOURS = {"urgent": 2, "normal": 8, "low": 24}
STATUSES = ("open", "waiting", "closed")


class MoveError(Exception):
    pass


class Desk:
    def __init__(self, holidays):
        self._holidays = set(holidays)
        self._tickets = {}
        self._history = {}

    def create(self, subject, priority, at):
        if not subject or priority not in HOURS:
            raise ValueError("give a subject, and the priority urgent, normal or low")
        number = len(self._tickets) + 1
        self._tickets[number] = {"id": number, "subject": subject, "priority": priority, "status": "open", "version": 1}
        self._history[number] = [(at, "open")]
        return self.get(number)

    def get(self, ticket_id):
        ticket = self._tickets[ticket_id]
        return ticket | {"due": self._due(ticket) if ticket["status"] == "open" else None}

    def set_status(self, ticket_id, status, at):
        history = self._history[ticket_id]
        if status not in STATUSES or at < history[-1][0]:
            raise ValueError("give a known status, at a moment from the last change on")
        self._change(self._tickets[ticket_id], "status", status)
        history.append((at, status))
        return self.get(ticket_id)

    def set_priority(self, ticket_id, priority):
        ticket = self._tickets[ticket_id]
        if priority not in HOURS:
            raise ValueError("give the priority urgent, normal or low")
        self._change(ticket, "priority", priority)
        return self.get(ticket_id)

    def queue(self):
        tickets = [ticket for ticket in map(self.get, self._tickets) if ticket["due"]]
        return sorted(tickets, key=lambda ticket: (ticket["due"], ticket["id"]))

    def _change(self, ticket, field, value):
        if ticket["status"] == "closed" or ticket[field] == value:
            raise MoveError(f"the ticket is closed, or its {field} is {value} already")
        ticket[field] = value
        ticket["version"] += 1

    def _due(self, ticket):
        left = timedelta(hours=HOURS[ticket["priority"]])
        for start, end in self._counted(self._history[ticket["id"]]):
            if left <= end - start:
                break
            left -= end - start
        return start + left

    def _counted(self, history):
        """The stretches of business time in which a ticket is open. The last period has no end."""
        ends = [*(at for at, _ in history[1:]), None]
        for (since, status), until in zip(history, ends, strict=True):
            day = since.date()
            while status == "open" and (until is None or day <= until.date()):
                opens, closes = (datetime.combine(day, time(hour)) for hour in (9, 17))
                start, end = max(since, opens), min(until or closes, closes)
                if day.weekday() < 5 and day not in self._holidays and start < end:
                    yield start, end
                day += timedelta(days=1)
