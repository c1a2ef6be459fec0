"""The hardware sheet: what a reader needs to know of the machine behind a result, and nothing that identifies it."""

import platform
from typing import Any

import psutil

from hardware.devices import MIB, Device
from hardware.processor import processor_name


def hardware_sheet(device: Device) -> dict[str, Any]:
    return {
        "device": device.name,
        "device_kind": "gpu" if device.is_gpu else "cpu",
        "device_memory_mib": round(device.total_mib()),
        "driver": device.driver(),
        "processor": processor_name(),
        "cores": psutil.cpu_count(logical=False),
        "threads": psutil.cpu_count(),
        "host_memory_mib": round(psutil.virtual_memory().total / MIB),
        "system": f"{platform.system()} {platform.release().partition('-')[0]} {platform.machine()}",
    }
