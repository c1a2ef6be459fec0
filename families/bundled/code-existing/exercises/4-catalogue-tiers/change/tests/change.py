from decimal import Decimal

import labkit
from catalogue.products import Catalogue
from catalogue.quotes import quote
from catalogue.spreadsheet import export_csv, import_csv
from catalogue.values import InputError
from support import USUAL, Case, ServerCase, items, priced, rows_by_sku, tiers, tiers_of


class Graduated(Case):
    def setUp(self):
        self.catalogue = Catalogue()
        self.catalogue.put("BOX", "Box", "5")
        self.catalogue.put("TAPE", "Tape", "2")
        self.catalogue.set_tiers("BOX", tiers(*USUAL), graduated=True)

    def flags(self):
        return {product.sku: product.graduated for product in self.catalogue.products()}

    def test_only_set_tiers_changes_it(self):
        self.catalogue.put("BOX", "Box", "6")
        self.catalogue.reprice(10)
        self.expect("graduated after put and reprice", self.flags(), {"BOX": True, "TAPE": False})
        self.expect(
            "graduated after set_tiers without it", self.catalogue.set_tiers("BOX", tiers(*USUAL)).graduated, False
        )

    def test_it_must_be_a_bool(self):
        for bad in ("yes", 1):
            error = self.refused(f"graduated={bad!r}", InputError, self.catalogue.set_tiers, "BOX", [], bad)
            self.expect("the error's field", error.field, "graduated")
        self.expect("the tiers after refused calls", tiers_of(self.catalogue.get("BOX")), list(USUAL))

    def test_each_unit_has_its_own_price(self):
        for quantity, due in ((9, ("5.00", "45.00")), (10, ("4.50", "49.50")), (51, ("4.05", "233.10"))):
            self.expect(
                f"unit price and total of {quantity}", priced(quote(self.catalogue, items(("BOX", quantity)))), [due]
            )

    def test_units_are_numbered_through_the_items(self):
        self.catalogue.set_tiers("TAPE", tiers((10, "1")))
        result = quote(self.catalogue, items(("BOX", 6), ("TAPE", 5), ("box", 6), ("TAPE", 5)))
        due = [("5.00", "30.00"), ("1.00", "5.00"), ("4.50", "28.50"), ("1.00", "5.00")]
        self.expect("6 BOX (graduated) and 5 TAPE (not), twice", priced(result), due)
        self.expect("the total", result["total"], Decimal("68.50"))

    def test_the_discount_is_rounded_into_each_unit(self):
        self.expect(
            "59 for partner", priced(quote(self.catalogue, items(("BOX", 59)), "partner")), [("3.04", "199.35")]
        )

    def test_the_export_can_be_imported(self):
        text, self.catalogue = export_csv(self.catalogue), Catalogue()
        self.expect(
            "the first columns", text.splitlines()[0].split(";")[:5], ["sku", "name", "price", "tiers", "graduated"]
        )
        self.expect("the rows", rows_by_sku(text), {"BOX": {"graduated": "yes"}, "TAPE": {"graduated": "no"}})
        import_csv(self.catalogue, text)
        self.expect("graduated in a new catalogue", self.flags(), {"BOX": True, "TAPE": False})

    def test_a_file_without_the_column_keeps_it(self):
        for text in ("sku;name;price\nBOX;Box;6\n", "sku;name;price;tiers\nBOX;Box;6;5=5,00\nPEN;Pen;1;\n"):
            import_csv(self.catalogue, text)
            self.expect(f"graduated after the file {text!r}", self.flags(), {"BOX": True})
        self.expect("graduated of a new product", self.flags(), {"PEN": False})

    def test_the_column_works_without_tiers(self):
        import_csv(self.catalogue, "sku;name;price;graduated\nBOX;Box;5;no\n")
        box = self.catalogue.get("BOX")
        self.expect("graduated and tiers", [box.graduated, tiers_of(box)], [False, list(USUAL)])

    def test_a_bad_cell_refuses_the_file(self):
        for cell in ("maybe", ""):
            text = f"sku;name;price;tiers;graduated\nBOX;Box;5;;no\nTAPE;Tape;2;;{cell}\n"
            error = self.refused(f"the cell {cell!r}", InputError, import_csv, self.catalogue, text)
            self.expect("the error's field", error.field, "csv")
        self.expect("graduated after refused files", self.flags(), {"BOX": True})


class Service(ServerCase):
    def test_the_route(self):
        self.expect(
            "a new product", self.call("PUT", "/products/A", {"name": "Box", "price": "5"}), {"graduated": False}
        )
        path, body = "/products/A/tiers", {"tiers": tiers(*USUAL)}
        self.expect(
            "a text for graduated", self.call("PUT", path, body | {"graduated": "yes"}, 400), {"field": "graduated"}
        )
        self.expect("with graduated", self.call("PUT", path, body | {"graduated": True}), {"graduated": True})
        self.expect("without graduated", self.call("PUT", path, body), {"graduated": False})

    def test_the_client(self):
        client = labkit.javascript("client.mjs").CatalogueClient(self.url)
        client.putProduct("B", "Box", "5")
        self.expect("setTiers()", client.setTiers("B", tiers(*USUAL), True), {"graduated": True})
        estimates = [client.estimate("B", quantity) for quantity in (9, 10, 51)]
        self.expect("estimate() of 9, 10 and 51", estimates, ["45.00", "49.50", "233.10"])
