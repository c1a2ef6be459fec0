"""A family whose `family.toml` names a generator in the place of a file of cases."""

from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from families.family import FamilyError
from families.generators.options import GeneratorOptions, Package
from families.readers.validation import suggest, validate

_GENERATORS = ("invoices", "inbox", "reconciliation", "policy", "scans", "long-context", "speed")


class _Generated(BaseModel):
    generator: str
    seed: Annotated[int, Field(ge=0, strict=True)] = 1
    cases: Annotated[int, Field(ge=1, le=100_000, strict=True)] = 100


def generate(
    folder: Path, declared: dict[str, Any], seed: int | None, fetch: Callable[[Package], Path]
) -> tuple[dict[str, Any], Iterator[dict[str, Any]]]:
    """The declaration without the generator's own keys, and the rows."""
    source = folder / "family.toml"
    stated = validate(_Generated, declared | ({} if seed is None else {"seed": seed}), source)
    if stated.generator not in _GENERATORS:
        raise FamilyError(
            f"{source}: there is no generator {stated.generator!r}. {suggest(stated.generator, _GENERATORS)}"
        )
    module = import_module(f"families.generators.{stated.generator.replace('-', '_')}")
    rows = module.rows(GeneratorOptions(stated.generator, stated.seed, stated.cases, folder, declared, fetch))
    return {key: value for key, value in declared.items() if key not in _Generated.model_fields}, iter(rows)
