import labkit
from support import ServerCase, lines


class Client(ServerCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.js = labkit.javascript("client.mjs")
        cls.client = cls.js.ShopClient(cls.url)

    def test_refunds_reach_the_server(self):
        order_id = self.client.createOrder(lines(), 10)["id"]
        self.client.pay(order_id)
        self.expect("refunds() at first", self.client.refunds(order_id), [])
        due = {"number": 1, "sku": "MUG", "quantity": 2, "amount_cents": 189}
        self.expect("refund()", self.client.refund(order_id, "MUG", 2), due)
        self.expect("refunds()", self.client.refunds(order_id), [due])
        self.expect("the order on the server", self.call("GET", f"/orders/{order_id}"), {"refunded_cents": 189})

    def test_refusals_are_shop_errors(self):
        order_id = self.client.createOrder(lines())["id"]
        error = self.refused("refund() on an open order", self.js.ShopError, self.client.refund, order_id, "MUG", 1)
        self.expect("status and code for an open order", [error.status, error.code], [409, "conflict"])
        error = self.refused("refunds() of an unknown order", self.js.ShopError, self.client.refunds, 999)
        self.expect("status and code for an unknown order", [error.status, error.code], [404, "not_found"])
