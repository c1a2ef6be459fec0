"""From what a user calls a model to what it is: the hash of its weights and the settings that it states."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from db import models
from db.facts import CLASSIFIER, Source
from db.models import Model
from labbench.base.hashes import digest
from labbench.base.progress import Progress
from labbench.lab import Lab
from labbench.models import hub, starter
from labbench.models.companions import companion_beside
from labbench.models.encoders import pin_encoder
from labbench.models.gguf_header import BEGINNING_BYTES
from labbench.models.settings import (
    FILE_KEYS,
    NO_FILE,
    ClassifierSettings,
    EndpointSettings,
    LocalSettings,
    parse_settings,
)
from labbench.models.weights import Weights, read_weights, short_name

# None of these can change an answer, so changing them must not buy a second official pass.
_NOT_IDENTITY = ("api_key_env", *models.PRICE_KEYS)
_COMPANIONS = {
    "projector": "{model} reads images with the projector {file}.",
    "draft": '{model} drafts with its head {file}. To measure it without, state draft = "none".',
}

Locate = Callable[[str], Path]
"""Turns a path as it was written into an absolute one, or refuses it."""


def relative_to(folder: Path) -> Locate:
    # Links are not followed: the other parts of a split file are found by its name.
    return lambda written: Path(os.path.normpath(folder.absolute() / Path(written).expanduser()))


def identify(lab: Lab, stated: Mapping[str, Any], place: object, progress: Progress, locate: Locate) -> Model:
    settings = parse_settings(stated, place)
    source = settings.model_dump(exclude_unset=True, exclude_none=True)
    for key in _COMPANIONS:
        if source.get(key) == NO_FILE:
            del source[key]
    identity = {key: value for key, value in source.items() if key not in _NOT_IDENTITY}
    if settings.encoder:
        source["encoder"], identity["encoder"] = pin_encoder(settings.encoder, locate, progress)
    if isinstance(settings, ClassifierSettings):
        name, weights_hash = CLASSIFIER, digest(CLASSIFIER)
    elif isinstance(settings, EndpointSettings):
        name, weights_hash = settings.served_name, digest([settings.base_url, settings.served_name])
    else:
        # Every path is checked before any file is read.
        places = {key: locate(source[key]) for key in FILE_KEYS if key in source and not is_fetched(source[key])}
        for key in FILE_KEYS:
            if key in source:
                source[key], identity[key] = _pin(lab, str(places.get(key, source[key])), progress)
        for key, found in _companions_of(source["weights"], settings, locate).items():
            source[key], identity[key] = _pin(lab, found, progress)
            progress.tell(_COMPANIONS[key].format(model=_name_of(source["weights"]), file=_name_of(found)))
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
    changes |= {key: None for key in _COMPANIONS if changes.get(key) == NO_FILE}
    # These only qualify another setting, and make no sense without it.
    if changes.get("reasoning") == "off":
        changes |= dict.fromkeys(("reasoning_budget", "reasoning_effort"))
    if changes.get("draft", "") is None:
        changes |= dict.fromkeys(("draft_tokens", "draft_min_probability"))
    if "nearest_examples" in changes and not changes["nearest_examples"]:
        changes |= dict.fromkeys(("nearest_examples", "encoder"))
    stated = {key: each for key, each in (model.source.model_dump() | changes).items() if each is not None}
    # As a settings file would have them, so that 1 and 1.0 are one model.
    checked = parse_settings(stated, place).model_dump(exclude_unset=True)
    source, identity = model.source.model_dump(), dict(model.settings)
    for key in changes:
        if (value := checked.get(key)) is None:
            source.pop(key, None)
            identity.pop(key, None)
        elif key == "encoder":
            source[key], identity[key] = pin_encoder(value, locate, progress)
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


def beginning_of(reference: str) -> bytes:
    """Read a file's first bytes, and download no more. The starter has none until it is built."""
    if reference.startswith("hf:"):
        return hub.beginning_of(reference)
    if is_fetched(reference) or not Path(reference).is_file():
        return b""
    with Path(reference).open("rb") as file:
        return file.read(BEGINNING_BYTES)


def _pin(lab: Lab, reference: str, progress: Progress) -> tuple[str, str]:
    """A reference that will keep meaning the same bytes, and their hash."""
    known = None
    if reference.startswith("hf:"):
        reference, known, _ = hub.pin(reference)
    elif is_fetched(reference):
        reference = starter.full_name(reference)
    return reference, known or fetch(lab, reference, progress).sha256


def _companions_of(weights: str, settings: LocalSettings, locate: Locate) -> dict[str, str]:
    """Find the files that the settings leave open."""
    is_open = {"projector": settings.projector is None, "draft": settings.draft is None and not settings.ngram}
    keys = [key for key in _COMPANIONS if is_open[key] and settings.engine == "llama-server"]
    if keys and weights.startswith("hf:"):
        return {key: found for key, found in hub.pin(weights).companions.items() if key in keys}
    if is_fetched(weights):
        return {}
    return {key: str(found) for key in keys if (found := companion_beside(Path(weights), key, locate))}


def has_found_head(settings: LocalSettings) -> bool:
    """Whether its draft is the head that it gets without being asked."""
    if not settings.draft:
        return False
    if is_fetched(settings.weights) or is_fetched(settings.draft):
        return hub.is_head_of(settings.draft, settings.weights)
    return companion_beside(Path(settings.weights), "draft", Path) == Path(settings.draft)


def is_fetched(reference: str) -> bool:
    return reference == "starter" or reference.startswith(("starter:", "hf:"))


def _name_of(reference: str) -> str:
    if reference.startswith("hf:"):
        return short_name(reference.rpartition("@")[0].rpartition(":")[2])
    return reference if is_fetched(reference) else short_name(reference)
