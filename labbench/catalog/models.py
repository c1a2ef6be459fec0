"""Find the model that a user names, or register one under a name."""

import re
from dataclasses import replace
from pathlib import Path

from db import jobs, models, runs
from db.facts import CLASSIFIER, Source
from db.models import Model
from families import read_toml, suggest
from families.remedies import Option
from labbench.base.errors import BadInputError, ConflictError, NotFoundError
from labbench.base.progress import Progress
from labbench.lab import Lab
from labbench.models import ollama_store
from labbench.models.identity import Locate, identify, is_fetched, relative_to
from labbench.runs.run_kinds import variation_of

NAME_PATTERN = r"^\w[\w.:+-]{0,99}$"


def resolve(lab: Lab, written: str, progress: Progress, locate: Locate | None = None) -> Model:
    """`written` is a MODEL: a registered name, a settings file, or weights."""
    # A caller who is confined by `locate` cannot reach Ollama's store.
    is_in_ollama = locate is None and written.startswith(ollama_store.PREFIX)
    locate = locate or relative_to(Path())
    if not _names_a_file(written):
        with lab.db.read() as connection:
            model = models.named(connection, written) if re.fullmatch(NAME_PATTERN, written) else None
            names = [] if model else [known.name for known in models.registered(connection).values()]
        if model:
            return model
        if "/" not in written and not is_in_ollama and written != CLASSIFIER:
            raise NotFoundError(
                f"No model is named {written!r}. {suggest(written, [*names, 'starter', CLASSIFIER])} A model is a "
                ".gguf or .toml file, hf:OWNER/REPO[:QUANT], starter[:QUANT], classifier, a registered name, or a name "
                "that an endpoint serves.",
                Option("base_url", "URL"),
            )
    if is_in_ollama:
        model = identify(lab, ollama_store.with_paths({"weights": written}), written, progress, locate)
        return replace(model, name=written.removeprefix(ollama_store.PREFIX))
    if written.lower().endswith(".toml"):
        file = locate(written)
        stated = ollama_store.with_paths(read_toml(file, exact_numbers=False))
        model = identify(lab, stated, file, progress, relative_to(file.parent))
        return replace(model, name=file.stem)
    return identify(lab, {"weights": written}, written, progress, locate)


def model_of_run(lab: Lab, name: str) -> Model | None:
    """Find the model of an official run or a trial, unless a model is registered under that name."""
    with lab.db.read() as connection:
        run = runs.named(connection, name)
        if run is None or run.kind not in ("official", "trial") or models.named(connection, name):
            return None
        made = (job for job in jobs.of_edition(connection, run.edition_id) if job.model_hash == run.model_hash)
        job = next(job for job in made if job.machine_id == run.machine_id)
        is_tuned = variation_of(run).rival_job_id is not None
        source = Source(**job.source.model_dump(exclude=set() if is_tuned else set(models.PRICE_KEYS)))
        model_name = f"{run.model_name}+tuned" if is_tuned else run.model_name
        return models.with_hash(connection, run.model_hash, model_name, source)


def register(lab: Lab, name: str, model: Model) -> Model:
    if not re.fullmatch(NAME_PATTERN, name) or _names_a_file(name):
        raise BadInputError(
            f"{name!r} cannot name a model. Use up to 100 letters, digits, dots, colons and hyphens, "
            "and nothing that reads as a file, hf: or starter."
        )
    model = replace(model, name=name)
    with lab.db.write() as connection:
        if not models.register(connection, model):
            raise ConflictError(f"The name {name!r} belongs to other weights or settings. Choose another name.")
    return model


def _names_a_file(written: str) -> bool:
    return is_fetched(written) or written.lower().endswith((".gguf", ".toml"))
