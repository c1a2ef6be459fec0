"""Give the judges that execute code a sandbox, toolchains, cores, and a memory of references."""

import hashlib
import json
import os
import platform
import shlex
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import psutil

from judges import exact_json
from judges.sandbox import Confinement, Invocation, Limits, Sandbox, SandboxError
from judges.sandbox.checkouts import fetch_commit
from judges.sandbox.confinement import MIB, PYTHON, compile_inside

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_REMEDIES = (
    "On Ubuntu 24.04 and later, AppArmor must let bwrap create user namespaces: install bubblewrap and "
    "apparmor-profiles with apt, and load the profile bwrap-userns-restrict. In Docker, run as an ordinary user with "
    "the security_opt lines of labbench's docker-compose.yml. To run model-written code without a sandbox, on a "
    "machine that you can afford to lose, start the command, daemon or worker with --unconfined."
)


class BrokenReferenceError(SandboxError):
    """The reference solution fails here, so a failure would say nothing about a model."""


class Sandboxes:
    def __init__(
        self,
        find: Callable[[str], Path],
        cache: Path,
        *,
        private: Sequence[Path] = (),
        shared: Sequence[Path] = (),
        allow_unconfined: bool = False,
        check: Callable[[], None] = lambda: None,
    ) -> None:
        """`find` gives a program's path, or raises SandboxError. `check` raises if work should stop."""
        self._find = find
        self._cache = cache
        self._wanted = Confinement(None, private, shared)
        self._allow_unconfined = allow_unconfined
        self._outer_check = check
        self._guard = threading.RLock()
        self._confinement: Confinement | None = None
        self._programs = {"python": PYTHON, "python3": PYTHON}
        self._versions: dict[str, str] = {}
        self._thread = threading.local()

    @property
    def is_confined(self) -> bool:
        return self._confine().bwrap is not None

    def versions(self, toolchain: Sequence[str]) -> dict[str, str]:
        """Raise SandboxError unless each program starts inside the sandbox."""
        with self._guard:
            for name in set(toolchain) - self._versions.keys():
                with self.open([name], Limits()) as sandbox:
                    word = shlex.quote(name)
                    ran = sandbox.run(Invocation("command", {"line": f"{word} --version 2>&1 || {word} version"}), 60)
                if ran.status or not ran.log:
                    raise SandboxError(
                        f"{self._programs[name]} does not start inside the sandbox. If it needs other folders, list "
                        f"them in LABBENCH_SANDBOX_DIRS. It says: {ran.log[-400:]}"
                    )
                numbered = (line for line in ran.log.splitlines() if any(map(str.isdigit, line)))
                self._versions[name] = next(numbered, "unknown")[:200]
            return {name: self._versions[name] for name in toolchain}

    def open(
        self,
        toolchain: Sequence[str],
        limits: Limits,
        *,
        programs: Mapping[str, Path] = {},
        shared: Sequence[Path] = (),
        has_network: bool = False,
    ) -> Sandbox:
        """This sandbox alone also gets the `programs`, and may read the `shared` folders."""
        with self._guard:
            usual = self._confine()
            self._programs |= {name: self._find(name) for name in toolchain if name not in self._programs}
            tools = {name: self._programs[name] for name in ("python", "python3", *toolchain)}
        confinement = replace(usual, shared=[*usual.shared, *shared], has_network=has_network)
        return Sandbox(confinement, {**programs, **tools}, limits, self._check)

    @contextmanager
    def reused(self, limits: Limits) -> Iterator[Sandbox]:
        """Give a sandbox with only Python. A thread of `on_all_cores` keeps it for its next piece of work."""
        kept: dict[Limits, Sandbox] | None = getattr(self._thread, "kept", None)
        if kept is None:
            with self.open((), limits) as sandbox:
                yield sandbox
            return
        sandbox = kept.pop(limits) if limits in kept else self._thread.closing.enter_context(self.open((), limits))
        yield sandbox
        kept[limits] = sandbox  # not after an error, which may have broken it

    def checkout(self, location: str, commit: str) -> Path:
        """Give a repository that holds this commit and nothing after it. It is fetched once."""
        return fetch_commit(self._cache / "commits", location, commit, self._check)

    def remembered(self, subject: Any, measure: Callable[[], Any]) -> Any:
        """Recall what `measure` gave for this subject on this machine. It must be JSON."""
        machine = [platform.node(), platform.machine(), os.cpu_count(), self.is_confined, platform.python_version()]
        file = self._cache / hashlib.sha256(exact_json.dumps([subject, machine]).encode()).hexdigest()
        with suppress(OSError, ValueError):
            return json.loads(file.read_bytes())
        value = measure()
        with suppress(OSError):  # it only saves time
            self._cache.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=self._cache, delete=False) as draft:
                json.dump(value, draft)
            Path(draft.name).replace(file)
        return value

    def on_all_cores(self, work: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
        """Yield the results in order. Leaving early ends the sandboxes that are still running."""
        by_memory = psutil.virtual_memory().available // (Limits().memory_mib * MIB)
        closing, abandoned = ExitStack(), threading.Event()

        def begin() -> None:
            self._thread.kept, self._thread.closing, self._thread.abandoned = {}, closing, abandoned

        pool = ThreadPoolExecutor(max(1, min(len(os.sched_getaffinity(0)), by_memory)), "judge", begin)
        try:
            yield from pool.map(work, items)
        finally:
            abandoned.set()  # for good: the pool does not wait for a thread whose start was interrupted
            pool.shutdown(cancel_futures=True)
            closing.close()

    def _check(self) -> None:
        self._outer_check()
        abandoned: threading.Event | None = getattr(self._thread, "abandoned", None)
        if abandoned and abandoned.is_set():
            raise SandboxError("Judging was abandoned.")

    def _confine(self) -> Confinement:
        with self._guard:
            if self._confinement is None:
                compile_inside()
                try:
                    self._confinement = self._first_that_starts(replace(self._wanted, bwrap=self._find("bwrap")))
                except SandboxError as error:
                    self._check()  # an abandoned start says nothing about the machine
                    if not self._allow_unconfined:
                        raise SandboxError(f"The sandbox cannot start. {str(error).rstrip('.')}. {_REMEDIES}") from None
                    self._confinement = self._wanted
            return self._confinement

    def _first_that_starts(self, confinement: Confinement) -> Confinement:
        try:
            with Sandbox(confinement, {"python3": PYTHON}, Limits(), self._check):
                return confinement
        except SandboxError as error:
            # The kernel refuses a fresh /proc where part of the old one is covered, as in a container.
            if confinement.has_proc and "proc" in str(error):
                return self._first_that_starts(replace(confinement, has_proc=False))
            raise SandboxError(str(error).removeprefix("The sandbox ended by itself: ")) from None
