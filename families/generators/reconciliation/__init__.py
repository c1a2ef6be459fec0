"""Match a bank's lines to open invoices, and say what is duplicated, unknown or still owed."""

from collections.abc import Iterator
from typing import Any

from families.generators.options import GeneratorOptions
from families.generators.paperwork import USA, decimal, in_turn
from families.generators.reconciliation import ledgers, statements
from families.generators.reconciliation.episodes import draw_books
from families.generators.reconciliation.facts import Books
from families.generators.reconciliation.wording import TASK, Phrases

_RECIPES = (
    ("routine", ()),
    ("medium", ("bank_fee", "unknown")),
    ("hard", ("same_amounts", "unreferenced_sum", "unknown")),
    ("routine", ("partial",)),
    ("medium", ("duplicate", "instalments")),
    ("hard", ("returned", "duplicate", "bank_fee", "combined")),
    ("medium", ("mistyped", "partial")),
    ("hard", ("twin_invoices", "mistyped", "paid_before", "third_party")),
    ("routine", ("combined",)),
    ("medium", ("credit_note", "overpaid")),
)
_LEDGERS = (ledgers.report, ledgers.export, ledgers.by_customer, ledgers.mail)
# Seven against ten recipes, so that each recipe meets each form in turn.
_STATEMENTS = (
    statements.columns,
    statements.alerts,
    statements.spreadsheet,
    statements.scan,
    statements.web_page,
    statements.swift,
    statements.ofx,
)


def rows(options: GeneratorOptions) -> Iterator[dict[str, Any]]:
    for number, dice in options.each_case():
        language, (level, traps) = in_turn(number, _RECIPES)
        ledger = _LEDGERS[(number - 1) // 3 % len(_LEDGERS)]
        statement = _STATEMENTS[(number + options.seed - 2) % len(_STATEMENTS)]
        books, say = draw_books(dice, language, traps), Phrases(dice, language)
        task = TASK[language].format(owner=books.owner.name, first="month" if books.country is USA else "day")
        parts = [
            [say("ledger"), *ledger(books, say, dice)],
            [say("bank"), *statement(statements.Statement(books, say, dice))],
        ]
        yield {
            "id": f"statement-{number:03}",
            "prompt": "\n\n".join([task, *map("\n".join, dice.shuffled(parts))]),
            "expected": _reconciled(books),
            "tags": [language, level, f"layout:{statement.__name__}", f"ledger:{ledger.__name__}", *traps],
        }


def _reconciled(books: Books) -> dict[str, Any]:
    matched = books.having("matched")
    return {
        "matches": [{"line": entry.id, "invoices": [item.number for item in entry.items]} for entry in matched],
        "duplicates": [entry.id for entry in books.having("duplicate")],
        "unknown": [entry.id for entry in books.having("unknown")],
        "balances": [
            {"invoice": item.number, "amount": decimal(owed)} for item in books.items if (owed := books.balance(item))
        ],
        "fees": decimal(sum(entry.fee for entry in matched)),
    }
