import unittest

from rates import billable_grams, offers


class Rates(unittest.TestCase):
    def test_weight_is_rounded_up(self):
        self.assertEqual(billable_grams(501, 1, 1, 1), 1000)

    def test_a_bulky_parcel_pays_for_its_volume(self):
        self.assertEqual(billable_grams(100, 30, 20, 10), 1500)

    def test_the_cheapest_comes_first(self):
        self.assertEqual([offer["cents"] for offer in offers("home", 1000, 1, 1, 1)], [490, 950, 1510])

    def test_nobody_takes_a_heavy_parcel_abroad(self):
        self.assertEqual(offers("abroad", 20_001, 1, 1, 1), [])

    def test_an_unknown_zone_is_refused(self):
        with self.assertRaises(ValueError):
            offers("moon", 100, 1, 1, 1)
