"""Turn orders into invoices."""

import re
from datetime import date, timedelta
from decimal import Decimal

TIER_PERCENT = {"gold": 10, "silver": 5}
TAX_PERCENT = {"DE": 19, "FR": 20}
LARGE_ORDER_CENTS = 50_000
LARGE_ORDER_PERCENT = 5
PAYMENT_DAYS = 30
SATURDAY = 5
PRICE = re.compile(r"[0-9]+(\.[0-9]{1,2})?")


def bill_orders(orders: list[dict], customers: list[dict]) -> dict[str, list[dict]]:
    """An invoice for each sound order, and a reason for each other one."""
    by_id = {customer["id"]: customer for customer in customers}
    invoices, rejected, seen = [], [], set()
    for order in orders:
        if reason := _flaw(order, seen, by_id):
            rejected.append({"order": order["id"], "reason": reason})
        else:
            invoices.append(_invoice(order, by_id[order["customer"]]))
        seen.add(order["id"])
    return {"invoices": invoices, "rejected": rejected}


def discount_percent(tier: str, subtotal_cents: int) -> int:
    """The tier's discount, and more for a large order."""
    return TIER_PERCENT.get(tier, 0) + (LARGE_ORDER_PERCENT if subtotal_cents >= LARGE_ORDER_CENTS else 0)


def due_date(placed: date) -> date:
    """The first weekday on which the term has passed."""
    due = placed + timedelta(PAYMENT_DAYS)
    return due + timedelta(7 - due.weekday()) if due.weekday() >= SATURDAY else due


def _flaw(order: dict, seen: set, customers: dict) -> str | None:
    quantity, price = order.get("quantity"), order.get("unit_price")
    if order["id"] in seen:
        return "duplicate"
    if order.get("customer") not in customers:
        return "unknown customer"
    if type(quantity) is not int or quantity < 1:
        return "bad quantity"
    return None if isinstance(price, str) and PRICE.fullmatch(price) else "bad price"


def _invoice(order: dict, customer: dict) -> dict:
    subtotal = order["quantity"] * int(Decimal(order["unit_price"]) * 100)
    discount = _share(subtotal, discount_percent((customer.get("tier") or "").lower(), subtotal))
    tax = _share(subtotal - discount, TAX_PERCENT.get((customer.get("country") or "").upper(), 0))
    return {
        "order": order["id"],
        "email": customer["email"].strip().lower(),
        "card": "****" + customer["card"].replace(" ", "")[-4:],
        "subtotal": subtotal,
        "discount": discount,
        "tax": tax,
        "total": subtotal - discount + tax,
        "due": due_date(date.fromisoformat(order["placed"])).isoformat(),
    }


def _share(cents: int, percent: int) -> int:
    return (cents * percent + 50) // 100
