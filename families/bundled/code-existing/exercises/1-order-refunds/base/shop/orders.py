from copy import deepcopy

from shop.errors import ConflictError, InvalidError, NotFoundError
from shop.values import discounted, text, whole_number

STATUSES = ("open", "paid", "shipped", "cancelled")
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

    def revenue_cents(self):
        return sum(order["total_cents"] for order in self._orders.values() if order["status"] in PAID_FOR)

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
