"""Put a case's nearest examples into its request."""

from collections.abc import Sequence
from dataclasses import replace

from db.models import Model
from families import Lesson, Request, variants
from labbench.learning.lessons import Lessons
from labbench.models.tokenizer import rough_tokens

MOST_CHARACTERS = 16_000
"""Of one case's examples together, so that they leave room in the context."""

_LONG_LIST, _FEWEST_TO_CHOOSE_FROM = 20, 5
_TURN_MARKS = "<user></user><assistant></assistant>"  # about what a chat template adds


def with_examples(request: Request, lessons: Sequence[Lesson], places: Sequence[int]) -> Request:
    """A long list of labels gives way to those of the examples.

    A short one stays whole, since the examples of a case may well lack its label: one fraud among honest claims.
    """
    shown = replace(request, examples={place: lessons[place] for place in places})
    labels = (request.schema or {}).get("enum", ())
    if len(labels) <= _LONG_LIST or len(places) < _FEWEST_TO_CHOOSE_FROM:
        return shown
    return variants.held_to(shown, {lessons[place].answer for place in places})


def nearest_tokens(model: Model, lessons: Lessons) -> dict[str, int]:
    """Estimate by family how many tokens a case's examples take."""
    count = model.settings.get("nearest_examples", 0)
    return {
        name: rough_tokens(
            min(count * sum(len(_as_turns(lesson)) for lesson in listed) // len(listed), MOST_CHARACTERS)
        )
        for name, listed in lessons.items()
    }


def _as_turns(lesson: Lesson) -> str:
    return f"{lesson.prompt}\n{lesson.answer}\n{_TURN_MARKS}"


def longest_examples(lessons: Sequence[Lesson], count: int) -> str:
    """Give a text that is as long as any case's examples can be."""
    texts = sorted(map(_as_turns, lessons), key=len, reverse=True)
    return "".join(texts[:count])[: MOST_CHARACTERS + count * len(_TURN_MARKS)]
