"""The kinds of family. A new kind is one module and one line here."""

from families import agentic, code, fields, quality, repository
from families.family import FamilyError, Kind
from families.files import suggest

KINDS: dict[str, Kind] = {
    "fields": fields.KIND,
    "code": code.KIND,
    "quality": quality.KIND,
    "agentic": agentic.KIND,
    "repository": repository.KIND,
}


def kind_of(name: str) -> Kind:
    if name not in KINDS:
        raise FamilyError(f"There is no family kind {name!r}. {suggest(name, KINDS)}")
    return KINDS[name]
