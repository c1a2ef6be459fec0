from dataclasses import dataclass, replace
from decimal import Decimal

from catalogue.values import InputError, UnknownSkuError, parse_price, parse_sku, parse_whole, plus_percent


@dataclass(frozen=True)
class Tier:
    min_quantity: int
    price: Decimal


@dataclass(frozen=True)
class Product:
    sku: str
    name: str
    price: Decimal
    tiers: tuple[Tier, ...] = ()
    graduated: bool = False

    def price_at(self, quantity):
        return next((tier.price for tier in reversed(self.tiers) if tier.min_quantity <= quantity), self.price)


def parse_tiers(tiers):
    if not isinstance(tiers, list) or not all(isinstance(tier, dict) for tier in tiers):
        raise InputError("tiers", "tiers must be a list of objects")
    prices = {parse_whole(t.get("min_quantity"), "tiers", 2): parse_price(t.get("price"), "tiers") for t in tiers}
    if len(prices) < len(tiers):
        raise InputError("tiers", "a quantity occurs twice")
    return tuple(Tier(quantity, prices[quantity]) for quantity in sorted(prices))


def checked(product, field):
    prices = [product.price, *(tier.price for tier in product.tiers)]
    if prices != sorted(prices, reverse=True):
        raise InputError(field, "prices must not rise with the quantity")
    return product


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
        product = checked(self.updated(sku, name, price), "price")
        self.store([product])
        return product

    def updated(self, sku, name, price):
        """The product as it would be with this name and price. It is neither checked against its tiers nor stored."""
        new = parse_product(sku, name, price)
        return replace(self._products.get(new.sku, new), name=new.name, price=new.price)

    def set_tiers(self, sku, tiers, graduated=False):
        if not isinstance(graduated, bool):
            raise InputError("graduated", "graduated must be true or false")
        product = checked(replace(self.get(sku), tiers=parse_tiers(tiers), graduated=graduated), "tiers")
        self.store([product])
        return product

    def reprice(self, percent):
        """Changes every price; -10 is a tenth off."""
        parse_whole(percent, "percent", -90)
        for product in self.products():
            tiers = tuple(replace(tier, price=plus_percent(tier.price, percent)) for tier in product.tiers)
            self.store([replace(product, price=plus_percent(product.price, percent), tiers=tiers)])

    def store(self, products):
        """Takes products that are checked already."""
        self._products.update({product.sku: product for product in products})
