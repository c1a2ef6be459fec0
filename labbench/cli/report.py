"""These commands read results: report, compare and trends."""

from typing import Annotated, Any, Literal

import typer

from labbench.actions import results
from labbench.base.tariff import Stated
from labbench.cli import options
from labbench.cli.options import RunArgument
from labbench.cli.output import show, show_document, show_json, show_sections
from labbench.cli.requirements import status_of
from labbench.lab import Lab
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
    edition: options.EditionArgument,
    form: Annotated[
        Literal["table", "md", "csv", "html"],
        typer.Option("--format", metavar="table|md|csv|html", help="For the terminal, or as a file."),
    ] = "table",
    volume: Annotated[list[str] | None, _figure("N", "Items a month, for what a month costs.")] = None,
    manual_minutes: Annotated[list[str] | None, _figure("M", "Minutes to do one item by hand.")] = None,
    review_minutes: Annotated[list[str] | None, _figure("M", "Minutes to check one of the model's answers.")] = None,
    hourly_cost: Annotated[list[str] | None, _figure("C", "What an hour of a person costs.")] = None,
    catch_rate: Annotated[
        list[str] | None, _figure("SHARE", "The share of errors that a check finds. Default: 1.")
    ] = None,
    error_cost: Annotated[list[str] | None, _figure("C", "What an error that nobody finds costs. Default: 0.")] = None,
    hardware_price: Annotated[str | None, typer.Option(metavar="P", help="The price of the card to be bought.")] = None,
    require: options.Require = False,
    require_advice: options.RequireAdvice = None,
    as_json: options.Json = False,
) -> None:
    """Show an edition's official results, with advice on what to delegate."""
    lab = Lab()
    given = {"volume": volume, "manual_minutes": manual_minutes, "review_minutes": review_minutes}
    given |= {"hourly_cost": hourly_cost, "catch_rate": catch_rate, "error_cost": error_cost}
    given |= {"hardware_price": [hardware_price] if hardware_price else None}
    tariff = lab.tariff.with_figures(_stated(name, text) for name, texts in given.items() for text in texts or ())
    official = results.get_results(lab, edition, tariff)
    if as_json:
        show_json(official)
    elif form == "table":
        show_document(sheet(official))
    else:
        show(sheet_file(official, form))
    raise typer.Exit(status_of(official, require=require, advice=require_advice))


@app.command()
def compare(
    first: RunArgument,
    second: RunArgument,
    require: Annotated[bool, typer.Option("--require", help="Exit with 3 if the second is detectably worse.")] = False,
    as_json: options.Json = False,
) -> None:
    """Show which cases the second run corrects and breaks, and whether the difference is more than chance."""
    comparison = results.compare_runs(Lab(), first, second)
    if as_json:
        show_json(comparison)
    else:
        show_sections([comparison_section(comparison)])
    if require and comparison.conclusion == "breaks more than it corrects":
        raise typer.Exit(3)


@app.command()
def trends(
    edition: options.EditionArgument,
    last: Annotated[int, typer.Option(metavar="N", min=1, help="How many of the latest dates to show.")] = 30,
    as_json: options.Json = False,
) -> None:
    """Show how an edition's dated repeats have drifted, and what changed."""
    series = results.get_trends(Lab(), edition, last=last)
    if as_json:
        show_json({"series": series})
    elif series:
        show_sections([trends_section(series)])
    else:
        show(f"{edition} has no dated editions yet. A schedule with --mode dated makes them.")
