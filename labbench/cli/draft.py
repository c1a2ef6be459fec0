"""This command has models draft missing answers."""

from pathlib import Path
from typing import Annotated

import typer

from labbench.actions import drafts
from labbench.base.errors import ConflictError
from labbench.cli import inputs, options
from labbench.cli.foreground import exit_status, watched
from labbench.cli.output import displayed, say, show, show_json
from labbench.cli.table_options import TableCommand, TableOptions, with_table_options
from labbench.lab import Lab
from labbench.views.phrases import count

app = typer.Typer()


@app.command(cls=TableCommand)
@with_table_options
def draft(
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help=options.MODEL_HELP)],
    family: Annotated[str, typer.Option(metavar="PATH", help="A table with few answers, or a folder of documents.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .xlsx or .csv file to write.")],
    fields: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="The fields to ask for, beside the table's own.")
    ] = None,
    blind: Annotated[
        float, typer.Option(metavar="SHARE", help="Leave this share blank at random, such as 0.3, to prove the models.")
    ] = 0,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    as_json: options.Json = False,
    *,
    table: TableOptions,
) -> None:
    """Have models propose the answers, and write a table in which a person confirms them."""
    inputs.require_place(out, ".xlsx", ".csv")
    if out.exists():
        raise ConflictError(f"{out} exists, and may hold confirmed answers. Name a new file.")
    lab, wanted = Lab(), [name.strip() for names in fields or () for name in names.split(",") if name.strip()]
    with displayed(family) as progress:
        cases = drafts.read_cases(lab, family, wanted, table, progress)
    for remark in cases.family.remarks:
        say(remark)
    chosen = [inputs.read_model(lab, model, base_url, api_key_env) for model in models]
    with watched() as watcher:
        written, endings = drafts.write_draft(lab, chosen, cases, out, watcher, blind=blind)
    if written is None:
        raise typer.Exit(exit_status(endings))
    if written.problem:
        say(written.problem)
    if as_json:
        show_json(written)
        return
    drafted = count(written.drafted, "drafted answer")
    disputed = f", of which {written.disagreements:,} are disputed and come first" if written.disagreements else ""
    left = f"It leaves {count(written.blind, 'row')} blank, for you to answer alone.\n" if written.blind else ""
    show(
        f"Wrote {out}: {drafted}{disputed}.\n{left}"
        "Check each row, correct it if need be, and write yes under `confirmed`. Only those rows count in: "
        f"labbench run MODEL --family {out}"
    )
