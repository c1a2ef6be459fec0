from copy import deepcopy

from shop.errors import ConflictError, InvalidError, NotFoundError
from shop.values import discounted, text, whole_number

STATUSES = ("open", "paid", "shipped", "cancelled", "refunded")
PAID_FOR = ("paid", "shipped")


class OrderBook:
    """Callers only ever get copies, so that nothing they do to a result can change the book."""

    def __init__(self):
        self._orders = {}

    def create(self, lines, discount_percent=0):
        if not isinstance(lines, list) or not lines:
            raise InvalidError("an order needs lines")
        lines = [_checked_line(line) for line in lines]
        if len({line["sku"] for line in lines}) < len(lines):
            raise InvalidError("a SKU may be on one line only")
        if whole_number(discount_percent, "discount_percent", 0) > 100:
            raise InvalidError("discount_percent must be at most 100")
        full_price = sum(line["quantity"] * line["unit_cents"] for line in lines)
        order = {
            "id": len(self._orders) + 1,
            "status": "open",
            "lines": lines,
            "discount_percent": discount_percent,
            "total_cents": discounted(full_price, discount_percent),
            "history": ["created"],
            "refunds": [],
            "refunded_cents": 0,
            "fees_cents": 0,
        }
        self._orders[order["id"]] = order
        return deepcopy(order)

    def get(self, order_id):
        return deepcopy(self._stored(order_id))

    def find(self, status=None):
        if status is not None and status not in STATUSES:
            raise InvalidError(f"there is no status {status}")
        return [deepcopy(order) for order in self._orders.values() if status in (None, order["status"])]

    def pay(self, order_id):
        return self._move(order_id, "open", "paid")

    def ship(self, order_id):
        return self._move(order_id, "paid", "shipped")

    def cancel(self, order_id):
        return self._move(order_id, "open", "cancelled")

    def refund(self, order_id, sku, quantity, fee_cents=0):
        order = self._stored(order_id)
        prices = {line["sku"]: line["unit_cents"] for line in order["lines"]}
        if text(sku, "sku") not in prices:
            raise InvalidError(f"{sku} is not in order {order_id}")
        whole_number(quantity, "quantity", 1)
        whole_number(fee_cents, "fee_cents", 0)
        if order["status"] not in PAID_FOR:
            raise ConflictError(f"order {order_id} is {order['status']}")
        left = {line["sku"]: line["quantity"] for line in order["lines"]}
        returned = quantity * prices[sku]
        for earlier in order["refunds"]:
            left[earlier["sku"]] -= earlier["quantity"]
            returned += earlier["quantity"] * prices[earlier["sku"]]
        if quantity > left[sku]:
            raise ConflictError(f"only {left[sku]} of {sku} can still be refunded")
        settled = order["refunded_cents"] + order["fees_cents"]
        amount = discounted(returned, order["discount_percent"]) - settled - fee_cents
        if amount < 0:
            raise InvalidError("the fee is more than the refund")
        refund = {
            "number": len(order["refunds"]) + 1,
            "sku": sku,
            "quantity": quantity,
            "amount_cents": amount,
            "fee_cents": fee_cents,
        }
        order["fees_cents"] += fee_cents
        order["refunds"].append(refund)
        order["refunded_cents"] += amount
        order["history"].append("refund")
        if sum(left.values()) == quantity:
            order["status"] = "refunded"
        return deepcopy(refund)

    def revenue_cents(self):
        orders = [order for order in self._orders.values() if order["status"] in (*PAID_FOR, "refunded")]
        return sum(order["total_cents"] - order["refunded_cents"] for order in orders)

    def _stored(self, order_id):
        if order_id not in self._orders:
            raise NotFoundError(f"there is no order {order_id}")
        return self._orders[order_id]

    def _move(self, order_id, before, after):
        order = self._stored(order_id)
        if order["status"] != before:
            raise ConflictError(f"order {order_id} is {order['status']}")
        order["status"] = after
        order["history"].append(after)
        return deepcopy(order)


def _checked_line(line):
    if not isinstance(line, dict):
        raise InvalidError("a line must be an object")
    return {
        "sku": text(line.get("sku"), "sku"),
        "quantity": whole_number(line.get("quantity"), "quantity", 1),
        "unit_cents": whole_number(line.get("unit_cents"), "unit_cents", 0),
    }
