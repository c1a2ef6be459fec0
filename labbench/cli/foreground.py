"""Show the jobs that a command works in its own process."""

import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import typer

from labbench.actions.foreground import Ending, Watcher
from labbench.base.errors import explain
from labbench.cli.output import displayed, say
from labbench.cli.remedies import worded


class Terminal:
    """This watcher writes to stderr."""

    progress = staticmethod(displayed)
    tell = staticmethod(say)

    def ended(self, ending: Ending) -> None:
        job = ending.job
        if ending.is_elsewhere:
            say(f"Job {job.id} is for the machine {job.pinned_to} to work. `labbench jobs` follows it.")
        elif not ending.is_done:
            message = job.message or f"The job was {job.state}."
            if ending.error:
                message = worded(message, ending.error)
            if job.model_name not in message:
                message = f"{job.model_name}: {message}"
            if job.run_id and exit_status([ending]) == 1:
                message += "\nThe same command resumes it."
            say(f"Error: {message}")


@contextmanager
def watched() -> Iterator[Watcher]:
    """Show the work that is done in the block, and say how to resume it after an interrupt."""
    try:
        yield Terminal()
    except KeyboardInterrupt:
        say(f"Interrupted. Every finished case is stored. To resume: labbench {shlex.join(sys.argv[1:])}")
        raise typer.Exit(130) from None


def exit_status(endings: Iterable[Ending]) -> int:
    status = 0
    for ending in endings:
        if not ending.is_done:
            explained = explain(ending.error) if ending.error and not ending.is_elsewhere else None
            status = max(status, explained[1] if explained else 1)
    return status


def unfinished(endings: Iterable[Ending]) -> list[dict[str, str | None]]:
    """List the jobs that are not done, for a command's JSON."""
    return [{"model": ending.job.model_name, "message": ending.job.message} for ending in endings if not ending.is_done]
