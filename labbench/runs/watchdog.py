"""Stop a trial that hangs, or whose download or load takes the time of the other candidates."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from labbench.base.errors import StoppedError
from labbench.base.progress import Progress, describe_time
from labbench.runs.clock import Clock

_WATCH_SECONDS = 0.2
_FOR_ALL_CANDIDATES = ("compiling", "installing", "learning")
_REPLYING = ("connecting", "asking")


class OutOfTimeError(Exception):
    """A trial was stopped by its clock. It is over, and is not tried again."""


@contextmanager
def kept_to(clock: Clock | None, progress: Progress) -> Iterator[None]:
    """The referee looks at the clock only between two cases."""
    if clock is None:
        yield
        return
    finished, reasons = threading.Event(), list[str]()

    def watch() -> None:
        if reason := _wait_until_overdue(clock, progress, finished):
            reasons.append(reason)
            progress.stop(reason)

    threading.Thread(target=watch, name="watchdog", daemon=True).start()
    try:
        yield
    except StoppedError as stop:
        if str(stop) in reasons:
            raise OutOfTimeError(str(stop)) from None
        raise
    finally:
        finished.set()


def _wait_until_overdue(clock: Clock, progress: Progress, finished: threading.Event) -> str | None:
    started = waiting_since = time.monotonic()
    answered = None
    while not finished.wait(_WATCH_SECONDS):
        phase, now = progress.phase, time.monotonic()
        is_replying = phase.name in _REPLYING
        answered_now = phase.done if is_replying else None
        if phase.name in _FOR_ALL_CANDIDATES or answered_now != answered:
            waiting_since, answered = now, answered_now
        if is_replying and now - waiting_since > clock.longest_reply:
            return f"It was stopped, since a reply took over {describe_time(clock.longest_reply)}."
        if now - started > clock.spare_seconds or now - waiting_since > clock.longest_preparation:
            return f"Its time ran out after {describe_time(now - started)}, while labbench was {phase.name}."
    return None
