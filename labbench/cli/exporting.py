"""The command that writes results out for the lab's own use."""

from pathlib import Path
from typing import Annotated

import typer

from labbench.cli import options
from labbench.cli.output import show, show_json

app = typer.Typer()


@app.command()
def export(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Gets a new folder. By default, exports/ in the home folder.")
    ] = None,
    edition: Annotated[str | None, typer.Option(metavar="NAME", help="By default, every edition.")] = None,
    no_metadata: Annotated[bool, typer.Option("--no-metadata", help="Leave out the provenance.")] = False,
    as_json: options.Json = False,
) -> None:
    """Write every result and reply into a private folder: JSON, a summary, a chart, JSONL and JUnit XML."""
    from labbench.lab import Lab
    from labbench.sharing.export import files as exporting

    lab = Lab()
    out = out or exporting.default_folder(lab)
    made = exporting.export(lab, out, edition, no_metadata=no_metadata)
    if as_json:
        show_json({**dict(made), "folder": out / made.id})
    else:
        show(f"Exported {', '.join(made.editions)} to {out / made.id}.")
        show("It holds replies and expected answers. For results that may leave the lab, use `labbench publish`.")
