import unittest

from codes import order_code


class OrderCode(unittest.TestCase):
    def test_format(self):
        self.assertEqual(order_code(2025, 42), "2025-00042")

    def test_range(self):
        # Without this line, a function that only raises would count as code that runs.
        self.assertEqual(order_code(2025, 99999), "2025-99999")
        for number in (0, 100000):
            self.assertRaises(ValueError, order_code, 2025, number)
