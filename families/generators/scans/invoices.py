"""Invoices in three layouts, with the numbers and dates that get mistaken for each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from families.generators.paperwork import Company, Notation, companies, decimal, share
from families.generators.scans.document import Bilingual, Order, Question, Sheet
from families.generators.scans.page import GREY, PALE, WHITE, Align, Page

_GOODS = (
    "Copy paper, A4 box|Toner cartridge|Desk lamp|Steel shelving unit|Packing tape|Safety gloves|Network cable, 5 m"
    "|Label printer|Whiteboard|Office chair|First aid kit|Pallet wrap",
    "Papel A4, caja|Cartucho de tóner|Lámpara de mesa|Estantería de acero|Cinta de embalar|Guantes de protección"
    "|Cable de red, 5 m|Etiquetadora|Pizarra pequeña|Silla de oficina|Botiquín|Film para palés",
)
_COLUMNS: tuple[dict[str, tuple[int, Align]], ...] = (
    {"name": (80, "left"), "quantity": (560, "right"), "price": (730, "right"), "amount": (900, "right")},
    {"quantity": (150, "right"), "name": (200, "left"), "price": (730, "right"), "amount": (900, "right")},
    {
        "code": (80, "left"),
        "name": (230, "left"),
        "price": (640, "right"),
        "quantity": (750, "right"),
        "amount": (900, "right"),
    },
)


@dataclass(frozen=True, slots=True)
class _Item:
    name: str
    quantity: int
    cents: int


def invoice(order: Order) -> Sheet:
    dice, page, say = order.dice, Page(980, 1320), order.say
    country = order.country
    supplier, customer = companies(dice, country, [None, None])
    issued, written = order.dated()
    due = issued + timedelta(dice.pick((30, 60, 90)))
    missing = dice.pick(("due_date", "purchase_order")) if order.gap else ""
    series, prefix = order.any_of("NV|N|A", "F|FA|A"), say("PR", "PC")
    number, purchase = order.code(series), order.code(prefix)
    facts = {
        order.any_of("Invoice no.|Invoice number", "Factura núm.|Núm. de factura"): number,
        order.any_of("Invoice date|Issued", "Fecha de factura|Emisión"): written.day(issued),
        say("Delivered", "Entrega"): written.day(issued - timedelta(dice.between(2, 7))),
    }
    if missing != "due_date":
        facts[order.any_of("Due date|Pay by", "Vencimiento|Pagar hasta")] = written.day(due)
    if missing != "purchase_order":
        facts[order.any_of("Your order|Purchase order", "Su pedido|Orden de compra")] = purchase
    if dice.chance(35):
        facts[say("Replaces invoice", "Sustituye a")] = order.code(series + "B")
    else:
        facts[say("Delivery note", "Albarán")] = order.code(say("DN", "AB"))
    _draw_head(page, order, supplier, customer, dict(dice.shuffled(list(facts.items()))))

    names = dice.sample(order.words(*_GOODS), dice.between(3, 9))
    items = [_Item(name, dice.between(2, 36), dice.between(250, 14_000) * country.price_scale) for name in names]
    y = _draw_items(page, order, written, items)
    # A bare dollar sign would not settle the currency.
    sign = country.currency if country.symbol == "$" or dice.chance(25) else country.symbol
    net = sum(item.quantity * item.cents for item in items)
    sums = {say("Subtotal", "Suma"): net}
    if dice.chance(35):
        off = dice.pick((3, 5, 10))
        sums[say(f"Discount {off}%", f"Descuento {off}%")] = -(discount := share(net, off * 100))
        net -= discount
    rate = dice.pick(country.rates)
    tax = share(net, rate)
    total = net + tax
    sums |= {f"{country.tax} {written.percent(rate)}": tax, "Total": total}
    if dice.chance(40):
        deposit = total * dice.between(20, 45) // 100_000 * 1000 or 500
        sums |= {say("Deposit paid", "Anticipo pagado"): -deposit, say("Balance due", "Pendiente"): total - deposit}
    if dice.chance(45):
        page.stamp(dice.between(220, 300), y + 90, order.any_of("RECEIVED|COPY", "RECIBIDO|COPIA"), dice)
    for label, cents in sums.items():
        y += 36
        page.text(520, y, label, style="bold" if label == "Total" else "plain")
        page.text(900, y, written.money(cents, sign), 20, "right", "bold" if label == "Total" else "plain")
    if dice.chance(35):
        other = written.amount(total * dice.between(86, 97) // 100 // country.price_scale)
        page.text(
            70,
            1215,
            say(
                f"For information only, the total is about {other} CHF.",
                f"A título informativo, el total equivale a unos {other} CHF.",
            ),
            17,
        )
    page.line([(70, 1235), (910, 1235)], ink=GREY)
    page.text(
        70,
        1262,
        say("Questions? Please quote this invoice's number.", "¿Dudas? Indique el número de esta factura."),
        16,
    )

    item = dice.pick(items)
    questions: Bilingual = [
        ("supplier", "the issuer's full name", "la razón social completa del emisor", supplier.name),
        ("invoice_number", "this invoice's number", "el número de esta factura", number),
        ("issue_date", "the date of issue", "la fecha de emisión", issued.isoformat()),
        ("due_date", "the last day for payment", "la fecha límite de pago", due.isoformat()),
        ("purchase_order", "the customer's order number", "el número de pedido del cliente", purchase),
        ("quantity", f'the units of "{item.name}"', f'las unidades de "{item.name}"', item.quantity),
        ("tax", "the amount of tax", "el importe del impuesto", decimal(tax)),
        (
            "total",
            "the total with tax, before any deposit",
            "el total con impuestos, sin restar anticipos",
            decimal(total),
        ),
        ("currency", "the ISO code of the currency billed", "el código ISO de la moneda facturada", country.currency),
    ]
    return Sheet(
        page,
        [Question(field, say(en, es), None if field == missing else answer) for field, en, es, answer in questions],
    )


def _draw_head(page: Page, order: Order, supplier: Company, customer: Company, facts: dict[str, str]) -> None:
    title, bill_to = order.say("INVOICE", "FACTURA"), order.any_of("Bill to|Customer", "Facturar a|Cliente")
    layout = order.dice.pick(("letter", "banner", "centred"))
    if layout == "banner":
        page.box(50, 50, 930, 150, order.dice.pick(("#1f3b5c", "#3d3d3d", "#24513a")))
        page.text(70, 96, supplier.name, 28, style="bold", ink=WHITE)
        page.text(70, 128, supplier.address, 16, ink=WHITE)
        page.text(910, 130, title, 24, "right", ink=WHITE)
        for place, (label, value) in enumerate(facts.items()):
            x, y = 70 + place % 3 * 290, 200 + place // 3 * 76
            page.text(x, y, label, 16)
            page.text(x, y + 28, value, style="bold")
        x, y = 70, 352
    else:
        if layout == "letter":
            page.text(70, 100, supplier.name, 30, style="bold")
            page.text(70, 130, supplier.address, 16)
            page.text(910, 150, title, 26, "right")
        else:
            page.text(490, 85, supplier.name, 30, "centre", "bold")
            page.text(490, 113, supplier.address, 16, "centre")
            page.text(490, 152, title, 24, "centre")
        page.line([(70, 168), (910, 168)], 2)
        left, x, y = (490, 70, 220) if layout == "letter" else (70, 540, 220)
        for place, (label, value) in enumerate(facts.items()):
            page.text(left, y + place * 34, f"{label}:", 18)
            page.text(left + 185, y + place * 34, value, 19)
    page.text(x, y, bill_to, 16)
    for place, line in enumerate([customer.name, *customer.address.rsplit(", ", 1)], 1):
        page.text(x, y + 25 * place, line, 18 if place == 1 else 16)


def _draw_items(page: Page, order: Order, written: Notation, items: Sequence[_Item]) -> int:
    columns = order.dice.pick(_COLUMNS)
    # On a skewed page the eye needs a rule to get from a name to a distant quantity.
    is_adjacent = columns["quantity"] < columns["name"]
    rules = order.dice.pick(("lines", "bands", "none") if is_adjacent else ("lines", "bands"))
    headings = order.words("Code|Description|Qty|Unit price|Amount", "Código|Concepto|Cant.|Precio|Importe")
    table = [headings] + [
        [
            str(order.dice.between(10_000, 99_999)),
            item.name,
            str(item.quantity),
            written.amount(item.cents),
            written.amount(item.quantity * item.cents),
        ]
        for item in items
    ]
    y = 480
    for row, cells in enumerate(table):
        if row == 0 or (rules == "bands" and row % 2 == 0):
            page.box(70, y - 27, 910, y + 12, PALE)
        elif rules == "lines":
            page.line([(70, y + 13), (910, y + 13)], ink=GREY)
        for column, cell in zip(("code", "name", "quantity", "price", "amount"), cells, strict=True):
            if column in columns:
                x, align = columns[column]
                page.text(x, y, cell, 19, align, "plain" if row else "bold")
        y += 40
    page.line([(70, y - 27), (910, y - 27)], 2)
    return y - 10
