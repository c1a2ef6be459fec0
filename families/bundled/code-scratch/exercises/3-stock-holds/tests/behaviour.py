import unittest

from stock import NoHoldError, ShortageError, Stock


class Holds(unittest.TestCase):
    def setUp(self):
        self.now = 1000
        self.stock = Stock({"mug": 10, "cap": 4, "pen": 0}, lambda: self.now, 60)

    def available(self):
        levels = self.stock.levels()
        return {sku: levels[sku]["available"] for sku in ("mug", "cap")}

    def shortage(self, order, items):
        with self.assertRaises(ShortageError, msg=f"hold({order!r}, {items})") as caught:
            self.stock.hold(order, items)
        return caught.exception.most

    def test_holds_lower_only_what_is_available(self):
        self.assertIs(self.stock.hold("a", {"mug": 3, "cap": 4}), True, "the result for a new hold")
        self.stock.hold("b", {"mug": 2})
        due = {
            "mug": {"on_hand": 10, "available": 5},
            "cap": {"on_hand": 4, "available": 0},
            "pen": {"on_hand": 0, "available": 0},
        }
        self.assertEqual(self.stock.levels(), due)

    def test_bad_items_are_refused(self):
        for items in [{}, None, ["mug"], {"mug": 0}, {"mug": -1}, {"mug": 1.5}, {"mug": "2"}, {"mug": True}]:
            with self.assertRaises(ValueError, msg=f"the items {items!r}"):
                self.stock.hold("a", items)

    def test_bad_items_are_found_before_a_shortage(self):
        with self.assertRaises(ValueError):
            self.stock.hold("a", {"mug": 99, "cap": 0})

    def test_a_shortage_names_each_short_sku(self):
        self.stock.hold("a", {"cap": 3})
        most = self.shortage("b", {"mug": 10, "cap": 2, "pen": 1, "kite": 1})
        self.assertEqual(most, {"cap": 1, "pen": 0, "kite": 0})

    def test_a_shortage_holds_nothing(self):
        self.shortage("a", {"mug": 1, "cap": 5, "kite": 1})
        self.assertEqual(self.available(), {"mug": 10, "cap": 4})
        self.assertEqual(sorted(self.stock.levels()), ["cap", "mug", "pen"])

    def test_a_new_hold_replaces_the_old_one(self):
        self.stock.hold("a", {"mug": 3, "cap": 2})
        self.assertIs(self.stock.hold("a", {"mug": 1}), False, "the result for a replaced hold")
        self.assertEqual(self.available(), {"mug": 9, "cap": 4})

    def test_an_order_can_have_its_own_units_again(self):
        self.stock.hold("a", {"mug": 6})
        self.stock.hold("b", {"mug": 3})
        self.assertEqual(self.shortage("a", {"mug": 8}), {"mug": 7}, "with 6 of its own and 1 available")
        self.stock.hold("a", {"mug": 7})
        self.assertEqual(self.available()["mug"], 0)

    def test_a_hold_ends_exactly_on_time(self):
        self.stock.hold("a", {"mug": 3})
        self.now += 59.5
        self.assertEqual(self.available()["mug"], 7, "after 59.5 of 60 seconds")
        self.now += 0.5
        self.assertEqual(self.available()["mug"], 10, "after 60 of 60 seconds")

    def test_replacing_starts_the_time_afresh(self):
        self.stock.hold("a", {"mug": 3})
        self.now += 50
        self.stock.hold("a", {"mug": 4})
        self.now += 50
        self.assertEqual(self.available()["mug"], 6, "50 seconds after the replacement")

    def test_a_refusal_keeps_the_old_hold_and_its_time(self):
        self.stock.hold("a", {"mug": 3})
        self.now += 50
        self.shortage("a", {"mug": 11})
        self.assertRaises(ValueError, self.stock.hold, "a", {})
        self.assertEqual(self.available()["mug"], 7, "after the refusals")
        self.now += 10
        self.assertEqual(self.available()["mug"], 10, "60 seconds after the hold")

    def test_an_ended_hold_blocks_nobody(self):
        self.stock.hold("a", {"mug": 10})
        self.now += 60
        self.assertIs(self.stock.hold("b", {"mug": 10}), True)
        self.assertEqual(self.shortage("a", {"mug": 1}), {"mug": 0})

    def test_a_hold_after_an_ended_one_is_new(self):
        self.stock.hold("a", {"mug": 1})
        self.now += 60
        self.assertIs(self.stock.hold("a", {"mug": 1}), True)

    def test_release_frees_the_units_and_never_fails(self):
        self.stock.hold("a", {"mug": 3})
        self.stock.hold("b", {"cap": 1})
        for order in ("a", "a", "unknown"):
            self.stock.release(order)
        self.assertEqual(self.available(), {"mug": 10, "cap": 3})

    def test_shipping_takes_the_units_for_good(self):
        self.stock.hold("a", {"mug": 3, "cap": 4})
        self.assertEqual(self.stock.ship("a"), {"mug": 3, "cap": 4})
        for seconds in (0, 60):
            self.now += seconds
            levels = self.stock.levels()
            self.assertEqual(levels["mug"], {"on_hand": 7, "available": 7}, f"{seconds} seconds after shipping")
            self.assertEqual(levels.get("cap"), {"on_hand": 0, "available": 0}, f"{seconds} seconds after shipping")

    def test_shipping_needs_a_live_hold(self):
        self.stock.hold("late", {"mug": 1})
        self.stock.hold("shipped", {"mug": 1})
        self.stock.ship("shipped")
        for order in ("unknown", "shipped"):
            with self.assertRaises(NoHoldError, msg=f"ship({order!r})"):
                self.stock.ship(order)
        self.now += 60
        with self.assertRaises(NoHoldError, msg="after the hold has ended"):
            self.stock.ship("late")
