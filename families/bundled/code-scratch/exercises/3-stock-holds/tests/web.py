"""Each test has SKUs and orders of its own."""

from serving import ServerTest
from warehouse import serve_stock

ROWS = ["A1,mug,4", "A2,cap,5", "B1,mug,6", "B2,pen,5", "C1,bag,5", "C2,tin,5", "D1,jar,5", "D2,box,0"]


class Web(ServerTest):
    def start(self):
        return serve_stock(ROWS)

    def level(self, sku):
        return self.call(200, "GET", "/stock").json().get(sku)

    def test_it_listens_on_loopback_only(self):
        self.assert_loopback_only()

    def test_the_shelves_are_added_up(self):
        self.assertEqual(self.level("mug"), {"on_hand": 10, "available": 10}, "for 4 and 6 on two shelves")
        self.assertEqual(self.level("box"), {"on_hand": 0, "available": 0}, "for an empty shelf")

    def test_a_hold_is_made_and_replaced(self):
        for status, units in [(201, 2), (200, 3)]:
            reply = self.call(status, "PUT", "/holds/a", {"items": {"cap": units}})
            self.assertEqual(reply.json(), {"order": "a", "items": {"cap": units}})
        self.assertEqual(self.level("cap"), {"on_hand": 5, "available": 2})

    def test_a_shortage_is_409_with_the_most(self):
        answer = self.refused(409, "PUT", "/holds/b", {"items": {"pen": 6, "kite": 1}})
        self.assertEqual(answer, {"error": answer["error"], "most": {"pen": 5, "kite": 0}})

    def test_a_bad_body_is_400(self):
        for body in [b"{not json", [], {}, {"items": {}}, {"items": ["pen"]}, {"items": {"pen": 0}}]:
            self.refused(400, "PUT", "/holds/c", body)

    def test_deleting_always_succeeds(self):
        self.call(201, "PUT", "/holds/d", {"items": {"bag": 2}})
        self.call(204, "DELETE", "/holds/d")
        self.assertEqual(self.level("bag"), {"on_hand": 5, "available": 5})
        self.call(204, "DELETE", "/holds/d")

    def test_a_hold_is_shipped_once(self):
        self.call(201, "PUT", "/holds/e", {"items": {"tin": 2}})
        self.assertEqual(self.call(200, "POST", "/holds/e/shipment").json(), {"order": "e", "items": {"tin": 2}})
        self.assertEqual(self.level("tin"), {"on_hand": 3, "available": 3})
        self.refused(404, "POST", "/holds/e/shipment")

    def test_the_order_is_percent_decoded(self):
        path, body = "/holds/web%2F17%20%23b", {"items": {"jar": 1}}
        due = {"order": "web/17 #b", **body}
        self.assertEqual(self.call(201, "PUT", path, body).json(), due)
        self.call(204, "DELETE", path)
        self.call(201, "PUT", path, body)
        self.assertEqual(self.call(200, "POST", f"{path}/shipment").json(), due)

    def test_holds_last_as_long_as_the_option_says(self):
        self.url = self.enterContext(serve_stock(ROWS, hold_seconds=0))
        self.call(201, "PUT", "/holds/f", {"items": {"pen": 2}})
        self.assertEqual(self.level("pen"), {"on_hand": 5, "available": 5}, "with --hold-seconds 0")

    def test_another_path_is_404(self):
        self.refused(404, "GET", "/shelves")
        self.refused(404, "PUT", "/shelves/g", {"items": {"pen": 1}})
        self.refused(404, "POST", "/shelves/g/shipment")
        self.refused(404, "DELETE", "/shelves/g")
