"""llama-cpp-python as an engine: its build, and the command that starts our server around it."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path

from hardware import Device
from labbench.base.errors import BadInputError
from labbench.engines.program import LocalModel, output_of

_SERVER = (sys.executable, "-P", str(Path(__file__).with_name("embedded_server.py")))
_CANNOT_DO = {"draft", "ngram", "projector", "cpu_expert_layers", "reasoning_budget"}


class Embedded:
    can_save_state = False

    def __init__(self, device: Device) -> None:
        if find_spec("llama_cpp") is None:
            raise BadInputError(
                'engine = "llama-cpp-python" needs the extra [embedded], which compiles for many minutes. '
                "Install labbench with it, or remove the setting."
            )
        self._device = device
        described = json.loads(next(line for line in output_of([*_SERVER, "--describe"], device).split("\n") if line))
        self.build: str = described["version"]
        if device.is_gpu and not described["gpu"]:
            raise BadInputError(
                f"This llama-cpp-python was built without CUDA, so it cannot use the {device.name}. "
                'Install it again with CMAKE_ARGS="-DGGML_CUDA=on", or set LABBENCH_DEVICE=cpu.'
            )

    def command(self, model: LocalModel, context_tokens: int) -> list[str]:
        settings = model.settings
        if refused := sorted(settings.model_fields_set & _CANNOT_DO):
            raise BadInputError(
                f"{model.name} states {', '.join(refused)}, which the engine llama-cpp-python cannot do. "
                'Remove it, or use engine = "llama-server".'
            )
        if model.slots > 1:
            raise BadInputError('The engine llama-cpp-python serves one user at a time. Use engine = "llama-server".')
        arguments = {
            "model_path": str(model.weights.path),
            "n_ctx": context_tokens,
            "n_gpu_layers": (-1 if settings.gpu_layers is None else settings.gpu_layers) if self._device.is_gpu else 0,
            "n_batch": settings.batch_tokens,
            "n_ubatch": settings.micro_batch_tokens,
            "n_threads": settings.threads,
            "n_threads_batch": settings.threads,
            "use_mmap": not self._device.uses_host_memory,
            "flash_attn": settings.flash_attention,
        }
        template = ["--template-file", str(model.template_file)] if model.template_file else []
        return [*_SERVER, "--llama", json.dumps(arguments), "--cache-type", settings.kv_cache_type, *template]
