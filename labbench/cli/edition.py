"""Commands that name things: model and edition."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from labbench.base.errors import BadInputError
from labbench.cli import options
from labbench.cli.display import displayed
from labbench.cli.output import show, show_json, show_list, show_table

if TYPE_CHECKING:
    from editions import Edition
    from labbench.lab import Lab

app = typer.Typer()
model_app = typer.Typer(help="Register models under names.", no_args_is_help=True)
edition_app = typer.Typer(help="Freeze, amend and list editions.", no_args_is_help=True)
app.add_typer(model_app, name="model")
app.add_typer(edition_app, name="edition")


@model_app.command("add")
def add_model(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    model: options.ModelArgument,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    as_json: options.Json = False,
) -> None:
    """Give a model a name, for commands, the API and schedules. A settings file is copied as it is now."""
    from labbench.catalog.models import register
    from labbench.lab import Lab
    from labbench.reports.records import model_record

    lab = Lab()
    added = register(lab, name, options.read_model(lab, model, base_url, api_key_env))
    show_json(model_record(added)) if as_json else show(f"{name} is the model {added.hash[:12]}.")


@model_app.command("list")
def list_models(as_json: options.Json = False) -> None:
    """List the registered models."""
    from db import models
    from labbench.lab import Lab
    from labbench.reports.records import model_record

    with Lab().db.read() as connection:
        found = list(models.registered(connection).values())
    if as_json:
        show_list([model_record(model) for model in found])
    elif found:
        rows = [(each.name, each.hash[:12], ", ".join(f"{k}={v}" for k, v in each.source.items())) for each in found]
        show_table(("Name", "Hash", "Settings"), rows)
    else:
        show("No models are registered. Add one with: labbench model add NAME MODEL")


@edition_app.command(cls=options.ManyFamilies)
def freeze(
    name: Annotated[str, typer.Argument(metavar="NAME|FILE", help="A name, with --family, or an edition file.")],
    family: options.Families = None,
    seed: options.Seed = None,
    column: options.Column = None,
    decimal: options.DecimalMark = None,
    dates: options.Dates = None,
    as_text: options.AsText = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    instructions: options.Instructions = None,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
) -> None:
    """Check families, copy them into the lab and hash them. Later changes to their files change nothing."""
    from editions import Plan, bundled_editions
    from labbench.catalog.editions import freeze_edition, freeze_numbered
    from labbench.catalog.families import families_from, plan_from
    from labbench.lab import Lab

    if family and name in bundled_editions():
        raise BadInputError(f"{name} is the name of a bundled edition. Choose another.")
    if not (family or name.endswith(".toml") or name in bundled_editions()):
        raise BadInputError(f"Say what {name} holds with --family PATH..., or give an edition file (.toml).")
    table = options.table_options(column, decimal, dates, as_text, sheet, encoding, instructions)
    lab = Lab(unconfined=unconfined)
    with displayed(name) as progress:
        if family:
            plan = Plan(name, families_from(family, lab.settings, progress, seed=seed, table=table))
        else:
            plan = plan_from(name, lab.settings, progress, seed=seed, table=table)
        if seed is not None and name in bundled_editions():
            edition = freeze_numbered(lab, replace(plan, name=f"{name}-private"), progress)
        else:
            edition = freeze_edition(lab, plan, progress)
    _show_edition(lab, edition, as_json=as_json)


@edition_app.command("show")
def show_edition(name: Annotated[str, typer.Argument(metavar="EDITION")], as_json: options.Json = False) -> None:
    """Show an edition's hashes and families."""
    from labbench.catalog.editions import find_or_freeze_bundled
    from labbench.lab import Lab

    lab = Lab()
    _show_edition(lab, find_or_freeze_bundled(lab, name), as_json=as_json)


@edition_app.command("list")
def list_editions(as_json: options.Json = False) -> None:
    """List the frozen editions."""
    from db import editions
    from editions import bundled_editions
    from labbench.lab import Lab
    from labbench.reports.records import edition_record

    with Lab().db.read() as connection:
        found = [edition_record(connection, edition) for edition in editions.listed(connection)]
    if as_json:
        show_list(found)
        return
    if found:
        rows = [(each.name, each.edition_hash[:12], ", ".join(f.name for f in each.families)) for each in found]
        show_table(("Edition", "Hash", "Families"), rows)
    if unused := [name for name in bundled_editions() if name not in {edition.name for edition in found}]:
        show(f"Bundled, and frozen on first use: {', '.join(unused)}")


def _show_edition(lab: "Lab", edition: "Edition", *, as_json: bool) -> None:
    from labbench.reports.records import edition_record

    with lab.db.read() as connection:
        record = edition_record(connection, edition)
    if as_json:
        show_json(record)
        return
    show(f"Edition {record.name}\nContent    {record.edition_hash}\nAnswer key {record.key_hash}\n")
    columns = ("Family", "Kind", "Cases", "Threshold", "Repetitions", "Description")
    rows = [(f.name, f.kind, f.cases, f"{f.threshold:g}", f.repetitions, f.description) for f in record.families]
    show_table(columns, rows, columns[2:5])
    for each in record.amendments:
        show(f"Amendment {each.amendment}, {each.created_at:%Y-%m-%d}: {each.reason}")
    for old, new in record.outdated_judges.items():
        show(f"It was judged by {old}, and this labbench has {new}. It takes no run until `labbench edition amend`.")
