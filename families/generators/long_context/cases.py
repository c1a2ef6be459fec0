"""Fill a length with whole documents and their questions, never going above it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from families.generators.dice import Dice
from families.generators.long_context.document import Document, Measure
from families.generators.long_context.dossier import Dossier
from families.generators.long_context.questions import LengthError, OwnQuestion, make_questions
from families.generators.long_context.wording import wording_for
from families.kinds.schemas import Forms, merge_shapes

STANDARD_LENGTHS = (80_000, 120_000, 160_000, 200_000, 248_000)

_FEWEST_DOCUMENTS = 3  # with fewer, a guess is too often right
_LEAST_FILL_PERCENT = 90
_SHUFFLES = 30

_Cost = Callable[..., int]


@dataclass(frozen=True, slots=True)
class Assembled:
    row: dict[str, Any]
    system: str
    own: Sequence[OwnQuestion]
    """Those of the user's questions that it asks."""


def assemble(
    documents: Sequence[Document],
    length_tokens: int,
    seed: int,
    number: int,
    measure: Measure,
    *,
    own: Sequence[OwnQuestion] = (),
    most_own: int = 0,
) -> Assembled:
    """`measure` counts only the words around the documents, which carry their own counts."""
    count = max(3, min(10, length_tokens // 500))
    keys = [f"q{place}" for place in range(1, count + 1)]
    form = dict.fromkeys(keys, "")
    _, system = Forms(merge_shapes([form]), {}).of(form)
    wording = wording_for(documents)
    # The questions depend on the documents, and the room for documents on the questions: guess, then correct.
    reserved = 120 + 60 * count
    while True:
        dice = Dice("long-context", seed, length_tokens, number)
        asked = _that_fit(own, min(most_own, count), length_tokens - reserved, wording.cost)
        pinned = list(dict.fromkeys(each.document for each in asked))
        dossier = Dossier(_choose(documents, pinned, length_tokens, reserved, wording.cost, dice), wording, dice)
        questions = dict(zip(keys, make_questions(dossier, count, asked, dice), strict=True))
        opening = wording.opening.format(count=len(dossier.entries))
        lines = [f"{key}: {wording.questions[each.kind].format(*each.blanks)}" for key, each in questions.items()]
        ending = "\n\n".join((wording.heading, "\n".join(lines), wording.closing.format(count=count)))
        around = measure("\n\n".join((system, opening, ending)))
        if dossier.tokens + around <= length_tokens:
            break
        reserved = around
    expected = {key: question.answer for key, question in questions.items()}
    row = {
        "id": str(number),
        "prompt": "\n\n".join((opening, dossier.render(), ending)),
        "expected": expected,
        # 57 for "57" is no failure of reading.
        "accept": {key: [int(text)] for key, text in expected.items() if re.fullmatch("0|[1-9][0-9]{0,14}", text)},
        "depth_percent": {key: int(100 * question.depth) for key, question in questions.items()},
        "sources": [entry.document.name for entry in dossier.entries],
    }
    return Assembled(row, system, asked)


def _that_fit(own: Sequence[OwnQuestion], count: int, room: int, cost: _Cost) -> list[OwnQuestion]:
    asked: list[OwnQuestion] = []
    for question in own:
        needed = {each.document for each in (*asked, question)}
        # A quarter is kept free, so that other documents can fill the length closely.
        if len(asked) < count and cost(*needed) <= room * 3 // 4:
            asked.append(question)
    return asked


def _choose(
    documents: Sequence[Document],
    pinned: Sequence[Document],
    length_tokens: int,
    reserved: int,
    cost: _Cost,
    dice: Dice,
) -> list[Document]:
    room = length_tokens - reserved
    free = room - cost(*pinned)
    others = [document for document in documents if document not in pinned]
    best: list[Document] = []
    for attempt in range(_SHUFFLES):
        # Short documents first, for many to tell apart. Later attempts let in longer ones, which may fill it better.
        short = room // max(1, 8 - attempt // 2)
        taken, left = [], free
        for document in sorted(dice.shuffled(others), key=lambda each: cost(each) > short):
            if cost(document) <= left:
                taken.append(document)
                left -= cost(document)
        if len(taken) + len(pinned) >= _FEWEST_DOCUMENTS and cost(*taken) >= cost(*best):
            best = taken
            if left <= length_tokens // 100 or len(taken) == len(others):
                break
    chosen = dice.shuffled(best)
    for place, document in enumerate(dice.shuffled(pinned)):
        chosen.insert(place + (2 * place + 1) * len(best) // (2 * len(pinned)), document)
    least = length_tokens * _LEAST_FILL_PERCENT // 100 - reserved
    if len(chosen) < _FEWEST_DOCUMENTS or cost(*chosen) < least:
        raise LengthError(_why_not(documents, cost(*documents), least, room))
    return chosen


def _why_not(documents: Sequence[Document], total: int, least: int, room: int) -> str:
    if len(documents) < _FEWEST_DOCUMENTS:
        return f"the documents are too few: a case needs {_FEWEST_DOCUMENTS}, and there are {len(documents)}. Add more."
    if total < least:
        return (
            f"the documents are too few: they come to {total:,} tokens, and {least:,} are needed. "
            "Add documents, or name a shorter length."
        )
    sizes = sorted(document.tokens for document in documents)
    return (
        f"the documents are too long: no {_FEWEST_DOCUMENTS} or more were found that fill, whole, the "
        f"{max(room, 0):,} tokens that the questions leave. They have {sizes[0]:,} to {sizes[-1]:,} tokens each. "
        "Add shorter documents, or name a greater length."
    )
