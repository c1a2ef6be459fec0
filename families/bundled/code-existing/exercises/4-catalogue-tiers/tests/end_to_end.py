import labkit
from support import USUAL, ServerCase, tiers


class Client(ServerCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.js = labkit.javascript("client.mjs")

    def setUp(self):
        self.client = self.js.CatalogueClient(self.url)

    def test_set_tiers_refreshes_the_cache(self):
        self.client.putProduct("A", "Box", "5")
        self.client.product("A")
        self.expect("setTiers()", self.client.setTiers("A", tiers(*USUAL)), {"sku": "A", "tiers": tiers(*USUAL)})
        self.expect("product() after setTiers()", self.client.product("A"), {"tiers": tiers(*USUAL)})

    def test_estimates_follow_the_tiers(self):
        self.client.putProduct("B", "Box", "5")
        self.call("PUT", "/products/B/tiers", {"tiers": tiers(*USUAL)})
        estimates = [self.client.estimate("B", quantity) for quantity in (8, 10, 50, 49)]
        self.expect("estimate() of 8, 10, 50 and 49", estimates, ["40.00", "45.00", "202.50", "220.50"])
        self.call("PUT", "/products/B/tiers", {"tiers": []})
        self.expect("estimate() of 51 from the cached product", self.client.estimate("B", 51), "206.55")

    def test_a_refusal_is_a_catalogue_error(self):
        self.client.putProduct("C", "Box", "5")
        error = self.refused("a rising price", self.js.CatalogueError, self.client.setTiers, "C", tiers((10, "6")))
        self.expect("the error's status and field", [error.status, error.field], [400, "tiers"])
