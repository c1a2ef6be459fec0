"""The list of what may be published. A field that this package does not name, at any depth, does not leave the lab.

Each model drops the keys that it does not know, and none inherits from one of the lab's own. So adding a field to a
report never publishes it.
"""

from typing import Literal

from pydantic import BaseModel

from labbench.sharing.provenance import Provenance
from labbench.sharing.publication.public.follow_ups import Diagnostic, Probe, SetAside
from labbench.sharing.publication.public.official import Official, OfficialRun, Result

__all__ = [
    "Amendment",
    "Diagnostic",
    "Family",
    "Hardware",
    "Machine",
    "Official",
    "OfficialRun",
    "Probe",
    "Publication",
    "Result",
    "SetAside",
]


class Family(BaseModel):
    name: str
    kind: str
    description: str
    cases: int
    repetitions: int
    score: Literal["cases", "fields", "points", "mean"]
    threshold: float
    delegate_at: float
    max_output_tokens: int
    needs: list[str]
    measures_agreement: bool = False
    """Whether the key is another model's answers. Its name, which may be a fine-tuning's, stays in the lab."""


class Amendment(BaseModel):
    amendment: int
    key_hash: str
    """Salted with a secret of the lab, so that trying keys against it tells nothing."""
    judge_versions: dict[str, str]


class Hardware(BaseModel, frozen=True):
    device: str
    device_kind: Literal["gpu", "cpu"]
    device_memory_mib: int
    memory_limit_mib: int | None
    processor: str
    cores: int | None
    threads: int | None
    host_memory_mib: int
    driver: str | None
    system: str | None


class Machine(BaseModel, frozen=True):
    machine: str
    hardware: Hardware


class Publication(BaseModel):
    """The document of a sealed folder. The seal adds `files`, `signed` and `artifact_sha256`."""

    format: Literal["labbench-publication-1"] = "labbench-publication-1"
    edition: str
    edition_hash: str
    amendment: int
    amendments: list[Amendment]
    """From number 0, the answer key with which the edition was frozen."""
    protocol_sha256: str
    families: list[Family]
    machines: list[Machine]
    electricity_price: float | None
    currency: str | None
    official: Official
    diagnostics: list[Diagnostic]
    probes: list[Probe]
    set_aside: list[SetAside]
    provenance: Provenance | None
