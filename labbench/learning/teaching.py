"""Make a job's classifier or its nearest examples. This imports slowly, so only a job that learns imports it."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from db.cache import cached
from db.models import Model
from editions import Edition
from families import Lesson, Request
from labbench.base.progress import Progress
from labbench.lab import Lab
from labbench.learning.classifier import Classifier, Learnt
from labbench.learning.encoder import Encoder, encoder_of
from labbench.learning.index import Index
from labbench.learning.lessons import Lessons, can_classify, digest_of
from labbench.learning.nearest import Nearest

_Learnt = TypeVar("_Learnt")


def classifier_for(lab: Lab, model: Model, lessons: Lessons, progress: Progress, *, asks_practice: bool) -> Classifier:
    by_family = _learnt(lab, model, lessons, progress, Learnt)
    return Classifier(by_family, asks_practice=asks_practice)


def nearest_for(
    lab: Lab, model: Model, edition: Edition, lessons: Lessons, progress: Progress, *, asks_practice: bool
) -> Callable[[Request], Request]:
    """Give a function that puts a case's nearest examples into its request."""
    with lab.db.read() as connection:
        closed = can_classify(connection, edition)
    by_family = {
        name: Nearest(lessons[name], index, model.settings["nearest_examples"], is_closed_list=name in closed)
        for name, index in _learnt(lab, model, lessons, progress, _index_of).items()
    }

    def show(request: Request) -> Request:
        nearest = by_family.get(request.family)
        return nearest.shown_in(request, is_practice=asks_practice) if nearest else request

    return show


def _index_of(lessons: Sequence[Lesson], encoder: Encoder | None, progress: Progress) -> Index:
    return Index([lesson.prompt for lesson in lessons], encoder, progress)


def _learnt(
    lab: Lab,
    model: Model,
    lessons: Lessons,
    progress: Progress,
    learn: Callable[[Sequence[Lesson], Encoder | None, Progress], _Learnt],
) -> dict[str, _Learnt]:
    """Learn each family. The outcome is kept, since the jobs of a choice need the same."""
    encoder = encoder_of(model, progress)
    with lab.db.read() as connection:
        return cached(
            connection,
            "learnt",
            (learn, encoder, digest_of(lessons)),
            lambda: {name: learn(listed, encoder, progress) for name, listed in lessons.items()},
        )
