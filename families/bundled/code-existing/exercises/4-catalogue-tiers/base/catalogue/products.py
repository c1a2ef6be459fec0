from dataclasses import dataclass
from decimal import Decimal

from catalogue.values import InputError, UnknownSkuError, parse_price, parse_sku, parse_whole, plus_percent


@dataclass(frozen=True)
class Product:
    sku: str
    name: str
    price: Decimal


def parse_product(sku, name, price):
    if not isinstance(name, str) or not name.strip():
        raise InputError("name", "a name is needed")
    return Product(parse_sku(sku), name.strip(), parse_price(price, "price"))


class Catalogue:
    def __init__(self):
        self._products = {}

    def get(self, sku):
        product = self._products.get(parse_sku(sku))
        if product is None:
            raise UnknownSkuError(f"there is no product {sku}")
        return product

    def products(self):
        return [self._products[sku] for sku in sorted(self._products)]

    def put(self, sku, name, price):
        """Adds a product, or updates the one with this SKU."""
        product = parse_product(sku, name, price)
        self.store([product])
        return product

    def reprice(self, percent):
        """Changes every price; -10 is a tenth off."""
        parse_whole(percent, "percent", -90)
        self.store([Product(p.sku, p.name, plus_percent(p.price, percent)) for p in self.products()])

    def store(self, products):
        """Takes products that are checked already."""
        self._products.update({product.sku: product for product in products})
