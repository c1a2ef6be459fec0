"""A local model ready to start, and the engine program that will start it."""

import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from hardware import Device
from labbench.engines.dialects import Dialect
from labbench.engines.install import engine_environment
from labbench.engines.templates import can_reason
from labbench.errors import FaultError
from labbench.models.files import Weights
from labbench.models.settings import LocalSettings


@dataclass(frozen=True, slots=True)
class LocalModel:
    name: str
    settings: LocalSettings
    files: Mapping[str, Weights]
    """By setting: `weights`, and perhaps `projector` and `draft`."""

    @property
    def weights(self) -> Weights:
        return self.files["weights"]

    @property
    def dialect(self) -> Dialect:
        budget = self.settings.reasoning_tokens(can_reason=can_reason(self.weights.header.chat_template))
        return Dialect("llama.cpp", self.name, self.settings, budget)


class Program(Protocol):
    """Once started, every program answers on the routes of llama-server."""

    build: str

    def command(self, model: LocalModel, context_tokens: int) -> list[str]:
        """Without the port. Raises BadInputError for a setting that this program cannot honour."""


def environment_for(device: Device) -> dict[str, str]:
    # By UUID, since CUDA and NVML number the cards differently.
    return engine_environment() | {"CUDA_VISIBLE_DEVICES": device.id if device.is_gpu else ""}


def output_of(command: Sequence[str], device: Device) -> str:
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=120, env=environment_for(device)
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise FaultError(f"Cannot run {command[0]}: {error}") from None
    if done.returncode:
        raise FaultError(f"{command[0]} {command[-1]} failed with status {done.returncode}:\n{done.stderr[-600:]}")
    return done.stdout + done.stderr
