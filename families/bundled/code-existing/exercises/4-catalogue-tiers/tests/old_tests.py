from decimal import Decimal

import labkit
from catalogue.products import Catalogue
from catalogue.quotes import quote
from catalogue.spreadsheet import export_csv, import_csv
from catalogue.values import InputError, UnknownSkuError
from support import Case, ServerCase, items, priced, rows_by_sku


class Products(Case):
    def setUp(self):
        self.catalogue = Catalogue()
        self.catalogue.put("tape", " Tape ", "2.25")
        self.catalogue.put("BOX", 'Box; 12" wide, brown', "5")

    def prices(self):
        return [(product.sku, str(product.price)) for product in self.catalogue.products()]

    def refuse(self, what, field, function, *arguments):
        self.expect(f"the error's field for {what}", self.refused(what, InputError, function, *arguments).field, field)

    def test_put_adds_and_updates(self):
        self.expect("the name", self.catalogue.get("Tape").name, "Tape")
        self.catalogue.put("Tape", "Wide tape", "0.5")
        self.expect("the products", self.prices(), [("BOX", "5.00"), ("TAPE", "0.50")])
        self.refused("an unknown SKU", UnknownSkuError, self.catalogue.get, "PEN")

    def test_bad_products(self):
        for field, given in (
            ("sku", ("A B", "Pen", "1")),
            ("name", ("PEN", " ", "1")),
            ("price", ("PEN", "Pen", "1,5")),
        ):
            self.refuse(f"the product {given}", field, self.catalogue.put, *given)

    def test_reprice_rounds_half_up(self):
        self.refuse("reprice(-91)", "percent", self.catalogue.reprice, -91)
        self.catalogue.reprice(-50)
        self.expect("the prices after reprice(-50)", self.prices(), [("BOX", "2.50"), ("TAPE", "1.13")])

    def test_a_quote(self):
        result = quote(self.catalogue, items(("tape", 100), ("BOX", 1), ("TAPE", 1)), "trade")
        self.expect("the lines", result["lines"], items(("TAPE", 100), ("BOX", 1), ("TAPE", 1)))
        self.expect("their prices", priced(result), [("2.03", "203.00"), ("4.50", "4.50"), ("2.03", "2.03")])
        self.expect("the total", result["total"], Decimal("209.53"))

    def test_bad_quotes(self):
        self.refuse("an unknown group", "group", quote, self.catalogue, items(("BOX", 1)), "staff")
        self.refuse("no items", "items", quote, self.catalogue, [])
        for quantity in (0, "2", None):
            self.refuse(f"the quantity {quantity!r}", "quantity", quote, self.catalogue, items(("BOX", quantity)))
        self.refuse("an item without a SKU", "sku", quote, self.catalogue, [{"quantity": 1}])
        self.refused("a quote for an unknown SKU", UnknownSkuError, quote, self.catalogue, items(("PEN", 1)))

    def test_the_export(self):
        due = {"BOX": {"name": 'Box; 12" wide, brown', "price": "5,00"}, "TAPE": {"name": "Tape", "price": "2,25"}}
        self.expect("the exported rows", rows_by_sku(export_csv(self.catalogue)), due)

    def test_the_import(self):
        text = "price;supplier;sku;name\n1,5;S7;pen;Pen\n6;S2;BOX;Box\n"
        self.expect("the number imported", import_csv(self.catalogue, text), 2)
        self.expect("the products", self.prices(), [("BOX", "6.00"), ("PEN", "1.50"), ("TAPE", "2.25")])

    def test_one_bad_row_refuses_the_file(self):
        for text in ("sku;name;price\nBOX;Box;6\nPEN;Pen;free\n", "sku;name\nBOX;Box\n", ""):
            self.refuse(f"the file {text!r}", "csv", import_csv, self.catalogue, text)
        self.expect("the products after refused files", self.prices(), [("BOX", "5.00"), ("TAPE", "2.25")])


class Service(ServerCase):
    def test_errors(self):
        self.call("GET", "/stock", status=404)
        self.call("GET", "/products/UNKNOWN", status=404)
        self.expect("a list as the body", self.call("PUT", "/products/A", [1], 400), {"field": "body"})

    def test_the_client(self):
        client = labkit.javascript("client.mjs").CatalogueClient(self.url)
        self.expect("putProduct()", client.putProduct("PEN", "Pen", "0.35"), {"sku": "PEN", "price": "0.35"})
        self.expect("estimate()", client.estimate("PEN", 3), "1.05")
        self.call("PUT", "/products/PEN", {"name": "Pen", "price": "1"})
        self.expect("product() from the cache", client.product("PEN"), {"price": "0.35"})
        client.reprice(20)
        self.expect("product() after a write", client.product("PEN"), {"price": "1.20"})
        self.expect("quote()", client.quote(items(("PEN", 2)), "partner"), {"total": "1.80"})
