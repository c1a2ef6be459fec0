from __future__ import annotations

import datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import Any


class RejectedError(ValueError):
    """Why an order gets no invoice."""


def discount_percent(tier: str | None, subtotal_cents: int) -> int:
    """In whole percent."""
    match tier:
        case "gold":
            percent = 10
        case "silver":
            percent = 5
        case _:
            percent = 0
    return percent if subtotal_cents < 50000 else percent + 5


def due_date(placed: datetime.date) -> datetime.date:
    """Never on a weekend."""
    day = placed + datetime.timedelta(days=30)
    while day.isoweekday() > 5:
        day += datetime.timedelta(days=1)
    return day


def percent_of(amount: int, percent: int) -> int:
    """Rounded half up."""
    return int((Decimal(amount) * percent / 100).quantize(Decimal(1), ROUND_HALF_UP))


def subtotal_of(order: dict[str, Any]) -> int:
    """In cents."""
    quantity, price = order.get("quantity"), order.get("unit_price")
    if isinstance(quantity, bool) or not isinstance(quantity, int) or quantity <= 0:
        raise RejectedError("bad quantity")
    euros, point, cents = price.partition(".") if isinstance(price, str) else ("", "", "")
    if not euros.isdigit() or (point and not (cents.isdigit() and len(cents) <= 2)):
        raise RejectedError("bad price")
    return quantity * int(euros + cents.ljust(2, "0"))


def invoice_for(order: dict[str, Any], customer: dict[str, Any] | None) -> dict[str, Any]:
    """Raises RejectedError."""
    if customer is None:
        raise RejectedError("unknown customer")
    entry = {"subtotal": subtotal_of(order), "order": order["id"], "email": customer["email"].lower().strip()}
    percent = discount_percent(str(customer.get("tier")).lower(), entry["subtotal"])
    entry["discount"] = percent_of(entry["subtotal"], percent)
    net = entry["subtotal"] - entry["discount"]
    entry["tax"] = percent_of(net, {"de": 19, "fr": 20}.get(str(customer.get("country")).lower(), 0))
    due = due_date(datetime.date(*map(int, order["placed"].split("-"))))
    return entry | {"total": net + entry["tax"], "card": f"****{customer['card'][-4:]}", "due": f"{due:%Y-%m-%d}"}


def bill_orders(orders: list, customers: list) -> dict:
    """Invoices and rejections."""
    known = {each["id"]: each for each in customers}
    first, result = {}, {"rejected": [], "invoices": []}
    for place, order in enumerate(orders):
        try:
            if first.setdefault(order["id"], place) != place:
                raise RejectedError("duplicate")
            result["invoices"].append(invoice_for(order, known.get(order.get("customer"))))
        except RejectedError as error:
            result["rejected"].append({"reason": str(error), "order": order["id"]})
    return result
