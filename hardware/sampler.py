"""Watch a device while an engine runs on it."""

import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Self

from hardware.calibration import HEADROOM_MIB, Calibration
from hardware.devices import HardwareError

_INTERVAL_SECONDS = 0.025
_LONGEST_INTERVAL_SECONDS = 1
_FASTEST_GROWTH_MIB_PER_SECOND = 20_000
_SLOW_EVERY = 8  # listing processes costs the driver far more than reading memory


@dataclass(frozen=True, slots=True)
class Usage:
    peak_memory_mib: float
    energy_joules: float | None
    throttling: frozenset[str]
    intruded: bool


class Sampler:
    def __init__(
        self, calibration: Calibration, pids: Callable[[], Collection[int]], on_exhausted: Callable[[], None]
    ) -> None:
        """`on_exhausted` must stop an engine that is taking more host memory than exists, before the machine stalls."""
        self._calibration = calibration
        self._device = calibration.device
        # Unified memory is read as the fall in free memory, which never quite reaches all of it.
        self._most_mib = calibration.free_mib - (HEADROOM_MIB if self._device.is_gpu else 0)
        self._pids = pids
        self._on_exhausted = on_exhausted
        self._stop = threading.Event()
        self._guard = threading.Lock()
        self._thread = threading.Thread(target=self._watch, name="sampler", daemon=True)
        self._failure: HardwareError | None = None
        self.memory_mib = 0.0
        self.exhausted = False
        self._peak_mib = 0.0
        self._intruded = False
        self.begin()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join(5)

    def begin(self) -> None:
        """Start a new interval for energy and throttling. The peak and intrusions run from the engine's start."""
        with self._guard:
            self._energy_at_start = self._device.energy_joules()
            self._throttling: set[str] = set()

    def usage(self) -> Usage:
        if self._failure:
            raise self._failure
        self._sample(everything=True)
        energy = self._device.energy_joules()
        spent = None if energy is None or self._energy_at_start is None else energy - self._energy_at_start
        with self._guard:
            return Usage(round(self._peak_mib, 1), spent, frozenset(self._throttling), self._intruded)

    def _watch(self) -> None:
        tick = 0
        while not self._stop.wait(self._interval()):
            tick += 1
            try:
                self._sample(everything=tick % _SLOW_EVERY == 0)
            except HardwareError as error:
                self._failure = error
                return
            if self._device.uses_host_memory and self.memory_mib > self._most_mib:
                self.exhausted = True
                self._on_exhausted()

    def _interval(self) -> float:
        if self._device.is_gpu:
            return _INTERVAL_SECONDS
        # The kernel keeps the peak, and a sample takes a core from the engine. So only look before memory can run out.
        soonest = (self._calibration.free_mib - self.memory_mib) / _FASTEST_GROWTH_MIB_PER_SECOND
        return min(max(soonest, _INTERVAL_SECONDS), _LONGEST_INTERVAL_SECONDS)

    def _sample(self, *, everything: bool) -> None:
        with self._guard:
            pids = self._pids()
            self.memory_mib = self._device.engine_mib(pids, self._calibration.free_mib)
            self._peak_mib = max(self._peak_mib, self.memory_mib)
            if everything:
                self._throttling |= self._device.throttling()
                # A container sees the host's ids, under which our engine is a stranger too. So count, not compare.
                self._intruded |= len(self._device.processes().keys() - self._calibration.bystanders) > 1
