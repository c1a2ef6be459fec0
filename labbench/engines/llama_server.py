"""llama.cpp's own server: its build, its command line, and what it lacks."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from hardware import MIB, Device, Host
from labbench.base.errors import BadInputError
from labbench.downloads.engine_builds import compiler_of, holds_miscompiled_kernels, is_miscompiled, package_of
from labbench.engines.needs import Needs
from labbench.engines.program import GPU_NAME, LocalModel, output_of, run_briefly
from labbench.models.gguf_header import header_naming
from labbench.models.settings import LocalSettings
from labbench.models.weights import part_names

_MOST_OF_HOST_MEMORY = 0.75  # larger weights stay mapped, so that the kernel can page them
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


def build_of(executable: Path, device: Device, earlier: str = "") -> str:
    """Name the build. `earlier` is the name in a stored run, and stays if it means this build."""
    found = re.search(r"version: (.+)", output_of([str(executable), "--version"], device))
    version = found[1].strip() if found else "unknown"
    if "unknown" in version:
        version += f" {hashlib.sha256(executable.read_bytes()).hexdigest()[:12]}"
    if package := package_of(executable):
        # The number that a package prints counts the commits of its recipe, not those of llama.cpp.
        return version if earlier.endswith(version) else f"{package.version} (conda {package.build})"
    cuda = compiler_of(executable)
    return f"{version}, CUDA {cuda}" if cuda else version


class LlamaServer:
    def __init__(self, executable: Path, device: Device, earlier_build: str = "") -> None:
        self._executable = str(executable)
        self._device = device
        self._flags = set(re.findall(r"--[\w-]+", output_of([self._executable, "--help"], device)))
        self.build = build_of(executable, device, earlier_build)
        self.can_save_state = "--slot-save-path" in self._flags

    def shortcoming(self, needs: Needs) -> str | None:
        """Say why it cannot run the model. It is asked itself, since version numbers tell too little."""
        subject, device = f"{self._executable} (build {self.build})", self._device
        if device.is_gpu and not re.search(r"CUDA\d+:", output_of([self._executable, "--list-devices"], device)):
            return (
                f"{subject} cannot use the {device.name}: it is a build without CUDA, or the driver is too old for "
                "it. LABBENCH_DEVICE=cpu would measure the processor instead."
            )
        executable = Path(self._executable)
        if device.is_gpu and (is_miscompiled(executable) or holds_miscompiled_kernels(executable)):
            return f"{subject} was built with CUDA 13.2, which miscompiles the IQ quantisations."
        options = self._options(needs.settings, needs.drafting)
        file_flags = {"--mmproj": needs.settings.projector, "--model-draft": needs.settings.draft}
        if lack := self._lacking_flags(options | file_flags, needs.model_name):
            return lack
        # Arguments are read in order, so a value that it refuses keeps it from printing its version.
        rehearsal = run_briefly([*self._words(options, needs.settings), "--version"], device)
        if rehearsal.returncode:
            refusal = re.search(r"error\b.*", rehearsal.stderr)
            said = refusal[0][:240] if refusal else f"exit status {rehearsal.returncode}"
            return f"{subject} is too old for the settings of {needs.model_name}: {said}."
        for architecture in needs.architectures:
            if not self._knows(architecture):
                return f"{subject} does not know the architecture {architecture!r}, which {needs.model_name} needs."
        return None

    def command(self, model: LocalModel, context_tokens: int) -> list[str]:
        files = {key: file.path for key, file in model.files.items()}
        options: dict[str, object] = {
            "--model": files["weights"],
            "--ctx-size": context_tokens * model.slots,
            "--parallel": model.slots,
            **self._options(model.settings, model.drafting),
            "--mmproj": files.get("projector"),
            # Only the newest builds shrink an image that is too large by themselves. The others abort.
            "--image-max-tokens": model.settings.tokens_at_once if model.shrinks_images else None,
            "--model-draft": None if model.drafts_for_itself else files.get("draft"),
            "--chat-template-file": model.template_file,
        }
        if lack := self._lacking_flags(options, model.name):
            raise BadInputError(f"{lack} Use a newer build.")
        words = self._words(options, model.settings)
        if model.budget_message and "--reasoning-budget-message" in self._flags:
            words += ["--reasoning-budget-message", model.budget_message]
        if self._avoids_mapping(model):
            words += ["--load-mode", "none"] if "--load-mode" in self._flags else self._flags & {"--no-mmap"}
        return words

    def _options(self, settings: LocalSettings, drafting: str | None) -> dict[str, object]:
        """Give the options that follow from the settings alone. None leaves one out."""
        is_gpu = self._device.is_gpu
        options: dict[str, object] = {
            "--gpu-layers": ("all" if settings.gpu_layers is None else settings.gpu_layers) if is_gpu else 0,
            "--device": GPU_NAME if is_gpu else "none",
            "--flash-attn": "on" if settings.flash_attention else "off",
            "--cache-type-k": settings.kv_cache_type,
            "--cache-type-v": settings.kv_cache_type,
            "--batch-size": settings.batch_tokens,
            "--ubatch-size": settings.micro_batch_tokens,
            "--threads": settings.threads,
            "--n-cpu-moe": settings.cpu_expert_layers or None,
            "--reasoning": None if settings.reasoning == "auto" else settings.reasoning,
            "--reasoning-budget": settings.reasoning_tokens(does_reason=False) or None,
        }
        if drafting:
            options |= {
                "--gpu-layers-draft": "all" if is_gpu else 0,
                "--spec-type": drafting,
                "--spec-draft-n-max": settings.draft_tokens,
                "--spec-draft-p-min": settings.draft_min_probability,
            }
        elif settings.ngram:
            options["--spec-type"] = f"ngram-{settings.ngram}"
        return options

    def _words(self, options: Mapping[str, object], settings: LocalSettings) -> list[str]:
        # A build that lacks one of these can still be measured.
        optional = [*_GUARDS]
        if not options["--reasoning-budget"]:
            optional.append(("--reasoning-budget", str(settings.reasoning_tokens(does_reason=True))))
        if settings.projector and not self._device.is_gpu:
            optional.append(("--no-mmproj-offload",))
        if settings.draft:
            optional.append(("--device-draft", str(options["--device"])))
        given = [(flag, str(value)) for flag, value in options.items() if value is not None]
        given_too = [guard for guard in optional if guard[0] in self._flags]
        return [self._executable, *(word for words in (*given, *given_too) for word in words)]

    def _lacking_flags(self, options: Mapping[str, object], model_name: str) -> str | None:
        lacking = sorted(flag for flag, value in options.items() if value is not None and flag not in self._flags)
        if not lacking:
            return None
        return f"{self._executable} (build {self.build}) has no {', '.join(lacking)}, which {model_name} needs."

    def _avoids_mapping(self, model: LocalModel) -> bool:
        if self._device.uses_host_memory:
            # Weights are rearranged for the vector instructions. A mapped file would count beside its copy.
            return True
        if not model.settings.cpu_expert_layers:
            return False
        # Experts go to the card for each batch of a prompt, which is much slower from a mapped file.
        path = model.weights.path
        size = sum(path.with_name(part).stat().st_size for part in part_names(path.name))
        return size / MIB < _MOST_OF_HOST_MEMORY * Host().total_mib()

    def _knows(self, architecture: str) -> bool:
        """No build can load a file that has only that name, but each says why."""
        with TemporaryDirectory() as scratch:
            (file := Path(scratch) / "empty.gguf").write_bytes(header_naming(architecture))
            options = ["--model", str(file), "--device", "none", "--host", "127.0.0.1", "--port", "0"]
            done = run_briefly([self._executable, *options], self._device)
        return "unknown model architecture" not in done.stdout + done.stderr
