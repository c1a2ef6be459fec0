"""This command forgets an edition, a batch, a draft or an upload."""

import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from families.remedies import Option
from labbench.actions import forgetting
from labbench.actions.forgetting import Kind
from labbench.base.errors import BadInputError
from labbench.cli import options
from labbench.cli.output import say, show, show_json
from labbench.lab import Lab

app = typer.Typer()


@app.command()
def forget(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="An edition, a batch, a draft, or an upload's id or file name.")
    ],
    kind: Annotated[Kind | None, typer.Option(help="What NAME is, where it could mean two things.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    as_json: options.Json = False,
) -> None:
    """Remove something confidential for good, with all that quotes it. It first says what will go."""
    lab = Lab()
    notice = forgetting.preview_forgetting(lab, name, kind)
    forgetting.require_no_jobs(notice)
    if not as_json:
        _show_list("This will go, for good:", notice.goes)
        _show_list("This will stay:", notice.stays)
    if not yes:
        if as_json:
            show_json(notice)
        if as_json or not sys.stdin.isatty():
            raise BadInputError("Nothing was changed. Repeat the command, and confirm it.", Option("yes"))
        if not typer.confirm(f"Forget {notice.name}?", err=True):
            say("Nothing was changed.")
            return
    notice = forgetting.forget(lab, notice.name, notice.kind)
    if as_json:
        show_json(notice)
        return
    show(f"The {notice.kind} {notice.name} is forgotten.")
    if notice.still_in:
        show(f"Some of its text is still in {', '.join(notice.still_in)}.")
    _show_list("\nThis lies outside labbench's reach:", notice.out_of_reach)


def _show_list(title: str, sentences: Sequence[str]) -> None:
    if sentences:
        show("\n".join([title, *(f"- {sentence}" for sentence in sentences), ""]))
