"""Name a model, register it, and list the registered ones."""

from pathlib import Path
from typing import Any

from db import models
from db.models import Model as Model
from labbench.actions.window import EVERYTHING, Window
from labbench.base.errors import BadInputError, Step
from labbench.base.progress import Progress
from labbench.catalog.models import model_of_run, register, resolve
from labbench.lab import Lab
from labbench.models.folders import confined_to
from labbench.models.identity import identify, relative_to
from labbench.models.settings import EndpointSettings, LocalSettings
from labbench.reports.records import ModelRecord, model_record

_ENDPOINT_KEYS = EndpointSettings.model_fields.keys() - LocalSettings.model_fields.keys()


def find_model(lab: Lab, written: str, progress: Progress) -> Model:
    """Find a model for someone on the lab's machine, who may name any file."""
    return model_of_run(lab, written) or resolve(lab, written, progress)


def find_endpoint_model(
    lab: Lab, served_name: str, base_url: str, api_key_env: str | None, progress: Progress
) -> Model:
    stated = {"base_url": base_url, "served_name": served_name}
    if api_key_env:
        stated["api_key_env"] = api_key_env
    return identify(lab, stated, "The endpoint", progress, relative_to(Path()))


def find_confined_model(lab: Lab, named: str | dict[str, Any], progress: Progress) -> Model:
    """Find a model for a remote caller, who may name no endpoint and no file outside the model folders.

    No setting names a program, a flag or a variable, so those two are all that need guarding.
    """
    locate = confined_to(lab.settings.model_dirs)
    if isinstance(named, str):
        return model_of_run(lab, named) or resolve(lab, named, progress, locate)
    refused = sorted(_ENDPOINT_KEYS & named.keys())
    if refused:
        raise BadInputError(
            f"{', '.join(refused)} cannot be set through the API. An endpoint is queued by its name. "
            "Register it on the machine.",
            Step("add_model"),
        )
    return identify(lab, named, "model", progress, locate)


def add_model(lab: Lab, name: str, model: Model) -> ModelRecord:
    return model_record(register(lab, name, model))


def list_models(lab: Lab, window: Window = EVERYTHING) -> dict[int, ModelRecord]:
    with lab.db.read() as connection:
        registered = models.registered(connection, after=window.after, limit=window.limit)
    return {key: model_record(model) for key, model in registered.items()}
