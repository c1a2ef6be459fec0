"""Say which models are worth trying on this device. It uses no network, and loads and hashes no model."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from db import models
from db.models import Model
from families import Capability
from labbench.catalog.suggestions import capabilities_of, suggestion_for_listed, suggestion_for_stored
from labbench.lab import Lab
from labbench.models.estimates import room_on
from labbench.models.networks import Network, UnusableError, read_network
from labbench.models.open_models import OpenModel, read_open_models
from labbench.models.settings import EndpointSettings, settings_of
from labbench.models.stores import StoredModel, registered_weights, unregistered_weights
from labbench.models.weights import short_name
from labbench.reports.suggestions import PassedOver, Suggestion
from labbench.reports.suggestions import Suggestions as Suggestions
from labbench.runs.known_loads import KnownLoads


class _Usable(NamedTuple):
    stored: StoredModel
    networks: dict[str, Network]


def suggest_models(
    lab: Lab, *, memory_limit_mib: int | None = None, needs: Sequence[Capability] = (), confined: bool = False
) -> Suggestions:
    """With `confined`, give only what a remote caller may name."""
    room = room_on(lab.device, memory_limit_mib or lab.settings.memory_limit, lab.settings.idle_mib)
    registered = _registered(lab)
    endpoints, passed_over = _endpoints(registered)
    stored = [registered_weights(model, lab.settings.cache) for model in registered if model.source.is_local]
    usable, unusable = _examine(lab, [*stored, *unregistered_weights(lab.settings, confined=confined)])
    suited = _without_copies([model for model in usable if set(needs) <= set(capabilities_of(model.networks))])
    suited.sort(key=lambda model: model.networks["weights"].file_bytes)

    loads = KnownLoads(lab, room.budget_mib)
    suggested = [suggestion_for_stored(lab, *model, room, loads) for model in suited]
    suggested += [endpoint for endpoint in endpoints if set(needs) <= set(endpoint.capabilities)]
    open_models = read_open_models()
    for listed in open_models.models:
        suggestion = suggestion_for_listed(listed, room)
        is_here = any(_is_the_same(suggestion, listed, model) for model in suited)
        if not is_here and set(needs) <= set(listed.capabilities):
            suggested.append(suggestion)
    return Suggestions(
        device=lab.device.name,
        is_gpu=lab.device.is_gpu,
        budget_mib=room.budget_mib,
        needs=sorted(set(needs)),
        list_date=open_models.checked,
        models=suggested,
        passed_over=passed_over + unusable,
    )


def _registered(lab: Lab) -> list[Model]:
    """Give each model under its first name."""
    by_hash: dict[str, Model] = {}
    with lab.db.read() as connection:
        for model in models.registered(connection).values():
            by_hash.setdefault(model.hash, model)
    return list(by_hash.values())


def _endpoints(registered: Sequence[Model]) -> tuple[list[Suggestion], list[PassedOver]]:
    here, elsewhere = [], []
    for model in registered:
        settings = settings_of(model)
        if not isinstance(settings, EndpointSettings):
            continue
        if settings.on_loopback:
            named = {"name": model.name, "model": model.name, "capabilities": settings.capabilities}
            here.append(Suggestion(**named, source="registered", is_here=True, fits=True))
        else:
            # What is suggested may be run unasked, and cases must not leave the machine that way.
            elsewhere.append(PassedOver(name=model.name, reason="it is an endpoint on another machine"))
    return here, elsewhere


def _examine(lab: Lab, found: Sequence[StoredModel]) -> tuple[list[_Usable], list[PassedOver]]:
    usable, unusable = [], []
    for stored in found:
        try:
            if _printable(stored.reference) != stored.reference:
                raise UnusableError("its path is not valid UTF-8. Rename it")
            networks = dict(_networks_of(lab, stored))
            if "weights" in networks and not networks["weights"].answers_prompts:
                continue
            if stored.in_ollama:
                stored.in_ollama.check(networks)
        except UnusableError as reason:
            passed_over = PassedOver(name=_printable(stored.name), reason=str(reason))
            if passed_over not in unusable:
                unusable.append(passed_over)
        else:
            usable.append(_Usable(stored, networks))
    return usable, unusable


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _networks_of(lab: Lab, stored: StoredModel) -> Iterator[tuple[str, Network]]:
    for key, path in stored.files.items():
        try:
            yield key, read_network(path, lab.settings.cache)
        except UnusableError as reason:
            if key == "weights":
                raise
            raise UnusableError(f"its {key} cannot be used: {reason}") from None


def _without_copies(usable: Sequence[_Usable]) -> list[_Usable]:
    """Keep the first place of the same weights. Registered models all stay, since their settings differ."""
    kept, seen = [], set()
    for model in usable:
        sample = model.networks["weights"].sample_hash
        if sample not in seen or model.stored.store == "registered":
            kept.append(model)
        seen.add(sample)
    return kept


def _is_the_same(suggestion: Suggestion, listed: OpenModel, model: _Usable) -> bool:
    """Another publisher's file of that name will do. Ollama's files have no names, so the size counts too."""
    size = listed.quantisations[suggestion.model.rpartition(":")[2]]
    file_name = short_name(model.stored.files["weights"].name)
    return file_name.casefold() == suggestion.name.casefold() or model.networks["weights"].file_bytes == size
