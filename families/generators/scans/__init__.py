"""The `scans` family: drawn invoices, receipts, forms and charts, each directly before its own questions."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from families.generators.dice import Dice
from families.generators.options import GeneratorOptions
from families.generators.paperwork import COUNTRIES
from families.generators.scans.charts import bar_chart, line_chart, pie_chart
from families.generators.scans.document import Order, Question, Sheet
from families.generators.scans.forms import form
from families.generators.scans.invoices import invoice
from families.generators.scans.page import WEAR
from families.generators.scans.receipts import receipt
from families.prompts import Image

_KINDS: dict[str, Callable[[Order], Sheet]] = {
    "invoice": invoice,
    "receipt": receipt,
    "form": form,
    "bar": bar_chart,
    "line": line_chart,
    "pie": pie_chart,
}
# The images of twenty cases in turn. A question mark is a page with a missing value.
_ROUND = (
    *("invoice", "form", "bar", "receipt receipt", "line"),
    *("invoice?", "pie", "form invoice pie", "form?", "receipt"),
    *("bar", "invoice invoice", "line?", "invoice", "form"),
    *("line bar", "receipt?", "form", "invoice", "receipt form? bar"),
)


def rows(options: GeneratorOptions) -> Iterator[dict[str, Any]]:
    for number, dice in options.each_case():
        lap, place = divmod(number - 1, len(_ROUND))
        # Each lap shifts language and wear, so that neither is tied to a kind of page.
        language, wear = ("en", "es")[(place + place // 4 + lap) % 2], WEAR[(place + lap) % len(WEAR)]
        country = dice.pick(COUNTRIES[language])
        orders = [(kind.rstrip("?"), Order(dice, country, kind.endswith("?"))) for kind in _ROUND[place].split()]
        sheets = [_KINDS[kind](order) for kind, order in orders]
        chosen = _choose(sheets, dice)
        prompt: list[str | Image] = []
        for sheet, questions in zip(sheets, chosen, strict=True):
            description = sheet.page.describe(wear, dice)
            heading = "De la imagen anterior, indica:" if language == "es" else "From the image above, give:"
            prompt.append(Image.drawn(description, partial(_render, description)))
            prompt.append("\n".join([heading, *(f"- {each.field}: {each.wording}" for each in questions)]))
        expected = {each.field: each.answer for questions in chosen for each in questions}
        yield {
            "id": f"scans-{number:03}",
            "prompt": prompt,
            "expected": expected,
            "unordered": [field for field, answer in expected.items() if isinstance(answer, list)],
            "tags": [language, wear, *(kind for kind, _ in orders)],
        }


def _choose(sheets: Sequence[Sheet], dice: Dice) -> list[list[Question]]:
    """Each sheet's questions, such that no field is asked twice and no question holds another's answer."""
    most = 4 if len(sheets) == 1 else 2
    offered = dice.shuffled([(place, each) for place, sheet in enumerate(sheets) for each in sheet.questions])
    chosen: list[list[Question]] = [[] for _ in sheets]
    for place, question in sorted(offered, key=lambda pair: pair[1].answer is not None):
        taken = [each for questions in chosen for each in questions]
        clashes = any(
            each.field == question.field or _reveals(each, question) or _reveals(question, each) for each in taken
        )
        if len(chosen[place]) < most and not clashes and not _reveals(question, question):
            chosen[place].append(question)
    # Back in the sheet's own order, or the missing value would always be asked first.
    return [[each for each in sheet.questions if each in mine] for sheet, mine in zip(sheets, chosen, strict=True)]


def _reveals(question: Question, other: Question) -> bool:
    answers = other.answer if isinstance(other.answer, list) else [other.answer]
    return any(re.search(rf"\b{re.escape(str(each))}\b", question.wording, re.IGNORECASE) for each in answers)


def _render(description: str) -> bytes:
    # Reading the family must not cost an import of Pillow.
    from families.generators.scans.renderer import render

    return render(description)
