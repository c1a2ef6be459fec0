"""The one owner of an engine's process."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Self

import psutil

from labbench.base.errors import BadInputError, FaultError

# Asks the kernel to kill the engine when the thread that started it ends, then becomes the engine. Doing this in a
# fresh interpreter avoids running Python between fork and exec in a process that has threads.
_DIE_WITH_PARENT = """
import ctypes, os, sys
ctypes.CDLL(None).prctl(1, 9, 0, 0, 0)
if os.getppid() == int(sys.argv[1]):
    os.execv(sys.argv[2], sys.argv[2:])
"""
# From CUDA 12 on, cuBLAS spells its statuses out. It gives the second kind when it has no room for its handle.
_OUT_OF_MEMORY = re.compile(
    r"out of memory|insufficient memory|(failed to|unable to|cannot) allocate|bad_alloc"
    r"|CUBLAS_STATUS_ALLOC_FAILED|resource allocation failed|CUBLAS_STATUS_NOT_INITIALIZED|library was not initialized",
    re.I,
)
# A backtrace has a line for each thread, and can push the cause far up. Pinned memory is only a convenience.
_NOT_THE_CAUSE = re.compile(r"^\s*$|^#\d+ |^\[(New LWP|New Thread|Thread) |\[0x[0-9a-f]+\]$|of pinned memory")
_BAD_FILE = re.compile(r"error loading model|failed to load (draft |multimodal )?model|failed to open GGUF", re.I)
_BAD_FLAG = re.compile(r"error while handling argument|invalid argument:", re.I)
_KEPT_LINES = 2000


class OutOfMemoryError(FaultError):
    pass


class EngineDiedError(FaultError):
    def __init__(self, message: str, *, killed: bool) -> None:
        super().__init__(message)
        self.killed = killed
        """By SIGKILL from outside, which says nothing against the model."""


class EngineProcess:
    """Enter and leave it on one thread: the engine dies with the thread that started it."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str], device_lock: Sequence[int]) -> None:
        # The log stays in memory, so that a full disk cannot stop the engine.
        self._head: list[str] = []
        self._tail: deque[str] = deque(maxlen=_KEPT_LINES)
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _DIE_WITH_PARENT, str(os.getpid()), *command],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            pass_fds=device_lock,
        )
        self.pids = [self._process.pid]
        self._reader = threading.Thread(target=self._read_log, name="engine-log", daemon=True)
        self._reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._signal(signal.SIGTERM)
        # It has nothing to save, and a cancelled job must end within two seconds.
        self.has_ended(within=0.5)
        self.kill()
        try:
            self._process.wait(60)
        except subprocess.TimeoutExpired:
            raise FaultError(f"The engine (process {self._process.pid}) survives SIGKILL. Check the driver.") from None
        self._reader.join(2)

    @property
    def log(self) -> str:
        return "".join([*self._head, *self._tail.copy()])

    @property
    def first_lines(self) -> str:
        """Those of the load. They stay the same once there are enough of them."""
        return "".join(self._head.copy())

    def find_children(self) -> None:
        """If the program is a wrapper script, its child's memory is the engine's."""
        with suppress(psutil.Error):
            children = psutil.Process(self._process.pid).children(recursive=True)
            self.pids = [self._process.pid, *(child.pid for child in children)]

    def kill(self) -> None:
        self._signal(signal.SIGKILL)

    def has_ended(self, *, within: float = 0) -> bool:
        return self._ending(within) is not None

    def why_it_ended(self, subject: str) -> Exception:
        ending = self._ending(0)
        assert ending is not None
        self._reader.join(2)
        was_signalled = ending.si_code != os.CLD_EXITED
        how = signal.Signals(ending.si_status).name if was_signalled else f"exit status {ending.si_status}"
        if how != "SIGKILL":
            if overflow := self.overflow(subject):
                return overflow
            if evidence := self._quote(_BAD_FILE):
                return BadInputError(
                    f"The engine cannot load {subject}. Download it again; if the model is very new, "
                    f"run `labbench doctor --update-engine`. The engine's log says:{evidence}"
                )
            if evidence := self._quote(_BAD_FLAG):
                return BadInputError(f"The engine refuses a launch setting of {subject}. Its log says:{evidence}")
        return EngineDiedError(
            f"The engine crashed ({how}) with {subject}. Its log ends:{self._quote(None) or ' (empty)'}",
            killed=how == "SIGKILL",
        )

    def overflow(self, subject: str) -> OutOfMemoryError | None:
        """If its last lines tell of one. It survives some, and only fails the request."""
        evidence = self._quote(_OUT_OF_MEMORY)
        if not evidence:
            return None
        return OutOfMemoryError(f"The engine ran out of memory with {subject}. Its log says:{evidence}")

    def _quote(self, pattern: re.Pattern[str] | None) -> str:
        lines = [line for line in self.log.splitlines() if not _NOT_THE_CAUSE.search(line)][-60:]
        chosen = [line for line in lines if pattern.search(line)][:3] if pattern else lines[-6:]
        return "".join(f"\n  | {line[:240]}" for line in chosen)

    def _ending(self, within: float) -> os.waitid_result | None:
        # Not reaped until the end, so that its id cannot pass to a stranger whom we would then signal.
        deadline = time.monotonic() + within
        while not (ending := os.waitid(os.P_PID, self._process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)):
            if time.monotonic() >= deadline:
                break
            time.sleep(0.01)
        return ending

    def _signal(self, number: int) -> None:
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, number)

    def _read_log(self) -> None:
        assert self._process.stdout
        with self._process.stdout as stream:
            while line := stream.readline(4096):
                (self._head if len(self._head) < _KEPT_LINES else self._tail).append(line.decode(errors="replace"))
