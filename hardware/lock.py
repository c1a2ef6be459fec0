"""One model at a time on a device, across all processes, users and home folders."""

import errno
import fcntl
import hashlib
import os
import re
import socket
from contextlib import suppress
from pathlib import Path
from typing import Self

from hardware.devices import HardwareError


class DeviceLock:
    """An OS lock, so it is released when its holders die, however they die.

    The engine is handed `descriptors`, which keep the device locked until the engine too is gone. That is why the lock
    is only ever closed: unlocking would release it for every holder.

    A file's lock reaches into other containers, but is lost with the file. So a socket's abstract name is held too,
    which has no file to clean away.
    """

    def __init__(self, folder: Path, device_id: str) -> None:
        self._path = folder.resolve() / ("labbench-" + re.sub(r"[^\w-]", "_", device_id) + ".lock")
        self._device = open_shared(self._path)
        self._next_in_line = open_shared(self._path.with_suffix(".next"))
        self._name = socket.socket(socket.AF_UNIX)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._name.close()
        os.close(self._device)
        os.close(self._next_in_line)

    def try_acquire(self) -> bool:
        # A waiter keeps its place in line between calls, so a worker with a long queue cannot starve it.
        if not (_try_lock(self._next_in_line) and _try_lock(self._device)):
            return False
        try:
            if not self._name.getsockname():
                self._name.bind(f"\0labbench-{hashlib.sha256(bytes(self._path)).hexdigest()}")
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
            return False
        fcntl.flock(self._next_in_line, fcntl.LOCK_UN)
        return True

    @property
    def descriptors(self) -> tuple[int, int]:
        return self._device, self._name.fileno()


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
        # Cleaners of /tmp go by age.
        with suppress(PermissionError):
            os.utime(descriptor)
    except OSError as error:
        raise HardwareError(
            f"Cannot open the device lock {path}: {error.strerror}. Set LABBENCH_LOCK_DIR to a writable folder."
        ) from error
    return descriptor
