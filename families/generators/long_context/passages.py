"""Passages that a dossier holds exactly once, so that quoting one points to one place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from families.generators.long_context.document import bare
from families.generators.long_context.dossier import Dossier

# A whole sentence of plain words, which may run over line breaks but not over an empty line.
_SENTENCE = re.compile(
    r"(?:\A|(?<=\n\n)|(?<=[.?!]\s)|(?<=[.?!]  ))"
    r"[A-ZÁÉÍÓÚÑ](?:[\w ,;'’%€-]|\n(?!\n)|\.(?=\d)){45,160}(?<![A-Z])\.(?=\s|\Z)"
)
_RUN_WORDS = 10
_RUN_CHARACTERS = range(20, 160)


@dataclass(frozen=True, slots=True)
class Passage:
    entry: int
    text: str
    depth: float


def passages_near(dossier: Dossier, depth: float, band: tuple[float, float]) -> Iterator[Passage]:
    """The best first: sentences in the band, then any run of words in it, then runs elsewhere.

    Forms and invoices have no sentences, and near-duplicates may differ in one figure, so both depend on the runs.
    """
    for find, (low, high) in ((_sentences, band), (_runs, band), (_runs, (0.0, 1.0))):
        found = [
            Passage(index, text, place)
            for index, entry in enumerate(dossier.entries)
            if entry.end > low and entry.start < high
            for offset, text in find(entry.document.text)
            if low <= (place := entry.depth_at(offset)) < high
        ]
        for passage in sorted(found, key=lambda each: abs(each.depth - depth)):
            if dossier.says_once(bare(passage.text)):
                yield passage


@lru_cache(maxsize=1024)
def _sentences(text: str) -> list[tuple[int, str]]:
    return [(match.start(), " ".join(match[0].split())) for match in _SENTENCE.finditer(text)]


@lru_cache(maxsize=1024)
def _runs(text: str) -> list[tuple[int, str]]:
    words = list(re.finditer(r"\S+", text))
    runs = (
        (words[first].start(), " ".join(word[0] for word in words[first : first + _RUN_WORDS]))
        for first in range(0, len(words), _RUN_WORDS // 2)
    )
    # A quotation mark inside would seem to end the quotation.
    return [
        (offset, run)
        for offset, run in runs
        if len(run) in _RUN_CHARACTERS and not re.search("[“”]", run) and bare(run).count(" ") >= 3
    ]
