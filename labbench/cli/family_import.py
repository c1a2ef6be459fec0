"""This command makes a family from the files of another tool."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from labbench.actions import families
from labbench.base.errors import BadInputError
from labbench.base.settings import load_settings
from labbench.cli import options
from labbench.cli.output import displayed, show, show_json
from labbench.views.phrases import count

app = typer.Typer()


@app.command("import")
def import_family(
    form: Annotated[
        Literal["chat", "inspect", "promptfoo", "humaneval"],
        typer.Argument(metavar="FORMAT", help="chat, inspect, promptfoo, or humaneval, for HumanEval+ too."),
    ],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The log, dataset, tests or problems.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, which names the family.")],
    answered_by: Annotated[
        str | None, typer.Option(metavar="MODEL", help="chat: the model that answered. Default: the one in the log.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD=KEY", help="inspect: the key that holds input, target, choices, id or metadata."),
    ] = None,
    scorer: Annotated[
        Literal["exact", "includes"] | None,
        typer.Option(metavar="exact|includes", help="inspect: a reply is the target (the default), or holds it."),
    ] = None,
    prompt: Annotated[
        str | None,
        typer.Option(metavar="TEMPLATE", help="promptfoo: the prompt, its file, or its number among the file's."),
    ] = None,
    without: Annotated[
        str | None, typer.Option(metavar="TYPE,TYPE", help="promptfoo: leave out these assertions, such as latency.")
    ] = None,
    encoding: options.Encoding = None,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
) -> None:
    """Turn chat logs, another tool's tests or a public exam into a family."""
    of_one_format = (
        ("--answered-by", answered_by, "chat"),
        ("--column", column, "inspect"),
        ("--scorer", scorer, "inspect"),
        ("--prompt", prompt, "promptfoo"),
        ("--without", without, "promptfoo"),
    )
    for option, value, its_form in of_one_format:
        if value and its_form != form:
            raise BadInputError(f"{option} is for the format {its_form}. Leave it out.")
    settings = load_settings()
    with displayed(file.name) as progress:
        if form == "chat":
            made = families.import_chat_log(settings, file, out, progress, answered_by=answered_by, encoding=encoding)
        elif form == "inspect":
            made = families.import_inspect(
                settings, file, out, progress, columns=column or (), scorer=scorer or "exact", encoding=encoding
            )
        elif form == "promptfoo":
            types = (without or "").replace(",", " ").split()
            made = families.import_promptfoo(
                settings, file, out, progress, prompt=prompt, without=types, encoding=encoding
            )
        else:
            made = families.import_humaneval(settings, file, out, progress, unconfined=unconfined)
    if as_json:
        show_json(made)
        return
    stages = f", with the stages {', '.join(made.stages)}" if made.stages else ""
    show("\n".join([f"{out} is a family of {count(made.cases, 'case')}{stages}.", *made.remarks]))
    show(f"\nSee what a model will be asked: labbench family check {out}")
