"""Commands that follow an official run up: diagnose and probe."""

import re
from pathlib import Path
from typing import Annotated, Literal

import typer

from labbench.base.errors import BadInputError
from labbench.cli import options
from labbench.cli.foreground import follow_up
from labbench.cli.options import Enqueue, RunArgument
from labbench.cli.output import displayed
from labbench.experiments.diagnostics import read_changes, submit_diagnostic
from labbench.experiments.probes import USUAL_USERS, submit_capacity, submit_probe
from labbench.lab import Lab
from labbench.models.identity import relative_to

app = typer.Typer()
_Only = Annotated[list[str] | None, typer.Option("--family", metavar="NAME", help="Only this family. May be repeated.")]


@app.command()
def diagnose(
    run: RunArgument,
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
    lab = Lab(unconfined=unconfined)
    with displayed(run) as progress:
        submitted = submit_diagnostic(
            lab, run, read_changes(changes or ()), family or (), progress, relative_to(Path())
        )
    raise typer.Exit(follow_up(lab, submitted, enqueue=enqueue, as_json=as_json))


@app.command()
def probe(
    question: Annotated[
        Literal["format", "layout", "repeatability", "wording", "capacity"], typer.Argument(metavar="QUESTION")
    ],
    run: RunArgument,
    family: _Only = None,
    cases: Annotated[int, typer.Option(metavar="N", min=1, help="The most cases from each family.")] = 20,
    wording: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="For wording. Give it twice.")] = None,
    users: Annotated[str | None, typer.Option(metavar="N,N", help="For capacity. By default 1,2,5.")] = None,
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
    capacity       How many people does it serve at once, and how fast?
    """
    if users and question != "capacity":
        raise BadInputError("--users goes with the question `capacity`.")
    lab = Lab(unconfined=unconfined)
    if question == "capacity":
        numbers = (
            [int(each) if re.fullmatch(r" *[0-9]{1,4} *", each) else 0 for each in users.split(",")]
            if users
            else USUAL_USERS
        )
        submitted = submit_capacity(lab, run, family or (), numbers, most_cases=cases)
    else:
        submitted = [submit_probe(lab, question, run, family or (), most_cases=cases, wordings=wording or ())]
    raise typer.Exit(follow_up(lab, *submitted, enqueue=enqueue, as_json=as_json))
