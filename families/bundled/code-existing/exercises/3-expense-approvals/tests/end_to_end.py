import labkit
from support import MEDIUM, ServerCase


class Client(ServerCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.js = labkit.javascript("client.mjs")

    def test_a_claim_moves_from_inbox_to_inbox(self):
        employee, manager, finance = (self.js.ExpensesClient(self.url, user_id) for user_id in ("e1", "m1", "f1"))
        claim_id = employee.submit("Laptop", MEDIUM)["id"]
        self.expect("the manager's inbox()", manager.inbox(), [{"id": claim_id, "next_step": "manager"}])
        manager.approve(claim_id)
        self.expect("the manager's inbox() afterwards", manager.inbox(), [])
        self.expect("finance's inbox()", finance.inbox(), [{"id": claim_id, "next_step": "finance"}])
        self.expect("approve() by finance", finance.approve(claim_id), {"status": "approved"})

    def test_a_refusal_is_an_api_error(self):
        error = self.refused(
            "inbox() of an unknown user", self.js.ApiError, self.js.ExpensesClient(self.url, "x9").inbox
        )
        self.expect("the error's status", error.status, 401)
