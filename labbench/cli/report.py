"""Commands that read results: report, compare and trends."""

from typing import Annotated, Any, Literal

import typer

from labbench.base.tariff import Stated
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


def _figure(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=f"[FAMILY=]{metavar}", help=meaning)


def _stated(name: str, written: str) -> Stated:
    family, _, value = written.rpartition("=")
    return family or None, name, value


@app.command()
def report(
    edition: Annotated[str, typer.Argument(metavar="EDITION")],
    form: Annotated[
        Literal["table", "md", "csv", "html"],
        typer.Option("--format", metavar="table|md|csv|html", help="For the terminal, or as a file."),
    ] = "table",
    volume: Annotated[list[str] | None, _figure("N", "Items a month, for what a month costs.")] = None,
    manual_minutes: Annotated[list[str] | None, _figure("M", "To do one item by hand.")] = None,
    review_minutes: Annotated[list[str] | None, _figure("M", "To check one of the model's.")] = None,
    hourly_cost: Annotated[list[str] | None, _figure("C", "Of a person.")] = None,
    catch_rate: Annotated[list[str] | None, _figure("SHARE", "Of the errors, what a check finds. Default: 1.")] = None,
    error_cost: Annotated[list[str] | None, _figure("C", "Of one error that nobody finds. Default: 0.")] = None,
    hardware_price: Annotated[str | None, typer.Option(metavar="P", help="Of the card to be bought.")] = None,
    require: options.Require = False,
    require_advice: options.RequireAdvice = None,
    as_json: options.Json = False,
) -> None:
    """Show an edition's official results, with advice on what to delegate."""
    lab = Lab()
    frozen = find_edition(lab, edition)
    given = {"volume": volume, "manual_minutes": manual_minutes, "review_minutes": review_minutes}
    given |= {"hourly_cost": hourly_cost, "catch_rate": catch_rate, "error_cost": error_cost}
    given |= {"hardware_price": [hardware_price] if hardware_price else None}
    tariff = lab.tariff.with_figures(_stated(name, text) for name, texts in given.items() for text in texts or ())
    with lab.db.read() as connection:
        found = results.report(connection, frozen, tariff)
    if as_json:
        show_json(found)
    elif form == "table":
        show_document(sheet(found))
    else:
        show(sheet_file(found, form))
    raise typer.Exit(status_of(found, require=require, advice=require_advice))


@app.command()
def compare(
    first: RunArgument,
    second: RunArgument,
    require: Annotated[bool, typer.Option("--require", help="Exit with 3 if the second is detectably worse.")] = False,
    as_json: options.Json = False,
) -> None:
    """Show which cases the second run corrects and breaks, and whether the difference is more than chance."""
    with Lab().db.read() as connection:
        found = comparison.compare(connection, find_run(connection, first), find_run(connection, second))
    show_json(found) if as_json else show_sections([comparison_section(found)])
    if require and found.conclusion == "breaks more than it corrects":
        raise typer.Exit(3)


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
