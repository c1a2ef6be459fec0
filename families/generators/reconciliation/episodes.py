"""The ways in which customers pay. Each adds its invoices to the ledger and gives its bank lines, oldest first."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from families.generators.dice import Dice
from families.generators.paperwork import COUNTRIES, Company, companies, some_day, weekday_after
from families.generators.reconciliation.facts import Books, Entry, Item

_PREFIXES = {"en": ("INV-", "SI", "A/", "S-"), "es": ("F-", "FV", "A/", "V-")}
_CREDIT_PREFIXES = {"en": "CN-", "es": "NC-"}
_SUNDRIES = {
    "rent": (-180_000, -70_000),
    "power": (-42_000, -9000),
    "account_fee": (-2500, -600),
    "payroll": (-390_000, -210_000),
    "interest": (40, 1900),
    "savings": (50_000, 200_000),
}


class _Month:
    def __init__(self, dice: Dice, language: str, customer_count: int) -> None:
        self.dice = dice
        country = dice.pick(COUNTRIES[language])
        owner, self.stranger, self.parent, *self.customers = companies(dice, country, [None] * (customer_count + 3))
        self.scale = country.price_scale
        self.books = Books(
            country, owner, dice.pick(_PREFIXES[language]), dice.between(800_000, 2_500_000) * self.scale
        )
        first = dice.between(31, 96) * 100
        self.serials = dice.shuffled(range(first, first + 60))
        self.turn = 0

    def customer(self) -> Company:
        self.turn += 1
        return self.customers[self.turn % len(self.customers)]

    def bill(self, customer: Company | None = None, amount: int = 0) -> Item:
        amount = amount or self.dice.between(1500, 48_000) * self.dice.pick([10, 10, 7]) * self.scale
        self.books.items.append(Item(self.serials.pop(), customer or self.customer(), amount))
        return self.books.items[-1]

    def bills(self, count: int) -> list[Item]:
        customer = self.customer()
        return [self.bill(customer) for _ in range(count)]

    def part_of(self, item: Item) -> int:
        return item.amount * self.dice.between(30, 75) // 100_000 * 1000


def _pay(*items: Item, amount: int = 0, quoting: bool = True) -> Entry:
    quoted = tuple(item.serial for item in items) if quoting else ()
    return Entry(amount or sum(item.owed for item in items), "matched", items[0].customer, items, quoted)


def _slip(month: _Month) -> int:
    """The size of the error that swapping two digits makes."""
    return month.dice.between(1, 6) * month.dice.pick([90, 900])


def _plain(month: _Month) -> list[Entry]:
    return [_pay(month.bill())]


def _partial(month: _Month) -> list[Entry]:
    item = month.bill()
    # Some pay a round sum on account, and some nearly all, which is easier to overlook.
    return [_pay(item, amount=month.dice.pick([month.part_of(item), item.amount - _slip(month)]))]


def _combined(month: _Month) -> list[Entry]:
    return [_pay(*month.bills(month.dice.between(2, 3)))]


def _duplicate(month: _Month) -> list[Entry]:
    first = _pay(month.bill())
    return [first, replace(first, outcome="duplicate")]


def _instalments(month: _Month) -> list[Entry]:
    """Two equal payments that look like a duplicate and are not."""
    part = month.dice.between(2000, 15_000) * 10 * month.scale
    item = month.bill(amount=part * month.dice.between(2, 3))
    return [_pay(item, amount=part), _pay(item, amount=part)]


def _bank_fee(month: _Month) -> list[Entry]:
    entries = [_pay(month.bill()) for _ in range(month.dice.between(1, 2))]
    for entry in entries:
        entry.fee = month.dice.between(12, 60) * 50 * month.scale
        entry.amount -= entry.fee
    return entries


def _unknown(month: _Month) -> list[Entry]:
    """A stranger pays just what a customer owes, or a customer pays a sum that fits nothing."""
    item = month.bill()
    if month.dice.chance(60):
        return [Entry(item.amount, "unknown", month.stranger)]
    return [Entry(month.part_of(item) + month.dice.between(1, 999), "unknown", item.customer)]


def _mistyped(month: _Month) -> list[Entry]:
    item = month.bills(2)[0]
    a, b, c, d = list(str(item.serial))
    # Either slip changes the hundreds, so the number can never be another in the ledger.
    slip = f"{a}{c}{b}{d}" if b != c else f"{a}{(int(b) + 1) % 10}{c}{d}"
    return [replace(_pay(item), quoted=(int(slip),))]


def _credit_note(month: _Month) -> list[Entry]:
    item = month.bill()
    credit = month.bill(item.customer, -(item.amount * month.dice.between(6, 30) // 100))
    return [_pay(item, credit, quoting=month.dice.chance(60))]


def _overpaid(month: _Month) -> list[Entry]:
    item = month.bill()
    return [_pay(item, amount=month.dice.pick([item.amount + _slip(month), (item.amount // 10_000 + 1) * 10_000]))]


def _same_amounts(month: _Month) -> list[Entry]:
    """Only the payer's name tells which of two customers has paid."""
    item = month.bill()
    month.bill(amount=item.amount)
    return [_pay(item, quoting=False)]


