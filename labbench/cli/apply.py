"""This command has a measured model answer new items."""

from pathlib import Path
from typing import Annotated

import typer

from labbench.actions import batches
from labbench.actions.editions import columns_from
from labbench.cli import inputs, options
from labbench.cli.foreground import exit_status, watched
from labbench.cli.output import show, show_json
from labbench.lab import Lab
from labbench.views.phrases import count

app = typer.Typer()


@app.command()
def apply(
    run: Annotated[str, typer.Argument(metavar="RUN", help="An official run, such as official-12.")],
    items: Annotated[Path, typer.Option(metavar="PATH", help="A table without answers, or a folder of documents.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .xlsx or .csv file to write.")],
    family: Annotated[
        str | None, typer.Option(metavar="NAME", help="The family that the items belong to, if the run has several.")
    ] = None,
    audit: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, help=f"How many random items a person answers blind. Default: {batches.USUAL_SAMPLE}."
        ),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=TITLE",
            help="The column that is the prompt, attachment or id, if not as in the family's table. May be repeated.",
        ),
    ] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet that holds the items.")] = None,
    separator: Annotated[str | None, typer.Option(metavar="MARK", help="What separates a text file's columns.")] = None,
    header_row: Annotated[str | None, typer.Option(metavar="N", help="The row that has the titles, or 0.")] = None,
    encoding: options.Encoding = None,
    attachments: Annotated[
        str | None, typer.Option(metavar="DIR", help="The folder of the attached files, if not the table's.")
    ] = None,
    pdf_pages: Annotated[
        str | None, typer.Option(metavar="text|images", help="How PDFs are shown, if the edition does not remember.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Answer new items as an official run would, and write their table with the rows that need a person."""
    inputs.require_place(out, ".xlsx", ".csv")
    given = {"column": columns_from(column or ()), "sheet": sheet, "separator": separator, "header_row": header_row}
    given |= {"encoding": encoding, "attachments": attachments, "pdf_pages": pdf_pages}
    source = batches.Items(items.expanduser(), {key: value for key, value in given.items() if value})
    with watched() as watcher:
        written, endings = batches.apply_run(Lab(), run, source, out, watcher, family=family, audit=audit)
    if written is None:
        raise typer.Exit(exit_status(endings))
    if as_json:
        show_json(written)
        return
    lines = [
        f"Wrote {out}: {count(written.items, 'item')}, of which {written.automatic:,} automatic, "
        f"{written.review:,} to review and {written.audit:,} to audit."
    ]
    if written.confirmed:
        lines.append(f"It has the answers that a person has confirmed so far: {written.confirmed:,}.")
    if written.held_because:
        lines.append(f"No item is automatic. {written.held_because}")
    if written.warning:
        lines.append(written.warning)
    if written.review or written.audit:
        lines.append(
            "Fill in each audit row, check each review row, and write yes under `confirmed`. Then run: "
            f"labbench audit {out}"
        )
    show("\n".join(lines))
