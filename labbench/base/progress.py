"""Show what a piece of work is doing to those who watch it, and let them ask it to stop."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection

from families.remedies import Remedy, with_remedies
from labbench.base.errors import FaultError, StoppedError

_POLL_SECONDS = 0.1


@dataclass(slots=True)
class Phase:
    name: str
    detail: str = ""
    total: int | None = None
    unit: Literal["cases", "bytes", "tokens", "steps"] = "cases"
    done: int = 0
    done_before: int = 0
    started: float = 0.0
    has_equal_steps: bool = True
    forecast_seconds: float | None = None
    """Work with unequal steps sets this, once it can tell."""

    @property
    def seconds_left(self) -> float | None:
        if not self.has_equal_steps:
            return self.forecast_seconds
        if self.total is None or self.done <= self.done_before:
            return None
        return (time.monotonic() - self.started) / (self.done - self.done_before) * (self.total - self.done)


def describe_time(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Progress:
    """The working thread writes it, and any thread may read it."""

    def __init__(
        self,
        on_phase: Callable[[Phase], None] = lambda _: None,
        on_warning: Callable[[str], None] = lambda _: None,
        on_remark: Callable[[str], None] = lambda _: None,
        spell: Callable[[Remedy], str | None] = lambda _: None,
    ) -> None:
        self.phase = Phase("starting")
        self.warn = on_warning
        self.tell = on_remark
        self.memory_mib: Callable[[], float | None] = lambda: None
        self.budget_mib: int | None = None
        self.longest_pause_seconds: float = 600
        """How long the work may keep its turn while a server asks it to wait."""
        self.on_store: Callable[[Connection], object] = lambda _: None
        """This is called inside each transaction that stores a load, a reply or a verdict."""
        self._on_phase = on_phase
        self._spell = spell
        self._stop = threading.Event()
        self._stop_reason = ""
        self._pause_reason: str | None = None

    def begin(
        self,
        name: str,
        detail: str = "",
        *,
        total: int | None = None,
        unit: Literal["cases", "bytes", "tokens", "steps"] = "cases",
        done: int = 0,
    ) -> None:
        self.check()
        self.show(Phase(name, detail, total, unit, done, done, time.monotonic()))

    def show(self, phase: Phase) -> None:
        self.phase = phase
        self._on_phase(phase)

    def advise(self, warning: str, *remedies: Remedy) -> None:
        """Warn, with remedies as an error has them."""
        self.warn(with_remedies(warning, remedies, self._spell))

    @contextmanager
    def recorded(self) -> Iterator[list[str]]:
        """Also keep the warnings and remarks of the block."""
        said: list[str] = []

        def keeping(show: Callable[[str], None]) -> Callable[[str], None]:
            def keep_and_show(sentence: str) -> None:
                said.append(sentence)
                show(sentence)

            return keep_and_show

        before = self.warn, self.tell
        self.warn, self.tell = map(keeping, before)
        try:
            yield said
        finally:
            self.warn, self.tell = before

    def advance(self, amount: int = 1) -> None:
        self.phase.done += amount

    def stop(self, reason: str, *, finish_case: bool = False) -> None:
        """With `finish_case`, a reply that is being generated is not thrown away."""
        if finish_case and self.phase.name == "asking":
            self._pause_reason = reason
        elif not self._stop.is_set():
            self._stop_reason = reason
            self._stop.set()

    @property
    def stopping(self) -> bool:
        return self._stop.is_set()

    def check(self, *, between_cases: bool = False) -> None:
        if self._stop.is_set():
            raise StoppedError(self._stop_reason)
        if between_cases and self._pause_reason is not None:
            raise StoppedError(self._pause_reason)

    def sleep(self, seconds: float) -> None:
        self._stop.wait(seconds)
        self.check()

    def wait_while(self, obstacle: Callable[[], str | None], seconds: float) -> None:
        """Wait, saying why, until `obstacle` gives no more reason to."""
        deadline = time.monotonic() + seconds
        while reason := obstacle():
            if time.monotonic() > deadline:
                raise FaultError(f"Gave up after waiting {seconds:,.0f} s: {reason}.", lasting=True)
            if self.phase.name != "waiting":
                self.begin("waiting", reason)
            self.phase.detail = reason
            self.sleep(_POLL_SECONDS)


@contextmanager
def in_background(work: Callable[[Progress], object], progress: Progress) -> Iterator[None]:
    """Do the work during the block, and wait for it at the end. Its phases are shown once the block is over."""
    aside, shown = Progress(on_warning=progress.warn, on_remark=progress.tell), None
    with ThreadPoolExecutor(1, "background") as thread:
        try:
            future = thread.submit(work, aside)
            yield
            while wait([future], _POLL_SECONDS).not_done:
                progress.check()
                if aside.phase is not shown and aside.phase.started:
                    shown = aside.phase
                    progress.show(shown)
        finally:
            aside.stop("Its job has ended.")
        future.result()
