"""Tell whether an engine had to share the processor.

The kernel counts how long its threads waited for a core. Work on other cores takes no core from it, but does take
memory bandwidth, so labbench's own heavy commands also keep a file in the lock folder fresh while they run.
"""

import os
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from hardware.lock import open_shared

_MARKER = "labbench-processor.busy"
_REFRESH_SECONDS = 0.1
_LEAST_WAIT_SECONDS = 1
_LEAST_WAIT_SHARE = 0.2


@contextmanager
def heavy_work(lock_folder: Path) -> Iterator[None]:
    """A run that is being timed on the processor meanwhile gets a flag."""
    marker, done = open_shared(lock_folder / _MARKER), threading.Event()

    def refresh() -> None:
        while not done.wait(_REFRESH_SECONDS):
            os.utime(marker)

    thread = threading.Thread(target=refresh, name="heavy-work", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        os.close(marker)


@dataclass(frozen=True, slots=True)
class Contention:
    """A reading, to be compared with a later one."""

    running_seconds: float
    waiting_seconds: float
    marked_at: int | None

    @classmethod
    def read(cls, pids: Collection[int], lock_folder: Path) -> "Contention":
        running, waiting, marked_at = 0, 0, None
        for pid in pids:
            with suppress(OSError):  # a thread may end while it is read
                for thread in Path(f"/proc/{pid}/task").iterdir():
                    ran, waited, _ = map(int, (thread / "schedstat").read_text().split())
                    running, waiting = running + ran, waiting + waited
        with suppress(FileNotFoundError):
            marked_at = (lock_folder / _MARKER).stat().st_mtime_ns
        return cls(running / 1e9, waiting / 1e9, marked_at)

    def was_shared_since(self, earlier: "Contention") -> bool:
        ran, waited = self.running_seconds - earlier.running_seconds, self.waiting_seconds - earlier.waiting_seconds
        return self.marked_at not in (None, earlier.marked_at) or waited > max(
            _LEAST_WAIT_SECONDS, ran * _LEAST_WAIT_SHARE
        )
