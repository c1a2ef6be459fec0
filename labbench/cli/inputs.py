"""Turn the options that name models and cases into those things, with progress on stderr."""

import os
from pathlib import Path

from editions import Edition
from families import Family
from labbench.actions import editions, models
from labbench.actions.models import Model
from labbench.base.errors import BadInputError
from labbench.base.settings import parse_size_mib
from labbench.cli.output import displayed
from labbench.cli.table_options import TableOptions
from labbench.lab import Lab


def read_model(lab: Lab, written: str, base_url: str | None = None, api_key_env: str | None = None) -> Model:
    if api_key_env and base_url is None:
        raise BadInputError("--api-key-env goes with --base-url. In a settings file, write api_key_env.")
    with displayed(written) as progress:
        if base_url is None:
            return models.find_model(lab, written, progress)
        return models.find_endpoint_model(lab, written, base_url, api_key_env, progress)


def read_cases(
    lab: Lab, edition: str | None, family: list[str] | None, seed: int | None, table: TableOptions
) -> str | list[Family]:
    """Give the name of an edition, or families that are still to be frozen. Nothing is stored yet."""
    if (edition is None) == (not family):
        raise BadInputError("Give either --edition NAME or --family PATH. To try a model out: --edition smoke")
    if edition and seed is not None:
        raise BadInputError(
            f"An edition has its seed already. For a private one: edition freeze {edition} --seed {seed}"
        )
    if edition and table:
        raise BadInputError(f"{edition} is frozen already. The options for reading a table go with --family PATH.")
    if edition is not None:
        return edition
    with displayed("families") as progress:
        return editions.read_families(lab, family or (), progress, seed=seed, table=table)


def freeze_cases(lab: Lab, cases: str | list[Family]) -> Edition:
    with displayed(cases if isinstance(cases, str) else "freezing") as progress:
        if isinstance(cases, str):
            return editions.find_or_freeze_bundled(lab, cases, progress)
        return editions.freeze_families(lab, None, cases, progress)


def read_memory_limit(written: str | None, chosen: list[Model]) -> int | None:
    if written is not None and not any(model.source.is_local for model in chosen):
        raise BadInputError("--memory-limit is for local weights. labbench cannot limit an endpoint's memory.")
    return read_memory_size(written)


def read_memory_size(written: str | None) -> int | None:
    if written is None:
        return None
    try:
        return parse_size_mib(written)
    except ValueError as error:
        raise BadInputError(f"--memory-limit is {written!r}. {error}.") from None


def require_place(out: Path, *suffixes: str) -> None:
    """Check the file that --out names, before any device time is spent."""
    if out.suffix.lower() not in suffixes or out.is_dir():
        raise BadInputError(f"--out is {out}. Name a {' or '.join(suffixes)} file.")
    if not os.access(out.absolute().parent, os.W_OK):
        raise BadInputError(f"Cannot write in {out.absolute().parent}. Create that folder, or name another.")
