import unittest

from results import lines, number, rows


class Checks(unittest.TestCase):
    def assert_column(self, column, **due):
        found = [(region, number(cell)) for region, cell in rows("report.csv", "region", column)]
        self.assertCountEqual(found, [(region, number(cell)) for region, cell in due.items()])

    def test_revenue(self):
        self.assert_column("revenue", Central="1469.30", West="254.40", South="2632.15", North="803.05")

    def test_order_counts(self):
        self.assert_column("orders", Central="3", West="3", South="5", North="3")

    def test_unassigned(self):
        self.assertCountEqual(lines("unassigned.txt"), ["S-111", "M-506"])
