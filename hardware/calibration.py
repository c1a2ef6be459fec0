"""The memory budget: what is free on the idle device, less a headroom."""

import math
import time
from dataclasses import dataclass, replace

from hardware.devices import MIB, Device

HEADROOM_MIB = 100_000_000 / MIB
STEADY_MIB = 8

_RELEASED_WITHIN_MIB = 64
_BYSTANDER_MIB = 512  # a browser or a remote desktop also counts as a compute process
_DESKTOP_SHARE = 0.25


@dataclass(frozen=True, slots=True)
class Calibration:
    device: Device
    free_mib: float
    limit_mib: int | None
    bystanders: frozenset[int]
    """Small programs that were on the device already. Their memory is outside the budget."""
    used_mib: float = 0
    """What other programs held, and so the most that they can give back."""
    lowest_free_mib: float = math.inf
    """In the job's earlier calibrations. A program that gave memory back may take it again."""

    @property
    def budget_mib(self) -> int:
        free = min(self.free_mib, self.lowest_free_mib)
        return min(math.floor(free - HEADROOM_MIB), self.limit_mib or math.ceil(free))

    @property
    def ceiling_mib(self) -> float:
        """The budget with its headroom spent."""
        return min(self.free_mib, self.limit_mib or self.free_mib)

    def repeated(self) -> "Calibration":
        lowest = min(self.free_mib, self.lowest_free_mib)
        return replace(calibrate(self.device, self.limit_mib), lowest_free_mib=lowest)

    def is_released(self) -> bool:
        """Whether memory is back at the reference level. The host's is, as soon as the engine has been reaped."""
        return not self.device.is_gpu or self.device.free_mib() >= self.free_mib - _RELEASED_WITHIN_MIB


def calibrate(device: Device, limit_mib: int | None) -> Calibration:
    free = device.free_mib()
    # The driver hands back a finished program's memory over a moment.
    for _ in range(50 if device.is_gpu else 0):
        time.sleep(0.1)
        previous, free = free, device.free_mib()
        if abs(free - previous) <= STEADY_MIB:
            break
    return Calibration(device, free, limit_mib, frozenset(device.processes()), device.used_mib())


def why_busy(device: Device, idle_mib: int | None) -> str | None:
    """Why calibrating now would understate the device, or None. `idle_mib` is the operator's word on what is idle."""
    if not device.is_gpu:
        return None
    total, processes = device.total_mib(), device.processes()
    used = total - device.free_mib()
    if idle_mib is not None:
        busy = used > idle_mib
    else:
        busy = sum(mib or 0 for mib in processes.values()) > _BYSTANDER_MIB or (
            used > total * _DESKTOP_SHARE and not device.uses_host_memory
        )
    if not busy:
        return None
    holders = f" (process {', '.join(map(str, sorted(processes)))})" if processes else ""
    return (
        f"other programs{holders} hold {used:,.0f} MiB of the {device.name}. "
        f"Stop them, or set LABBENCH_IDLE_MIB={math.ceil(used) + _RELEASED_WITHIN_MIB} if that is its idle state"
    )
