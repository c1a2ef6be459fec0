"""From what a user calls a model to what it is: the hash of its weights and the settings that it states."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from db import models
from db.facts import Source
from db.models import Model
from labbench.base.hashes import digest
from labbench.base.progress import Progress
from labbench.lab import Lab
from labbench.models import hub, starter
from labbench.models.projectors import projector_beside
from labbench.models.settings import FILE_KEYS, NO_PROJECTOR, EndpointSettings, parse_settings
from labbench.models.weights import Weights, read_weights, short_name

# None of these can change an answer, so changing them must not buy a second official pass.
_NOT_IDENTITY = ("api_key_env", *models.PRICE_KEYS)

Locate = Callable[[str], Path]
"""Turns a path as it was written into an absolute one, or refuses it."""


def relative_to(folder: Path) -> Locate:
    # Links are not followed: the other parts of a split file are found by its name.
    return lambda written: Path(os.path.normpath(folder.absolute() / Path(written).expanduser()))


def identify(lab: Lab, stated: Mapping[str, Any], place: object, progress: Progress, locate: Locate) -> Model:
    settings = parse_settings(stated, place)
    source = settings.model_dump(exclude_unset=True, exclude_none=True)
    if source.get("projector") == NO_PROJECTOR:
        del source["projector"]
    identity = {key: value for key, value in source.items() if key not in _NOT_IDENTITY}
    if isinstance(settings, EndpointSettings):
        name, weights_hash = settings.served_name, digest([settings.base_url, settings.served_name])
    else:
        # Every path is checked before any file is read.
        places = {key: locate(source[key]) for key in FILE_KEYS if key in source and not is_fetched(source[key])}
        for key in FILE_KEYS:
            if key in source:
                source[key], identity[key] = _pin(lab, str(places.get(key, source[key])), progress)
        may_see = settings.projector is None and settings.engine == "llama-server"
        if may_see and (found := _projector_of(source["weights"], locate)):
            source["projector"], identity["projector"] = _pin(lab, found, progress)
            progress.tell(f"{_name_of(source['weights'])} reads images with the projector {_name_of(found)}.")
        name, weights_hash = _name_of(source["weights"]), identity["weights"]
    return Model(name, digest(identity), weights_hash, identity, Source(**source))


def with_settings(
    lab: Lab,
    model: Model,
    changes: Mapping[str, Any],
    place: str,
    progress: Progress | None = None,
    locate: Locate | None = None,
) -> Model:
    """The model with these settings changed, once they are checked. None takes a setting away."""
    changes, progress, locate = dict(changes), progress or Progress(), locate or relative_to(Path())
    # These only qualify another setting, and make no sense without it.
    if changes.get("reasoning") == "off":
        changes |= dict.fromkeys(("reasoning_budget", "reasoning_effort"))
    if changes.get("draft", "") is None:
        changes |= dict.fromkeys(("draft_tokens", "draft_min_probability"))
    stated = {key: each for key, each in (model.source.model_dump() | changes).items() if each is not None}
    # As a settings file would have them, so that 1 and 1.0 are one model.
    checked = parse_settings(stated, place).model_dump(exclude_unset=True)
    source, identity = model.source.model_dump(), dict(model.settings)
    for key in changes:
        if (value := checked.get(key)) is None:
            source.pop(key, None)
            identity.pop(key, None)
        elif key in FILE_KEYS:
            source[key], identity[key] = _pin(lab, value if is_fetched(value) else str(locate(value)), progress)
        else:
            source[key] = identity[key] = value
    return replace(model, hash=digest(identity), settings=identity, source=Source(**source))


def fetch(lab: Lab, reference: str, progress: Progress) -> Weights:
    """The files behind one entry of a model's `source`, downloaded or built if need be."""
    if reference.startswith("hf:"):
        path = hub.fetch(reference, progress)
    else:
        path = starter.fetch(reference, lab.settings, progress) if is_fetched(reference) else Path(reference)
    return read_weights(path, lab.settings.cache, progress)


def _pin(lab: Lab, reference: str, progress: Progress) -> tuple[str, str]:
    """A reference that will keep meaning the same bytes, and their hash."""
    known = None
    if reference.startswith("hf:"):
        reference, known, _ = hub.pin(reference)
    elif is_fetched(reference):
        reference = starter.full_name(reference)
    return reference, known or fetch(lab, reference, progress).sha256


def _projector_of(weights: str, locate: Locate) -> str | None:
    if weights.startswith("hf:"):
        return hub.pin(weights).projector
    found = None if is_fetched(weights) else projector_beside(Path(weights), locate)
    return str(found) if found else None


def is_fetched(reference: str) -> bool:
    return reference == "starter" or reference.startswith(("starter:", "hf:"))


def _name_of(reference: str) -> str:
    if reference.startswith("hf:"):
        return short_name(reference.rpartition("@")[0].rpartition(":")[2])
    return reference if is_fetched(reference) else short_name(reference)
