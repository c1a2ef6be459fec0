"""Run the long commands of a build, so that they can be watched and stopped."""

import os
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from labbench.base.errors import FaultError
from labbench.base.progress import Progress

_QUOTED_LINES = 12


def run_command(
    command: Sequence[str | Path],
    purpose: str,
    progress: Progress,
    *,
    environment: Mapping[str, str] | None = None,
    on_line: Callable[[str], None] = lambda _: None,
) -> None:
    """`purpose` completes the words "Cannot ..." in the error."""
    last_lines: deque[str] = deque(maxlen=_QUOTED_LINES)
    with subprocess.Popen(
        command,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:

        def read() -> None:
            for line in process.stdout or ():
                last_lines.append(line)
                on_line(line)

        reader = threading.Thread(target=read, name="build-log", daemon=True)
        reader.start()
        try:
            while reader.is_alive():
                reader.join(0.1)
                progress.check()
        except BaseException:
            # Not SIGKILL: ninja must live to stop its compilers, which are in process groups of their own.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
            reader.join(5)
            raise
    if process.returncode:
        quoted = "".join(f"\n  | {line.rstrip()[:240]}" for line in last_lines)
        raise FaultError(f"Cannot {purpose}: {Path(command[0]).name} ended with status {process.returncode}.{quoted}")
