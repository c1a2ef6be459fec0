"""Layouts that a person writes: a letter, a forwarded mail, and the message that amends an invoice."""

from families.generators.dice import Dice
from families.generators.invoices.content import Sheet
from families.generators.invoices.facts import Invoice, Line
from families.generators.paperwork import weekday_after


def letter(sheet: Sheet, dice: Dice) -> list[str]:
    invoice, say = sheet.invoice, sheet.say
    items = [f"{mark}) {_item(sheet, line, True)}." for mark, line in zip("abcdefg", invoice.lines, strict=False)]
    sums = "; ".join(f"{_within_a_sentence(label)}, {value}" for label, value in sheet.sums())
    return [
        invoice.customer.name,
        invoice.customer.address,
        "",
        say("dear"),
        "",
        _opening(sheet, dice),
        *items,
        "",
        " ".join([say("sums_said", sums), *_closing(sheet, dice)]),
        "",
        *_signature(sheet),
    ]


def forwarded_mail(sheet: Sheet, dice: Dice) -> list[str]:
    invoice, say, day = sheet.invoice, sheet.say, sheet.written.day
    billing, purchasing, accounts = say.all("mailboxes")
    buyer, ledger = (f"{box}@{invoice.customer.domain}" for box in (purchasing, accounts))
    original = [
        *say("mail", f"{billing}@{invoice.supplier.domain}", buyer, day(invoice.issued), sheet.title).splitlines(),
        "",
        say("hello"),
        _opening(sheet, dice),
        # An amount is left to the reader only where it needs no rounding.
        *(f"- {_item(sheet, line, line.discount > 0)}" for line in invoice.lines),
        "",
        *(f"{label}: {value}" for label, value in sheet.sums()),
        "",
        *_closing(sheet, dice),
        *_signature(sheet),
    ]
    sent = day(weekday_after(invoice.issued, dice.between(1, 3)))
    return [
        say("mail", buyer, ledger, sent, f"Fwd: {sheet.title}"),
        "",
        say("forward"),
        "",
        say("forwarded"),
        *(f"> {line}".rstrip() for line in original),
    ]


def amendment(sheet: Sheet, changed: Invoice, dice: Dice) -> list[str]:
    say, day = sheet.say, sheet.written.day
    billing, _, accounts = say.all("mailboxes")
    sent = day(weekday_after(changed.issued, dice.between(6, 10)))
    sender, addressee = f"{billing}@{changed.supplier.domain}", f"{accounts}@{changed.customer.domain}"
    is_postponed = changed.due != sheet.invoice.due
    return [
        say("mail", sender, addressee, sent, say("about", changed.number)),
        "",
        say("hello"),
        say("new_due", day(changed.due)) if changed.due and is_postponed else say("new_order", changed.order),
        say("billing"),
    ]


def _opening(sheet: Sheet, dice: Dice) -> str:
    invoice, say = sheet.invoice, sheet.say
    details = [say("quote_said", sheet.other_number)]
    if invoice.order:
        details.append(say("order_said", invoice.order))
    if invoice.credits:
        details.append(say("credits_said", invoice.credits))
    first = say("opening", kind=sheet.title.lower(), number=invoice.number, day=sheet.written.day(invoice.issued))
    currency = [say("currency_said", invoice.currency)] if sheet.names_currency else []
    return " ".join([first, *dice.shuffled(details), *currency, say("items_said")])


def _item(sheet: Sheet, line: Line, with_amount: bool) -> str:
    say, written = sheet.say, sheet.written
    named = {"description": line.description, "code": line.code, "price": sheet.money(line.price).lstrip("-")}
    quantity = written.figure(line.quantity)
    if line.ordered != line.quantity:
        text = say("short_said", quantity=quantity, ordered=written.figure(line.ordered), **named)
    else:
        text = say("item_said", quantity=quantity, **named)
    if line.discount:
        text += say("less_said", written.percent(line.discount))
    if with_amount:
        text += say("makes_said", sheet.money(line.amount))
    if len(sheet.invoice.bases) > 1:
        text += f" ({sheet.invoice.country.tax} {written.percent(line.rate)})"
    return text


def _closing(sheet: Sheet, dice: Dice) -> list[str]:
    invoice, say = sheet.invoice, sheet.say
    if not invoice.due:
        return sheet.notes(dice)
    due = (
        say("terms_said", invoice.days_to_pay) if sheet.gives_days else say("due_said", sheet.written.day(invoice.due))
    )
    return [due, *sheet.notes(dice)]


def _signature(sheet: Sheet) -> list[str]:
    return [sheet.say("regards"), sheet.say("billing"), sheet.invoice.supplier.name, sheet.invoice.supplier.address]


def _within_a_sentence(label: str) -> str:
    return label if label[1].isupper() else label[0].lower() + label[1:]
