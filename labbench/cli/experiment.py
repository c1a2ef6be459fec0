"""These commands follow an official run up: diagnose and probe."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal

import typer

from labbench.actions import follow_ups
from labbench.actions.foreground import Submission
from labbench.actions.jobs import as_one_record
from labbench.base.errors import BadInputError
from labbench.cli import options
from labbench.cli.foreground import exit_status, unfinished, watched
from labbench.cli.options import Enqueue, RunArgument
from labbench.cli.output import displayed, show, show_json, show_sections
from labbench.lab import Lab
from labbench.views.run import findings

app = typer.Typer()
_Only = Annotated[list[str] | None, typer.Option("--family", metavar="NAME", help="Only this family. May be repeated.")]


@app.command()
def diagnose(
    run: RunArgument,
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="The change: a model's setting, max_output_tokens, or retries."
        ),
    ] = None,
    family: _Only = None,
    enqueue: Enqueue = False,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
) -> None:
    """Repeat an official run with one variable changed, to see what that corrects, breaks and costs."""
    lab = Lab(unconfined=unconfined)
    read = follow_ups.read_changes(changes or ())
    with displayed(run) as progress:
        submissions = follow_ups.queue_diagnostic(lab, run, read, family or (), progress, is_confined=False)
    _follow_up(lab, submissions, enqueue=enqueue, as_json=as_json)


@app.command()
def probe(
    question: Annotated[
        Literal["format", "layout", "repeatability", "wording", "capacity"],
        typer.Argument(metavar="QUESTION", help="One of the five above."),
    ],
    run: RunArgument,
    family: _Only = None,
    cases: Annotated[int, typer.Option(metavar="N", min=1, help="The most cases from each family.")] = 20,
    wording: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="For wording: give it twice, with the two texts.")
    ] = None,
    users: Annotated[
        str | None, typer.Option(metavar="N,N", help="For capacity: the numbers of users at once. Default: 1,2,5.")
    ] = None,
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
    submissions = follow_ups.queue_probe(
        lab, question, run, family or (), most_cases=cases, wordings=wording or (), users=_read_users(users)
    )
    _follow_up(lab, submissions, enqueue=enqueue, as_json=as_json)


def _read_users(written: str | None) -> Sequence[int]:
    if not written:
        return follow_ups.USUAL_USERS
    # What is no number becomes 0, which is refused with the range that is allowed.
    return [int(part) if re.fullmatch(r" *[0-9]{1,4} *", part) else 0 for part in written.split(",")]


def _follow_up(lab: Lab, submissions: Sequence[Submission], *, enqueue: bool, as_json: bool) -> None:
    if enqueue:
        record = as_one_record(submissions)
        if as_json:
            show_json(record)
        else:
            show("\n".join(f"Job {job.id}, a {job.purpose}, is {job.state}." for job in (record, *record.others)))
        return
    with watched() as watcher:
        run, endings = follow_ups.work_follow_up(lab, submissions, watcher)
    if as_json:
        result: dict[str, object] = (
            dict(run.diagnosis or run.probe or run.capacity or ()) if run else {"run": endings[0].job.run_name}
        )
        if unfinished(endings):
            result["unfinished"] = unfinished(endings)
        show_json(result)
    elif run:
        if run.capacity:
            show("A probe counts in no official result.\n")
        else:
            show(f"{run.run} is a {run.purpose}. It counts in no official result.\n")
        show_sections(findings(run))
    raise typer.Exit(exit_status(endings))
