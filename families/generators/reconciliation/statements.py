"""The bank's lines, in seven of the forms in which they reach an office."""

from dataclasses import replace
from datetime import date
from itertools import accumulate

from families.generators.dice import Dice
from families.generators.paperwork import Notation, aligned, delimited, misread, notation, unaccented
from families.generators.reconciliation.facts import Books, Entry
from families.generators.reconciliation.wording import Phrases


class Statement:
    def __init__(self, books: Books, say: Phrases, dice: Dice) -> None:
        self.books, self.say, self.dice = books, say, dice
        self.written = notation(dice, books.country)
        self.balances = list(accumulate((entry.amount for entry in books.entries), initial=books.opening))
        self.title = f"{say('statement')} - {books.owner.name} - {books.country.currency}"

    def text(self, entry: Entry, written: Notation) -> str:
        say = self.say
        if entry.reverses:
            return say("return", entry.reverses.id)
        if not entry.payer:
            return say(entry.sundry)
        payer = unaccented(self.dice.pick([entry.payer.short_name, entry.payer.name.replace(",", "")])).upper()
        reference = say("reference", self._numbers(entry)) if entry.quoted else say("no_reference")
        fee = say("fee", written.amount(entry.fee)) if entry.fee else ""
        return " ".join(filter(None, (say("transfer", payer), reference, fee)))

    def _numbers(self, entry: Entry) -> str:
        if entry.items[-1].amount < 0:
            return self.say("less").join(item.number for item in entry.items)
        prefix = self.dice.pick([self.books.prefix, self.books.prefix, self.books.prefix.rstrip("-/"), ""])
        return self.say("joint").join(f"{prefix}{serial}" for serial in entry.quoted)


def columns(statement: Statement) -> list[str]:
    say, written = statement.say, statement.written
    rows = [
        [say(key) for key in ("code", "date", "details", "out", "in", "balance")],
        ["", "", say("opening"), "", "", written.amount(statement.balances[0])],
    ]
    for entry, balance in zip(statement.books.entries, statement.balances[1:], strict=True):
        figure = written.amount(abs(entry.amount))
        sides = [figure, ""] if entry.amount < 0 else ["", figure]
        rows.append([entry.id, written.day(entry.day), statement.text(entry, written), *sides, written.amount(balance)])
    return [statement.title, *aligned(rows, left=(0, 1, 2), gap=" | ")]


def spreadsheet(statement: Statement) -> list[str]:
    written = replace(statement.written, thousands="")
    rows = [
        [written.day(entry.day), written.amount(entry.amount), statement.text(entry, written), entry.id]
        for entry in statement.books.entries
    ]
    return delimited([[statement.say(key) for key in ("date", "amount", "details", "code")], *rows], written)


def swift(statement: Statement) -> list[str]:
    books = statement.books
    # The format has a decimal comma in every country.
    written = replace(statement.written, thousands="", point=",")
    lines = [f":60F:C{_compact(books.entries[0].day)[2:]}{books.country.currency}{written.amount(books.opening)}"]
    for entry in books.entries:
        movement = f"{'D' if entry.amount < 0 else 'C'}{written.amount(abs(entry.amount))}"
        lines.append(f":61:{_compact(entry.day)[2:]}{movement}NTRFNONREF//{entry.id}")
        lines.append(f":86:{statement.text(entry, written)}")
    closing = f"{_compact(books.entries[-1].day)[2:]}{books.country.currency}{written.amount(statement.balances[-1])}"
    return [statement.say("swift"), *lines, f":62F:C{closing}"]


def ofx(statement: Statement) -> list[str]:
    written = replace(statement.written, thousands="", point=".")
    lines = [
        f"<STMTTRN><DTPOSTED>{_compact(entry.day)}<TRNAMT>{written.amount(entry.amount)}<FITID>{entry.id}"
        f"<MEMO>{statement.text(entry, written)}</STMTTRN>"
        for entry in statement.books.entries
    ]
    return [statement.say("ofx"), f"<CURDEF>{statement.books.country.currency}", *lines]


def alerts(statement: Statement) -> list[str]:
    say, written = statement.say, notation(statement.dice, statement.books.country, in_words=True)
    lines = [say("alerts")]
    for entry in statement.books.entries:
        told = {"day": written.day(entry.day), "money": written.money(abs(entry.amount))}
        kind = "alert_out" if entry.amount < 0 else "alert_in"
        lines.append(say(kind, id=entry.id, text=statement.text(entry, written), **told))
    return lines


def web_page(statement: Statement) -> list[str]:
    say, written = statement.say, statement.written
    lines, code = [say("newest")], say("code")
    for entry in reversed(statement.books.entries):
        money = written.money(entry.amount)
        if entry.amount > 0:
            money = f"+{money}"
        lines += ["", written.day(entry.day), statement.text(entry, written), f"{money} · {code} {entry.id}"]
    return lines


def scan(statement: Statement) -> list[str]:
    say, written, dice = statement.say, statement.written, statement.dice
    lines = []
    for entry in statement.books.entries:
        figure = misread(dice, written.amount(abs(entry.amount)))
        mark = say("debit_mark" if entry.amount < 0 else "credit_mark")
        cells = [written.day(entry.day), entry.id, statement.text(entry, written), f"{figure} {mark}"]
        lines.append("".join(cell + dice.pick([" ", "  ", "   ", " .. "]) for cell in cells).rstrip())
    lines.insert(dice.between(1, len(lines) - 1), f"~' {say('page')} _,.")
    return [
        f".: {statement.title.upper()}",
        say("marks"),
        f"{say('opening')} {written.amount(statement.balances[0])}",
        *lines,
        f"{say('closing')} {written.amount(statement.balances[-1])}",
    ]


def _compact(day: date) -> str:
    return day.isoformat().replace("-", "")
