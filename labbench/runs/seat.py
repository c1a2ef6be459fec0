"""A worker's seat is its hold on the device. Between two trials of one model it is kept, with the engine running."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple, Self

from db.facts import Fit
from db.jobs import Job
from hardware import DeviceLock
from labbench.base.progress import Progress
from labbench.engines.local import Launcher, LocalEngine
from labbench.lab import Lab
from labbench.runs.launch import hold_device


class Loaded(NamedTuple):
    launcher: Launcher
    engine: LocalEngine
    fit: Fit | None


class _Kept(NamedTuple):
    loaded: Loaded
    command: object
    """All that decides the engine's command line, but the context."""
    asked_tokens: int
    """A trial that needs no more would get no larger context from a new load."""


class Seat:
    def __init__(self) -> None:
        self.lock: DeviceLock | None = None
        self._device, self._engine = ExitStack(), ExitStack()
        self._job: Job | None = None
        self._kept: _Kept | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.leave()

    def take(self, lab: Lab, job: Job, progress: Progress) -> None:
        """Wait for the job's device, if it has one."""
        if not self.suits(job):
            self.leave()
            if job.machine:
                self.lock = self._device.enter_context(hold_device(lab, job.machine.device, progress))
        self._job = job

    def suits(self, job: Job) -> bool:
        """Tell whether the job is a trial of the weights that are loaded."""
        last = self._job if self._kept else None
        return bool(
            last and (job.kind, job.machine, job.source.weights) == (last.kind, last.machine, last.source.weights)
        )

    def engine_for(self, command: object, needed_tokens: int) -> Loaded | None:
        kept = self._kept
        return kept.loaded if kept and kept.command == command and needed_tokens <= kept.asked_tokens else None

    @contextmanager
    def loading(self) -> Iterator[ExitStack]:
        """Stop the engine that is here, and give the stack on which to start the next."""
        self._stop_engine()
        with ExitStack() as stack:
            yield stack
            self._engine = stack.pop_all()

    def keep(self, loaded: Loaded, command: object, asked_tokens: int) -> None:
        self._kept = _Kept(loaded, command, asked_tokens)

    def leave(self) -> None:
        with self._device:
            self.lock = None
            self._stop_engine()

    def _stop_engine(self) -> None:
        self._kept = None
        self._engine.close()
