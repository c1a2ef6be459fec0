import labkit
from shop.errors import InvalidError
from shop.orders import OrderBook
from support import Case, ServerCase, lines, paid_order


class Fees(Case):
    def setUp(self):
        self.book = OrderBook()
        self.order_id = paid_order(self.book, 10)

    def test_there_is_no_fee_by_default(self):
        self.expect("a new order", self.book.create(lines()), {"fees_cents": 0})
        self.expect("a refund", self.book.refund(self.order_id, "TEA", 1), {"amount_cents": 450, "fee_cents": 0})

    def test_a_fee_is_never_paid_back(self):
        for fee in (20, 0, 5):
            self.book.refund(self.order_id, "MUG", 1, fee_cents=fee)
        refunds = [{"amount_cents": amount, "fee_cents": fee} for amount, fee in ((75, 20), (94, 0), (90, 5))]
        order = self.book.get(self.order_id)
        self.expect("the order", order, {"refunds": refunds, "refunded_cents": 259, "fees_cents": 25})

    def test_a_fee_may_take_the_whole_amount(self):
        self.expect("the refund", self.book.refund(self.order_id, "TEA", 1, 450), {"amount_cents": 0})

    def test_a_bad_fee_changes_nothing(self):
        before = self.book.get(self.order_id)
        for fee in (451, -1, 1.5, "5", True):
            self.refused(f"a fee of {fee!r} on 450 cents", InvalidError, self.book.refund, self.order_id, "TEA", 1, fee)
        self.expect("the order after refused refunds", self.book.get(self.order_id), before)

    def test_fees_stay_in_the_revenue(self):
        self.book.refund(self.order_id, "TEA", 2, 100)
        self.expect("the revenue after a partial refund", self.book.revenue_cents(), 384)
        self.book.refund(self.order_id, "MUG", 3, 30)
        self.expect("the order with no unit left", self.book.get(self.order_id), {"status": "refunded"})
        self.expect("the revenue after the last refund", self.book.revenue_cents(), 130)


class Service(ServerCase):
    def setUp(self):
        self.order_id = self.call("POST", "/orders", {"lines": lines()}, 201)["id"]
        self.call("POST", f"/orders/{self.order_id}/pay")

    def test_the_route(self):
        path, body = f"/orders/{self.order_id}/refunds", {"sku": "TEA", "quantity": 1}
        self.call("POST", path, body | {"fee_cents": 501}, 400)
        self.expect("the refund", self.call("POST", path, body | {"fee_cents": 40}, 201), {"amount_cents": 460})

    def test_the_client(self):
        client = labkit.javascript("client.mjs").ShopClient(self.url)
        self.expect("refund()", client.refund(self.order_id, "TEA", 1, 40), {"amount_cents": 460, "fee_cents": 40})
