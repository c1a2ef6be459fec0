"""Results go to stdout; progress and everything else to stderr. Text from models and files is never printed raw."""

import json
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic_core import to_jsonable_python
from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text as RichText

from labbench.base.progress import Phase, Progress, describe_time
from labbench.base.text import spelled_out
from labbench.cli.remedies import spelled
from labbench.views.document import Column, Document, Section, Text, table
from labbench.views.terminal import console_for, draw, text_table


def say(text: str) -> None:
    print(spelled_out(text), file=sys.stderr, flush=True)


def show(text: str) -> None:
    print(spelled_out(text), flush=True)


def show_json(value: Any) -> None:
    print(json.dumps(to_jsonable_python(value), indent=2), flush=True)


def show_list(items: Iterable[Any]) -> None:
    """Print a list in the form of the API's pages."""
    show_json({"items": list(items), "next": None})


def show_table(columns: Sequence[str], rows: Iterable[Sequence[object]], figures: Collection[str] = ()) -> None:
    titles = [Column(Text(title), "figure" if title in figures else "text") for title in columns]
    cells = ([cell if isinstance(cell, Text) else "" if cell is None else str(cell) for cell in row] for row in rows)
    console_for(is_terminal=sys.stdout.isatty()).print(text_table(table("", titles, cells)))


def show_sections(sections: Iterable[Section]) -> None:
    draw(console_for(is_terminal=sys.stdout.isatty()), sections)


def show_document(document: Document) -> None:
    show(f"{document.title}\n")
    show_sections(document.sections)


@contextmanager
def displayed(subject: str) -> Iterator[Progress]:
    def warn(text: str) -> None:
        say(f"Warning: {text}")

    if not sys.stderr.isatty():
        yield Progress(lambda phase: say(_heading(subject, phase)), warn, say, spelled)
        return

    progress = Progress(on_warning=warn, on_remark=say, spell=spelled)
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
    line.add_row(bar, RichText(spelled_out(_heading(subject, phase))), RichText(", ".join(figures), "dim"))
    return line
