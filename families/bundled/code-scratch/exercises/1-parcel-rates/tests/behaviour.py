import unittest

from rates import billable_grams, offers


def prices(*parcel):
    return {offer["service"]: offer["cents"] for offer in offers(*parcel)}


def services(*parcel):
    return [offer["service"] for offer in offers(*parcel)]


class BillableGrams(unittest.TestCase):
    def test_weight_is_rounded_up_to_500(self):
        for grams, due in [(1, 500), (500, 500), (501, 1000), (1200, 1500), (3000, 3000)]:
            self.assertEqual(billable_grams(grams, 1, 1, 1), due, f"for {grams} g")

    def test_the_greater_of_weight_and_volume_counts(self):
        self.assertEqual(billable_grams(100, 40, 30, 20), 5000, "for 100 g in 40x30x20")
        self.assertEqual(billable_grams(5100, 40, 30, 20), 5500, "for 5100 g in 40x30x20")

    def test_the_volume_weight_is_not_rounded_first(self):
        self.assertEqual(billable_grams(1, 50, 50, 1), 500, "for a volume weight of 500 g")
        self.assertEqual(billable_grams(1, 61, 41, 1), 1000, "for a volume weight of 500.2 g")

    def test_it_is_an_integer(self):
        self.assertIsInstance(billable_grams(1, 61, 41, 1), int)

    def test_an_argument_below_one_is_refused(self):
        for parcel in [(0, 5, 5, 5), (5, 0, 5, 5), (5, 5, 0, 5), (5, 5, 5, 0), (5, -5, -5, 5)]:
            with self.assertRaises(ValueError, msg=f"billable_grams{parcel}"):
                billable_grams(*parcel)


class Offers(unittest.TestCase):
    def test_the_first_step_at_home(self):
        due = [
            {"service": "economy", "cents": 450, "days": 4},
            {"service": "express", "cents": 890, "days": 1},
            {"service": "freight", "cents": 1500, "days": 3},
        ]
        self.assertEqual(offers("home", 500, 10, 10, 10), due)

    def test_the_first_step_abroad(self):
        due = [{"service": "economy", "cents": 900, "days": 8}, {"service": "express", "cents": 1900, "days": 3}]
        self.assertEqual(offers("abroad", 500, 10, 10, 10), due)

    def test_further_steps_follow_the_billable_weight(self):
        self.assertEqual(prices("home", 1600, 10, 10, 10), {"economy": 570, "express": 1070, "freight": 1530})
        self.assertEqual(prices("abroad", 100, 30, 20, 10), {"economy": 1120, "express": 2200})

    def test_a_service_takes_parcels_up_to_its_limit(self):
        for zone, grams, due in [
            ("home", 10_000, ["economy", "express", "freight"]),
            ("home", 10_001, ["economy", "freight"]),
            ("home", 20_000, ["economy", "freight"]),
            ("home", 20_001, ["freight"]),
            ("home", 50_000, ["freight"]),
            ("home", 50_001, []),
            ("abroad", 10_000, ["economy", "express"]),
            ("abroad", 10_001, ["economy"]),
            ("abroad", 20_000, ["economy"]),
            ("abroad", 20_001, []),
        ]:
            self.assertEqual(sorted(services(zone, grams, 1, 1, 1)), due, f"for {grams} g, {zone}")

    def test_the_limit_is_on_the_billable_weight(self):
        self.assertEqual(services("home", 100, 50, 50, 50), ["freight"], "for 100 g in 50x50x50")

    def test_a_long_side_costs_more_except_by_freight(self):
        for size in [(101, 2, 2), (2, 101, 2), (2, 2, 101)]:
            due = {"economy": 1150, "express": 1590, "freight": 1500}
            self.assertEqual(prices("home", 100, *size), due, f"for the size {size}")
        self.assertEqual(prices("abroad", 100, 101, 2, 2), {"economy": 1600, "express": 2600})

    def test_a_side_of_100_is_not_long(self):
        self.assertEqual(prices("home", 100, 100, 2, 2)["economy"], 450)

    def test_two_long_sides_are_charged_once(self):
        self.assertEqual(prices("home", 100, 110, 110, 1)["economy"], 1310)

    def test_the_cheapest_comes_first(self):
        self.assertEqual(services("home", 10_000, 1, 1, 1), ["economy", "freight", "express"])
        self.assertEqual(services("home", 100, 101, 2, 2), ["economy", "freight", "express"], "with a long side")

    def test_at_one_price_the_quicker_comes_first(self):
        self.assertEqual(services("home", 18_000, 1, 1, 1), ["freight", "economy"], "both cost 1850")

    def test_a_bad_zone_weight_or_side_is_refused(self):
        for parcel in [("moon", 100, 1, 1, 1), ("home", 0, 1, 1, 1), ("abroad", 100, 1, -1, 1)]:
            with self.assertRaises(ValueError, msg=f"offers{parcel}"):
                offers(*parcel)
