"""Take the device, and make a local model ready to start on it."""

from collections.abc import Iterator
from contextlib import contextmanager

from hardware import Device, DeviceLock, calibrate, why_busy
from labbench.engines.embedded import Embedded
from labbench.engines.install import find_program
from labbench.engines.llama_server import LlamaServer
from labbench.engines.local import Rig
from labbench.engines.program import LocalModel, Program
from labbench.lab import Lab
from labbench.models.identity import fetch
from labbench.models.settings import FILE_KEYS, LocalSettings
from labbench.progress import Progress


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


def rig_up(
    lab: Lab, model: LocalModel, device: Device, limit_mib: int | None, lock: DeviceLock, progress: Progress
) -> Rig:
    program = _program(lab, model, device, progress)
    progress.wait_while(lambda: why_busy(device, lab.settings.idle_mib), lab.settings.device_wait_seconds)
    calibration = calibrate(device, limit_mib)
    progress.budget_mib = calibration.budget_mib
    return Rig(model, program, calibration, lock, lab.settings, progress)


def _program(lab: Lab, model: LocalModel, device: Device, progress: Progress) -> Program:
    if model.settings.engine == "llama-cpp-python":
        return Embedded(device)
    return LlamaServer(find_program("llama-server", lab.settings, progress), device)
