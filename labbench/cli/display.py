"""Progress on stderr: a bar on a terminal, and otherwise one line for each phase."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from labbench.base.progress import Phase, Progress, describe_time
from labbench.base.text import spelled_out
from labbench.cli.output import say


@contextmanager
def displayed(subject: str) -> Iterator[Progress]:
    def warn(text: str) -> None:
        say(f"Warning: {text}")

    if not sys.stderr.isatty():
        yield Progress(lambda phase: say(_heading(subject, phase)), warn, say)
        return

    from rich.console import Console
    from rich.live import Live

    progress = Progress(on_warning=warn, on_remark=say)
    with Live(
        console=Console(stderr=True),
        get_renderable=lambda: _bar(subject, progress),
        transient=True,
        redirect_stdout=False,
    ):
        yield progress


def _heading(subject: str, phase: Phase) -> str:
    cases = f" (cases to go: {phase.total - phase.done:,})" if phase.total and phase.unit == "cases" else ""
    return f"{subject}: {phase.name}" + (f", {phase.detail}" if phase.detail else "") + cases


def _bar(subject: str, progress: Progress) -> Any:
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    phase, memory = progress.phase, progress.memory_mib()
    figures = []
    if phase.total:
        figures.append(f"{phase.done / phase.total:.0%}")
    if left := phase.seconds_left:
        figures.append(f"{describe_time(left)} left")
    if memory:
        figures.append(f"{memory:,.0f} of {progress.budget_mib:,} MiB")
    line = Table.grid(padding=(0, 1))
    bar = ProgressBar(total=phase.total, completed=phase.done, width=20)
    line.add_row(bar, Text(spelled_out(_heading(subject, phase))), Text(", ".join(figures), "dim"))
    return line
