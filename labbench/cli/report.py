"""Commands that read results: report, compare and trends."""

from typing import Annotated, Literal

import typer

from labbench.catalog.editions import find_edition
from labbench.cli import options
from labbench.cli.options import RunArgument
from labbench.cli.output import show, show_document, show_json, show_sections, status_of
from labbench.lab import Lab
from labbench.reports import comparison, results
from labbench.reports.cases import find_run
from labbench.reports.trends import trends as trends_of
from labbench.views.comparison import comparison_section
from labbench.views.files import sheet_file
from labbench.views.sheet import sheet
from labbench.views.trends import trends_section

app = typer.Typer()


@app.command()
def report(
    edition: Annotated[str, typer.Argument(metavar="EDITION")],
    form: Annotated[
        Literal["table", "md", "csv", "html"],
        typer.Option("--format", metavar="table|md|csv|html", help="For the terminal, or as a file."),
    ] = "table",
    volume: Annotated[int | None, typer.Option(metavar="N", help="Items a month, for what a month costs.")] = None,
    manual_minutes: Annotated[float | None, typer.Option(metavar="M", help="To do one item by hand.")] = None,
    review_minutes: Annotated[float | None, typer.Option(metavar="M", help="To check one of the model's.")] = None,
    hourly_cost: Annotated[float | None, typer.Option(metavar="C", help="Of a person.")] = None,
    hardware_price: Annotated[float | None, typer.Option(metavar="P", help="Of the card to be bought.")] = None,
    require: options.Require = False,
    as_json: options.Json = False,
) -> None:
    """Show an edition's official results, with advice on what to delegate."""
    lab = Lab()
    frozen = find_edition(lab, edition)
    minutes = {"manual_minutes": manual_minutes, "review_minutes": review_minutes}
    tariff = lab.tariff.with_workload(volume=volume, **minutes, hourly_cost=hourly_cost, hardware_price=hardware_price)
    with lab.db.read() as connection:
        found = results.report(connection, frozen, tariff)
    if as_json:
        show_json(found)
    elif form == "table":
        show_document(sheet(found))
    else:
        show(sheet_file(found, form))
    raise typer.Exit(status_of(found, require=require))


@app.command()
def compare(first: RunArgument, second: RunArgument, as_json: options.Json = False) -> None:
    """Show which cases the second run corrects and breaks, and whether the difference is more than chance."""
    with Lab().db.read() as connection:
        found = comparison.compare(connection, find_run(connection, first), find_run(connection, second))
    show_json(found) if as_json else show_sections([comparison_section(found)])


@app.command()
def trends(
    edition: Annotated[str, typer.Argument(metavar="EDITION")],
    last: Annotated[int, typer.Option(min=1, help="How many of the latest dates.")] = 30,
    as_json: options.Json = False,
) -> None:
    """Show how an edition's dated repeats have drifted, and what changed."""
    lab = Lab()
    base = find_edition(lab, edition)
    with lab.db.read() as connection:
        found = trends_of(connection, base, lab.tariff, last=last)
    if as_json:
        show_json({"series": found})
    elif found:
        show_sections([trends_section(found)])
    else:
        show(f"{base.name} has no dated editions yet. A schedule with --mode dated makes them.")
