"""The two kinds of device: an NVIDIA GPU, read through NVML, and host memory."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, Protocol

import psutil

from hardware.processor import processor_name

MIB = 1024 * 1024

# Idle clocks and the software power cap are how a healthy card runs under load, so they are not listed.
_THROTTLE_REASONS = {0x8: "hardware slowdown", 0x20: "thermal", 0x40: "thermal", 0x80: "power brake"}


class HardwareError(Exception):
    pass


class UnknownDeviceError(HardwareError):
    pass


class Device(Protocol):
    id: str
    name: str
    is_gpu: bool
    uses_host_memory: bool

    def total_mib(self) -> float: ...

    def free_mib(self) -> float: ...

    def engine_mib(self, pids: Collection[int], idle_free_mib: float) -> float:
        """What the engine with these process ids holds."""

    def used_mib(self) -> float:
        """What programs hold, without what the driver keeps for itself."""

    def processes(self) -> dict[int, float | None]:
        """The programs computing on the device, with their MiB where the driver tells."""

    def energy_joules(self) -> float | None: ...

    def throttling(self) -> set[str]: ...

    def driver(self) -> str | None: ...

    def cuda_architecture(self) -> int | None:
        """The compute capability, such as 86."""


class Host:
    id = "cpu"
    is_gpu = False
    uses_host_memory = True

    def __init__(self) -> None:
        self.name = processor_name()

    def total_mib(self) -> float:
        return min(psutil.virtual_memory().total, _cgroup_bytes("memory.max") or float("inf")) / MIB

    def free_mib(self) -> float:
        available = psutil.virtual_memory().available
        if limit := _cgroup_bytes("memory.max"):
            # Inside a container, the kernel's figure is the whole host's.
            anonymous = re.search(r"^anon (\d+)", _read(Path("/sys/fs/cgroup/memory.stat")), re.MULTILINE)
            available = min(available, limit - int(anonymous[1] if anonymous else 0))
        return available / MIB

    def used_mib(self) -> float:
        return self.total_mib() - self.free_mib()

    def engine_mib(self, pids: Collection[int], idle_free_mib: float) -> float:
        # The kernel keeps the peak itself, so nothing is missed between samples.
        peaks = (re.search(r"VmHWM:\s*(\d+)", _read(Path(f"/proc/{pid}/status"))) for pid in pids)
        return sum(int(peak[1]) for peak in peaks if peak) / 1024

    def processes(self) -> dict[int, float | None]:
        return {}

    def energy_joules(self) -> float | None:
        return None

    def throttling(self) -> set[str]:
        return set()

    def driver(self) -> str | None:
        return None

    def cuda_architecture(self) -> int | None:
        return None


class Gpu:
    is_gpu = True

    def __init__(self, nvml: Any, index: int) -> None:
        self._nvml = nvml
        self._handle = self._ask(nvml.nvmlDeviceGetHandleByIndex, index)
        self.id = str(self._ask(nvml.nvmlDeviceGetUUID, self._handle))
        self.name = str(self._ask(nvml.nvmlDeviceGetName, self._handle) or "NVIDIA GPU")
        # A GPU with unified memory has no figures of its own.
        self.uses_host_memory = self._memory() is None
        self._host = Host()

    def total_mib(self) -> float:
        return self._host.total_mib() if self.uses_host_memory else float(self._memory().total / MIB)

    def free_mib(self) -> float:
        return self._host.free_mib() if self.uses_host_memory else float(self._memory().free / MIB)

    def used_mib(self) -> float:
        return self._host.used_mib() if self.uses_host_memory else float(self._memory().used / MIB)

    def engine_mib(self, pids: Collection[int], idle_free_mib: float) -> float:
        # Figures per process are missing or wrong under WSL and in containers; the device's own never are.
        resident = self._host.engine_mib(pids, idle_free_mib) if self.uses_host_memory else 0.0
        return max(resident, idle_free_mib - self.free_mib())

    def processes(self) -> dict[int, float | None]:
        found = self._ask(self._nvml.nvmlDeviceGetComputeRunningProcesses, self._handle) or []
        return {each.pid: each.usedGpuMemory and each.usedGpuMemory / MIB for each in found}

    def energy_joules(self) -> float | None:
        millijoules = self._ask(self._nvml.nvmlDeviceGetTotalEnergyConsumption, self._handle)
        return None if millijoules is None else millijoules / 1000

    def throttling(self) -> set[str]:
        bits = self._ask(self._nvml.nvmlDeviceGetCurrentClocksEventReasons, self._handle)
        if bits is None:
            bits = self._ask(self._nvml.nvmlDeviceGetCurrentClocksThrottleReasons, self._handle) or 0
        return {reason for bit, reason in _THROTTLE_REASONS.items() if bits & bit}

    def driver(self) -> str | None:
        version = self._ask(self._nvml.nvmlSystemGetDriverVersion)
        return None if version is None else str(version)

    def cuda_architecture(self) -> int | None:
        capability = self._ask(self._nvml.nvmlDeviceGetCudaComputeCapability, self._handle)
        if capability is None:
            raise HardwareError(f"The driver does not tell the compute capability of the {self.name}. Update it.")
        return int(capability[0] * 10 + capability[1])

    def _memory(self) -> Any:
        read = self._nvml.nvmlDeviceGetMemoryInfo
        return self._ask(read, self._handle, self._nvml.nvmlMemory_v2) or self._ask(read, self._handle)

    def _ask(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The driver's answer, or None if this card or driver does not offer it."""
        try:
            return function(*arguments)
        except (self._nvml.NVMLError_NotSupported, self._nvml.NVMLError_FunctionNotFound):
            return None
        except self._nvml.NVMLError as error:
            raise HardwareError(f"The NVIDIA driver failed in {function.__name__}: {error}. Run nvidia-smi.") from error


def open_device(choice: str) -> Device:
    """`auto` (the first GPU, else the host), `cpu`, a GPU's index or its UUID."""
    if choice == "cpu":
        return Host()
    gpus = _gpus()
    if choice == "auto":
        return gpus[0] if gpus else Host()
    for index, gpu in enumerate(gpus):
        if choice in (str(index), gpu.id):
            return gpu
    known = ", ".join(["cpu", *(f"{index} ({gpu.name}, {gpu.id})" for index, gpu in enumerate(gpus))])
    raise UnknownDeviceError(f"There is no device {choice!r}. Set LABBENCH_DEVICE to one of: {known}.")


def _gpus() -> list[Gpu]:
    import pynvml

    try:
        pynvml.nvmlInit()
        count = pynvml.nvmlDeviceGetCount()
    except pynvml.NVMLError_LibraryNotFound:
        return []
    except pynvml.NVMLError as error:
        # Falling back to the processor would spend the night on numbers that nobody asked for.
        raise HardwareError(
            f"The NVIDIA driver is installed but does not answer: {error}. After a driver update, reboot. "
            "To measure without the GPU, set LABBENCH_DEVICE=cpu."
        ) from error
    return [Gpu(pynvml, index) for index in range(count)]


def _cgroup_bytes(name: str) -> int | None:
    text = _read(Path("/sys/fs/cgroup") / name).strip()
    return int(text) if text.isdigit() else None


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
