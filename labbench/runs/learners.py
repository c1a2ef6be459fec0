"""Serve what learns from practice cases: the classifier, and a language model's nearest examples."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from db.facts import CLASSIFIER, Applied, Facts
from db.models import Model
from editions import Edition
from families import Request
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.lab import Lab
from labbench.learning.examples import longest_examples
from labbench.learning.lessons import Lessons, require_lessons
from labbench.models.encoders import encoder_name

if TYPE_CHECKING:
    from labbench.learning.classifier import Classifier


@dataclass(frozen=True, slots=True)
class Learner:
    """This is a job's model with what it learns from, which for most models is nothing."""

    lab: Lab
    model: Model
    edition: Edition
    lessons: Lessons
    asks_practice: bool

    def classifier(self, progress: Progress) -> tuple["Classifier", Facts]:
        from labbench.learning import classifier, teaching

        with self.lab.db.read() as connection:
            require_lessons(connection, self.model, self.edition)
        if not self.lessons:
            raise BadInputError("The classifier learns from an edition's practice cases, and answers only for that.")
        learnt = teaching.classifier_for(self.lab, self.model, self.lessons, progress, asks_practice=self.asks_practice)
        applied = Applied(encoder=encoder_name(self.model), learnt_from=learnt.cases)
        return learnt, Facts(engine=CLASSIFIER, engine_build=classifier.BUILD, applied=applied)

    def nearest(self, progress: Progress) -> tuple[Callable[[Request], Request], dict[str, Any]]:
        """Give a function that adds a case's examples to its request, and what the run records of them."""
        if not self.lessons:
            if self._examples:
                progress.warn(f"{self.edition.name} has no practice case to show {self.model.name} as an example.")
            return lambda request: request, {}
        from labbench.learning import teaching

        show = teaching.nearest_for(
            self.lab, self.model, self.edition, self.lessons, progress, asks_practice=self.asks_practice
        )
        counts = {name: len(lessons) for name, lessons in self.lessons.items()}
        return show, {"encoder": encoder_name(self.model), "learnt_from": counts}

    @property
    def longest_examples(self) -> str:
        return max((longest_examples(listed, self._examples) for listed in self.lessons.values()), key=len, default="")

    @property
    def _examples(self) -> int:
        return int(self.model.settings.get("nearest_examples", 0))
