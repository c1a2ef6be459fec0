"""Work out whether a model would fit the device, for one that is here and for one on the list of open models."""

import math
from collections.abc import Mapping

from families import Capability
from hardware import STEP_TOKENS
from labbench.lab import Lab
from labbench.models.estimates import WORKING_TOKENS, Room, demand_of, may_move_experts
from labbench.models.networks import Network
from labbench.models.open_models import OpenModel
from labbench.models.stores import StoredModel, hash_without_reading
from labbench.reports.suggestions import Quantisation, Suggestion
from labbench.runs.known_loads import KnownLoads, Measurement

_USUAL_QUANTISATION = "Q4_K_M"


def capabilities_of(networks: Mapping[str, Network]) -> list[Capability]:
    offered: dict[Capability, bool] = {"tools": networks["weights"].has_tools, "vision": "projector" in networks}
    return [name for name, is_offered in offered.items() if is_offered]


def suggestion_for_stored(
    lab: Lab, stored: StoredModel, networks: Mapping[str, Network], room: Room, loads: KnownLoads
) -> Suggestion:
    weights = networks["weights"]
    most_tokens = min(weights.trained_tokens, stored.settings.max_context or WORKING_TOKENS, WORKING_TOKENS)
    working_tokens = max(most_tokens // STEP_TOKENS, 1) * STEP_TOKENS
    estimate = room.estimate(demand_of(networks, stored.settings, working_tokens))
    suggestion = Suggestion(
        name=stored.name,
        model=stored.reference,
        source=stored.store,
        is_here=True,
        fits=estimate.fits,
        licence=weights.licence,
        capabilities=capabilities_of(networks),
        memory_mib=math.ceil(estimate.memory_mib),
        context_tokens=working_tokens,
        uses_host_memory=estimate.host_mib > 0,
    )
    measured = _measured(lab, stored, weights, working_tokens, loads)
    if measured is None:
        return suggestion
    measurement, uses_host_memory = measured
    return suggestion.model_copy(
        update={
            "fits": measurement.fits,
            "memory_mib": None if measurement.memory_mib is None else math.ceil(measurement.memory_mib),
            "context_tokens": measurement.context_tokens,
            "is_measured": True,
            "uses_host_memory": uses_host_memory,
        }
    )


def _measured(
    lab: Lab, stored: StoredModel, weights: Network, working_tokens: int, loads: KnownLoads
) -> tuple[Measurement, bool] | None:
    """Give what was measured, and whether part of the model was in host memory then."""
    hashes = {}
    for key, path in stored.files.items():
        file_hash = hash_without_reading(path, lab.settings.cache)
        if file_hash is None:
            return None
        hashes[key] = file_hash
    launch, has_own_memory = stored.settings, not lab.device.uses_host_memory
    if not (has_own_memory and weights.has_experts and may_move_experts(launch)):
        measurement = loads.measurement(launch, hashes, working_tokens)
        return (measurement, has_own_memory and launch.uses_processor(has_gpu=True)) if measurement else None
    for on_host in range(weights.layers + 1):
        measurement = loads.measurement(
            launch.model_copy(update={"cpu_expert_layers": on_host}), hashes, working_tokens
        )
        is_enough = measurement is not None and measurement.fits and measurement.context_tokens >= working_tokens
        if measurement and (is_enough or on_host == weights.layers):
            return measurement, on_host > 0
    return None


def suggestion_for_listed(listed: OpenModel, room: Room) -> Suggestion:
    estimates = {name: room.estimate(listed.demand(name)) for name in listed.quantisations}
    options = {
        name: Quantisation(
            name=name,
            model=f"hf:{listed.repository}:{name}",
            download_mib=math.ceil(listed.download_mib(name)),
            memory_mib=math.ceil(estimate.memory_mib),
            uses_host_memory=estimate.host_mib > 0,
        )
        for name, estimate in estimates.items()
    }
    fitting = [option for name, option in options.items() if estimates[name].fits]
    chosen = _recommended(fitting, room) if fitting else next(iter(options.values()))
    return Suggestion(
        name=f"{listed.name}-{chosen.name}",
        model=chosen.model,
        source="list",
        is_here=False,
        fits=bool(fitting),
        download_mib=chosen.download_mib,
        licence=listed.licence,
        capabilities=listed.capabilities,
        memory_mib=chosen.memory_mib,
        context_tokens=WORKING_TOKENS,
        uses_host_memory=chosen.uses_host_memory,
        quantisations=fitting,
    )


def _recommended(fitting: list[Quantisation], room: Room) -> Quantisation:
    """Take the largest that is wholly on the card. Host memory is slow to read, so there more bits cost too much."""
    on_the_card = [option for option in fitting if not option.uses_host_memory]
    if on_the_card and not room.device.uses_host_memory:
        return on_the_card[-1]
    return next((option for option in fitting if option.name.endswith(_USUAL_QUANTISATION)), fitting[-1])
