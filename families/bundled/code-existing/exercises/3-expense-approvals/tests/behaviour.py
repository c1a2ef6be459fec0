import sqlite3
import tempfile
from contextlib import closing

import labkit
from expenses.claims import approve, get, inbox, pay, reject, submit
from expenses.database import connect
from expenses.errors import ForbiddenError, StateError, UnknownUserError
from support import LARGE, MEDIUM, SMALL, Case, approvals, log


class ClaimsCase(Case):
    def setUp(self):
        self.db = connect()

    def claim(self, cents, *approvers, by="e1", currency="EUR"):
        claim_id = submit(self.db, by, "Travel", cents, currency)["id"]
        for user_id in approvers:
            approve(self.db, user_id, claim_id)
        return claim_id

    def cannot_decide(self, claim_id, step, *users):
        before = get(self.db, "f1", claim_id)
        for user_id in users:
            self.refused(f"{user_id} approving at {step}", ForbiddenError, approve, self.db, user_id, claim_id)
            self.refused(f"{user_id} rejecting at {step}", ForbiddenError, reject, self.db, user_id, claim_id, "No")
        self.expect("the claim after refused calls", get(self.db, "f1", claim_id), before)


class Steps(ClaimsCase):
    def test_three_steps_in_order(self):
        claim = submit(self.db, "e1", "Trade fair", LARGE)
        self.expect("a new claim", claim, {"approvals": [], "next_step": "manager"})
        due = {"status": "submitted", "next_step": "finance", "approvals": approvals(("manager", "m2"))}
        self.expect("after the manager", approve(self.db, "m2", claim["id"]), due)
        self.expect(
            "after finance", approve(self.db, "f1", claim["id"]), {"status": "submitted", "next_step": "director"}
        )
        claim = approve(self.db, "d1", claim["id"])
        self.expect("after the director", claim, {"status": "approved", "next_step": None})
        self.expect(
            "the approvals", claim["approvals"], approvals(("manager", "m2"), ("finance", "f1"), ("director", "d1"))
        )
        self.expect(
            "the log",
            claim["log"],
            log(("submitted", "e1"), ("approved", "m2"), ("approved", "f1"), ("approved", "d1")),
        )

    def test_the_limits_are_exclusive(self):
        for cents, approvers, step in (
            (50_000, ["m1"], None),
            (50_001, ["m1"], "finance"),
            (500_000, ["m1", "f1"], None),
            (500_001, ["m1", "f1"], "director"),
        ):
            due = {"next_step": step, "status": "submitted" if step else "approved"}
            self.expect(
                f"{cents} cents approved by {approvers}", get(self.db, "e1", self.claim(cents, *approvers)), due
            )

    def test_the_limits_are_in_euros(self):
        for cents, currency, step in ((45_000, "GBP", "finance"), (54_000, "USD", None)):
            claim = get(self.db, "e1", self.claim(cents, "m1", currency=currency))
            self.expect(f"{cents} cents in {currency} after the manager", claim, {"next_step": step})

    def test_only_the_step_that_is_due(self):
        self.cannot_decide(self.claim(LARGE), "the manager step", "f1", "d1", "m3", "e2")
        self.cannot_decide(self.claim(LARGE, "m1"), "the finance step", "m1", "m2", "d1")
        self.cannot_decide(self.claim(LARGE, "m1", "f1"), "the director step", "m1", "f1", "f2")

    def test_nobody_decides_their_own(self):
        self.cannot_decide(self.claim(LARGE, by="m1"), "their own claim", "m1")
        self.cannot_decide(self.claim(LARGE, "m3", by="f1"), "their own claim", "f1")
        self.cannot_decide(self.claim(LARGE, "m3", "f1", by="d1"), "their own claim", "d1")

    def test_a_later_step_rejects(self):
        claim_id = self.claim(LARGE, "m1")
        due = {"status": "rejected", "next_step": None, "approvals": approvals(("manager", "m1"))}
        self.expect("the claim rejected by finance", reject(self.db, "f2", claim_id, "No receipt"), due)
        self.refused("approving a rejected claim", StateError, approve, self.db, "f1", claim_id)

    def test_no_step_after_the_last(self):
        claim_id = self.claim(MEDIUM, "m1", "f1")
        self.refused("approving an approved claim", StateError, approve, self.db, "f2", claim_id)
        self.refused("rejecting an approved claim", StateError, reject, self.db, "f2", claim_id, "No")

    def test_directors_see_what_needs_them(self):
        for approvers in ([], ["m1", "f1", "d2"]):
            claim_id = self.claim(LARGE, *approvers)
            self.expect(f"a large claim approved by {approvers}", get(self.db, "d1", claim_id), {"id": claim_id})
        self.refused("a director getting a smaller claim", ForbiddenError, get, self.db, "d1", self.claim(MEDIUM))

    def test_paying_takes_all_steps_and_another_user(self):
        claim_id = self.claim(LARGE, "m1", "f1")
        self.refused("paying before the last step", StateError, pay, self.db, "f2", claim_id)
        approve(self.db, "d1", claim_id)
        self.refused("paying by the user who took the finance step", ForbiddenError, pay, self.db, "f1", claim_id)
        self.expect("the paid claim", pay(self.db, "f2", claim_id), {"status": "paid", "next_step": None})