def _twin_invoices(month: _Month) -> list[Entry]:
    """One customer owes the same twice, and only the later payment says which it is for."""
    item = month.bill()
    return [_pay(item, quoting=False), _pay(month.bill(item.customer, item.amount))]


def _unreferenced_sum(month: _Month) -> list[Entry]:
    count = month.dice.between(3, 4)
    return [_pay(*month.bills(count)[1:], quoting=False)]


def _returned(month: _Month) -> list[Entry]:
    payment = _pay(month.bill())
    failed = replace(payment, outcome="ignored")
    return [failed, Entry(-failed.amount, "ignored", reverses=failed), *([payment] if month.dice.chance(50) else [])]


def _paid_before(month: _Month) -> list[Entry]:
    item = month.bill()
    item.received = month.part_of(item)
    return [_pay(item, quoting=month.dice.chance(50))] if month.dice.chance(70) else []


def _third_party(month: _Month) -> list[Entry]:
    return [replace(_pay(month.bill()), payer=month.parent)]


_EPISODES: dict[str, Callable[[_Month], list[Entry]]] = {
    "plain": _plain,
    "partial": _partial,
    "combined": _combined,
    "duplicate": _duplicate,
    "instalments": _instalments,
    "bank_fee": _bank_fee,
    "unknown": _unknown,
    "mistyped": _mistyped,
    "credit_note": _credit_note,
    "overpaid": _overpaid,
    "same_amounts": _same_amounts,
    "twin_invoices": _twin_invoices,
    "unreferenced_sum": _unreferenced_sum,
    "returned": _returned,
    "paid_before": _paid_before,
    "third_party": _third_party,
}


def draw_books(dice: Dice, language: str, traps: tuple[str, ...]) -> Books:
    while True:
        month = _Month(dice, language, dice.between(3, 5))
        extra = dice.between(1 if len(traps) < 3 else 0, 2 if len(traps) < 2 else 1)
        plain = ["plain"] * (max(0, 2 - len(traps)) + extra)
        threads = [_EPISODES[name](month) for name in dice.shuffled([*traps, *plain])]
        for _ in range(dice.between(1, 2) if len(traps) < 3 else 1):
            month.bill()
        for sundry in dice.sample(list(_SUNDRIES), dice.between(1, 2)):
            amount = dice.between(*_SUNDRIES[sundry]) * month.scale
            if sundry in ("rent", "savings"):
                amount -= amount % 5000
            threads.append([Entry(amount, "ignored", sundry=sundry)])
        # The episodes are woven together, each keeping its own order.
        turns = dice.shuffled([thread for thread in threads for _ in thread])
        month.books.entries = [thread.pop(0) for thread in turns]
        if month.books.has_one_solution():
            _number_and_date(dice, month.books)
            return month.books


def _number_and_date(dice: Dice, books: Books) -> None:
    day = some_day(dice)
    books.items.sort(key=lambda item: item.serial)
    for item in books.items:
        item.number = f"{books.prefix if item.amount > 0 else _CREDIT_PREFIXES[books.country.language]}{item.serial}"
        item.issued = weekday_after(day - timedelta(66), item.serial % 100)
    letter, serial = dice.pick("BMTX"), dice.between(101, 800)
    for entry in books.entries:
        # No two lines share a day, so their order is plain however the statement is sorted.
        day, serial = weekday_after(day, dice.between(1, 2)), serial + dice.between(1, 7)
        entry.id, entry.day = f"{letter}{serial}", day
