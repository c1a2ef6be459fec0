"""Till receipts, on which the total is seldom the largest amount and a card's number not the only one."""

from datetime import timedelta

from families.generators.paperwork import decimal
from families.generators.scans.document import Bilingual, Order, Question, Sheet
from families.generators.scans.page import GREY, Page, Style

_GOODS = (
    "Batteries|Light bulb|Masking tape|Wood screws|Paint brush|Padlock|Ground coffee|Bin bags|Notebook|Hand soap",
    "Pilas|Bombilla|Cinta adhesiva|Tornillos|Brocha pequeña|Candado|Café molido|Bolsas|Cuaderno|Jabón de manos",
)
_LEFT, _MIDDLE, _RIGHT = 45, 290, 535


class _Roll:
    def __init__(self, size: int) -> None:
        self.page, self.size, self.y = Page(580, 0), size, 50

    def centred(self, text: str, style: Style = "plain") -> None:
        self.y += 34
        self.page.text(_MIDDLE, self.y, text, self.size, "centre", style)

    def pair(self, label: str, value: str, style: Style = "plain") -> None:
        self.y += 34
        self.page.text(_LEFT, self.y, label, self.size, style=style)
        self.page.text(_RIGHT, self.y, value, self.size, "right", style)

    def rule(self) -> None:
        self.y += 20
        self.page.line([(_LEFT, self.y), (_RIGHT, self.y)], ink=GREY)


def receipt(order: Order) -> Sheet:
    dice, say, roll = order.dice, order.say, _Roll(order.dice.between(18, 22))
    bought, written = order.dated()
    roll.centred(order.company(), "bold")
    roll.centred(say("Sales receipt ", "Factura simplificada ") + order.code("T"))
    roll.rule()
    roll.pair(say("Date", "Fecha"), written.day(bought))
    roll.pair(say("Time", "Hora"), f"{dice.between(8, 20):02}:{dice.between(0, 59):02}")
    roll.rule()
    lines = {
        name: (dice.between(1, 6), dice.between(85, 1450) * order.country.price_scale)
        for name in dice.sample(order.words(*_GOODS), dice.between(3, 8))
    }
    for name, (count, cents) in lines.items():
        roll.pair(f"{count} x {name}", written.amount(count * cents))
    if dice.chance(45):
        voided = dice.pick(list(lines))
        count, cents = lines.pop(voided)
        roll.pair(say("VOID ", "ANULADO ") + f"{count} x {voided}", written.amount(-count * cents))
    total = sum(count * cents for count, cents in lines.values())
    roll.rule()
    roll.pair("TOTAL", written.money(total), "bold")

    card, loyalty = (str(digits) for digits in dice.sample(range(1000, 10_000), 2))
    if in_cash := order.gap or dice.chance(30):
        handed = (total // 1000 + dice.between(1, 2)) * 1000
        roll.pair(say("Cash", "Efectivo"), written.amount(handed))
        roll.pair(say("Change", "Cambio"), written.amount(handed - total))
    else:
        roll.pair(say("Paid by card", "Pago con tarjeta"), f"**** {card}")
    roll.rule()
    if dice.chance(70):
        roll.pair(say("Club member", "Socio del club"), f"**** {loyalty}")
    roll.pair(say("Returns until", "Devoluciones hasta"), written.day(bought + timedelta(30)))
    roll.centred(say("Thank you", "Gracias por su visita"))
    roll.page.height = roll.y + 60

    name = dice.pick(list(lines))
    questions: Bilingual = [
        ("purchase_date", "the date of the purchase", "la fecha de la compra", bought.isoformat()),
        ("spent", "what the purchase cost", "lo que costó la compra", decimal(total)),
        (
            "line_amount",
            f'the amount on the line for "{name}"',
            f'el importe de la línea de "{name}"',
            decimal(lines[name][0] * lines[name][1]),
        ),
        (
            "units_bought",
            "how many units were bought in all, leaving out any that were cancelled",
            "cuántas unidades se compraron en total, sin contar las anuladas",
            sum(count for count, _ in lines.values()),
        ),
    ]
    asked = [Question(field, say(en, es), answer) for field, en, es, answer in questions]
    if order.gap or not in_cash:
        wording = say(
            "the last four digits of the bank card used", "las cuatro últimas cifras de la tarjeta bancaria usada"
        )
        asked.append(Question("card_digits", wording, None if in_cash else card))
    return Sheet(roll.page, asked)
