"""Commands that follow an official run up: diagnose, probe, compare, void and edition amend."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from labbench.base.errors import BadInputError
from labbench.cli import options
from labbench.cli.display import displayed
from labbench.cli.edition import edition_app
from labbench.cli.findings import show_amendment, show_comparison
from labbench.cli.output import say, show, show_json

if TYPE_CHECKING:
    from labbench.catalog.amendments import PendingAmendment
    from labbench.lab import Lab

app = typer.Typer()

_Run = Annotated[str, typer.Argument(metavar="RUN", help="An official run, such as official-12.")]
_Only = Annotated[list[str] | None, typer.Option("--family", metavar="NAME", help="Only this family. May be repeated.")]
Enqueue = Annotated[bool, typer.Option("--enqueue", help="Leave the work to `labbench serve`.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before applying it.")]


@app.command()
def diagnose(
    run: _Run,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A model's setting, max_output_tokens, or retries."),
    ] = None,
    family: _Only = None,
    enqueue: Enqueue = False,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
) -> None:
    """Repeat an official run with one variable changed, to see what that corrects, breaks and costs."""
    from labbench.cli.foreground import follow_up
    from labbench.experiments.diagnostics import read_changes, submit_diagnostic
    from labbench.lab import Lab
    from labbench.models.identity import relative_to

    lab = Lab(unconfined=unconfined)
    with displayed(run) as progress:
        submitted = submit_diagnostic(
            lab, run, read_changes(changes or ()), family or (), progress, relative_to(Path())
        )
    raise typer.Exit(follow_up(lab, submitted, enqueue=enqueue, as_json=as_json))


@app.command()
def probe(
    question: Annotated[Literal["format", "layout", "repeatability", "wording"], typer.Argument(metavar="QUESTION")],
    run: _Run,
    family: _Only = None,
    cases: Annotated[int, typer.Option(metavar="N", min=1, help="The most cases from each family.")] = 20,
    wording: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="For wording. Give it twice.")] = None,
    enqueue: Enqueue = False,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
) -> None:
    """Ask a few of a run's cases in several ways, to answer a question about the bench.

    \b
    format         Are the lost cases the wrapper's fault?
    layout         Images before their own questions, or all first?
    repeatability  Does the same request get the same answer here?
    wording        Do your two wordings of an instruction differ in effect?
    """
    from labbench.cli.foreground import follow_up
    from labbench.experiments.probes import submit_probe
    from labbench.lab import Lab

    lab = Lab(unconfined=unconfined)
    submitted = submit_probe(lab, question, run, family or (), most_cases=cases, wordings=wording or ())
    raise typer.Exit(follow_up(lab, submitted, enqueue=enqueue, as_json=as_json))


@app.command()
def compare(first: _Run, second: _Run, as_json: options.Json = False) -> None:
    """Show which cases the second run corrects and breaks, and whether the difference is more than chance."""
    from labbench.lab import Lab
    from labbench.reports import comparison
    from labbench.reports.cases import find_run

    with Lab().db.read() as connection:
        found = comparison.compare(connection, find_run(connection, first), find_run(connection, second))
    show_json(found) if as_json else show_comparison(found)


@app.command()
def void(
    run: Annotated[str, typer.Argument(metavar="RUN")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. It is shown wherever the run is listed.")],
    as_json: options.Json = False,
) -> None:
    """Void a run, for good. It stays listed, and the same pass can be made again."""
    from labbench.catalog.void_runs import void_run
    from labbench.lab import Lab

    record = void_run(Lab(), run, reason)
    show_json(record) if as_json else show(f"{record.run} is void. Asking for the same pass now makes a new run.")


@edition_app.command(cls=options.ManyFamilies)
def amend(
    name: Annotated[str, typer.Argument(metavar="EDITION")],
    family: options.Families = None,
    file: Annotated[
        str | None,
        typer.Option("--file", metavar="FILE", help="Take the families from an edition file or a bundled one."),
    ] = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="What was wrong. It stays on record.")] = "",
    dry_run: DryRun = False,
    yes: Yes = False,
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
    """Judge every stored reply again, by corrected answers or by this labbench's judges. No model is asked."""
    from labbench.catalog.amendments import draft_amendment, require_reason
    from labbench.catalog.editions import find_edition
    from labbench.catalog.families import families_from, plan_from
    from labbench.lab import Lab

    if family and file:
        raise BadInputError("Give the corrected families with either --family or --file.")
    if not dry_run:
        require_reason(reason)
    table = options.table_options(column, decimal, dates, as_text, sheet, encoding, instructions)
    lab = Lab(unconfined=unconfined)
    edition = find_edition(lab, name)
    with displayed(name) as progress:
        if file:
            corrected = plan_from(file, lab.settings, progress, seed=seed, table=table).families
        else:
            corrected = families_from(family or (), lab.settings, progress, seed=seed, table=table)
        draft = draft_amendment(lab, edition, corrected, reason, progress)
    settle(lab, draft, dry_run=dry_run, yes=yes, as_json=as_json)


def settle(lab: "Lab", draft: "PendingAmendment", *, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Show what an amendment changes, and apply it unless told otherwise."""
    from labbench.catalog.amendments import apply_amendment

    if not as_json:
        show_amendment(draft.preview)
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
