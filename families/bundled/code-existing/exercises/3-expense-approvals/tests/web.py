from support import LARGE, MEDIUM, ServerCase, approvals


class Steps(ServerCase):
    def submit(self, user_id, cents):
        return self.as_user(user_id, "POST", "/claims", {"title": "Travel", "cents": cents}, 201)["id"]

    def test_a_claim_goes_through_its_steps(self):
        path = f"/claims/{self.submit('e1', LARGE)}"
        self.as_user("d1", "POST", f"{path}/approve", status=403)
        self.expect("after the manager", self.as_user("m1", "POST", f"{path}/approve"), {"next_step": "finance"})
        self.as_user("f1", "POST", f"{path}/approve")
        due = {"approvals": approvals(("manager", "m1"), ("finance", "f1")), "next_step": "director"}
        self.expect("the claim as a director sees it", self.as_user("d1", "GET", path), due)
        self.expect("after the director", self.as_user("d1", "POST", f"{path}/approve"), {"next_step": None})
        self.as_user("d2", "POST", f"{path}/approve", status=409)
        self.as_user("f1", "POST", f"{path}/pay", status=403)

    def test_the_inbox(self):
        smaller, larger = self.submit("e2", MEDIUM), self.submit("e2", LARGE)
        due = {"claims": [{"id": larger, "next_step": "manager"}, {"id": smaller, "next_step": "manager"}]}
        self.expect("the manager's inbox", self.as_user("m3", "GET", "/inbox"), due)
        self.expect("an employee's inbox", self.as_user("e2", "GET", "/inbox"), {"claims": []})

    def test_the_inbox_needs_a_user(self):
        self.call("GET", "/inbox", status=401)
        self.as_user("x9", "GET", "/inbox", status=401)
