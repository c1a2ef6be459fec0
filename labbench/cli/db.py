"""These commands back a lab's database up, or copy it."""

from pathlib import Path
from typing import Annotated

import typer

from labbench.actions import storage
from labbench.cli import options
from labbench.cli.output import show, show_json
from labbench.lab import Lab

app = typer.Typer()
db_app = typer.Typer(help="Move a lab to PostgreSQL.", no_args_is_help=True)
app.add_typer(db_app, name="db")


@app.command()
def backup(
    target: Annotated[
        Path | None,
        typer.Argument(metavar="[PATH]", help="A new file, or a folder. Default: backups/ in the home folder."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Make a consistent copy of a SQLite lab, also while it is in use."""
    target = storage.back_up(Lab(), target)
    if as_json:
        show_json({"path": target.absolute()})
    else:
        show(f"The lab is copied to {target}.")


@db_app.command()
def copy(
    url: Annotated[str, typer.Argument(metavar="URL", help="An empty database: postgresql://USER@HOST/DATABASE.")],
    as_json: options.Json = False,
) -> None:
    """Copy this SQLite lab to PostgreSQL, and check that every report is the same there."""
    counts = storage.copy_to_postgres(Lab(), url)
    if as_json:
        show_json({"rows": counts})
    else:
        show(f"Copied {sum(counts.values()):,} rows, and the reports are equal. To use it, set LABBENCH_DATABASE_URL.")
