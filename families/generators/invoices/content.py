"""An invoice as labelled pieces of text, for a layout to arrange."""

from dataclasses import dataclass
from datetime import timedelta

from families.generators.dice import Dice
from families.generators.invoices.facts import Invoice
from families.generators.invoices.wording import Voice
from families.generators.paperwork import MEXICO, Notation, share

# Ten-thousandths of the supplier's own currency for one unit of the billed one.
_EXCHANGE = {"GBP": 7800, "EUR": 9100, "USD": 10_900, "MXN": 183_000}

Pairs = list[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Sheet:
    invoice: Invoice
    say: Voice
    written: Notation
    other_number: str
    """Of a quotation or the like: it must not be taken for the order's."""
    prints_minus: bool
    """Some credit notes print their amounts as negative and some do not."""
    prints_balance: bool
    gives_days: bool

    @property
    def title(self) -> str:
        return self.say("credit" if self.invoice.credits else "invoice")

    @property
    def is_foreign(self) -> bool:
        return self.invoice.currency != self.invoice.country.currency

    @property
    def names_currency(self) -> bool:
        """Where a symbol would leave a doubt."""
        return self.is_foreign or self.invoice.country is MEXICO

    def amount(self, cents: int) -> str:
        return self.written.amount(-cents if self.prints_minus else cents)

    def money(self, cents: int) -> str:
        currency = self.invoice.currency if self.is_foreign else ""
        return self.written.money(-cents if self.prints_minus else cents, currency)

    def heading(self, dice: Dice, *, with_currency: bool = False) -> Pairs:
        invoice, say, day = self.invoice, self.say, self.written.day
        pairs = [(say("issued"), day(invoice.issued)), (say("quote"), self.other_number)]
        if invoice.due and self.gives_days:
            pairs.append((say("terms"), say("days", invoice.days_to_pay)))
        elif invoice.due:
            pairs.append((say("due"), day(invoice.due)))
        if invoice.order or dice.chance(40):
            pairs.append((say("order"), invoice.order or say("no_order")))
        if invoice.credits:
            pairs.append((say("credits"), invoice.credits))
        elif "corrected" not in invoice.traps:
            pairs.append((say("supplied"), day(invoice.issued - timedelta(dice.between(2, 12)))))
        if with_currency or self.names_currency:
            pairs.append((say("currency"), invoice.currency))
        return [(say("number"), invoice.number), *dice.shuffled(pairs)]

    def grid(self) -> list[list[str]]:
        """The column headings, then the lines. The code and the description come first and the amount last."""
        lines, written, say = self.invoice.lines, self.written, self.say
        is_short = any(line.ordered != line.quantity for line in lines)
        columns = [
            [say("code"), *(line.code for line in lines)],
            [say("description"), *(line.description for line in lines)],
        ]
        if is_short:
            columns.append([say("ordered"), *(written.figure(line.ordered) for line in lines)])
        columns.append([say("shipped" if is_short else "quantity"), *(written.figure(line.quantity) for line in lines)])
        columns.append([say("price"), *(written.amount(line.price) for line in lines)])
        if any(line.discount for line in lines):
            discounts = [written.percent(line.discount) if line.discount > 0 else "" for line in lines]
            columns.append([say("discount"), *discounts])
        if len(self.invoice.bases) > 1:
            columns.append([self.invoice.country.tax, *(written.percent(line.rate) for line in lines)])
        columns.append([say("amount"), *(self.amount(line.amount) for line in lines)])
        return [list(row) for row in zip(*columns, strict=True)]

    def sums(self, *, bare: bool = False) -> Pairs:
        """With several rates the tax is never added up, as on many real invoices."""
        invoice, say, percent = self.invoice, self.say, self.written.percent
        sums = []
        if invoice.net != invoice.goods or invoice.carriage:
            sums.append((say("goods"), invoice.goods))
        if invoice.overall_rate:
            sums.append((say("overall", percent(invoice.overall_rate)), -invoice.overall_discount))
        if invoice.carriage:
            sums.append((say("carriage"), invoice.carriage))
        if self.prints_balance or not sums:
            sums.append((say("net"), invoice.net))
        for rate, base in invoice.bases.items():
            label = f"{invoice.country.tax} {percent(rate)}"
            sums.append(
                (say("tax_on", label, self.amount(base)) if len(invoice.bases) > 1 else label, share(base, rate))
            )
        sums.append((say("total"), invoice.total))
        if invoice.retention:
            sums.append((say("retention", percent(500)), -invoice.retention))
        if invoice.advance and self.prints_balance:
            sums.append((say("advance"), -invoice.advance))
        if (invoice.advance or invoice.retention) and self.prints_balance:
            sums.append((say("payable"), invoice.payable))
        if "previous_balance" in invoice.traps:
            previous = share(invoice.total, Dice(say.habit).between(1500, 9000))
            sums += [(say("previous"), previous), (say("account"), previous + invoice.payable)]
        return [(label, self.amount(cents) if bare else self.money(cents)) for label, cents in sums]

    def notes(self, dice: Dice) -> list[str]:
        invoice, say, written = self.invoice, self.say, self.written
        notes = []
        if invoice.replaces:
            notes.append(say("replaces", invoice.replaces))
        if invoice.credits:
            notes.append(say("reason"))
        if invoice.advance and not self.prints_balance:
            paid = invoice.issued - timedelta(dice.between(14, 40))
            notes.append(say("advance_note", self.money(invoice.advance), written.day(paid)))
        if self.is_foreign:
            home = invoice.country.currency
            rate = _EXCHANGE[home] + dice.between(-300, 300)
            tax, total = (written.money(share(cents, rate), home) for cents in (invoice.tax, invoice.total))
            quoted = f"{rate // 10_000}{written.point}{rate % 10_000:04}"
            notes.append(say("equivalent", rate=quoted, home=home, billed=invoice.currency, tax=tax, total=total))
        if "early_payment" in invoice.traps:
            notes.append(say("early", written.percent(200), self.money(share(invoice.total, 9800))))
        if "back_order" in invoice.traps:
            notes.append(say("to_follow"))
        if "assigned" in invoice.traps:
            notes.append(say("assigned", invoice.factor.name))
        return notes

    @property
    def footer(self) -> str:
        return self.say("footer", self.invoice.supplier.domain)
