import unittest

from expenses import claims, database
from expenses.errors import ForbiddenError


class Approvals(unittest.TestCase):
    def setUp(self):
        self.db = database.connect()
        self.addCleanup(self.db.close)
        self.claim_id = claims.submit(self.db, "e1", "Laptop", 80_000)["id"]
        self.claim = claims.approve(self.db, "m1", self.claim_id)

    def test_finance_is_next(self):
        self.assertEqual((self.claim["status"], self.claim["next_step"]), ("submitted", "finance"))

    def test_the_last_step_approves(self):
        self.assertEqual(claims.approve(self.db, "f1", self.claim_id)["status"], "approved")

    def test_a_second_manager_is_not_finance(self):
        with self.assertRaises(ForbiddenError):
            claims.approve(self.db, "m2", self.claim_id)

    def test_the_approver_does_not_pay(self):
        claims.approve(self.db, "f1", self.claim_id)
        with self.assertRaises(ForbiddenError):
            claims.pay(self.db, "f1", self.claim_id)

    def test_the_inbox(self):
        self.assertEqual(claims.inbox(self.db, "f2"), [self.claim])

    def test_a_returned_claim_starts_again(self):
        claims.send_back(self.db, "f1", self.claim_id, "No receipt")
        self.assertEqual(claims.resubmit(self.db, "e1", self.claim_id, 70_000)["next_step"], "manager")
