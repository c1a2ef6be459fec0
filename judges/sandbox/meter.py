"""The time and memory of a process tree, read from outside it.

The time charged is processor time plus the time in which the whole tree sleeps. Waiting for a processor is free, so a
busy machine slows judging down and changes no verdict.
"""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_LISTS_CHILDREN = Path("/proc/thread-self/children").exists()
_MEMORY = re.compile(r"^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)", re.MULTILINE)


class Meter:
    def __init__(self, pid: int, cpu_seconds: float) -> None:
        """`cpu_seconds` is what the tree has used so far."""
        self._pid = pid
        self._cpu_seconds = cpu_seconds
        self.started = self.sampled = time.monotonic()
        self.seconds = self.idle_seconds = self.memory_mib = 0.0

    def sample(self) -> None:
        cpu_seconds, memory_kib, is_runnable = 0.0, 0, False
        for process in tree_of(self._pid):
            with suppress(psutil.Error, OSError):
                cpu_seconds += sum(process.cpu_times()[:4])
                folder = Path(f"/proc/{process.pid}")
                memory_kib += sum(map(int, _MEMORY.findall((folder / "status").read_text(errors="replace"))))
                is_runnable = is_runnable or any(map(_is_runnable, (folder / "task").iterdir()))
        now, used = time.monotonic(), max(0.0, cpu_seconds - self._cpu_seconds)
        idle = 0.0 if is_runnable else max(0.0, now - self.sampled - used)
        self.seconds += used + idle
        self.idle_seconds += idle
        # A process that ends during a sample can be missed, and must not be charged again when its parent has it.
        self._cpu_seconds, self.sampled = self._cpu_seconds + used, now
        self.memory_mib = memory_kib / 1024


def tree_of(pid: int) -> list[psutil.Process]:
    with suppress(psutil.Error):
        tree = [psutil.Process(pid)]
        if not _LISTS_CHILDREN:
            return tree + tree[0].children(recursive=True)  # reads every process of the machine
        for parent in tree:
            tree += _children(parent.pid)
        return tree
    return []


def _children(pid: int) -> Iterator[psutil.Process]:
    with suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(OSError):
                for child in (thread / "children").read_bytes().split():
                    with suppress(psutil.Error):
                        yield psutil.Process(int(child))


def _is_runnable(thread: Path) -> bool:
    with suppress(OSError):
        return (thread / "stat").read_bytes().rpartition(b") ")[2][:1] in (b"R", b"D")
    return True  # it has just ended, so it has just run
