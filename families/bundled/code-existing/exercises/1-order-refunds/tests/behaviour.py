from shop.errors import ConflictError, InvalidError, NotFoundError
from shop.orders import OrderBook
from support import Case, lines, paid_order


class Refunds(Case):
    def setUp(self):
        self.book = OrderBook()

    def test_a_new_order_has_no_refunds(self):
        self.expect("a new order", self.book.create(lines()), {"refunds": [], "refunded_cents": 0})

    def test_refunds_are_returned_and_recorded(self):
        order_id = paid_order(self.book)
        first = {"number": 1, "sku": "TEA", "quantity": 1, "amount_cents": 500}
        second = {"number": 2, "sku": "MUG", "quantity": 2, "amount_cents": 210}
        self.expect("the first refund", self.book.refund(order_id, "TEA", 1), first)
        self.expect("the second refund", self.book.refund(order_id, "MUG", 2), second)
        order = self.book.get(order_id)
        self.expect("the order", order, {"refunds": [first, second], "refunded_cents": 710, "status": "paid"})
        self.expect("the order's lines and total", order, {"lines": lines(), "total_cents": 1315})
        self.expect("the history", order["history"], ["created", "paid", "refund", "refund"])

    def test_each_order_numbers_its_own_refunds(self):
        self.book.refund(paid_order(self.book), "MUG", 1)
        self.expect("another order's first refund", self.book.refund(paid_order(self.book), "MUG", 1), {"number": 1})

    def test_rounding_errors_do_not_gather(self):
        order_id = paid_order(self.book, 10)
        amounts = [self.book.refund(order_id, "MUG", 1)["amount_cents"] for _ in range(3)]
        self.expect("three refunds of 105 cents less 10%", amounts, [95, 94, 95])

    def test_rounding_is_for_the_order_and_not_for_the_line(self):
        order_id = self.book.create([{"sku": sku, "quantity": 1, "unit_cents": 105} for sku in "AB"], 10)["id"]
        self.book.pay(order_id)
        amounts = [self.book.refund(order_id, sku, 1)["amount_cents"] for sku in "AB"]
        self.expect("refunds of two lines of 105 cents less 10%", amounts, [95, 94])

    def test_the_last_unit_changes_the_status(self):
        order_id = paid_order(self.book)
        paid_order(self.book)
        self.book.ship(order_id)
        self.book.refund(order_id, "MUG", 3)
        self.expect("an order with one line refunded", self.book.get(order_id), {"status": "shipped"})
        self.book.refund(order_id, "TEA", 2)
        due = {"id": order_id, "status": "refunded", "history": ["created", "paid", "shipped", "refund", "refund"]}
        self.expect("find('refunded')", self.book.find("refunded"), [due])
        self.refused("a refund after the last", ConflictError, self.book.refund, order_id, "TEA", 1)

    def test_the_status_follows_units_and_not_money(self):
        order_id = paid_order(self.book, 100)
        self.expect("a refund at 100% discount", self.book.refund(order_id, "MUG", 1), {"amount_cents": 0})
        self.expect("an order with units left", self.book.get(order_id), {"status": "paid"})

    def test_a_partly_refunded_order_can_be_shipped(self):
        order_id = paid_order(self.book)
        self.book.refund(order_id, "MUG", 1)
        self.expect("the shipped order", self.book.ship(order_id), {"status": "shipped", "refunded_cents": 105})

    def test_revenue_leaves_out_refunds(self):
        partly, wholly = paid_order(self.book), paid_order(self.book)
        self.book.refund(partly, "TEA", 1)
        self.book.refund(wholly, "TEA", 2)
        self.book.refund(wholly, "MUG", 3)
        self.expect("the revenue", self.book.revenue_cents(), 815)

    def test_an_unknown_order(self):
        self.refused("a refund on an unknown order", NotFoundError, self.book.refund, 7, "MUG", 1)

    def test_bad_input_changes_nothing(self):
        order_id = paid_order(self.book)
        before = self.book.get(order_id)
        for sku, quantity in [("PEN", 1), (None, 1), *[("MUG", bad) for bad in (0, -1, 1.5, "1", True, None)]]:
            self.refused(f"refunding {quantity!r} of {sku!r}", InvalidError, self.book.refund, order_id, sku, quantity)
        self.expect("the order after refused refunds", self.book.get(order_id), before)

    def test_open_and_cancelled_orders_are_refused(self):
        order_id = self.book.create(lines())["id"]
        self.refused("a refund on an open order", ConflictError, self.book.refund, order_id, "MUG", 1)
        self.book.cancel(order_id)
        self.refused("a refund on a cancelled order", ConflictError, self.book.refund, order_id, "MUG", 1)

    def test_no_more_than_is_left(self):
        order_id = paid_order(self.book)
        self.book.refund(order_id, "MUG", 2)
        before = self.book.get(order_id)
        self.refused("refunding 2 with 1 left", ConflictError, self.book.refund, order_id, "MUG", 2)
        self.expect("the order after a refused refund", self.book.get(order_id), before)
