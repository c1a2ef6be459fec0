import labkit
from serving import ServerTest


class Web(ServerTest):
    def start(self):
        return labkit.serve("python3", "server.py", "{port}")

    def test_it_listens_on_loopback_only(self):
        self.assert_loopback_only()

    def test_offers_come_with_the_billable_weight(self):
        due = [{"service": "economy", "cents": 1120, "days": 8}, {"service": "express", "cents": 2200, "days": 3}]
        reply = self.call(200, "GET", "/offers?zone=abroad&grams=100&size=30x20x10")
        self.assertEqual(reply.json(), {"billable_grams": 1500, "offers": due})

    def test_parameters_may_come_in_any_order(self):
        reply = self.call(200, "GET", "/offers?size=1x1x1&grams=20001&zone=home")
        due = [{"service": "freight", "cents": 1900, "days": 3}]
        self.assertEqual(reply.json(), {"billable_grams": 20_500, "offers": due})

    def test_no_offer_is_no_error(self):
        reply = self.call(200, "GET", "/offers?zone=home&grams=60000&size=1x1x1")
        self.assertEqual(reply.json(), {"billable_grams": 60_000, "offers": []})

    def test_a_missing_parameter_is_400(self):
        for query in ["", "?grams=100&size=1x1x1", "?zone=home&size=1x1x1", "?zone=home&grams=100"]:
            self.refused(400, "GET", f"/offers{query}")

    def test_an_unreadable_parameter_is_400(self):
        for grams, size in [("heavy", "1x1x1"), ("1.5", "1x1x1"), (100, "1x1"), (100, "1x1x1x1"), (100, "1xbigx1")]:
            self.refused(400, "GET", f"/offers?zone=home&grams={grams}&size={size}")

    def test_a_refused_parcel_is_400(self):
        self.refused(400, "GET", "/offers?zone=moon&grams=100&size=1x1x1")
        self.refused(400, "GET", "/offers?zone=home&grams=0&size=1x1x1")

    def test_another_path_is_404(self):
        self.refused(404, "GET", "/")
        self.refused(404, "GET", "/offers-old?zone=home&grams=100&size=1x1x1")
