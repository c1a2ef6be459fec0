"""llama.cpp's own server: its build, and its command line."""

import hashlib
import re
from pathlib import Path

from hardware import Device
from labbench.base.errors import BadInputError
from labbench.engines.program import GPU_NAME, LocalModel, output_of

# Each switches off a default that would bend a measurement. A build without the flag lacks that default too.
_GUARDS: tuple[tuple[str, ...], ...] = (
    ("--fit", "off"),  # or it shrinks what does not fit, and an oversized load passes
    ("--cache-ram", "0"),  # old prompts would pile up in host memory
    # Hybrid and sliding-window models reuse a prefix only from a checkpoint. A turn makes two, and the default is 32.
    ("--ctx-checkpoints", "4"),
    ("--no-cache-prompt",),
    ("--no-context-shift",),
    ("--no-mmproj-auto",),
    ("--offline",),
    ("--no-webui",),
    ("--log-verbosity", "4"),  # the offloaded layers are logged from this level on
)


def build_of(executable: Path, device: Device) -> str:
    version = re.search(r"version: (.+)", output_of([str(executable), "--version"], device))
    build = version[1].strip() if version else "unknown"
    return f"{build} {hashlib.sha256(executable.read_bytes()).hexdigest()[:12]}" if "unknown" in build else build


class LlamaServer:
    def __init__(self, executable: Path, device: Device) -> None:
        self._executable = str(executable)
        self._device = device
        self._flags = set(re.findall(r"--[\w-]+", output_of([self._executable, "--help"], device)))
        self.build = build_of(executable, device)
        self.can_save_state = "--slot-save-path" in self._flags
        if device.is_gpu and not re.search(r"CUDA\d+:", output_of([self._executable, "--list-devices"], device)):
            raise BadInputError(
                f"{executable} cannot use the {device.name}: it is a build without CUDA, or the driver is too old for "
                "it. Put a CUDA build on PATH, or take this one off it, and labbench installs one. "
                "To measure on the processor instead, set LABBENCH_DEVICE=cpu."
            )

    def command(self, model: LocalModel, context_tokens: int) -> list[str]:
        settings = model.settings
        layers = ("all" if settings.gpu_layers is None else settings.gpu_layers) if self._device.is_gpu else 0
        device = GPU_NAME if self._device.is_gpu else "none"
        wanted = {
            "--model": model.weights.path,
            "--ctx-size": context_tokens * model.slots,
            "--parallel": model.slots,
            "--gpu-layers": layers,
            "--device": device,
            "--flash-attn": "on" if settings.flash_attention else "off",
            "--cache-type-k": settings.kv_cache_type,
            "--cache-type-v": settings.kv_cache_type,
            "--batch-size": settings.batch_tokens,
            "--ubatch-size": settings.micro_batch_tokens,
            "--threads": settings.threads,
            "--n-cpu-moe": settings.cpu_expert_layers or None,
            "--mmproj": model.files["projector"].path if settings.projector else None,
            "--reasoning": None if settings.reasoning == "auto" else settings.reasoning,
            "--reasoning-budget": model.dialect.reasoning_budget or None,
            "--chat-template-file": model.template_file,
        }
        # A build that lacks one of these can still be measured.
        optional = [*_GUARDS]
        if not wanted["--reasoning-budget"]:
            optional.append(("--reasoning-budget", str(settings.reasoning_tokens(does_reason=True))))
        if model.budget_message:
            optional.append(("--reasoning-budget-message", model.budget_message))
        if self._device.uses_host_memory:
            # Weights are rearranged for the vector instructions. A mapped file would count beside its copy.
            optional.append(("--load-mode", "none") if "--load-mode" in self._flags else ("--no-mmap",))
        if settings.projector and not self._device.is_gpu:
            optional.append(("--no-mmproj-offload",))
        if settings.draft:
            optional.append(("--device-draft", device))
            wanted |= {
                "--model-draft": model.files["draft"].path,
                "--gpu-layers-draft": "all" if self._device.is_gpu else 0,
                "--spec-type": "draft-simple",
                "--spec-draft-n-max": settings.draft_tokens,
                "--spec-draft-p-min": settings.draft_min_probability,
            }
        elif settings.ngram:
            wanted["--spec-type"] = f"ngram-{settings.ngram}"
        given = {flag: str(value) for flag, value in wanted.items() if value is not None}
        if lacking := sorted(given.keys() - self._flags):
            raise BadInputError(
                f"{self._executable} (build {self.build}) has no {', '.join(lacking)}, which {model.name} needs. "
                "Use a newer build: take this one off PATH, and labbench installs one."
            )
        guards = [word for guard in optional if guard[0] in self._flags for word in guard]
        return [self._executable, *(word for pair in given.items() for word in pair), *guards]
