"""One model at a time on a device, across all processes, users and home folders."""

import fcntl
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Self

from hardware.devices import HardwareError


class DeviceLock:
    """An OS lock, so it is released when its holders die, however they die.

    The engine is handed `fileno()`, which keeps the device locked until the engine too is gone. That is why the lock
    is only ever closed: unlocking would release it for every holder.
    """

    def __init__(self, folder: Path, device_id: str) -> None:
        name = "labbench-" + re.sub(r"[^\w-]", "_", device_id)
        self._device = open_shared(folder / f"{name}.lock")
        self._next_in_line = open_shared(folder / f"{name}.next")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._device)
        os.close(self._next_in_line)

    def try_acquire(self) -> bool:
        # A waiter keeps its place in line between calls, so a worker with a long queue cannot starve it.
        if not (_try_lock(self._next_in_line) and _try_lock(self._device)):
            return False
        fcntl.flock(self._next_in_line, fcntl.LOCK_UN)
        return True

    def fileno(self) -> int:
        return self._device


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def open_shared(path: Path) -> int:
    """A descriptor of a file that all users of the machine share. Opening it refreshes its time."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_EXCL)
        except FileExistsError:
            # Without O_CREAT, which Linux refuses on another user's file in /tmp.
            descriptor = os.open(path, os.O_RDONLY)
        else:
            os.fchmod(descriptor, 0o666)  # so that any user may refresh its time
        # Cleaners of /tmp go by age, and a lock that is deleted while held lets a second job in.
        with suppress(PermissionError):
            os.utime(descriptor)
    except OSError as error:
        raise HardwareError(
            f"Cannot open the device lock {path}: {error.strerror}. Set LABBENCH_LOCK_DIR to a writable folder."
        ) from error
    return descriptor
