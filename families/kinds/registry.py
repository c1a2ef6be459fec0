"""Look up the kinds of family by name. A new kind is one module and one entry here."""

from families.family import FamilyError
from families.kind import Kind
from families.kinds import agentic, calls, code, fields, own_check, promptfoo, quality, repository, sql
from families.readers.validation import suggest

KINDS = {
    "fields": fields.KIND,
    own_check.NAME: own_check.KIND,
    promptfoo.NAME: promptfoo.KIND,
    "sql": sql.KIND,
    "calls": calls.KIND,
    "code": code.KIND,
    "quality": quality.KIND,
    "agentic": agentic.KIND,
    "repository": repository.KIND,
}


def kind_of(name: str) -> Kind:
    if name not in KINDS:
        raise FamilyError(f"There is no family kind {name!r}. {suggest(name, KINDS)}")
    return KINDS[name]
