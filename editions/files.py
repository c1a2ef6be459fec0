"""Edition files: a name, the families, and perhaps a cap on the context."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from editions.edition import Plan
from families import read_family, read_toml, validate

_BUNDLED = Path(__file__).parent / "bundled"


class _EditionFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    families: Annotated[list[str], Field(min_length=1)]
    max_context: Annotated[int, Field(ge=256, strict=True)] | None = None


def bundled_editions() -> list[str]:
    return sorted(file.stem for file in _BUNDLED.glob("*.toml"))


def read_edition(source: str) -> Plan:
    """From a file, whose family paths are relative to it, or from a bundled edition's name."""
    path = _BUNDLED / f"{source}.toml" if source in bundled_editions() else Path(source)
    file = validate(_EditionFile, {"name": path.stem} | read_toml(path), path)
    return Plan(file.name, [read_family(family, path.parent) for family in file.families], file.max_context)
