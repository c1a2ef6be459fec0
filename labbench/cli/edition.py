"""Commands about editions: freeze, amend, show and list."""

import sys
from dataclasses import replace
from typing import Annotated

import typer

from db import editions
from editions import Edition, Plan, bundled_editions, with_keys_from
from labbench.base.errors import BadInputError
from labbench.catalog.amendments import (
    PendingAmendment,
    apply_amendment,
    draft_amendment,
    require_no_reversal,
    require_reason,
    with_near_misses,
)
from labbench.catalog.editions import find_edition, find_or_freeze_bundled, freeze_edition, freeze_numbered
from labbench.catalog.families import families_from, plan_from
from labbench.cli import options
from labbench.cli.options import DryRun, Yes
from labbench.cli.output import displayed, say, show, show_document, show_json, show_list, show_sections, show_table
from labbench.lab import Lab
from labbench.reports.amendments import history_of
from labbench.reports.records import edition_record
from labbench.views.amendment import amendment_document, key_table
from labbench.views.document import Section

app = typer.Typer()
edition_app = typer.Typer(help="Freeze, amend and list editions.", no_args_is_help=True)
app.add_typer(edition_app, name="edition")


@edition_app.command(cls=options.ManyFamilies)
@options.with_table_options
def freeze(
    name: Annotated[str, typer.Argument(metavar="NAME|FILE", help="A name, with --family, or an edition file.")],
    family: options.Families = None,
    seed: options.Seed = None,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
    *,
    table: options.TableOptions,
) -> None:
    """Check families, copy them into the lab and hash them. Later changes to their files change nothing."""
    if family and name in bundled_editions():
        raise BadInputError(f"{name} is the name of a bundled edition. Choose another.")
    if not (family or name.endswith(".toml") or name in bundled_editions()):
        raise BadInputError(f"Say what {name} holds with --family PATH..., or give an edition file (.toml).")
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
    lab = Lab()
    _show_edition(lab, find_or_freeze_bundled(lab, name), as_json=as_json)


@edition_app.command("list")
def list_editions(as_json: options.Json = False) -> None:
    """List the frozen editions."""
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


def _show_edition(lab: Lab, edition: Edition, *, as_json: bool) -> None:
    with lab.db.read() as connection:
        record, history = edition_record(connection, edition), [] if as_json else history_of(connection, edition)
    if as_json:
        show_json(record)
        return
    show(f"Edition {record.name}\nContent    {record.edition_hash}\nAnswer key {record.key_hash}\n")
    columns = ("Family", "Kind", "Cases", "Practice", "Threshold", "Repetitions", "Description")
    rows = [
        (f.name, f.kind, f.cases, f.practice_cases, f"{f.threshold:g}", f.repetitions, f.description)
        for f in record.families
    ]
    show_table(columns, rows, columns[2:6])
    for each in history:
        show(f"Amendment {each.amendment}, {each.created_at:%Y-%m-%d}: {each.reason}")
        show_sections([Section("keys", "", tables=[key_table(each.changes)] if each.changes else [])])
    for old, new in record.outdated_judges.items():
        show(f"It was judged by {old}, and this labbench has {new}. It takes no run until `labbench edition amend`.")


@edition_app.command(cls=options.ManyFamilies)
@options.with_table_options
def amend(
    name: Annotated[str, typer.Argument(metavar="EDITION")],
    family: options.Families = None,
    file: Annotated[
        str | None,
        typer.Option("--file", metavar="FILE", help="Take the families from an edition file or a bundled one."),
    ] = None,
    accept: Annotated[
        list[str] | None,
        typer.Option(metavar="[RUN:]CASE", help="Accept this case's near misses, for all models. May be repeated."),
    ] = None,
    revert: Annotated[bool, typer.Option("--revert", help="Let the files undo earlier amendments.")] = False,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="What was wrong. It stays on record.")] = "",
    dry_run: DryRun = False,
    yes: Yes = False,
    seed: options.Seed = None,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
    *,
    table: options.TableOptions,
) -> None:
    """Judge every stored reply again, by corrected answers or by this labbench's judges. No model is asked."""
    if family and file:
        raise BadInputError("Give the corrected families with either --family or --file.")
    if not dry_run:
        require_reason(reason)
    lab = Lab(unconfined=unconfined)
    edition = find_edition(lab, name)
    with displayed(name) as progress:
        if file:
            corrected = plan_from(file, lab.settings, progress, seed=seed, table=table).families
        else:
            corrected = families_from(family or (), lab.settings, progress, seed=seed, table=table)
        if corrected and not revert:
            require_no_reversal(lab, edition, corrected)
        if accept:
            with lab.db.read() as connection:
                plan = with_keys_from(editions.content(connection, edition), corrected)
            corrected = with_near_misses(lab, edition, plan.families, accept)
        draft = draft_amendment(lab, edition, corrected, reason, progress)
    settle(lab, draft, dry_run=dry_run, yes=yes, as_json=as_json)


def settle(lab: Lab, draft: PendingAmendment, *, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Show what an amendment changes, and apply it unless told otherwise."""
    if not as_json:
        show_document(amendment_document(draft.preview))
    would_ask = sys.stdin.isatty() and not (yes or as_json)
    applies = not dry_run and (not would_ask or typer.confirm("Apply it?", err=True))
    outcome = apply_amendment(lab, draft) if applies else draft.preview
    if as_json:
        show_json(outcome)
    else:
        say(
            f"Amendment {outcome.amendment} is applied. The earlier verdicts are kept."
            if applies
            else "Nothing was changed."
        )
