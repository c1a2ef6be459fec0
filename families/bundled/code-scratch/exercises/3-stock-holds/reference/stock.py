"""Units in the warehouse, and those set aside for orders."""


class ShortageError(Exception):
    def __init__(self, most):
        super().__init__(f"there is too little of {', '.join(most)}")
        self.most = most


class NoHoldError(Exception):
    pass


class Stock:
    def __init__(self, on_hand, clock, hold_seconds):
        self._on_hand = dict(on_hand)
        self._clock = clock
        self._hold_seconds = hold_seconds
        self._holds = {}

    def levels(self):
        self._expire()
        return {sku: {"on_hand": units, "available": self._most(sku)} for sku, units in self._on_hand.items()}

    def hold(self, order, items):
        if not isinstance(items, dict) or not items or any(type(n) is not int or n < 1 for n in items.values()):
            raise ValueError("give at least one SKU, each with a whole number of units from 1")
        self._expire()
        if short := {sku: most for sku, units in items.items() if units > (most := self._most(sku, order))}:
            raise ShortageError(short)
        is_new = order not in self._holds
        self._holds[order] = (dict(items), self._clock() + self._hold_seconds)
        return is_new

    def release(self, order):
        self._holds.pop(order, None)

    def ship(self, order):
        self._expire()
        if order not in self._holds:
            raise NoHoldError(f"the order {order} has no hold")
        items, _ = self._holds.pop(order)
        for sku, units in items.items():
            self._on_hand[sku] -= units
        return items

    def _most(self, sku, order=None):
        held = sum(items.get(sku, 0) for holder, (items, _) in self._holds.items() if holder != order)
        return self._on_hand.get(sku, 0) - held

    def _expire(self):
        now = self._clock()
        self._holds = {order: (items, ends) for order, (items, ends) in self._holds.items() if now < ends}
