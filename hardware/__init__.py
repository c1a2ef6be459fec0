"""Devices and their memory: calibration, sampling, the context search and the device lock."""

from hardware.calibration import HEADROOM_MIB, STEADY_MIB, Calibration, calibrate, why_busy
from hardware.contention import Contention, heavy_work
from hardware.description import hardware_sheet
from hardware.devices import MIB, Device, HardwareError, Host, UnknownDeviceError, open_device
from hardware.growth import Reading, bound_when_full, fill_depths
from hardware.largest_context import STEP_TOKENS, Load, find_context
from hardware.lock import DeviceLock
from hardware.processor import leaves_vectors_unused, processor_features
from hardware.sampler import Sampler, Usage

__all__ = [
    "HEADROOM_MIB",
    "MIB",
    "STEADY_MIB",
    "STEP_TOKENS",
    "Calibration",
    "Contention",
    "Device",
    "DeviceLock",
    "HardwareError",
    "Host",
    "Load",
    "Reading",
    "Sampler",
    "UnknownDeviceError",
    "Usage",
    "bound_when_full",
    "calibrate",
    "fill_depths",
    "find_context",
    "hardware_sheet",
    "heavy_work",
    "leaves_vectors_unused",
    "open_device",
    "processor_features",
    "why_busy",
]
