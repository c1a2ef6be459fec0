import labkit
from expenses.claims import approve, get, pay, reject, submit, team_total
from expenses.database import connect
from expenses.errors import ForbiddenError, InputError, MissingError, StateError, UnknownUserError
from support import SMALL, Case, ServerCase, log


class Claims(Case):
    def setUp(self):
        self.db = connect()

    def claim(self, by="e1"):
        return submit(self.db, by, "Taxi", SMALL)["id"]

    def test_a_new_claim(self):
        due = {
            "title": "Taxi",
            "cents": 1099,
            "currency": "GBP",
            "euro_cents": 1285,
            "status": "submitted",
            "team": "sales",
        }
        self.expect("a new claim", submit(self.db, "e1", " Taxi ", 1099, "GBP"), due)

    def test_refused_claims(self):
        for given in ((" ", 100), ("Taxi", 0), ("Taxi", "100"), ("Taxi", 100, "XXX")):
            self.refused(f"the claim {given}", InputError, submit, self.db, "e1", *given)
        self.refused("a claim by an unknown user", UnknownUserError, submit, self.db, "x9", "Taxi", 100)

    def test_who_sees_a_claim(self):
        claim_id = self.claim()
        for user_id in ("e1", "m2", "f1"):
            self.expect(f"the claim as {user_id} sees it", get(self.db, user_id, claim_id), {"id": claim_id})
        for user_id in ("e2", "m3", "d1"):
            self.refused(f"{user_id} getting the claim", ForbiddenError, get, self.db, user_id, claim_id)
        self.refused("an unknown claim", MissingError, get, self.db, "e1", 99)

    def test_only_another_manager_of_the_team_decides(self):
        claim_id = self.claim(by="m1")
        for user_id in ("m1", "m3", "e1", "f1", "d1"):
            self.refused(f"{user_id} approving the claim of m1", ForbiddenError, approve, self.db, user_id, claim_id)
        self.expect("the claim approved by m2", approve(self.db, "m2", claim_id), {"status": "approved"})
        self.refused("approving twice", StateError, approve, self.db, "m2", claim_id)

    def test_a_rejection_needs_a_note(self):
        claim_id = self.claim()
        self.refused("rejecting without a note", InputError, reject, self.db, "m1", claim_id, "")
        due = {"status": "rejected", "log": [{"action": "submitted"}, {"action": "rejected", "note": "Private"}]}
        self.expect("the rejected claim", reject(self.db, "m1", claim_id, "Private"), due)

    def test_finance_pays_the_claims_of_others(self):
        claim_id = self.claim(by="f1")
        self.refused("paying a claim that is not approved", StateError, pay, self.db, "f2", claim_id)
        approve(self.db, "m3", claim_id)
        for user_id in ("f1", "m3", "d1"):
            self.refused(f"{user_id} paying the claim of f1", ForbiddenError, pay, self.db, user_id, claim_id)
        due = {"status": "paid", "log": log(("submitted", "f1"), ("approved", "m3"), ("paid", "f2"))}
        self.expect("the paid claim", pay(self.db, "f2", claim_id), due)

    def test_the_team_total(self):
        _, approved, paid, rejected = (self.claim() for _ in range(4))
        self.claim(by="e2")
        approve(self.db, "m1", approved)
        approve(self.db, "m1", paid)
        pay(self.db, "f1", paid)
        reject(self.db, "m1", rejected, "Private")
        self.expect(
            "the total of a submitted, an approved, a paid and a rejected claim", team_total(self.db, "m2"), 3 * SMALL
        )


class Service(ServerCase):
    def test_errors(self):
        self.call("GET", "/team-total", status=401)
        self.as_user("e1", "GET", "/budgets", status=404)
        self.as_user("e1", "POST", "/claims", [1], 400)

    def test_the_client(self):
        js = labkit.javascript("client.mjs")
        employee, manager, finance = (js.ExpensesClient(self.url, user_id) for user_id in ("e1", "m1", "f1"))
        kept, dropped = (employee.submit("Taxi", 1000, "USD")["id"] for _ in range(2))
        self.expect("reject()", manager.reject(dropped, "Sent twice"), {"status": "rejected"})
        self.expect(
            "the error's status", self.refused("approving one's own", js.ApiError, employee.approve, kept).status, 403
        )
        manager.approve(kept)
        finance.pay(kept)
        self.expect("claim()", employee.claim(kept), {"status": "paid"})
        self.expect("GET /team-total", self.as_user("e1", "GET", "/team-total"), {"euro_cents": 920})
