import labkit
from serving import ServerTest

NEW = {"subject": "No sound", "priority": "urgent", "at": "2031-03-10T09:30"}
WAIT = {"status": "waiting", "at": "2031-03-10T10:00"}
FIRST = {"If-Match": '"1"'}


class Web(ServerTest):
    def start(self):
        return labkit.serve("python3", "server.py", "{port}", "2031-03-24", "2031-03-25")

    def create(self, **fields):
        ticket = self.call(201, "POST", "/tickets", NEW | fields).json()
        return f"/tickets/{ticket['id']}", ticket

    def assert_ticket(self, reply, due):
        self.assertEqual(reply.json(), due, reply.request)
        self.assertEqual(reply.headers.get("ETag"), f'"{due["version"]}"', f"the ETag of {reply.request}")

    def test_it_listens_on_loopback_only(self):
        self.assert_loopback_only()

    def test_a_ticket_is_created_and_read(self):
        reply = self.call(201, "POST", "/tickets", NEW)
        number = reply.json().get("id")
        self.assertIsInstance(number, int, "the ticket's id")
        due = {"id": number, "subject": "No sound", "priority": "urgent", "status": "open", "version": 1}
        due["due"] = "2031-03-10T11:30"
        self.assert_ticket(reply, due)
        self.assert_ticket(self.call(200, "GET", f"/tickets/{number}"), due)

    def test_the_holidays_come_from_the_command_line(self):
        self.assertEqual(self.create(at="2031-03-21T16:00")[1]["due"], "2031-03-26T10:00")

    def test_priority_and_status_are_patched(self):
        path, ticket = self.create()
        ticket |= {"priority": "normal", "due": "2031-03-11T09:30", "version": 2}
        self.assert_ticket(self.call(200, "PATCH", path, {"priority": "normal"}, FIRST), ticket)
        ticket |= {"status": "waiting", "due": None, "version": 3}
        self.assert_ticket(self.call(200, "PATCH", path, WAIT, {"If-Match": '"2"'}), ticket)

    def test_a_patch_without_if_match_is_428(self):
        path, ticket = self.create()
        for body in (WAIT, b"{not json"):
            self.refused(428, "PATCH", path, body)
        self.assert_ticket(self.call(200, "GET", path), ticket)

    def test_a_stale_patch_is_412(self):
        path, _ = self.create()
        ticket = self.call(200, "PATCH", path, WAIT, FIRST).json()
        for body in ({"priority": "low"}, WAIT, b"{not json"):
            self.refused(412, "PATCH", path, body, FIRST)
        self.assert_ticket(self.call(200, "GET", path), ticket)

    def test_a_bad_ticket_is_400(self):
        incomplete = [{name: value for name, value in NEW.items() if name != left_out} for left_out in NEW]
        wrong = [NEW | fields for fields in ({"subject": 7}, {"priority": "soon"}, {"at": "today"}, {"at": 9})]
        for body in [b"{not json", [], *incomplete, *wrong]:
            self.refused(400, "POST", "/tickets", body)

    def test_a_bad_patch_is_400(self):
        path, _ = self.create()
        wrong = [WAIT | fields for fields in ({"priority": "low"}, {"at": "today"}, {"at": "2031-03-10T09:00"})]
        for body in [b"{not json", [], {}, {"status": "waiting"}, {"priority": ["low"]}, {"priority": "soon"}, *wrong]:
            self.refused(400, "PATCH", path, body, FIRST)

    def test_a_refused_move_is_409(self):
        path, _ = self.create()
        self.refused(409, "PATCH", path, WAIT | {"status": "open"}, FIRST)
        self.refused(409, "PATCH", path, {"priority": "urgent"}, FIRST)

    def test_an_unknown_ticket_or_path_is_404(self):
        for path in ("/tickets/9999", "/tickets/latest", "/elsewhere"):
            self.refused(404, "GET", path)
            self.refused(404, "PATCH", path, WAIT)
        self.refused(404, "POST", "/elsewhere", NEW)

    def test_the_queue_of_a_server_without_holidays(self):
        self.url = self.enterContext(labkit.serve("python3", "server.py", "{port}"))
        self.assertEqual(self.call(200, "GET", "/queue").json(), [])
        late, early = self.create(at="2031-03-21T16:00")[1], self.create()[1]
        self.assertEqual(self.call(200, "GET", "/queue").json(), [early, late | {"due": "2031-03-24T10:00"}])
