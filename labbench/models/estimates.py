"""Estimate the memory that a model takes, without loading it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from hardware import HEADROOM_MIB, MIB, Device, Host, why_busy
from labbench.models.networks import Network
from labbench.models.settings import Launch

WORKING_TOKENS = 8192

# What the engine takes beside the weights and the context: its compute buffers, and on a GPU also CUDA's own.
_GPU_ENGINE_MIB = 600
_PROCESSOR_ENGINE_MIB = 200
_BITS_PER_CACHED_VALUE = {"f32": 32, "f16": 16, "bf16": 16, "q8_0": 8.5, "q5_1": 6, "q5_0": 5.5, "q4_1": 5}
_FEWEST_BITS = 4.5


class Demand(NamedTuple):
    """This is what a model's files and context take."""

    total_mib: float
    movable_mib: float = 0
    """The experts, which labbench may keep in host memory."""
    host_mib: float = 0
    """What the settings keep in host memory in any case."""


class Estimate(NamedTuple):
    fits: bool
    memory_mib: float
    host_mib: float
    """What stays in host memory beside a GPU."""


@dataclass(frozen=True, slots=True)
class Room:
    device: Device
    budget_mib: int
    host_mib: float
    """Beside a GPU that has memory of its own."""

    def estimate(self, demand: Demand) -> Estimate:
        needed = demand.total_mib + (_GPU_ENGINE_MIB if self.device.is_gpu else _PROCESSOR_ENGINE_MIB)
        if self.device.uses_host_memory:
            return Estimate(needed <= self.budget_mib, needed, 0)
        excess = needed - demand.host_mib - self.budget_mib
        on_host = demand.host_mib + max(excess, 0)
        if excess <= demand.movable_mib and on_host <= self.host_mib:
            return Estimate(True, needed - on_host, on_host)
        return Estimate(False, needed - demand.host_mib, demand.host_mib)


def room_on(device: Device, limit_mib: int | None, idle_mib: int | None) -> Room:
    free = device.free_mib()
    # A program that holds the card now only makes a job wait.
    if not device.uses_host_memory and why_busy(device, idle_mib):
        free += device.used_mib() - (idle_mib or 0)
    budget = max(int(free - HEADROOM_MIB), 0)
    return Room(device, min(budget, limit_mib or budget), Host().free_mib() - HEADROOM_MIB)


def demand_of(networks: Mapping[str, Network], launch: Launch, context_tokens: int) -> Demand:
    """`networks` are by setting: `weights`, and perhaps `projector` and `draft`."""
    value_bytes = _BITS_PER_CACHED_VALUE.get(launch.kv_cache_type, _FEWEST_BITS) / 8
    sizes = {
        key: (network.file_bytes + network.cached_values(context_tokens) * value_bytes) / MIB
        for key, network in networks.items()
    }
    total, weights = sum(sizes.values()), networks["weights"]
    layers, experts_mib = max(weights.layers, 1), weights.expert_bytes / MIB
    if launch.gpu_layers is not None:
        return Demand(total, host_mib=sizes["weights"] * max(1 - launch.gpu_layers / layers, 0))
    if may_move_experts(launch):
        return Demand(total, movable_mib=experts_mib)
    return Demand(total, host_mib=experts_mib * min(launch.cpu_expert_layers / layers, 1))


def may_move_experts(launch: Launch) -> bool:
    return "cpu_expert_layers" not in launch.model_fields_set and launch.engine == "llama-server"
