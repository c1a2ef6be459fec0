"""A local model ready to start, and the engine program that will start it."""

import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol, Self

from hardware import Device
from labbench.base.errors import FaultError
from labbench.downloads.engine_builds import engine_environment
from labbench.engines.dialects import BUDGET_MESSAGE, Dialect
from labbench.models.gguf_header import MTP
from labbench.models.settings import LocalSettings
from labbench.models.weights import Weights

GPU_NAME = "CUDA0"
"""An engine is shown one card, so this is always its name for it."""
SIMPLE_DRAFT = "draft-simple"

# llama.cpp's own for a head, which guesses well only a few tokens ahead. A hybrid model keeps a state for each.
_HEAD_DEFAULTS = {"draft_tokens": 3, "draft_min_probability": 0.0}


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
    def drafts_for_itself(self) -> bool:
        """Whether the draft is the head inside its own weights."""
        draft = self.files.get("draft")
        return draft is not None and draft.sha256 == self.weights.sha256 and draft.header.has_own_head

    @property
    def drafting(self) -> str | None:
        """llama.cpp's name for the way in which its draft works."""
        if "draft" not in self.files:
            return None
        return MTP if self.drafts_for_itself else self.files["draft"].header.draft_head or SIMPLE_DRAFT

    @property
    def speculation(self) -> dict[str, Any] | None:
        """As a run records it."""
        if self.drafting is None:
            return {"kind": f"ngram-{self.settings.ngram}"} if self.settings.ngram else None
        kind = "draft model" if self.drafting == SIMPLE_DRAFT else f"{self.drafting.removeprefix('draft-')} head"
        return {"kind": kind, **self.settings.model_dump(include=set(_HEAD_DEFAULTS))}

    @property
    def image_tokens(self) -> int:
        return self.files["projector"].header.image_tokens if "projector" in self.files else 0

    @property
    def shrinks_images(self) -> bool:
        return self.image_tokens > self.settings.tokens_at_once

    def with_defaults_for_its_files(self) -> Self:
        defaults: dict[str, float] = {
            name: max(self.image_tokens, getattr(self.settings, name))
            for name in ("batch_tokens", "micro_batch_tokens")
        }
        if self.drafting not in (None, SIMPLE_DRAFT):
            defaults |= _HEAD_DEFAULTS
        changes = {
            name: value
            for name, value in defaults.items()
            if name not in self.settings.model_fields_set and value != getattr(self.settings, name)
        }
        return replace(self, settings=self.settings.model_copy(update=changes))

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


def run_briefly(command: Sequence[str], device: Device) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=120, env=environment_for(device)
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise FaultError(f"Cannot run {command[0]}: {error}") from None


def output_of(command: Sequence[str], device: Device) -> str:
    done = run_briefly(command, device)
    if done.returncode:
        raise FaultError(f"{command[0]} {command[-1]} failed with status {done.returncode}:\n{done.stderr[-600:]}")
    return done.stdout + done.stderr
