from support import ServerCase, lines


class Refunds(ServerCase):
    def setUp(self):
        self.order = f"/orders/{self.call('POST', '/orders', {'lines': lines()}, 201)['id']}"
        self.refunds = f"{self.order}/refunds"
        self.call("POST", f"{self.order}/pay")

    def test_refunds_are_made_and_listed(self):
        self.expect("the list at first", self.call("GET", self.refunds), {"refunds": []})
        due = {"number": 1, "sku": "TEA", "quantity": 2, "amount_cents": 1000}
        self.expect("the refund", self.call("POST", self.refunds, {"sku": "TEA", "quantity": 2}, 201), due)
        self.call("POST", self.refunds, {"sku": "MUG", "quantity": 1}, 201)
        self.expect("the list", self.call("GET", self.refunds), {"refunds": [due, {"number": 2}]})
        self.expect("the order", self.call("GET", self.order), {"refunded_cents": 1105})

    def test_bad_bodies(self):
        for body in ({"sku": "TEA"}, {"quantity": 1}, {"sku": "PEN", "quantity": 1}, {"sku": "TEA", "quantity": "1"}):
            self.expect(f"the answer to {body}", self.call("POST", self.refunds, body, 400), {"error": "invalid"})

    def test_too_many_units(self):
        answer = self.call("POST", self.refunds, {"sku": "TEA", "quantity": 3}, 409)
        self.expect("the answer", answer, {"error": "conflict"})

    def test_an_unknown_order(self):
        self.call("POST", "/orders/999/refunds", {"sku": "TEA", "quantity": 1}, 404)
        self.expect("the answer", self.call("GET", "/orders/999/refunds", status=404), {"error": "not_found"})
