"""One question for each equal band of a dossier's depth."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from families.family import FamilyError
from families.generators.dice import Dice
from families.generators.long_context.document import Document, bare
from families.generators.long_context.dossier import Dossier
from families.generators.long_context.passages import Passage, passages_near

_KINDS = ("source", "words", "next", "link", "sum")
_PASSAGES_TRIED = 12


class LengthError(FamilyError):
    """These documents cannot make a case of this length. They may still make one of another."""


@dataclass(frozen=True, slots=True)
class OwnQuestion:
    """The user's, with the offset at which its document gives the answer."""

    document: Document
    text: str
    answer: str
    offset: int
    origin: str


@dataclass(frozen=True, slots=True)
class Question:
    kind: str
    blanks: tuple[str, ...]
    """What fills the kind's wording."""
    answer: str
    depth: float


def make_questions(dossier: Dossier, count: int, own: Sequence[OwnQuestion], dice: Dice) -> list[Question]:
    """In an order that says nothing of their depths."""
    questions, bands = [], list(range(count))
    for each in own:
        entry = next(entry for entry in dossier.entries if entry.document is each.document)
        questions.append(Question("own", (entry.code, each.text), each.answer, entry.depth_at(each.offset)))
        bands.remove(min(bands, key=lambda band: abs((band + 0.5) / count - questions[-1].depth)))
    asker = _Asker(dossier, count, dice)
    kinds = dice.shuffled(list(itertools.islice(itertools.cycle(_KINDS), len(bands))))
    return dice.shuffled(questions + [asker.ask(band, kind) for band, kind in zip(bands, kinds, strict=True)])


class _Asker:
    def __init__(self, dossier: Dossier, bands: int, dice: Dice) -> None:
        self._dossier, self._bands, self._dice = dossier, bands, dice
        self._quoted: set[str] = set()

    def ask(self, band: int, kind: str) -> Question:
        """A place that does not allow the kind gets a plainer question, so that the band is not left out."""
        depth = self._depth_in(band)
        for passage in self._fresh(band, depth, _PASSAGES_TRIED if kind == "words" else 1):
            if int(passage.depth * self._bands) == band and (question := self._about(passage, kind)):
                return question
        if (nearest := next(self._fresh(band, depth, 1), None)) and (question := self._about(nearest, "source")):
            return question
        raise LengthError(
            f"the documents are too much alike: {self._bands} questions need as many passages that occur only once. "
            "Add documents that differ from these."
        )

    def _about(self, passage: Passage, kind: str) -> Question | None:
        entries = self._dossier.entries
        entry = entries[passage.entry]
        blanks: tuple[str, ...] = (passage.text,)
        if kind == "source":
            answer = entry.code
        elif kind == "words" and (words := self._telling_words(passage)):
            blanks, answer = words, entry.code
        elif kind == "next" and entry is not entries[-1]:
            answer = entries[passage.entry + 1].code
        elif kind == "link":
            answer = str(entries[entry.see_also].copies)
        elif kind == "sum" and (other := self._far_from(passage)):
            blanks, answer = (passage.text, other.text), str(entry.copies + entries[other.entry].copies)
        else:
            return None
        self._quoted.update((passage.text, *blanks))
        return Question(kind, blanks, answer, passage.depth)

    def _telling_words(self, passage: Passage) -> tuple[str, ...] | None:
        """Three words, each of which other documents have too, so that no one of them gives the answer."""
        words = {bare(word): word for word in re.findall(r"(?<!\S)[^\W\d_]{5,}(?=[.,;]?(?: |$))", passage.text)}
        holders = {word: found for word in words if len(found := self._dossier.holders(word)) > 1}
        text = self._dossier.entries[passage.entry].document.bare
        # One of them must be nowhere else in the document, or the three might be found at another depth.
        single = {word for word in holders if text.count(word) == 1}
        for three in itertools.combinations(sorted(holders, key=lambda word: len(holders[word])), 3):
            if single.intersection(three) and set.intersection(*map(holders.__getitem__, three)) == {passage.entry}:
                return tuple(words[word] for word in self._dice.shuffled(three))
        return None

    def _far_from(self, passage: Passage) -> Passage | None:
        band = (int(passage.depth * self._bands) + self._bands // 2) % self._bands
        return next((each for each in self._fresh(band, self._depth_in(band), 1) if each.entry != passage.entry), None)

    def _depth_in(self, band: int) -> float:
        return (band + self._dice.between(20, 80) / 100) / self._bands

    def _fresh(self, band: int, depth: float, most: int) -> Iterator[Passage]:
        near = passages_near(self._dossier, depth, (band / self._bands, (band + 1) / self._bands))
        return itertools.islice((passage for passage in near if passage.text not in self._quoted), most)
