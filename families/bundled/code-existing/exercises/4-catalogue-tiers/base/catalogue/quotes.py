from catalogue.values import InputError, parse_whole, plus_percent

DISCOUNTS = {"retail": 0, "trade": 10, "partner": 25}


def quote(catalogue, items, group="retail"):
    """The discount is rounded into the unit price, so that a customer can check each line by multiplying."""
    if not isinstance(group, str) or group not in DISCOUNTS:
        raise InputError("group", f"there is no customer group {group!r}")
    if not isinstance(items, list) or not items or not all(isinstance(item, dict) for item in items):
        raise InputError("items", "a quote needs a list of items")
    lines = []
    for item in items:
        product, quantity = catalogue.get(item.get("sku")), parse_whole(item.get("quantity"), "quantity", 1)
        unit_price = plus_percent(product.price, -DISCOUNTS[group])
        line = {"sku": product.sku, "quantity": quantity, "unit_price": unit_price, "total": unit_price * quantity}
        lines.append(line)
    return {"lines": lines, "total": sum(line["total"] for line in lines)}
