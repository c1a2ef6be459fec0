import labkit
from serving import ServerTest

client = labkit.javascript("client.mjs")

WAIT = {"status": "waiting", "at": "2031-03-10T10:00"}
CLOSE = {"status": "closed", "at": "2031-03-10T11:00"}


class EndToEnd(ServerTest):
    def start(self):
        return labkit.serve("python3", "server.py", "{port}")

    def create(self, priority="normal", at="2031-03-10T09:00"):
        return self.call(201, "POST", "/tickets", {"subject": "No sound", "priority": priority, "at": at}).json()

    def meanwhile(self, ticket, change):
        """Someone else changes the ticket."""
        condition = {"If-Match": f'"{ticket["version"]}"'}
        return self.call(200, "PATCH", f"/tickets/{ticket['id']}", change, condition).json()

    def stored(self, ticket):
        return self.call(200, "GET", f"/tickets/{ticket['id']}").json()

    def test_a_current_ticket_is_updated(self):
        ticket = self.create()
        due = ticket | {"status": "waiting", "due": None, "version": 2}
        self.assertEqual(client.update(self.url, ticket, WAIT), due)
        self.assertEqual(self.stored(due), due)

    def test_a_change_that_someone_else_made_is_not_repeated(self):
        for change in (WAIT, {"priority": "low"}):
            ticket = self.create()
            current = self.meanwhile(ticket, change)
            self.assertEqual(client.update(self.url, ticket, change), current, f"for {change}")
            self.assertEqual(self.stored(current), current)

    def test_a_change_to_the_other_field_is_kept(self):
        for theirs, ours in [({"priority": "low"}, WAIT), (WAIT, {"priority": "low"})]:
            ticket = self.create()
            self.meanwhile(ticket, theirs)
            due = ticket | {"priority": "low", "status": "waiting", "due": None, "version": 3}
            self.assertEqual(client.update(self.url, ticket, ours), due, f"for {ours} after {theirs}")
            self.assertEqual(self.stored(due), due)

    def test_another_value_in_the_same_field_is_a_conflict(self):
        for theirs, ours in [({"priority": "low"}, {"priority": "urgent"}), (WAIT, CLOSE)]:
            ticket = self.create()
            current = self.meanwhile(ticket, theirs)
            error = self.rejection(client.update, self.url, ticket, ours)
            self.assertIsInstance(error, client.ConflictError, f"for {ours} after {theirs}")
            self.assertEqual(getattr(error, "current", None), current, "the error's current")
            self.assertEqual(self.stored(current), current)

    def test_another_refusal_rejects_with_its_status(self):
        self.assert_rejects(400, client.update, self.url, self.create(), {"priority": "soon"})
        self.assert_rejects(409, client.update, self.url, self.create(), {"priority": "normal"})

    def test_a_refusal_of_the_second_try_rejects_too(self):
        ticket = self.create()
        self.meanwhile(ticket, CLOSE)
        self.assert_rejects(409, client.update, self.url, ticket, {"priority": "low"})

    def test_the_board_splits_the_queue(self):
        self.url = self.enterContext(self.start())
        now = "2031-03-11T12:00"
        self.assertEqual(client.board(self.url, now), {"overdue": [], "today": [], "later": []})
        for created in ["03-11T15:00", "03-11T10:00", "03-11T09:59", "04-11T09:00", "03-10T14:00", "03-11T15:01"]:
            self.create("urgent", f"2031-{created}")
        self.assertEqual(client.board(self.url, now), {"overdue": [5, 3], "today": [2, 1], "later": [6, 4]})
