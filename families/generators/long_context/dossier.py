"""The documents of one case, in order, each under a label made by chance.

Every generated answer is read from the labels, so knowing the documents by heart is of no use.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from families.generators.dice import Dice
from families.generators.long_context.document import Document
from families.generators.long_context.wording import Wording

_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # none that looks like a digit


@dataclass(frozen=True, slots=True)
class Entry:
    document: Document
    code: str
    copies: int
    see_also: int
    """Another entry's index."""
    start: float
    end: float
    """As shares of the dossier's tokens."""

    def depth_at(self, offset: int) -> float:
        return self.start + (self.end - self.start) * offset / len(self.document.text)


class Dossier:
    def __init__(self, documents: Sequence[Document], wording: Wording, dice: Dice) -> None:
        self._wording = wording
        self._bare = "\n".join(document.bare for document in documents)
        self.tokens = wording.cost(*documents)
        self.entries: list[Entry] = []
        count, reached = len(documents), 0
        for index, (document, code) in enumerate(zip(documents, self._codes(count, dice), strict=True)):
            see_also = (index + dice.between(1, count - 1)) % count
            start, reached = reached, reached + wording.cost(document)
            self.entries.append(
                Entry(document, code, dice.between(11, 89), see_also, start / self.tokens, reached / self.tokens)
            )

    def says_once(self, bare_passage: str) -> bool:
        first = self._bare.find(bare_passage)
        return first >= 0 and self._bare.find(bare_passage, first + 1) < 0

    def holders(self, bare_word: str) -> set[int]:
        """Also those that have it inside a longer word, since a reader might count them."""
        return {index for index, entry in enumerate(self.entries) if bare_word in entry.document.bare}

    def render(self) -> str:
        wording = self._wording
        return "\n\n".join(
            wording.label.format(code=entry.code, copies=entry.copies, see_also=self.entries[entry.see_also].code)
            + f"\n{entry.document.text}\n{wording.end}"
            for entry in self.entries
        )

    def _codes(self, count: int, dice: Dice) -> list[str]:
        codes: dict[str, None] = {}
        while len(codes) < count:
            code = f"{dice.pick(_LETTERS)}{dice.pick(_LETTERS)}{dice.between(100, 999)}"
            if code.lower() not in self._bare:
                codes[code] = None
        return list(codes)
