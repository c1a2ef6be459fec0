"""Make a job's classifier or its nearest examples. This imports slowly, so only a job that learns imports it."""

from collections.abc import Callable

from db.cache import cached
from db.models import Model
from editions import Edition
from families import Request
from labbench.base.progress import Progress
from labbench.lab import Lab
from labbench.learning.classifier import Classifier, Learnt
from labbench.learning.encoder import encoder_of
from labbench.learning.index import Index
from labbench.learning.lessons import Lessons, can_classify
from labbench.learning.nearest import Nearest


def classifier_for(lab: Lab, model: Model, lessons: Lessons, progress: Progress, *, asks_practice: bool) -> Classifier:
    indexes = _indexes(lab, model, lessons, progress)
    return Classifier({name: Learnt(lessons[name], indexes[name]) for name in lessons}, asks_practice=asks_practice)


def nearest_for(
    lab: Lab, model: Model, edition: Edition, lessons: Lessons, progress: Progress, *, asks_practice: bool
) -> Callable[[Request], Request]:
    """Give a function that puts a case's nearest examples into its request."""
    with lab.db.read() as connection:
        closed = can_classify(connection, edition)
    by_family = {
        name: Nearest(lessons[name], index, model.settings["nearest_examples"], is_closed_list=name in closed)
        for name, index in _indexes(lab, model, lessons, progress).items()
    }

    def show(request: Request) -> Request:
        nearest = by_family.get(request.family)
        return nearest.shown_in(request, is_practice=asks_practice) if nearest else request

    return show


def _indexes(lab: Lab, model: Model, lessons: Lessons, progress: Progress) -> dict[str, Index]:
    """They are kept, since every job of a choice needs the same."""
    encoder = encoder_of(model, progress)
    prompts = {name: tuple(lesson.prompt for lesson in listed) for name, listed in lessons.items()}
    with lab.db.read() as connection:
        return cached(
            connection,
            "indexes",
            (encoder, *prompts.items()),
            lambda: {name: Index(texts, encoder, progress) for name, texts in prompts.items()},
        )
