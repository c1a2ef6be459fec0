"""These commands freeze, amend, show and list editions."""

from typing import Annotated

import typer

from editions import Edition, bundled_editions
from labbench.actions import amendments, editions
from labbench.base.errors import BadInputError
from labbench.cli import options
from labbench.cli.amending import settle
from labbench.cli.options import DryRun, Yes
from labbench.cli.output import displayed, show, show_json, show_list, show_sections, show_table
from labbench.cli.table_options import ManyFamilies, TableOptions, with_table_options
from labbench.lab import Lab
from labbench.views.amendment import key_table
from labbench.views.document import Section

app = typer.Typer()
edition_app = typer.Typer(help="Freeze, amend and list editions.", no_args_is_help=True)
app.add_typer(edition_app, name="edition")


@edition_app.command(cls=ManyFamilies)
@with_table_options
def freeze(
    name: Annotated[str, typer.Argument(metavar="NAME|FILE", help="A name, with --family, or an edition file.")],
    family: options.Families = None,
    seed: options.Seed = None,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
    *,
    table: TableOptions,
) -> None:
    """Check families, copy them into the lab and hash them. Later changes to their files change nothing."""
    if not (family or name.endswith(".toml") or name in bundled_editions()):
        raise BadInputError(f"Say what {name} holds with --family PATH..., or give an edition file (.toml).")
    lab = Lab(unconfined=unconfined)
    with displayed(name) as progress:
        if family:
            families = editions.read_families(lab, family, progress, seed=seed, table=table)
            edition = editions.freeze_families(lab, name, families, progress)
        else:
            edition = editions.freeze_declared(lab, name, progress, seed=seed, table=table)
    _show_edition(lab, edition, as_json=as_json)


@edition_app.command("show")
def show_edition(name: options.EditionArgument, as_json: options.Json = False) -> None:
    """Show an edition's hashes and families."""
    lab = Lab()
    _show_edition(lab, editions.find_or_freeze_bundled(lab, name), as_json=as_json)


@edition_app.command("list")
def list_editions(as_json: options.Json = False) -> None:
    """List the frozen editions."""
    listed = editions.list_editions(Lab()).values()
    if as_json:
        show_list(listed)
        return
    if listed:
        rows = [
            (edition.name, edition.edition_hash[:12], ", ".join(family.name for family in edition.families))
            for edition in listed
        ]
        show_table(("Edition", "Hash", "Families"), rows)
    frozen = {edition.name for edition in listed}
    unused = [name for name in bundled_editions() if name not in frozen]
    if unused:
        show(f"Bundled, and frozen on first use: {', '.join(unused)}")


def _show_edition(lab: Lab, edition: Edition, *, as_json: bool) -> None:
    record = editions.describe_edition(lab, edition)
    if as_json:
        show_json(record)
        return
    show(f"Edition {record.name}\nContent    {record.edition_hash}\nAnswer key {record.key_hash}\n")
    columns = ("Family", "Kind", "Cases", "Practice", "Threshold", "Repetitions", "Description")
    rows = [
        (
            family.name,
            family.kind,
            family.cases,
            family.practice_cases,
            f"{family.threshold:g}",
            family.repetitions,
            family.description,
        )
        for family in record.families
    ]
    show_table(columns, rows, columns[2:6])
    for amendment in editions.list_amendments(lab, edition):
        show(f"Amendment {amendment.amendment}, {amendment.created_at:%Y-%m-%d}: {amendment.reason}")
        show_sections([Section("keys", "", tables=[key_table(amendment.changes)] if amendment.changes else [])])
    for old, new in record.outdated_judges.items():
        show(f"It was judged by {old}, and this labbench has {new}. It takes no run until `labbench edition amend`.")


@edition_app.command(cls=ManyFamilies)
@with_table_options
def amend(
    name: options.EditionArgument,
    family: options.Families = None,
    file: Annotated[
        str | None,
        typer.Option("--file", metavar="FILE", help="Take the families from an edition file or a bundled one."),
    ] = None,
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="[RUN:]CASE", help="Accept this case's near misses, for all models. May be repeated."),
    ] = None,
    accept_field: Annotated[
        list[str] | None,
        typer.Option(metavar="[RUN:]FIELD", help="Accept all of this field's near misses. A plain answer is `answer`."),
    ] = None,
    revert: Annotated[bool, typer.Option("--revert", help="Let the files undo earlier amendments.")] = False,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="What was wrong. It stays on record.")] = "",
    dry_run: DryRun = False,
    yes: Yes = False,
    seed: options.Seed = None,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
    *,
    table: TableOptions,
) -> None:
    """Judge the stored replies to corrected cases again, and all replies whose judge has changed. No model is asked."""
    if family and file:
        raise BadInputError("Give the corrected families with either --family or --file.")
    if not dry_run:
        amendments.require_reason(reason)
    lab = Lab(unconfined=unconfined)
    edition = editions.find_edition(lab, name)
    with displayed(name) as progress:
        if file:
            corrected = amendments.read_edition_file(lab, file, progress, seed=seed, table=table)
        else:
            corrected = editions.read_families(lab, family or (), progress, seed=seed, table=table)
        corrections = amendments.Corrections(
            families=corrected, may_revert=revert, accept=accept or (), accept_fields=accept_field or ()
        )
        pending = amendments.preview_amendment(lab, edition, corrections, reason, progress)
    settle(lab, pending, dry_run=dry_run, yes=yes, as_json=as_json)
