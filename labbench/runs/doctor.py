"""Check what a night's work depends on, before the night."""

import shutil
from collections.abc import Callable, Mapping
from functools import partial

from pydantic import BaseModel

from db.facts import Hardware
from hardware import DeviceLock, calibrate, open_device, why_busy
from labbench.base.errors import BadInputError, FaultError, explain
from labbench.base.progress import Progress
from labbench.base.settings import Settings
from labbench.downloads.engine_builds import installed_server
from labbench.downloads.toolchains import open_sandboxes
from labbench.engines.llama_server import LlamaServer
from labbench.engines.needs import Needs
from labbench.lab import Lab, hardware_of
from labbench.models.settings import LocalSettings

_LOW_DISK_BYTES = 1_000_000_000


class Check(BaseModel):
    name: str
    ok: bool
    text: str


class Findings(BaseModel):
    ok: bool
    checks: list[Check]


class Examination(Findings):
    hardware: Hardware | None


def examine(settings: Settings) -> Examination:
    examinations = {"lab": _lab, "disk": _disk, "device": _device, "engine": _engine, "sandbox": _sandbox}
    findings = findings_of({name: partial(examination, settings) for name, examination in examinations.items()})
    has_device = any(check.ok for check in findings.checks if check.name == "device")
    return Examination(**dict(findings), hardware=hardware_of(open_device(settings.device)) if has_device else None)


def findings_of(examinations: Mapping[str, Callable[[], str]]) -> Findings:
    """Each says what it found, or raises an error that labbench can explain."""
    checks = [_check(name, examination) for name, examination in examinations.items()]
    return Findings(ok=all(check.ok for check in checks), checks=checks)


def _check(name: str, examination: Callable[[], str]) -> Check:
    try:
        return Check(name=name, ok=True, text=examination())
    except Exception as error:
        if (explained := explain(error)) is None:
            raise
        return Check(name=name, ok=False, text=explained[0])


def _lab(settings: Settings) -> str:
    lab = Lab(settings)
    return f"machine {lab.machine_name}, home {settings.home}, database {lab.db.name}"


def _disk(settings: Settings) -> str:
    settings.cache.mkdir(parents=True, exist_ok=True)
    free = {folder: shutil.disk_usage(folder).free for folder in (settings.home, settings.cache)}
    text = "; ".join(f"{size / 1e9:,.1f} GB free for {folder}" for folder, size in free.items())
    if min(free.values()) < _LOW_DISK_BYTES:
        raise FaultError(f"{text}. Free some space.")
    return text


def _device(settings: Settings) -> str:
    device = open_device(settings.device)
    name = device.name if device.is_gpu else f"{device.name} (no GPU in use: host memory is measured)"
    with DeviceLock(settings.lock_dir, device.id) as lock:
        if not lock.try_acquire():
            return f"{name}; a labbench job has it now"
        if busy := why_busy(device, settings.idle_mib):
            raise FaultError(f"Jobs would wait, because {busy}.")
        calibration = calibrate(device, settings.memory_limit)
    return f"{name}; {calibration.free_mib:,.0f} MiB free, budget {calibration.budget_mib:,} MiB"


def _engine(settings: Settings) -> str:
    device = open_device(settings.device)
    executable = installed_server(settings, device)
    if executable is None:
        how = "compiles it for this processor, in some minutes"
        if device.is_gpu:
            how = "installs it from conda-forge, or compiles it if the package is too old"
        return f"llama-server is not here yet; the first run {how}"
    server = LlamaServer(executable, device)
    if lack := server.shortcoming(Needs.of("any model", LocalSettings(weights="starter"))):
        if executable == settings.llama_server:
            raise BadInputError(lack)
        return f"{lack} The first run installs another."
    return f"{executable}, build {server.build}"


def _sandbox(settings: Settings) -> str:
    return f"starts, and runs {open_sandboxes(settings, Progress()).versions(['python'])['python']}"
