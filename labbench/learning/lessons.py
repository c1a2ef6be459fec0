"""What a model learns from is part of its identity. With other practice cases, it is another model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from db import editions
from db.cache import cached
from db.models import Model, settings_of
from editions import Edition
from families import Family, Lesson, is_closed_list, lessons_of
from families.remedies import Option
from labbench.base.errors import BadInputError
from labbench.base.hashes import digest

Lessons = Mapping[str, Sequence[Lesson]]
"""By family."""

LEARNT_FROM = "learnt_from"


def learns(model: Model) -> bool:
    return model.source.is_classifier or bool(model.settings.get("nearest_examples"))


def taught(connection: Connection, model: Model, edition_id: int) -> Model:
    """Give the model as it is on this edition."""
    identity = {key: value for key, value in model.settings.items() if key != LEARNT_FROM}
    if learns(model):
        identity[LEARNT_FROM] = digest_of(_offered(connection, editions.get(connection, edition_id), model))
    return model if identity == model.settings else replace(model, hash=digest(identity), settings=identity)


def are_one_model(connection: Connection, model_hash: str, other_hash: str) -> bool:
    """Tell whether they differ at most in the practice cases that they have learnt from."""
    one, other = (settings_of(connection, either) | {LEARNT_FROM: None} for either in (model_hash, other_hash))
    return model_hash == other_hash or one == other


def lessons_for(connection: Connection, model: Model, edition: Edition) -> Lessons:
    """Find what a job's model learns from. An amendment may have corrected a practice case since it was queued."""
    if LEARNT_FROM not in model.settings:
        return {}
    for key in reversed(editions.amendments(connection, edition)):
        lessons = _offered(connection, replace(edition, key_hash=key.key_hash, amendment=key.amendment), model)
        if digest_of(lessons) == model.settings[LEARNT_FROM]:
            return lessons
    raise BadInputError(f"{model.name} was queued with other practice cases than {edition.name} has. Queue it afresh.")


def can_classify(connection: Connection, edition: Edition) -> list[str]:
    """Name the families that the classifier can learn."""
    return list(_lessons(connection, edition, closed_only=True))


def suits_classifier(family: Family) -> bool:
    return bool(family.practice) and not family.terms.needs and is_closed_list(family)


def require_lessons(connection: Connection, model: Model, edition: Edition) -> None:
    if not learns(model):
        return
    listings, offered = editions.listings(connection, edition), _offered(connection, edition, model)
    if not any(listing.practice_cases for listing in listings):
        raise BadInputError(
            f"{model.name} learns from practice cases, and {edition.name} has none. Freeze the family with a share "
            "set apart for practice.",
            Option("practice", "0.3"),
        )
    if not _lessons(connection, edition, closed_only=False):
        raise BadInputError(
            f"{model.name} can learn from no practice case of {edition.name}. It needs cases of one text with an "
            "expected answer, and without images, tools or earlier turns."
        )
    if model.source.is_classifier and not offered:
        raise BadInputError(
            f"The classifier learns a closed list, and no family of {edition.name} has only labels for answers. "
            "If they are labels, declare them. Otherwise use a language model."
        )


def _offered(connection: Connection, edition: Edition, model: Model) -> Lessons:
    return _lessons(connection, edition, closed_only=model.source.is_classifier)


def _lessons(connection: Connection, edition: Edition, *, closed_only: bool) -> Lessons:
    def work_out() -> Lessons:
        families = [family for family in editions.content(connection, edition).families if family.practice]
        if closed_only:
            families = list(filter(suits_classifier, families))
        return {family.name: lessons for family in families if (lessons := lessons_of(family))}

    return cached(connection, "lessons", (edition.content_hash, edition.key_hash, closed_only), work_out)


def digest_of(lessons: Lessons) -> str:
    return digest({name: [(lesson.prompt, lesson.answer) for lesson in listed] for name, listed in lessons.items()})
