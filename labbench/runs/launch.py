"""Take the device, and make a local model and its engine ready to start on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from db.runs import Run
from hardware import Device, DeviceLock, calibrate, open_device
from labbench.base.errors import BadInputError, FaultError
from labbench.base.progress import Progress, in_background
from labbench.base.settings import Settings
from labbench.downloads.engine_builds import SERVER, every_installed_server, install_server, own_program
from labbench.engines.embedded import Embedded
from labbench.engines.llama_server import LlamaServer, build_of
from labbench.engines.local import Launcher, wait_until_idle
from labbench.engines.program import LocalModel, Program
from labbench.engines.templates import PINNED_DATE, prints_date, write_pinned
from labbench.lab import Lab
from labbench.models.identity import fetch
from labbench.models.settings import FILE_KEYS, LocalSettings
from labbench.models.sizing import check_before_download


@contextmanager
def hold_device(lab: Lab, device_id: str, progress: Progress) -> Iterator[DeviceLock]:
    with DeviceLock(lab.settings.lock_dir, device_id) as lock:
        progress.wait_while(
            lambda: None if lock.try_acquire() else "another labbench process has the device",
            lab.settings.device_wait_seconds,
        )
        yield lock


def fetch_model(lab: Lab, name: str, settings: LocalSettings, progress: Progress) -> LocalModel:
    references = {key: reference for key in FILE_KEYS if (reference := getattr(settings, key))}
    return LocalModel(name, settings, {key: fetch(lab, reference, progress) for key, reference in references.items()})


def prepare_launch(
    lab: Lab,
    name: str,
    settings: LocalSettings,
    device: Device,
    limit_mib: int | None,
    lock: DeviceLock,
    progress: Progress,
    precedent: Run | None = None,
) -> Launcher:
    """The engine's build and the template's date are, if they can be, those of the precedent."""
    if settings.weights.startswith("hf:"):
        check_before_download(settings, device, limit_mib, progress)
    programs = _Programs(lab.settings, device, precedent)
    with in_background(lambda aside: programs.get(settings, aside), progress):
        model = fetch_model(lab, name, settings, progress)
    wait_until_idle(device, lab.settings, progress)
    calibration = calibrate(device, limit_mib)
    progress.budget_mib = calibration.budget_mib
    model = _with_pinned_date(model, precedent, lab.settings)
    return Launcher(model, lambda launch: programs.get(launch, progress), calibration, lock, lab.settings, progress)


def command_of(lab: Lab, run: Run, settings: LocalSettings, progress: Progress) -> tuple[list[str], str]:
    """Give the command of the run's engine, without its port, and the build that is here now, which may differ."""
    assert run.machine
    assert run.context_tokens
    if settings.engine != "llama-server":
        raise BadInputError(
            f"{run.name} ran on {settings.engine}, which labbench serves itself. Measure it on llama-server."
        )
    settings = settings.model_copy(
        update={"cpu_expert_layers": run.applied.launch and run.applied.launch.cpu_expert_layers}
    )
    model = _with_pinned_date(fetch_model(lab, run.model_name, settings, progress), run, lab.settings)
    if run.applied.reasoning_budget and not run.applied.reasoning_budget_message:
        model = replace(model, budget_message=None)
    program = _Programs(lab.settings, open_device(run.machine.device), run).get(settings, progress)
    return program.command(model, run.context_tokens), program.build


class _Programs:
    def __init__(self, settings: Settings, device: Device, precedent: Run | None) -> None:
        self._settings = settings
        self._device = device
        self._precedent = precedent
        self._by_processor_use: dict[bool, Program] = {}

    def get(self, model: LocalSettings, progress: Progress) -> Program:
        uses_processor = model.uses_processor(has_gpu=self._device.is_gpu)
        if uses_processor not in self._by_processor_use:
            self._by_processor_use[uses_processor] = self._find(model.engine, uses_processor, progress)
        return self._by_processor_use[uses_processor]

    def _find(self, engine: str, uses_processor: bool, progress: Progress) -> Program:
        if engine == "llama-cpp-python":
            return Embedded(self._device)
        executable = (
            own_program(SERVER, self._settings)
            or next(filter(self._made_the_precedent, every_installed_server(self._settings)), None)
            or install_server(self._settings, self._device, progress, uses_processor=uses_processor)
        )
        return LlamaServer(executable, self._device)

    def _made_the_precedent(self, executable: Path) -> bool:
        # An outside agent's version stands before the engine's.
        build = self._precedent and self._precedent.engine_build
        try:
            return bool(build and build.endswith(build_of(executable, self._device)))
        except FaultError:
            return False  # a build for a driver that is gone


def _with_pinned_date(model: LocalModel, precedent: Run | None, settings: Settings) -> LocalModel:
    template = model.weights.header.chat_template
    day = precedent.applied.template_date if precedent else PINNED_DATE
    if not (day and prints_date(template)):
        return model
    file = write_pinned(template, day, model.settings.chat_template_kwargs, settings.cache)
    return replace(model, template_date=day, template_file=file)
