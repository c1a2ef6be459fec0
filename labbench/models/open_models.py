"""Read the dated list of good open models, which is `open_models.toml`."""

import tomllib
from datetime import date
from pathlib import Path

from pydantic import BaseModel

from families import Capability
from hardware import MIB
from labbench.models.estimates import Demand


class OpenModel(BaseModel, extra="forbid", frozen=True):
    name: str
    repository: str
    licence: str
    capabilities: list[Capability]
    quantisations: dict[str, int]
    projector_bytes: int = 0
    context_mib: int
    expert_share: float = 0

    def download_mib(self, quantisation: str) -> float:
        return (self.quantisations[quantisation] + self.projector_bytes) / MIB

    def demand(self, quantisation: str) -> Demand:
        experts_mib = self.quantisations[quantisation] * self.expert_share / MIB
        return Demand(self.download_mib(quantisation) + self.context_mib, experts_mib)


class OpenModels(BaseModel, extra="forbid", frozen=True):
    checked: date
    models: list[OpenModel]


def read_open_models() -> OpenModels:
    return OpenModels.model_validate(tomllib.loads(Path(__file__).with_suffix(".toml").read_text()))
