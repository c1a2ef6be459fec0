"""Each test has SKUs and orders of its own."""

import labkit
from serving import ServerTest
from warehouse import serve_stock

module = labkit.javascript("basket.mjs")


class EndToEnd(ServerTest):
    def start(self):
        return serve_stock([f"A1,{sku},5" for sku in ("mug", "cap", "pen", "bag", "tin", "jar", "box", "rug", "fan")])

    def basket(self, order, *lines):
        basket = module.Basket(self.url, order)
        for sku, units in lines:
            basket.add(sku, units)
        return basket

    def available(self, sku):
        return self.call(200, "GET", "/stock").json()[sku]["available"]

    def test_additions_add_up_and_are_held_on_reserve(self):
        basket = self.basket("a", ("mug", 1), ("mug", 2))
        self.assertEqual(self.available("mug"), 5, "available before reserve()")
        self.assertEqual(basket.reserve(), {"held": {"mug": 3}, "missing": {}})
        self.assertEqual(self.available("mug"), 2, "available after reserve()")

    def test_a_shortage_holds_what_there_is(self):
        basket = self.basket("b", ("cap", 7), ("pen", 2), ("kite", 1))
        self.assertEqual(basket.reserve(), {"held": {"cap": 5, "pen": 2}, "missing": {"cap": 2, "kite": 1}})
        self.assertEqual([self.available("cap"), self.available("pen")], [0, 3], "available of cap and pen")

    def test_a_later_reserve_tries_for_everything_again(self):
        self.call(201, "PUT", "/holds/rival", {"items": {"bag": 4}})
        basket = self.basket("c", ("bag", 3))
        self.assertEqual(basket.reserve(), {"held": {"bag": 1}, "missing": {"bag": 2}})
        self.call(204, "DELETE", "/holds/rival")
        self.assertEqual(basket.reserve(), {"held": {"bag": 3}, "missing": {}}, "once the other order has let go")

    def test_with_nothing_left_the_hold_is_deleted(self):
        self.call(201, "PUT", "/holds/d", {"items": {"tin": 2}})
        self.assertEqual(self.basket("d", ("kite", 2)).reserve(), {"held": {}, "missing": {"kite": 2}})
        self.assertEqual(self.available("tin"), 5, "available of what the order held before")

    def test_an_empty_basket_deletes_the_hold(self):
        self.call(201, "PUT", "/holds/e", {"items": {"jar": 2}})
        self.assertEqual(self.basket("e").reserve(), {"held": {}, "missing": {}})
        self.assertEqual(self.available("jar"), 5, "available of what the order held before")

    def test_checkout_ships_the_hold(self):
        basket = self.basket("f", ("box", 6))
        basket.reserve()
        self.assertEqual(basket.checkout(), {"box": 5})
        self.assertEqual(self.call(200, "GET", "/stock").json()["box"]["on_hand"], 0, "on hand after checkout()")

    def test_checkout_without_a_hold_is_null(self):
        self.assertIsNone(self.basket("g").checkout())

    def test_the_order_is_encoded(self):
        basket = self.basket("web/17 #b", ("rug", 1))
        basket.reserve()
        self.call(200, "PUT", "/holds/web%2F17%20%23b", {"items": {"rug": 1}})
        self.assertEqual(basket.checkout(), {"rug": 1})

    def test_another_refusal_rejects_with_its_status(self):
        self.assert_rejects(400, self.basket("h", ("fan", 1.5)).reserve)
