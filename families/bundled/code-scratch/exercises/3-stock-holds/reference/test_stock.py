import unittest

from stock import NoHoldError, ShortageError, Stock


class Holds(unittest.TestCase):
    def setUp(self):
        self.now = 0
        self.stock = Stock({"mug": 5}, lambda: self.now, 60)
        self.stock.hold("a", {"mug": 3})

    def test_a_hold_lowers_what_is_available(self):
        self.assertEqual(self.stock.levels(), {"mug": {"on_hand": 5, "available": 2}})

    def test_a_shortage_says_what_is_left(self):
        with self.assertRaises(ShortageError) as caught:
            self.stock.hold("b", {"mug": 3})
        self.assertEqual(caught.exception.most, {"mug": 2})

    def test_an_order_can_replace_its_hold(self):
        self.assertIs(self.stock.hold("a", {"mug": 5}), False)

    def test_shipping_takes_units_away(self):
        self.assertEqual(self.stock.ship("a"), {"mug": 3})
        self.assertEqual(self.stock.levels()["mug"]["on_hand"], 2)

    def test_a_hold_runs_out(self):
        self.now = 60
        self.assertRaises(NoHoldError, self.stock.ship, "a")
