"""Devices and their memory: calibration, sampling, the context search and the device lock."""

from hardware.calibration import Calibration, calibrate, why_busy
from hardware.devices import MIB, Device, HardwareError, UnknownDeviceError, open_device
from hardware.lock import DeviceLock
from hardware.sampler import Sampler, Usage
from hardware.search import STEP_TOKENS, Load, find_context
from hardware.sheet import hardware_sheet, processor_of

__all__ = [
    "MIB",
    "STEP_TOKENS",
    "Calibration",
    "Device",
    "DeviceLock",
    "HardwareError",
    "Load",
    "Sampler",
    "UnknownDeviceError",
    "Usage",
    "calibrate",
    "find_context",
    "hardware_sheet",
    "open_device",
    "processor_of",
    "why_busy",
]
