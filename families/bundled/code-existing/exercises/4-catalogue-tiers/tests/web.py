from support import USUAL, ServerCase, items, priced, rows_by_sku, tiers

BOX = {"name": "Box", "price": "5"}


class Tiers(ServerCase):
    def test_every_route_shows_them(self):
        self.expect("a new product", self.call("PUT", "/products/A", BOX), {"tiers": []})
        due = {"sku": "A", "tiers": tiers(*USUAL)}
        self.expect(
            "PUT of tiers", self.call("PUT", "/products/a/tiers", {"tiers": tiers((50, "4.05"), (10, "4.5"))}), due
        )
        self.expect("GET of the product", self.call("GET", "/products/A"), due)
        self.expect("PUT of the product", self.call("PUT", "/products/A", BOX), due)
        self.expect(
            "the list", [each for each in self.call("GET", "/products")["products"] if each["sku"] == "A"], [due]
        )

    def test_refusals(self):
        self.call("PUT", "/products/B", BOX)
        for body in ({}, {"tiers": tiers((10, "6"))}):
            self.expect(f"the answer to {body}", self.call("PUT", "/products/B/tiers", body, 400), {"field": "tiers"})
        self.call("PUT", "/products/UNKNOWN/tiers", {"tiers": []}, 404)

    def test_from_import_to_quote_and_export(self):
        self.send("PUT", "/catalogue.csv", "sku;name;price;tiers\nC;Crate;9,00;5=8,25\n", {}, 200)
        self.expect("the quote", priced(self.call("POST", "/quote", {"items": items(("C", 6))})), [("8.25", "49.50")])
        self.expect(
            "the export", rows_by_sku(self.send("GET", "/catalogue.csv", None, {}, 200)), {"C": {"tiers": "5=8,25"}}
        )
