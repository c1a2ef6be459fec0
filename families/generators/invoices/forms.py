"""Layouts that a machine prints: tables, exports, a web page, a scan and a till receipt."""

from datetime import timedelta
from itertools import zip_longest

from families.generators.dice import Dice
from families.generators.invoices.content import Pairs, Sheet
from families.generators.paperwork import aligned, delimited, misread, unaccented


def table(sheet: Sheet, dice: Dice) -> list[str]:
    supplier, customer = sheet.invoice.supplier, sheet.invoice.customer
    buyer = [f"{sheet.say('buyer')}:", customer.name, *customer.address.rsplit(", ", 1)]
    heading = [f"{label}: {value}" for label, value in sheet.heading(dice)]
    header, *lines = aligned(sheet.grid(), left=(0, 1))
    rule = dice.pick("-=_") * len(header)
    return [
        f"{supplier.name}    {sheet.title.upper()}",
        supplier.address,
        "",
        *aligned(list(zip_longest(buyer, heading, fillvalue="")), left=(0, 1), gap="    "),
        "",
        header,
        rule,
        *lines,
        rule,
        *(line.rjust(len(header)) for line in aligned(sheet.sums(), left=(0,))),
        "",
        *sheet.notes(dice),
        sheet.footer,
    ]


def web_page(sheet: Sheet, dice: Dice) -> list[str]:
    """Copied from a supplier's portal, where each value falls under its label and the sums come first."""
    header, *lines = sheet.grid()
    return [
        sheet.say("portal"),
        f"# {sheet.title}",
        *(f"**{label}**\n{value}" for label, value in [*sheet.heading(dice), *_parties(sheet, dice)]),
        "",
        *(f"* {label}: {value}" for label, value in sheet.sums()),
        "",
        *(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *lines]),
        "",
        *sheet.notes(dice),
    ]


def spreadsheet(sheet: Sheet, dice: Dice) -> list[str]:
    grid = [[row[0], *row[2:-1], row[1], row[-1]] for row in sheet.grid()]
    heading = [*_parties(sheet, dice), *sheet.heading(dice, with_currency=True)]
    padding = [""] * (len(grid[0]) - 2)
    sums = [[*padding, *pair] for pair in sheet.sums(bare=True)]
    notes = [[note] for note in sheet.notes(dice)]
    return delimited([[sheet.title], *heading, [], *grid, *sums, [], *notes], sheet.written)


def xml(sheet: Sheet, dice: Dice) -> list[str]:
    root, field, line, total, note, name = sheet.say.all("xml")
    header, *rows = sheet.grid()
    names = [unaccented(label).lower().rstrip(".").replace(" ", "_") for label in header]
    attributes = [" ".join(f'{key}="{cell}"' for key, cell in zip(names, row, strict=True) if cell) for row in rows]
    heading = [*sheet.heading(dice, with_currency=True), *_parties(sheet, dice)]
    return [
        f'<{root} {name}="{sheet.title}">',
        *(f' <{field} {name}="{label}">{value}</{field}>' for label, value in heading),
        *(f" <{line} {each}/>" for each in attributes),
        *(f' <{total} {name}="{label}">{value}</{total}>' for label, value in sheet.sums(bare=True)),
        *(f" <{note}>{text}</{note}>" for text in sheet.notes(dice)),
        f"</{root}>",
    ]


def scan(sheet: Sheet, dice: Dice) -> list[str]:
    """Two pages as text recognition leaves them. Names, codes and dates are unharmed, since they must be copied."""
    invoice, say = sheet.invoice, sheet.say

    def run_on(cells: list[str]) -> str:
        return "".join(cell + dice.pick([" ", " ", "  ", "   ", " | "]) for cell in cells if cell).rstrip(" |")

    def blurred(text: str) -> str:
        return text.replace(*dice.pick([("m", "rn"), ("l", "I"), ("e", "c"), ("ó", "o")]), 1)

    header, *rows = sheet.grid()
    lines = [run_on([row[0], blurred(row[1]), *row[2:-1], misread(dice, row[-1])]) for row in rows]
    fold = dice.between(1, len(lines) - 1)
    heading = [f"{label} {value}" for label, value in sheet.heading(dice)]
    return [
        f"~ {invoice.supplier.name.upper()}  .:",
        invoice.supplier.address,
        " ".join(sheet.title.upper()),
        say("stamp", sheet.written.day(invoice.issued + timedelta(dice.between(1, 2)))),
        f"{say('buyer')} {invoice.customer.name}",
        *("   ".join(heading[at : at + 2]) for at in range(0, len(heading), 2)),
        run_on(header),
        *lines[:fold],
        run_on([say("carried"), sheet.amount(sum(line.amount for line in invoice.lines[:fold]))]),
        f"'. {say('page', 1)} ,_",
        "",
        run_on(header),
        *lines[fold:],
        *(f"{label} {'.' * dice.between(2, 7)} {misread(dice, value)}" for label, value in sheet.sums()),
        *sheet.notes(dice),
        f"{say('page', 2)}  ;:",
    ]


def receipt(sheet: Sheet, dice: Dice) -> list[str]:
    invoice, say, written = sheet.invoice, sheet.say, sheet.written
    width = 40

    def spread(left: str, right: str) -> str:
        return f"{left.upper()} {right.rjust(width - len(left) - 1)}"

    lines = []
    for line in invoice.lines:
        reckoning = f"  {written.figure(line.quantity)} x {written.amount(line.price)}  ({written.percent(line.rate)})"
        lines += [f"{line.code} {unaccented(line.description).upper()}", spread(reckoning, sheet.amount(line.amount))]
    time = f"{dice.between(8, 18):02}:{dice.between(0, 59):02}"
    tendered = (invoice.total // 2000 + 1) * 2000
    paid = dice.pick([[("card", invoice.total)], [("cash", tendered), ("change", tendered - invoice.total)]])
    return [
        invoice.supplier.name.upper(),
        invoice.supplier.address,
        f"*** {say('receipt').upper()} ***",
        spread(say("number"), invoice.number),
        f"{written.day(invoice.issued)} {time} {say('till', dice.between(1, 6))}",
        f"{say('buyer')}: {invoice.customer.name}",
        "-" * width,
        *lines,
        "-" * width,
        *(spread(label, value) for label, value in sheet.sums()),
        *(spread(say(key), sheet.money(cents)) for key, cents in paid),
        sheet.footer,
    ]


def _parties(sheet: Sheet, dice: Dice) -> Pairs:
    supplier, customer = sheet.invoice.supplier, sheet.invoice.customer
    seller = (sheet.say("seller"), f"{supplier.name} ({supplier.address})")
    return dice.shuffled([seller, (sheet.say("buyer"), customer.name)])
