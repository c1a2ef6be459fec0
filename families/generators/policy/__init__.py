"""The `policy` family: answer from a contract or a handbook, or say that it does not tell."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from families.generators.dice import Dice
from families.generators.options import GeneratorOptions
from families.generators.paperwork import decimal
from families.generators.phrasebook import Phrasebook
from families.generators.policy.drafts import draw_draft
from families.generators.policy.text import write_document, write_question
from families.generators.policy.topics import KINDS, read_kind
from families.generators.turns import Turn, turn_of

_TRAPS = (
    "lookup",
    "exception",
    "silent",
    "tiers",
    "calculation",
    "amendment",
    "definition",
    "silent",
    "unusual",
    "reference",
)


def rows(options: GeneratorOptions) -> Iterator[dict[str, Any]]:
    for number, dice in options.each_case():
        turn = turn_of(number, _TRAPS)
        # Each four cases have every kind of document; the shifts keep a kind from staying with a language or a trap.
        index = number - 1
        kind = KINDS[(index + index // 4 + index // 40) % len(KINDS)]
        tags = [*turn.tags, kind]
        yield {"id": f"policy-{number:03}", **_draw(dice, turn, kind), "tags": tags}


def _draw(dice: Dice, turn: Turn, kind_name: str) -> dict[str, Any]:
    kind = read_kind(kind_name, turn.language)
    book = Phrasebook(dice, turn.language, kind.bank)
    draft = draw_draft(dice, kind, turn.trap, turn.level)
    document, numbers = write_document(book, draft)
    hearsay = turn.trap == "unusual" or (turn.trap == "silent" and dice.chance(25))
    task = f"{book.say('task.opening')}\n{book.say('task.fields')}"
    prompt = "\n\n".join((task, document, write_question(book, draft, hearsay)))
    if turn.language == "es":
        prompt = _with_articles(prompt)
    answer = draft.answer()
    if answer is None:
        return {"prompt": prompt, "expected": {"value": None, "clause": None}}
    figure, clause = answer[0], numbers[answer[1]]
    value = decimal(figure) if draft.asked.scale.unit == "money" else figure
    # The right clause is right whether it comes as text or as a number.
    return {"prompt": prompt, "expected": {"value": value, "clause": clause}, "accept": {"clause": [Decimal(clause)]}}


def _with_articles(text: str) -> str:
    """Spanish puts one before a percentage, and before no other figure."""
    return re.sub(r"\b(de|en) (?=\d+ %)", lambda word: "del " if word[1] == "de" else "en el ", text)
