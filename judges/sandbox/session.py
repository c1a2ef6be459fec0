"""Control one sandbox from outside: start it, run programs in it, hold them to their limits, and end it."""

import marshal
import os
import re
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, Self

import psutil

from judges.sandbox.confinement import MIB, Confinement, Limits, SandboxError, environment
from judges.sandbox.meter import Meter, tree_of
from judges.sandbox.syscalls import seccomp_filter

_SAMPLE_SECONDS = 0.1
_GATHER_SECONDS = 0.005  # small writes are left to gather, since waking for each would slow the writer
_ANSWER_SECONDS = 120
_STARVED_TIMES = 30
_FIRST_UID = 1_900_000_000  # above the ranges that accounts, containers and systemd use
_LOG_ENDS_BYTES = 3000


@dataclass(frozen=True, slots=True)
class Invocation:
    """This is one program to run in a sandbox, with what it is given."""

    program: str
    """A module of `judges.inside`."""
    arguments: Mapping[str, Any]
    files: Mapping[str, str] = field(default_factory=dict)
    """Written to the working folder first."""
    guarded: Sequence[str] = ()
    """Those of the files that must be unchanged afterwards."""


@dataclass(frozen=True, slots=True)
class Ran:
    status: int
    exceeded: str | None
    """The limit that ended it, as words."""
    edited: bool
    log: str
    report: bytes
    seconds: float


def as_bytes(text: str) -> bytes:
    """Bytes that are not UTF-8 travel as escapes, and a model may also write half of a surrogate pair."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="surrogatepass")


class Listener(Protocol):
    """A listener takes a program's report as it arrives, and may give each step of it a time limit."""

    step: int

    @property
    def step_seconds(self) -> float: ...

    def hear(self, data: bytes) -> bool:
        """Tell whether the program should go on."""


