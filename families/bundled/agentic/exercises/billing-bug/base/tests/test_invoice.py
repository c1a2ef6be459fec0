import unittest
from datetime import date

from deskbill.invoice import total
from deskbill.money import show


class Invoices(unittest.TestCase):
    def test_a_whole_month(self):
        self.assertEqual(total([{"item": "desk", "start": date(2026, 1, 5), "end": None}], 2026, 2), 30000)

    def test_a_booking_that_is_over(self):
        self.assertEqual(total([{"item": "desk", "start": date(2026, 1, 5), "end": date(2026, 1, 31)}], 2026, 2), 0)

    def test_a_discount(self):
        booking = {"item": "office", "start": date(2026, 4, 16), "end": None, "discount": 10}
        self.assertEqual(total([booking], 2026, 4), 37800)

    def test_showing(self):
        self.assertEqual(show(1205), "12.05")
