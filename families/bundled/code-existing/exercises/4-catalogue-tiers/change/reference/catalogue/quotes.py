from collections import Counter
from itertools import pairwise

from catalogue.values import InputError, parse_whole, plus_percent

DISCOUNTS = {"retail": 0, "trade": 10, "partner": 25}


def quote(catalogue, items, group="retail"):
    """The discount is rounded into the unit price, so that a customer can check each line by multiplying."""
    if not isinstance(group, str) or group not in DISCOUNTS:
        raise InputError("group", f"there is no customer group {group!r}")
    if not isinstance(items, list) or not items or not all(isinstance(item, dict) for item in items):
        raise InputError("items", "a quote needs a list of items")
    wanted = [(catalogue.get(item.get("sku")), parse_whole(item.get("quantity"), "quantity", 1)) for item in items]
    quantities = Counter()
    for product, quantity in wanted:
        quantities[product.sku] += quantity
    lines, numbered = [], Counter()
    for product, quantity in wanted:
        if product.graduated:
            runs = _runs(product, numbered[product.sku] + 1, quantity)
        else:
            runs = [(product.price_at(quantities[product.sku]), quantity)]
        numbered[product.sku] += quantity
        runs = [(plus_percent(price, -DISCOUNTS[group]), units) for price, units in runs]
        total = sum(price * units for price, units in runs)
        lines.append({"sku": product.sku, "quantity": quantity, "unit_price": runs[-1][0], "total": total})
    return {"lines": lines, "total": sum(line["total"] for line in lines)}


def _runs(product, first, quantity):
    """The price and the length of each run of units within one tier, starting at the unit numbered `first`."""
    end = first + quantity
    bounds = [first, *(tier.min_quantity for tier in product.tiers if first < tier.min_quantity < end), end]
    return [(product.price_at(start), stop - start) for start, stop in pairwise(bounds)]