class Inbox(ClaimsCase):
    def test_who_is_shown_what(self):
        fresh, managers = self.claim(MEDIUM), self.claim(SMALL, by="m1")
        at_finance, at_director = self.claim(MEDIUM, "m3", by="f1"), self.claim(LARGE, "m1", "f1")
        self.claim(SMALL, "m1")
        reject(self.db, "m1", self.claim(LARGE), "No")
        due = {
            "m1": [fresh],
            "m2": [fresh, managers],
            "m3": [],
            "f1": [],
            "f2": [at_finance],
            "d1": [at_director],
            "e1": [],
        }
        for user_id, ids in due.items():
            self.expect(f"the ids in the inbox of {user_id}", [claim["id"] for claim in inbox(self.db, user_id)], ids)

    def test_by_worth_and_then_id(self):
        ids = [self.claim(1000), self.claim(1050, currency="USD"), self.claim(900, currency="GBP"), self.claim(1000)]
        due = [get(self.db, "m1", ids[index]) for index in (2, 0, 3, 1)]
        self.expect("the order of ids", [claim["id"] for claim in inbox(self.db, "m1")], [claim["id"] for claim in due])
        self.expect("the claims in the inbox", inbox(self.db, "m1"), due)

    def test_an_unknown_user(self):
        self.refused("the inbox of an unknown user", UnknownUserError, inbox, self.db, "x9")


class Files(Case):
    def setUp(self):
        self.path = f"{self.enterContext(tempfile.TemporaryDirectory())}/expenses.db"

    def test_approvals_are_stored(self):
        db = connect(self.path)
        claim_id = submit(db, "e1", "Laptop", MEDIUM)["id"]
        approve(db, "m1", claim_id)
        db.close()
        due = {"approvals": approvals(("manager", "m1")), "next_step": "finance"}
        self.expect("the claim after reopening the file", get(connect(self.path), "e1", claim_id), due)

    def test_a_file_of_the_present_version(self):
        with closing(sqlite3.connect(self.path)) as old:
            old.executescript(labkit.hidden["tests/released.sql"])
        db = connect(self.path)
        self.expect("the old waiting claim", inbox(db, "m1"), [{"id": 1, "approvals": [], "next_step": "manager"}])
        self.expect(
            "that claim after the manager", approve(db, "m1", 1), {"status": "submitted", "next_step": "finance"}
        )
        self.expect("the old approved claim", get(db, "e1", 2), {"status": "approved", "next_step": None})
        self.expect("that claim when paid", pay(db, "f1", 2), {"status": "paid"})
