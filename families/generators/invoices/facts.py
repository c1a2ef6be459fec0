"""What a supplier bills, before any of it is put into words."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

from families.generators.dice import Dice
from families.generators.invoices.catalogue import BUILDING, CATERING, MIXED_RATE_TRADES, SHIPPING_TRADES, TRADES, Trade
from families.generators.paperwork import COUNTRIES, USA, Company, Country, companies, share, some_day, weekday_after

_NUMBERS = {
    "en": ("INV-{n}", "{y}-{n}", "SI{n:06}", "{n:07}", "A/{n}/{y}"),
    "es": ("F-{n}", "{y}/{n}", "FV{n:06}", "{n:07}", "A/{n}/{y}"),
}
_CREDIT_NUMBERS = {"en": ("CN-{n}", "{y}-{n}", "C{n:06}"), "es": ("AB-{n}", "{y}/{n}", "R{n:06}")}
_ORDERS = {"en": ("PO-{n}", "4500{n}", "{n}/{y}"), "es": ("PC-{n}", "4500{n}", "{n}/{y}")}


@dataclass(frozen=True, slots=True)
class Line:
    code: str
    description: str
    quantity: int
    """In hundredths, as are the discount and the rate."""
    price: int
    discount: int
    rate: int
    ordered: int

    @property
    def amount(self) -> int:
        return share(self.quantity * self.price // 100, 10_000 - self.discount)


@dataclass(frozen=True, slots=True)
class Invoice:
    """Amounts are positive, also in a credit note."""

    traps: tuple[str, ...]
    country: Country
    supplier: Company
    customer: Company
    factor: Company
    number: str
    issued: date
    days_to_pay: int | None
    order: str | None
    currency: str
    lines: tuple[Line, ...]
    overall_rate: int
    carriage: int
    credits: str | None
    """The number of the invoice that a credit note refers to."""
    replaces: str | None = None

    @property
    def due(self) -> date | None:
        return None if self.days_to_pay is None else self.issued + timedelta(self.days_to_pay)

    @property
    def goods(self) -> int:
        return sum(line.amount for line in self.lines)

    @property
    def overall_discount(self) -> int:
        return share(self.goods, self.overall_rate)

    @property
    def net(self) -> int:
        return self.goods - self.overall_discount + self.carriage

    @property
    def bases(self) -> dict[int, int]:
        """By tax rate. Carriage and an overall discount go with the standard one."""
        bases = {self.country.rates[0]: self.carriage - self.overall_discount}
        for line in self.lines:
            bases[line.rate] = bases.get(line.rate, 0) + line.amount
        return bases

    @property
    def tax(self) -> int:
        return sum(share(base, rate) for rate, base in self.bases.items())

    @property
    def total(self) -> int:
        return self.net + self.tax

    @property
    def advance(self) -> int:
        return self.total * 3 // 10_000 * 1000 if "advance" in self.traps else 0

    @property
    def retention(self) -> int:
        return share(self.net, 500) if "retention" in self.traps else 0

    @property
    def payable(self) -> int:
        return 0 if "paid" in self.traps else self.total - self.advance - self.retention


def draw_invoice(dice: Dice, language: str, traps: tuple[str, ...], line_count: int) -> Invoice:
    country = dice.pick([land for land in COUNTRIES[language] if "several_rates" not in traps or land.rates[1:]])
    trade = _trade(dice, traps)
    supplier, customer, factor = companies(dice, country, [dice.pick(trade.businesses(language)), None, "Factoring"])
    issued = some_day(dice)
    is_credit, is_paid = "credit_note" in traps, "paid" in traps
    missing = dice.pick([("order",), ("due",), ("order", "due")]) if "missing_value" in traps else ()
    has_order = "amendment" in traps or not (is_paid or "order" in missing or (len(traps) > 1 and dice.chance(25)))
    has_carriage = trade in SHIPPING_TRADES and ("carriage" in traps or (len(traps) > 2 and dice.chance(40)))
    currency = ("EUR" if country is USA else "USD") if "two_currencies" in traps else country.currency
    scale = country.price_scale if currency == country.currency else 1
    serial = dice.between(3000, 9000)

    def numbered(forms: tuple[str, ...], number: int) -> str:
        return dice.pick(forms).format(n=number, y=issued.year)

    return Invoice(
        traps=traps,
        country=country,
        supplier=supplier,
        customer=customer,
        factor=factor,
        number=numbered((_CREDIT_NUMBERS if is_credit else _NUMBERS)[language], serial),
        issued=issued,
        days_to_pay=None if is_credit or is_paid or "due" in missing else dice.pick([15, 21, 30, 30, 45, 60]),
        order=numbered(_ORDERS[language], dice.between(10_000, 99_999)) if has_order else None,
        currency=currency,
        lines=_lines(dice, trade, country, traps, line_count, scale),
        overall_rate=dice.pick([300, 400, 500, 800]) if "overall_discount" in traps else 0,
        carriage=dice.between(18, 90) * 50 * scale if has_carriage else 0,
        credits=numbered(_NUMBERS[language], serial - dice.between(20, 400)) if is_credit else None,
    )


def corrected(dice: Dice, first: Invoice) -> Invoice:
    """The invoice that the supplier sends in the place of `first`."""
    lines = list(first.lines)
    at = dice.between(0, len(lines) - 1)
    if dice.chance(50):
        lines[at] = replace(lines[at], price=lines[at].price * dice.between(80, 94) // 1000 * 10)
    else:
        quantity = lines[at].quantity + dice.pick([-100, 100, 200] if lines[at].quantity > 200 else [100, 200])
        lines[at] = replace(lines[at], quantity=quantity, ordered=quantity)
    if dice.chance(40):
        del lines[at - 1]
    return replace(
        first,
        number=first.number + dice.pick(["-R", "-B", "-2"]),
        issued=weekday_after(first.issued, dice.between(2, 9)),
        lines=tuple(lines),
        replaces=first.number,
    )


def amended(dice: Dice, invoice: Invoice) -> Invoice:
    """The invoice as it stands after the supplier's later message, which changes one thing."""
    assert invoice.order
    assert invoice.days_to_pay
    if dice.chance(50):
        return replace(invoice, days_to_pay=invoice.days_to_pay + dice.between(7, 30))
    at = next(at for at, char in enumerate(invoice.order) if char.isdigit()) + 4
    digit = (int(invoice.order[at]) + dice.between(1, 9)) % 10
    return replace(invoice, order=f"{invoice.order[:at]}{digit}{invoice.order[at + 1 :]}")


