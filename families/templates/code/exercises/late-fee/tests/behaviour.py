import unittest

from fees import late_fee


class LateFee(unittest.TestCase):
    def test_only_full_periods_count(self):
        self.assertEqual([late_fee(10_000, days) for days in (0, 29, 30, 61)], [0, 0, 200, 400])

    def test_it_rounds_down_once(self):
        self.assertEqual(late_fee(199, 60), 7)

    def test_a_negative_amount_is_refused(self):
        with self.assertRaises(ValueError):
            late_fee(-1, 30)
