"""Describe the models that are worth trying on a device."""

from datetime import date
from typing import Literal

from pydantic import BaseModel

from families import Capability
from labbench.models.stores import Store


class Quantisation(BaseModel):
    name: str
    model: str
    download_mib: int
    memory_mib: int
    uses_host_memory: bool


class Suggestion(BaseModel):
    name: str
    model: str
    """The MODEL to give to a command or a route. Of a listed model, it is the recommended quantisation."""
    source: Store | Literal["list"]
    is_here: bool
    fits: bool
    download_mib: int = 0
    licence: str | None = None
    """Of a model that is here, it is what the file says."""
    capabilities: list[Capability]
    memory_mib: int | None = None
    """On the device, at `context_tokens`. Null for an endpoint, and where the engine ran out of memory."""
    context_tokens: int | None = None
    is_measured: bool = False
    """Otherwise `memory_mib` and `fits` are estimates."""
    uses_host_memory: bool = False
    """Whether some experts or layers stay in host memory, beside the GPU."""
    quantisations: list[Quantisation] = []
    """Of a listed model: those that would fit."""


class PassedOver(BaseModel):
    name: str
    reason: str


class Suggestions(BaseModel):
    device: str
    is_gpu: bool
    budget_mib: int
    needs: list[Capability]
    list_date: date
    models: list[Suggestion]
    """Those that are here, and then the listed ones. Each group has the smallest first."""
    passed_over: list[PassedOver]
