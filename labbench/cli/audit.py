"""This command takes a batch's table back, and tests the promise."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from families.remedies import Option, with_remedies
from labbench.actions import audits
from labbench.actions.audits import Audited, Learnt, Unread
from labbench.cli import options
from labbench.cli.output import displayed, say, show, show_json
from labbench.cli.remedies import spelled
from labbench.lab import Lab
from labbench.views.audit import audit_sentences
from labbench.views.phrases import count

app = typer.Typer()

_MOST_NAMED = 100


@app.command()
def audit(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="The table that `apply` wrote, with a person's answers.")
    ],
    learn: Annotated[
        bool, typer.Option("--learn", help="Freeze the next edition: audited rows are scored, reviewed ones practice.")
    ] = False,
    new_label: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="A label that the list lacks, and is no slip. May be repeated."),
    ] = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Read a person's answers back, and test the promise on the audit rows.

    Exits with 3 if the promise is broken, and otherwise with 2 if a row could not be read. The other rows are stored.
    """
    with displayed(file.name) as progress:
        audited = audits.audit_table(
            Lab(), file.expanduser(), progress, encoding=encoding, new_labels=new_label or (), learn=learn
        )
    for warning in _warnings(audited, learn=learn):
        say(warning)
    if as_json:
        show_json(audited)
    else:
        sentences = [sentence for task in audited.tasks for sentence in audit_sentences(task)]
        show("\n".join([f"Took {count(audited.taken, 'new answer')}.", *sentences, *map(_learnt_text, audited.learnt)]))
    if audited.promise == "broken":
        raise typer.Exit(3)
    if audited.unread:
        raise typer.Exit(2)


def _warnings(audited: Audited, *, learn: bool) -> Iterator[str]:
    yield from map(_unread_text, audited.unread[:_MOST_NAMED])
    if audited.unread:
        unlearnt = ", and nothing was learnt" if learn else ""
        yield (
            f"{count(len(audited.unread), 'row')} could not be read{unlearnt}. The others are stored. "
            "Correct the file, and give it again."
        )
    if audited.unanswered:
        yield (
            f"Not confirmed, and not counted: {count(audited.unanswered, 'audit row')}. Have them all answered. If the "
            "hard ones are skipped, the model looks better than it is."
        )


def _unread_text(row: Unread) -> str:
    remedies = [Option("new_label", row.new_label)] if row.new_label else []
    return f"{row.place}: {with_remedies(row.problem, remedies, spelled)}"


def _learnt_text(learnt: Learnt) -> str:
    if learnt.scored or learnt.practice:
        text = f"Froze {learnt.edition}. New cases: {learnt.scored:,} scored, and {learnt.practice:,} for practice."
    else:
        text = f"There is no new case for {learnt.edition}."
    if learnt.corrected:
        text += f" It has the corrected answers of {count(learnt.corrected, 'case')}."
    if learnt.repeated:
        text += f" Left out, since another case has the same prompt: {learnt.repeated:,}."
    return f"{text}\nMeasure the model on it: labbench run {learnt.run} --edition {learnt.edition}"
