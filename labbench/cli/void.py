"""This command voids a run."""

from typing import Annotated

import typer

from labbench.actions.void_runs import reopened_cases, void_run
from labbench.cli import options
from labbench.cli.output import show, show_json
from labbench.lab import Lab

app = typer.Typer()


@app.command()
def void(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run of any kind, such as official-12.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. It is shown wherever the run is listed.")],
    as_json: options.Json = False,
) -> None:
    """Void a run permanently. It stays listed, and the same pass can be made again."""
    record = void_run(Lab(), run, reason)
    if as_json:
        show_json(record)
        return
    show(f"{record.run} is void. Asking for the same pass now makes a new run.")
    for text in reopened_cases(record):
        show(text)
