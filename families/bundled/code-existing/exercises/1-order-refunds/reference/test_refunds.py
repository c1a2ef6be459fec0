import unittest

from shop.errors import ConflictError, InvalidError
from shop.orders import OrderBook


class Refunds(unittest.TestCase):
    def setUp(self):
        self.book = OrderBook()
        self.order_id = self.book.create([{"sku": "TEA", "quantity": 2, "unit_cents": 500}], 10)["id"]
        self.book.pay(self.order_id)

    def test_the_amount_is_discounted(self):
        self.assertEqual(self.book.refund(self.order_id, "TEA", 1)["amount_cents"], 450)

    def test_the_last_unit_closes_the_order(self):
        self.book.refund(self.order_id, "TEA", 2)
        self.assertEqual(self.book.get(self.order_id)["status"], "refunded")

    def test_too_many_units(self):
        with self.assertRaises(ConflictError):
            self.book.refund(self.order_id, "TEA", 3)

    def test_another_sku(self):
        with self.assertRaises(InvalidError):
            self.book.refund(self.order_id, "MUG", 1)
