"""A local model ready to start, and the engine program that will start it."""

import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from hardware import Device
from labbench.base.errors import FaultError
from labbench.downloads.engine_builds import engine_environment
from labbench.engines.dialects import BUDGET_MESSAGE, Dialect
from labbench.models.settings import LocalSettings
from labbench.models.weights import Weights

GPU_NAME = "CUDA0"
"""An engine is shown one card, so this is always its name for it."""


@dataclass(frozen=True, slots=True)
class LocalModel:
    name: str
    settings: LocalSettings
    files: Mapping[str, Weights]
    """By setting: `weights`, and perhaps `projector` and `draft`."""
    budget_message: str | None = BUDGET_MESSAGE
    template_date: str | None = None
    template_file: Path | None = None
    """Takes the place of the weights' own template, to pin its date."""
    slots: int = 1
    """How many requests it works on at once. Each has a whole context."""

    @property
    def weights(self) -> Weights:
        return self.files["weights"]

    @property
    def dialect(self) -> Dialect:
        """Until the model has been asked whether it reasons."""
        budget = self.settings.reasoning_tokens(does_reason=False)
        return Dialect("llama.cpp", self.name, self.settings, budget, self.budget_message, self.template_date)


class Program(Protocol):
    """Once started, every program answers on the routes of llama-server."""

    build: str
    can_save_state: bool

    def command(self, model: LocalModel, context_tokens: int) -> list[str]:
        """Without the port. Raises BadInputError for a setting that this program cannot honour."""


def environment_for(device: Device) -> dict[str, str]:
    # By UUID, since CUDA and NVML number the cards differently. Through Vulkan, a build would see them all again.
    visible = {"CUDA_VISIBLE_DEVICES": device.id if device.is_gpu else "", "GGML_VK_VISIBLE_DEVICES": ""}
    return engine_environment() | visible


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
