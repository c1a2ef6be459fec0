import labkit
from serving import ServerTest

client = labkit.javascript("client.mjs")


def parcel(kg, zone="home", size=(10, 10, 10)):
    return {"zone": zone, "kg": kg, "size": list(size)}


class EndToEnd(ServerTest):
    def start(self):
        return labkit.serve("python3", "server.py", "{port}")

    def test_offers_arrive_unchanged(self):
        due = [{"service": "economy", "cents": 1120, "days": 8}, {"service": "express", "cents": 2200, "days": 3}]
        self.assertEqual(client.fetchOffers(self.url, parcel(0.1, "abroad", (30, 20, 10))), due)

    def test_kilograms_become_the_nearest_gram(self):
        for kg, cents in [(0.5004, 450), (0.5006, 490), (1.005, 530), (2, 570)]:
            self.assertEqual(client.fetchOffers(self.url, parcel(kg))[0]["cents"], cents, f"economy for {kg} kg")

    def test_the_cheapest_offer_in_time_is_picked(self):
        for days, service in [(9, "economy"), (4, "economy"), (3, "freight"), (2, "express")]:
            picked = client.cheapestWithin(self.url, parcel(10), days)
            self.assertEqual(picked and picked["service"], service, f"for 10 kg within {days} days")

    def test_the_price_has_two_decimals(self):
        self.assertEqual(client.cheapestWithin(self.url, parcel(1.2), 4), {"service": "economy", "price": "5.30"})
        self.assertEqual(client.cheapestWithin(self.url, parcel(20.5), 4), {"service": "freight", "price": "19.00"})

    def test_no_offer_in_time_is_null(self):
        self.assertIsNone(client.cheapestWithin(self.url, parcel(1, "abroad"), 2), "abroad within 2 days")
        self.assertIsNone(client.cheapestWithin(self.url, parcel(60), 9), "for 60 kg")

    def test_a_refusal_rejects_with_its_status(self):
        self.assert_rejects(400, client.fetchOffers, self.url, parcel(1, "moon"))
        self.assert_rejects(400, client.cheapestWithin, self.url, parcel(0), 9)
