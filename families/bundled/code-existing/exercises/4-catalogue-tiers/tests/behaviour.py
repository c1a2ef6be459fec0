from decimal import Decimal

from catalogue.products import Catalogue
from catalogue.quotes import quote
from catalogue.spreadsheet import export_csv, import_csv
from catalogue.values import InputError, UnknownSkuError
from support import USUAL, Case, items, priced, rows_by_sku, tiers, tiers_of


class CatalogueCase(Case):
    def setUp(self):
        self.catalogue = Catalogue()
        self.catalogue.put("BOX", "Box", "5")
        self.catalogue.put("TAPE", "Tape", "2")
        self.catalogue.set_tiers("BOX", tiers(*USUAL))

    def expect_box(self, what, price, pairs):
        box = self.catalogue.get("BOX")
        self.expect(f"the price and tiers {what}", [str(box.price), tiers_of(box)], [price, list(pairs)])

    def refuse(self, what, field, function, *arguments):
        self.expect(f"the error's field for {what}", self.refused(what, InputError, function, *arguments).field, field)
        self.expect_box(f"after refusing {what}", "5.00", USUAL)


class Tiers(CatalogueCase):
    def test_they_are_replaced_and_sorted(self):
        product = self.catalogue.set_tiers("box", tiers((100, "3"), (2, "5"), (20, "3.0")))
        due = [(2, "5.00"), (20, "3.00"), (100, "3.00")]
        self.expect("the returned product's tiers", tiers_of(product), due)
        self.expect_box("as stored", "5.00", due)
        self.assertIsInstance(product.tiers, tuple, "tiers must be a tuple")
        self.assertIsInstance(product.tiers[0].price, Decimal, "a tier's price must be a Decimal")
        self.refused("changing a frozen tier", AttributeError, setattr, product.tiers[0], "min_quantity", 3)

    def test_no_tiers(self):
        self.expect("a new product's tiers", self.catalogue.get("TAPE").tiers, ())
        self.expect("the tiers after setting []", self.catalogue.set_tiers("BOX", []).tiers, ())

    def test_an_unknown_sku(self):
        self.refused("tiers for an unknown SKU", UnknownSkuError, self.catalogue.set_tiers, "PEN", tiers(*USUAL))

    def test_badly_written_tiers(self):
        shapes = [None, "10=4", [10], [{"min_quantity": 10}], [{"price": "4"}]]
        values = [(1, "4"), ("10", "4"), (2.5, "4"), (10, 4.5), (10, "4.505"), (10, "-1")]
        for bad in [*shapes, *map(tiers, values)]:
            self.refuse(f"the tiers {bad!r}", "tiers", self.catalogue.set_tiers, "BOX", bad)

    def test_tiers_that_do_not_fit_together(self):
        for bad in (tiers((10, "4"), (10, "3")), tiers((10, "5.01")), tiers((20, "4.01"), (10, "4"))):
            self.refuse(f"the tiers {bad}", "tiers", self.catalogue.set_tiers, "BOX", bad)

    def test_put_keeps_them(self):
        self.refuse("a price below the first tier's", "price", self.catalogue.put, "BOX", "Box", "4.49")
        product = self.catalogue.put("box", "Large box", "4.50")
        self.expect(
            "the name and tiers that put returns", [product.name, tiers_of(product)], ["Large box", list(USUAL)]
        )
        self.expect_box("after put", "4.50", USUAL)

    def test_reprice_changes_them(self):
        self.catalogue.reprice(-50)
        self.expect_box("after reprice(-50)", "2.50", [(10, "2.25"), (50, "2.03")])
        self.catalogue.reprice(50)
        self.expect_box("after a further reprice(50)", "3.75", [(10, "3.38"), (50, "3.05")])


class Quotes(CatalogueCase):
    def test_a_tier_starts_at_its_quantity(self):
        for quantity, due in (
            (9, ("5.00", "45.00")),
            (10, ("4.50", "45.00")),
            (49, ("4.50", "220.50")),
            (50, ("4.05", "202.50")),
        ):
            self.expect(
                f"unit price and total of {quantity}", priced(quote(self.catalogue, items(("BOX", quantity)))), [due]
            )

    def test_a_products_items_count_together(self):
        result = quote(self.catalogue, items(("BOX", 6), ("TAPE", 45), ("box", 4)))
        self.expect(
            "6 BOX, 45 TAPE and 4 box", priced(result), [("4.50", "27.00"), ("2.00", "90.00"), ("4.50", "18.00")]
        )
        self.expect("the total", result["total"], Decimal("135.00"))

    def test_the_discount_is_rounded_into_the_tier_price(self):
        self.expect("100 for trade", priced(quote(self.catalogue, items(("BOX", 100)), "trade")), [("3.65", "365.00")])


class Spreadsheet(CatalogueCase):
    def test_the_export(self):
        text = export_csv(self.catalogue)
        self.expect("the first columns", text.splitlines()[0].split(";")[:4], ["sku", "name", "price", "tiers"])
        self.expect("the rows", rows_by_sku(text), {"BOX": {"tiers": "10=4,50|50=4,05"}, "TAPE": {"tiers": ""}})

    def test_the_export_can_be_imported(self):
        text, self.catalogue = export_csv(self.catalogue), Catalogue()
        self.expect("the number imported", import_csv(self.catalogue, text), 2)
        self.expect_box("in a new catalogue", "5.00", USUAL)

    def test_one_row_changes_price_and_tiers(self):
        import_csv(self.catalogue, "tiers;sku;name;price\n100=2,50|20=2,75;BOX;Box;3,00\n")
        self.expect_box("after lowering both", "3.00", [(20, "2.75"), (100, "2.50")])
        import_csv(self.catalogue, "sku;name;price;tiers\nBOX;Box;9,00;20=8,00\n")
        self.expect_box("after raising both", "9.00", [(20, "8.00")])

    def test_an_empty_cell_removes_them(self):
        import_csv(self.catalogue, "sku;name;price;tiers\nBOX;Box;1,00;\n")
        self.expect_box("after an empty cell", "1.00", [])

    def test_a_file_without_the_column_keeps_them(self):
        self.refuse("a row priced below its tiers", "csv", import_csv, self.catalogue, "sku;name;price\nBOX;Box;4,00\n")
        import_csv(self.catalogue, "sku;name;price\nbox;Box;6,00\nPEN;Pen;1,00\n")
        self.expect_box("after a file without the column", "6.00", USUAL)
        self.expect("a new product's tiers", self.catalogue.get("PEN").tiers, ())

    def test_a_bad_cell_refuses_the_file(self):
        for cell in ("10", "ten=1,00", "10=cheap", "10=1,00=2", "1=1,00", "10=2,01", "10=1,00|10=0,50"):
            text = f"sku;name;price;tiers\nBOX;Box;7,00;\nTAPE;Tape;2,00;{cell}\n"
            self.refuse(f"a file with the cell {cell}", "csv", import_csv, self.catalogue, text)
