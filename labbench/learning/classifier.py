"""The model `classifier` learns a closed list from practice cases, and needs no GPU."""

import math
import time
from collections.abc import Mapping, Sequence

import numpy as np

from families import Lesson, Request, text_of
from judges import exact_json
from labbench.base.progress import Progress
from labbench.engines.reply import Reply
from labbench.learning import ridge
from labbench.learning.encoder import Array, Encoder
from labbench.learning.index import Index
from labbench.learning.labels import MOST_LESSONS, chosen_places, fields_of, label_names

BUILD = "kernel ridge 1"
"""Raise the number with any change that can alter an answer or a confidence."""


class Learnt:
    """This is what the classifier has learnt of one family."""

    def __init__(self, lessons: Sequence[Lesson], encoder: Encoder | None, progress: Progress) -> None:
        self.cases = min(len(lessons), MOST_LESSONS)
        lessons = [lessons[place] for place in chosen_places(lessons)]
        lessons += label_names(lessons)
        self._index = Index([lesson.prompt for lesson in lessons], encoder, progress)
        self._fields = fields_of(lessons)
        targets = np.hstack([field.targets for field in self._fields.values()])
        self._meaning_share = ridge.best_meaning_share(self._index, list(range(len(lessons))), targets)
        self._ridge = ridge.fit(self._index, targets, self._meaning_share)
        for field, left_out in zip(self._fields.values(), self._by_field(self._ridge.left_out), strict=True):
            field.calibrate(left_out)

    def answer(self, text: str, *, is_practice: bool) -> tuple[str, float]:
        """Give the answer and its probability. A practice case is answered as if it had not been learnt."""
        place = self._index.place_of(text) if is_practice else None
        if place is not None:
            scores = self._ridge.left_out[place]
        else:
            scores = self._ridge.scores(self._index.likeness_to(text).mixed(self._meaning_share))
        values, chances = {}, []
        for (name, field), its_scores in zip(self._fields.items(), self._by_field(scores), strict=True):
            values[name], chance = field.answer(its_scores)
            chances.append(chance)
        answer = values.get("", values)
        return answer if isinstance(answer, str) else exact_json.dumps(answer), math.prod(chances)

    def _by_field(self, scores: Array) -> list[Array]:
        ends = np.cumsum([field.targets.shape[1] for field in self._fields.values()])
        return np.split(scores, ends[:-1], axis=-1)


class Classifier:
    def __init__(self, by_family: Mapping[str, Learnt], *, asks_practice: bool) -> None:
        self._by_family, self._asks_practice = by_family, asks_practice
        self.cases = {name: learnt.cases for name, learnt in by_family.items()}

    def ask(self, request: Request, *, repetition: int = 0, cached: bool = False) -> Reply:
        started, text = time.monotonic(), text_of(request.messages[-1]["content"])
        content, confidence = self._by_family[request.family].answer(text, is_practice=self._asks_practice)
        return Reply(
            content,
            finish_reason="stop",
            confidence=confidence,
            wall_seconds=time.monotonic() - started,
            sent={"model": "classifier", "messages": []},
        )
