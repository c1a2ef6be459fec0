"""Choose for each case the practice cases that are most like it."""

from collections.abc import Sequence

import numpy as np

from families import Lesson, Request, text_of
from labbench.learning import ridge
from labbench.learning.examples import MOST_CHARACTERS, with_examples
from labbench.learning.index import Index
from labbench.learning.labels import chosen_places, fields_of

_EVEN_SHARE = 0.5


class Nearest:
    def __init__(self, lessons: Sequence[Lesson], index: Index, count: int, *, is_closed_list: bool) -> None:
        self._lessons, self._index, self._count = lessons, index, count
        self._meaning_share = _EVEN_SHARE
        if is_closed_list:
            places = chosen_places(lessons)
            targets = np.hstack([field.targets for field in fields_of([lessons[place] for place in places]).values()])
            self._meaning_share = ridge.best_meaning_share(index, places, targets)

    def shown_in(self, request: Request, *, is_practice: bool) -> Request:
        """The most similar comes last, next to the case. A practice case is not shown itself."""
        text = text_of(request.messages[-1]["content"])
        own = self._index.place_of(text) if is_practice else None
        # Rounded, so that the last bits of the arithmetic seldom decide an order.
        likeness = self._index.likeness_to(text).mixed(self._meaning_share).round(5)
        chosen: list[int] = []
        room = MOST_CHARACTERS
        for place in np.argsort(-likeness, kind="stable")[: 2 * self._count + 1].tolist():
            length = len(self._lessons[place].prompt) + len(self._lessons[place].answer)
            if place != own and length <= room and len(chosen) < self._count:
                chosen.append(place)
                room -= length
        return with_examples(request, self._lessons, chosen[::-1])
