import labkit
from expenses.claims import approve, get, inbox, pay, resubmit, send_back, submit, team_total
from expenses.database import connect
from expenses.errors import ForbiddenError, InputError, StateError
from support import LARGE, MEDIUM, SMALL, Case, ServerCase, approvals, log


class SendingBack(Case):
    def setUp(self):
        self.db = connect()
        self.claim_id = submit(self.db, "e1", "Trade fair", LARGE, "GBP")["id"]
        approve(self.db, "m1", self.claim_id)
        approve(self.db, "f1", self.claim_id)

    def send_back(self, user_id="d1", note="Too much"):
        return send_back(self.db, user_id, self.claim_id, note)

    def resubmit(self, cents, user_id="e1"):
        return resubmit(self.db, user_id, self.claim_id, cents)

    def test_a_returned_claim(self):
        claim = self.send_back()
        self.expect("the claim", claim, {"status": "returned", "approvals": [], "next_step": None})
        self.expect(
            "the log",
            claim["log"],
            log(("submitted", "e1"), ("approved", "m1"), ("approved", "f1"), ("returned", "d1")),
        )
        self.expect("the log's last line", claim["log"][-1], {"note": "Too much"})
        self.expect("the manager's inbox", inbox(self.db, "m1"), [])
        self.refused("approving a returned claim", StateError, approve, self.db, "m1", self.claim_id)

    def test_other_claims_keep_their_approvals(self):
        other = approve(self.db, "m2", submit(self.db, "e1", "Laptop", MEDIUM)["id"])
        self.send_back()
        self.expect("another claim", get(self.db, "e1", other["id"]), other)

    def test_it_is_refused_as_reject_is(self):
        before = get(self.db, "e1", self.claim_id)
        for user_id in ("e1", "m1", "f2"):
            self.refused(f"{user_id} sending back at the director step", ForbiddenError, self.send_back, user_id)
        self.refused("sending back without a note", InputError, self.send_back, note=" ")
        self.expect("the claim after refused calls", get(self.db, "e1", self.claim_id), before)
        self.send_back()
        self.refused("sending back a returned claim", StateError, self.send_back)

    def test_the_team_total(self):
        self.send_back()
        self.expect("the total with the claim returned", team_total(self.db, "e1"), 0)
        self.resubmit(1000)
        self.expect("the total with the claim resubmitted", team_total(self.db, "e1"), 1170)

    def test_the_new_worth_decides_the_steps(self):
        self.send_back()
        claim = self.resubmit(45_000)
        self.expect("the amount", claim, {"cents": 45_000, "currency": "GBP", "euro_cents": 52_650})
        self.expect("the claim", claim, {"status": "submitted", "approvals": [], "next_step": "manager"})
        self.expect("the log's last line", claim["log"][-1], {"action": "resubmitted", "user_id": "e1"})
        approve(self.db, "m1", self.claim_id)
        due = {"status": "approved", "approvals": approvals(("manager", "m1"), ("finance", "f2"))}
        self.expect("the claim after two steps", approve(self.db, "f2", self.claim_id), due)
        self.refused("paying by the new approver", ForbiddenError, pay, self.db, "f2", self.claim_id)
        self.expect("the claim paid by the earlier approver", pay(self.db, "f1", self.claim_id), {"status": "paid"})

    def test_sending_back_twice(self):
        self.send_back()
        self.resubmit(MEDIUM)
        approve(self.db, "m1", self.claim_id)
        self.send_back("f1")
        self.resubmit(SMALL)
        due = {"status": "approved", "approvals": approvals(("manager", "m2"))}
        self.expect("the claim in its third round", approve(self.db, "m2", self.claim_id), due)

    def test_refused_resubmissions(self):
        self.refused("resubmitting a submitted claim", StateError, self.resubmit, SMALL)
        before = self.send_back()
        self.refused("resubmitting by a manager", ForbiddenError, self.resubmit, SMALL, "m1")
        for cents in (0, "100", None):
            self.refused(f"resubmitting with {cents!r} cents", InputError, self.resubmit, cents)
        self.expect("the claim after refused calls", get(self.db, "e1", self.claim_id), before)


class Service(ServerCase):
    def setUp(self):
        self.claim_id = self.as_user("e1", "POST", "/claims", {"title": "Taxi", "cents": SMALL}, 201)["id"]

    def test_the_routes(self):
        path = f"/claims/{self.claim_id}"
        self.as_user("m1", "POST", f"{path}/send-back", {}, 400)
        self.expect(
            "send-back", self.as_user("m1", "POST", f"{path}/send-back", {"note": "Why?"}), {"status": "returned"}
        )
        self.expect("resubmit", self.as_user("e1", "POST", f"{path}/resubmit", {"cents": 900}), {"cents": 900})

    def test_the_client(self):
        js = labkit.javascript("client.mjs")
        employee, manager = (js.ExpensesClient(self.url, user_id) for user_id in ("e1", "m1"))
        self.expect("sendBack()", manager.sendBack(self.claim_id, "Why?"), {"status": "returned"})
        self.expect("resubmit()", employee.resubmit(self.claim_id, 900), {"status": "submitted", "cents": 900})
