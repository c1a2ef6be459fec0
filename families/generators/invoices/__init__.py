"""Enter a supplier's invoice: its header fields, its lines and what is left to pay."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

from families.generators.dice import Dice
from families.generators.invoices import forms, letters
from families.generators.invoices.content import Sheet
from families.generators.invoices.facts import Invoice, amended, corrected, draw_invoice
from families.generators.invoices.wording import TASK, Voice
from families.generators.options import GeneratorOptions
from families.generators.paperwork import Company, decimal, in_turn, notation

_Layout = Callable[[Sheet, Dice], list[str]]

_RECIPES = (
    ("routine", ()),
    ("medium", ("credit_note",)),
    ("hard", ("corrected", "line_discount")),
    ("routine", ("missing_value",)),
    ("medium", ("overall_discount", "line_discount", "carriage", "early_payment")),
    ("hard", ("two_currencies", "advance", "terms_in_days")),
    ("medium", ("paid", "several_rates")),
    ("hard", ("several_rates", "retention", "previous_balance")),
    ("routine", ("terms_in_days",)),
    ("medium", ("back_order", "amendment", "assigned")),
)
# Seven against ten recipes, so that each recipe meets each layout in turn.
_LAYOUTS: tuple[_Layout, ...] = (
    forms.table,
    letters.letter,
    forms.spreadsheet,
    forms.scan,
    letters.forwarded_mail,
    forms.web_page,
    forms.xml,
)
_LINE_COUNTS = {"routine": (2, 4), "medium": (3, 5), "hard": (5, 7)}


def rows(options: GeneratorOptions) -> Iterator[dict[str, Any]]:
    for number, dice in options.each_case():
        language, (level, traps) = in_turn(number, _RECIPES)
        layout = forms.receipt if "paid" in traps else _LAYOUTS[(number + options.seed - 2) % len(_LAYOUTS)]
        line_count = 3 if "corrected" in traps else dice.between(*_LINE_COUNTS[level])
        invoice, material = _paperwork(dice, draw_invoice(dice, language, traps, line_count), layout)
        yield {
            "id": f"invoice-{number:03}",
            "prompt": f"{TASK[language].format(customer=invoice.customer.name)}\n\n{material}",
            "expected": _entry(invoice),
            "accept": {"supplier": _spellings(invoice.supplier)},
            "tags": [language, level, f"layout:{layout.__name__}", *traps],
        }


def _paperwork(dice: Dice, invoice: Invoice, layout: _Layout) -> tuple[Invoice, str]:
    """The invoice that is in force in the end, and all that the clerk is given."""
    say = Voice(invoice.country.language, dice.between(0, 10**9))
    written = notation(dice, invoice.country, in_words=layout in (letters.letter, letters.forwarded_mail))
    sheet = Sheet(
        invoice,
        say,
        replace(written, thousands="") if layout in (forms.spreadsheet, forms.xml) else written,
        other_number=f"{dice.pick(['', 'P', 'E-'])}{dice.between(10_000, 99_999)}",
        prints_minus="credit_note" in invoice.traps and dice.chance(40),
        prints_balance=dice.chance(40),
        gives_days="terms_in_days" in invoice.traps or (len(invoice.traps) > 1 and dice.chance(25)),
    )
    documents = [layout(sheet, dice)]
    if "corrected" in invoice.traps:
        invoice = corrected(dice, invoice)
        documents.append(layout(replace(sheet, invoice=invoice), dice))
    if "amendment" in invoice.traps:
        invoice = amended(dice, invoice)
        documents.append(letters.amendment(sheet, invoice, dice))
    texts = ["\n".join([say("document", at), *lines]).strip() for at, lines in enumerate(dice.shuffled(documents), 1)]
    return invoice, "\n\n".join(texts)


def _entry(invoice: Invoice) -> dict[str, Any]:
    sign = -1 if invoice.credits else 1
    return {
        "document_type": "credit_note" if invoice.credits else "invoice",
        "supplier": invoice.supplier.name,
        "number": invoice.number,
        "issue_date": invoice.issued.isoformat(),
        "due_date": invoice.due.isoformat() if invoice.due else None,
        "purchase_order": invoice.order,
        "currency": invoice.currency,
        "lines": [
            {"code": line.code, "quantity": _quantity(line.quantity), "amount": decimal(sign * line.amount)}
            for line in invoice.lines
            if line.quantity
        ],
        "net_total": decimal(sign * invoice.net),
        "tax_total": decimal(sign * invoice.tax),
        "amount_due": decimal(sign * invoice.payable),
    }


def _spellings(company: Company) -> list[str]:
    """The legal form and its punctuation are not what is being tested."""
    names = (company.name.rstrip("."), company.name.rstrip(".").replace(",", ""))
    return list(dict.fromkeys([company.short_name, *(name + stop for name in names for stop in ("", "."))]))


def _quantity(hundredths: int) -> int | Decimal:
    return decimal(hundredths) if hundredths % 100 else hundredths // 100
