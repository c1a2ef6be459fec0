"""This command shows what format repair does."""

import json
import sys
from typing import Annotated

import typer

import judges
from judges.exact_json import dumps
from labbench.base.errors import BadInputError
from labbench.cli import options
from labbench.cli.output import say, show

app = typer.Typer()


@app.command()
def repair(
    lines: Annotated[
        bool, typer.Option("--lines", help='Read lines of {"text"}, and answer each with a line.')
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Show what format repair makes of the text on stdin."""

    def as_line(result: judges.Repaired | judges.Refused) -> str:
        if isinstance(result, judges.Refused):
            return dumps({"refused": result.reason})
        return dumps({"value": result.value, "fixes": result.fixes})

    if lines:
        for number, line in enumerate(sys.stdin.buffer, 1):
            if line.strip():
                print(as_line(judges.repair(_text_in(line, number))), flush=True)
        return
    result = judges.repair(sys.stdin.buffer.read().decode(errors="surrogateescape"))
    if as_json:
        print(as_line(result))
    elif isinstance(result, judges.Refused):
        show(f"Refused as {result.reason}: {result.detail}.")
    else:
        show(dumps(result.value))
        say(f"Fixes: {', '.join(result.fixes) or 'none'}")


def _text_in(line: bytes, number: int) -> str:
    try:
        text = json.loads(line)["text"]
    except (ValueError, KeyError, TypeError, RecursionError):
        text = None
    if not isinstance(text, str):
        raise BadInputError(f'Line {number} of the input is not of the form {{"text": "..."}}.')
    return text
