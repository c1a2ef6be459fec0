"""Edition files: a name, the families, and perhaps a cap on the context."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from editions.edition import Plan
from families import ReadOptions, read_families, read_toml, validate

_BUNDLED = Path(__file__).parent / "bundled"


class _EditionFile(BaseModel, extra="forbid"):
    name: str
    families: Annotated[list[str], Field(min_length=1)]
    max_context: Annotated[int, Field(ge=256, strict=True)] | None = None
    first_cases: Annotated[int, Field(ge=1, strict=True)] | None = None


def bundled_editions() -> list[str]:
    return sorted(file.stem for file in _BUNDLED.glob("*.toml"))


def read_edition(source: str, reading: ReadOptions) -> Plan:
    """From a file, whose family paths are relative to it, or from a bundled edition's name."""
    path = _BUNDLED / f"{source}.toml" if source in bundled_editions() else Path(source)
    file = validate(_EditionFile, {"name": path.stem} | read_toml(path), path)
    families = [family for source in file.families for family in read_families(source, path.parent, reading)]
    return Plan(file.name, [replace(each, cases=each.cases[: file.first_cases]) for each in families], file.max_context)