class Sandbox:
    """It ends with the thread that entered it."""

    def __init__(
        self, confinement: Confinement, programs: Mapping[str, Path], limits: Limits, check: Callable[[], None]
    ) -> None:
        """`check` raises if work should stop."""
        self.confinement = confinement
        self.limits = limits
        self._programs = programs
        self._check = check
        self._held = ExitStack()
        self._cpu_seconds = 0.0
        self._received = {name: bytearray() for name in ("reply", "log", "report")}

    def __enter__(self) -> Self:
        try:
            self._start()
        except BaseException:
            self._held.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def run(self, invocation: Invocation, seconds: float, listener: Listener | None = None) -> Ran:
        files = {path: as_bytes(text) for path, text in invocation.files.items()}
        guarded = list(invocation.guarded)
        self._send(
            {"program": invocation.program, "arguments": invocation.arguments, "files": files, "guarded": guarded}
        )
        meter = Meter(self._process.pid, self._cpu_seconds)
        exceeded = self._watch(meter, seconds, listener)
        if exceeded is not None:
            self._send({})
        status, cpu_seconds, edited = self._await_reply().split()
        log, report = self._take("log"), self._take("report")
        if listener and exceeded is None:
            listener.hear(report)
        elif max(len(log), len(report)) > self.limits.output_mib * MIB:
            exceeded = exceeded or f"the output limit of {self.limits.output_mib} MiB"
        used, self._cpu_seconds = float(cpu_seconds) - self._cpu_seconds, float(cpu_seconds)
        return Ran(int(status), exceeded or None, edited == "1", self._excerpt(log), report, used + meter.idle_seconds)

    def _watch(self, meter: Meter, seconds: float, listener: Listener | None) -> str | None:
        """Return None if the program has ended, or else the limit to stop it for, or "" at the listener's wish."""
        step, step_began = -1, 0.0
        while not self._has_reply():
            if self._pump() < 4096 and not self._has_reply():
                self._replies.select(_GATHER_SECONDS)
            if listener and self._received["report"] and not listener.hear(self._take("report")):
                return ""
            if max(map(len, self._received.values())) > self.limits.output_mib * MIB:
                return f"the output limit of {self.limits.output_mib} MiB"
            if time.monotonic() - meter.sampled < _SAMPLE_SECONDS or self._has_reply():
                continue
            meter.sample()
            if listener and listener.step != step:
                step, step_began = listener.step, meter.seconds
            if meter.memory_mib > self.limits.memory_mib:
                return f"the memory limit of {self.limits.memory_mib:,} MiB"
            if meter.seconds > seconds or (listener and meter.seconds - step_began > listener.step_seconds):
                return "the time limit"
            if meter.sampled - meter.started > seconds * _STARVED_TIMES:
                raise SandboxError("This machine is too busy to time the code. Try again when it is quieter.")
        return None

    def _start(self) -> None:
        is_confined = self.confinement.bwrap is not None
        self._root = "/tmp" if is_confined else self._held.enter_context(tempfile.TemporaryDirectory("-labbench"))
        report, report_fd = os.pipe()
        self._held.callback(os.close, report)
        filter_fd, filter_writer = os.pipe()
        with os.fdopen(filter_writer, "wb") as stream:
            stream.write(seccomp_filter())
        try:
            self._process = subprocess.Popen(
                self.confinement.command(self._programs, self.limits, filter_fd),
                env=environment(self._root),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[report_fd, filter_fd],
                start_new_session=True,
            )
        except OSError as error:
            raise SandboxError(f"Cannot start the sandbox: {error}") from None
        finally:
            os.close(report_fd)
            os.close(filter_fd)
        self._held.callback(self._end)
        self._selector = self._held.enter_context(selectors.PollSelector())
        for name, source in {"reply": self._process.stdout, "log": self._process.stderr, "report": report}.items():
            assert source is not None
            self._selector.register(source, selectors.EVENT_READ, name)
        self._replies = self._held.enter_context(selectors.PollSelector())
        self._replies.register(self._process.stdout or -1, selectors.EVENT_READ)
        # Not RLIMIT_AS, under which Node cannot start. The meter covers what this one misses.
        rlimits = {"RLIMIT_DATA": self.limits.memory_mib * MIB, "RLIMIT_FSIZE": self.limits.disk_mib * MIB}
        rlimits |= {"RLIMIT_CORE": 0, "RLIMIT_NOFILE": 1024}
        self._send(
            {
                "uid": _FIRST_UID + self._process.pid,
                "root": self._root,
                "programs": {name: str(path) for name, path in self._programs.items()},
                "report_fd": report_fd,
                "output_bytes": self.limits.output_mib * MIB,
                # Unconfined, the user's other processes would count too.
                "rlimits": rlimits | ({"RLIMIT_NPROC": self.limits.processes} if is_confined else {}),
            }
        )
        self._await_reply()

    def _end(self) -> None:
        for process in tree_of(self._process.pid) if self.confinement.bwrap is None else ():
            with suppress(psutil.Error):
                process.kill()
        # The whole group, since --die-with-parent misses a sandbox that is only starting.
        os.killpg(self._process.pid, signal.SIGKILL)
        with suppress(BrokenPipeError), self._process:
            self._process.wait(_ANSWER_SECONDS)

    def _send(self, message: Mapping[str, Any]) -> None:
        assert self._process.stdin
        data = marshal.dumps(dict(message))
        with suppress(BrokenPipeError):  # the wait for its reply says why
            self._process.stdin.write(len(data).to_bytes(8) + data)
            self._process.stdin.flush()

    def _has_reply(self) -> bool:
        return self._received["reply"].endswith(b"\n")

    def _await_reply(self) -> str:
        deadline = time.monotonic() + _ANSWER_SECONDS
        while not self._has_reply():
            self._pump()
            if time.monotonic() > deadline:
                raise SandboxError(f"The sandbox has not answered for {_ANSWER_SECONDS} s.")
        while self._pump(0) and time.monotonic() < deadline:
            pass
        return self._take("reply").decode()

    def _pump(self, seconds: float = _SAMPLE_SECONDS / 2) -> int:
        self._check()
        chunks = {key.data: os.read(key.fd, MIB) for key, _ in self._selector.select(seconds)}
        for name, chunk in chunks.items():
            self._received[name] += chunk
        if chunks.get("reply") == b"" and not chunks.get("log"):
            raise SandboxError(f"The sandbox ended by itself: {self._excerpt(self._take('log')) or 'it was killed'}")
        return sum(map(len, chunks.values()))

    def _take(self, name: str) -> bytes:
        taken = bytes(self._received[name])
        self._received[name].clear()
        return taken

    def _excerpt(self, log: bytes) -> str:
        if len(log) > 2 * _LOG_ENDS_BYTES:
            log = log[:_LOG_ENDS_BYTES] + b"\n[...]\n" + log[-_LOG_ENDS_BYTES:]
        text = log.decode(errors="replace").replace(f"{self._root}/work/", "")
        return re.sub(r"[\x00-\x08\x0b-\x1f]", "", text).strip()
