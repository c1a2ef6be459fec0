import unittest
from decimal import Decimal

from catalogue.products import Catalogue
from catalogue.quotes import quote
from catalogue.spreadsheet import export_csv, import_csv
from catalogue.values import InputError


class Tiers(unittest.TestCase):
    def setUp(self):
        self.catalogue = Catalogue()
        self.catalogue.put("BOX", "Box", "5")
        self.catalogue.set_tiers("BOX", [{"min_quantity": 10, "price": "4.50"}])

    def total(self, quantity):
        return quote(self.catalogue, [{"sku": "BOX", "quantity": quantity}])["total"]

    def test_a_tier_starts_at_its_quantity(self):
        self.assertEqual([self.total(9), self.total(10), self.total(12)], [45, 45, 54])

    def test_a_price_below_the_tier_is_refused(self):
        with self.assertRaises(InputError):
            self.catalogue.put("BOX", "Box", "4")

    def test_repricing(self):
        self.catalogue.reprice(10)
        self.assertEqual(self.catalogue.get("BOX").tiers[0].price, Decimal("4.95"))

    def test_removing(self):
        self.assertEqual(self.catalogue.set_tiers("BOX", []).tiers, ())

    def test_the_export_can_be_imported(self):
        copy = Catalogue()
        import_csv(copy, export_csv(self.catalogue))
        self.assertEqual(copy.products(), self.catalogue.products())
