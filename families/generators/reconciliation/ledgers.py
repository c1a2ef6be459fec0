"""The open items, as a report, an export, a list by customer or a colleague's mail."""

from dataclasses import replace
from datetime import timedelta

from families.generators.dice import Dice
from families.generators.paperwork import Company, Notation, aligned, delimited, notation
from families.generators.reconciliation.facts import Books, Item
from families.generators.reconciliation.wording import Phrases


def report(books: Books, say: Phrases, dice: Dice) -> list[str]:
    written = notation(dice, books.country)
    return [_title(books, say, written), *aligned(_grid(books, say, written), left=(0, 1, 2))]


def export(books: Books, say: Phrases, dice: Dice) -> list[str]:
    written = replace(notation(dice, books.country), thousands="")
    return delimited([[row[2], row[1], row[0], *row[3:]] for row in _grid(books, say, written)], written)


def by_customer(books: Books, say: Phrases, dice: Dice) -> list[str]:
    written = notation(dice, books.country)
    lines = [_title(books, say, written)]
    for customer, items in _grouped(books).items():
        lines.append(customer.name)
        for item in items:
            figures = f"{written.money(item.amount)}{_received(item, say, written)}"
            lines.append(f"  {written.day(item.issued)}  {_kind(item, say)} {item.number}  {figures}")
        if items[1:]:
            lines.append(f"  {say('subtotal')}: {written.money(sum(item.owed for item in items))}")
    return lines


def mail(books: Books, say: Phrases, dice: Dice) -> list[str]:
    written = notation(dice, books.country, in_words=True)

    def told(item: Item) -> str:
        figures = written.day(item.issued), written.money(abs(item.amount))
        return say("note_item", _kind(item, say), item.number, *figures) + _received(item, say, written)

    def listed(items: list[Item]) -> str:
        *earlier, last = map(told, items)
        return "; ".join(earlier) + say("and") + last if earlier else last

    return [
        say("note_opening", books.owner.domain, _eve(books, written)),
        *(say("note_customer", who.name, listed(items)) for who, items in _grouped(books).items()),
        say("sales"),
    ]


def _grid(books: Books, say: Phrases, written: Notation) -> list[list[str]]:
    rows = [[say(key) for key in ("number", "date", "customer", "amount", "received")]]
    for item in books.items:
        figures = map(written.amount, (item.amount, item.received))
        rows.append([item.number, written.day(item.issued), item.customer.name, *figures])
    return rows if any(item.received for item in books.items) else [row[:-1] for row in rows]


def _grouped(books: Books) -> dict[Company, list[Item]]:
    groups: dict[Company, list[Item]] = {}
    for item in books.items:
        groups.setdefault(item.customer, []).append(item)
    return groups


def _title(books: Books, say: Phrases, written: Notation) -> str:
    return f"{say('ledger_title', _eve(books, written))} ({books.country.currency})"


def _eve(books: Books, written: Notation) -> str:
    return written.day(books.entries[0].day - timedelta(1))


def _kind(item: Item, say: Phrases) -> str:
    return say("invoice" if item.amount > 0 else "credit")


def _received(item: Item, say: Phrases, written: Notation) -> str:
    return say("note_received", written.money(item.received)) if item.received else ""
