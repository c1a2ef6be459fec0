"""The kinds of family. A new kind is one module and its name here."""

from importlib import import_module

from families.family import FamilyError, Kind
from families.readers.validation import suggest

_NAMES = ("fields", "code", "quality", "agentic", "repository")

KINDS: dict[str, Kind] = {}
"""Those in use so far. Each brings its judges, which take time to import."""


def kind_of(name: str) -> Kind:
    if name not in KINDS:
        if name not in _NAMES:
            raise FamilyError(f"There is no family kind {name!r}. {suggest(name, _NAMES)}")
        KINDS[name] = import_module(f"families.kinds.{name}").KIND
    return KINDS[name]
