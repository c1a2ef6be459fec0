import labkit
from shop.errors import ConflictError, InvalidError, NotFoundError
from shop.orders import OrderBook
from support import Case, ServerCase, lines, paid_order


class Orders(Case):
    def setUp(self):
        self.book = OrderBook()

    def test_a_new_order(self):
        due = {"id": 1, "status": "open", "lines": lines(), "total_cents": 1315, "history": ["created"]}
        self.expect("a new order", self.book.create(lines()), due)

    def test_half_a_cent_rounds_up(self):
        self.expect("1315 cents less 30%", self.book.create(lines(), 30), {"total_cents": 921, "discount_percent": 30})

    def test_bad_orders(self):
        for bad in ([], None, ["MUG"], lines() * 2, [{"sku": "MUG", "quantity": True, "unit_cents": 5}]):
            self.refused(f"the lines {bad}", InvalidError, self.book.create, bad)
        self.refused("a discount of 101%", InvalidError, self.book.create, lines(), 101)

    def test_an_order_moves_in_one_direction(self):
        order_id = self.book.create(lines())["id"]
        self.refused("shipping an open order", ConflictError, self.book.ship, order_id)
        self.book.pay(order_id)
        self.refused("paying twice", ConflictError, self.book.pay, order_id)
        self.refused("cancelling a paid order", ConflictError, self.book.cancel, order_id)
        self.expect("the shipped order", self.book.ship(order_id), {"history": ["created", "paid", "shipped"]})

    def test_looking_up(self):
        self.book.create(lines())
        paid_order(self.book)
        self.expect("find()", self.book.find(), [{"id": 1}, {"id": 2}])
        self.expect("find('paid')", self.book.find("paid"), [{"id": 2}])
        self.refused("an unknown status", InvalidError, self.book.find, "lost")
        self.refused("an unknown order", NotFoundError, self.book.get, 3)

    def test_revenue_counts_only_what_was_paid(self):
        self.book.create(lines())
        self.book.cancel(self.book.create(lines())["id"])
        paid_order(self.book)
        self.book.ship(paid_order(self.book, 30))
        self.expect("the revenue of an open, a cancelled, a paid and a shipped order", self.book.revenue_cents(), 2236)


class Service(ServerCase):
    def test_cancelling(self):
        order_id = self.call("POST", "/orders", {"lines": lines()}, 201)["id"]
        self.expect("the order", self.call("POST", f"/orders/{order_id}/cancel"), {"status": "cancelled"})
        self.expect("the list", self.call("GET", "/orders?status=cancelled"), {"orders": [{"id": order_id}]})

    def test_errors(self):
        self.expect("an unknown path", self.call("GET", "/stock", status=404), {"error": "not_found"})
        self.expect("a list as the body", self.call("POST", "/orders", [1], 400), {"error": "invalid"})
        self.send("POST", "/orders", "{", {}, 400)

    def test_the_client(self):
        js = labkit.javascript("client.mjs")
        client = js.ShopClient(self.url)
        order_id = client.createOrder(lines(), 30)["id"]
        self.expect("pay()", client.pay(order_id), {"status": "paid", "total_cents": 921})
        self.expect("ship()", client.ship(order_id), {"status": "shipped"})
        self.expect("orders('shipped')", client.orders("shipped"), [{"id": order_id}])
        self.expect("GET /revenue", self.call("GET", "/revenue"), {"revenue_cents": 921})
        self.expect("the error's status", self.refused("order(999)", js.ShopError, client.order, 999).status, 404)