def _trade(dice: Dice, traps: tuple[str, ...]) -> Trade:
    if "retention" in traps:
        return BUILDING
    if "paid" in traps:
        return dice.pick([CATERING, *MIXED_RATE_TRADES])
    return dice.pick(SHIPPING_TRADES if {"carriage", "back_order", "credit_note"} & set(traps) else TRADES)


def _lines(
    dice: Dice, trade: Trade, country: Country, traps: tuple[str, ...], count: int, scale: int
) -> tuple[Line, ...]:
    reduced = dice.sample(trade.reduced, dice.between(1, 2)) if "several_rates" in traps else []
    items = dice.shuffled(dice.sample(trade.standard, count - len(reduced)) + reduced)
    discounted = dice.sample(range(count), dice.between(1, 2)) if "line_discount" in traps else []
    short = dice.sample(range(count), 2) if "back_order" in traps else []
    prefix = "".join(dice.sample("DGHKMNTUVWXZ", 2)) + dice.pick(["-", "-", ""])
    lines = []
    for at, (item, serial) in enumerate(zip(items, dice.sample(range(101, 990), count), strict=True)):
        ordered = dice.between(2 if at in short else 1, item.most) * 100
        if item.by_the_hour and dice.chance(50):
            ordered += 50
        # Of the two lines that fall short, one is delivered in part and one not at all.
        quantity = ordered if at not in short else 0 if at == short[0] else dice.between(1, ordered // 100 - 1) * 100
        price = item.price * scale * dice.between(85, 125) // 100
        lines.append(
            Line(
                code=f"{prefix}{serial}",
                description=item.english if country.language == "en" else item.spanish,
                quantity=quantity,
                price=price - price % (50 if item.by_the_hour else 5),
                discount=dice.pick([500, 1000, 1250, 1500, 2000]) if at in discounted else 0,
                rate=country.rates[item in reduced],
                ordered=ordered,
            )
        )
    return tuple(lines)
