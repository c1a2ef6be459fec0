"""This command makes long-context families from a folder of documents."""

import re
from pathlib import Path
from typing import Annotated, Literal

import typer

from labbench.actions.long_context import build_long_context
from labbench.base.errors import BadInputError
from labbench.base.settings import load_settings
from labbench.cli import options
from labbench.cli.output import displayed, show, show_json, show_table

app = typer.Typer()


@app.command()
def build(
    kind: Annotated[Literal["long-context"], typer.Argument(metavar="KIND", help="The only one is long-context.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, which names the families.")],
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[FOLDER]", help="Text, PDF, DOCX, PPTX, EML and MSG files. Default: the bundled ones."),
    ] = None,
    lengths: Annotated[
        str | None,
        typer.Option(metavar="N,N", help="Lengths in tokens, such as 2000,32k. Default: five, from 80k to 248k."),
    ] = None,
    cases: Annotated[
        int, typer.Option(metavar="N", min=1, max=100, help="How many cases to make for each length.")
    ] = 3,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Chooses documents, labels and questions.")] = 1,
    questions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own questions: a table of document, question and answer.")
    ] = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Assemble whole documents into one family for each length, with questions spread over the depth."""
    wanted = None if lengths is None else _read_lengths(lengths)
    with displayed(kind) as progress:
        built = build_long_context(
            load_settings(),
            folder,
            out,
            progress,
            lengths=wanted,
            cases=cases,
            seed=seed,
            questions=questions,
            encoding=encoding,
        )
    if as_json:
        show_json(built)
        return
    rows = (
        (family.name, case.id, f"{case.tokens:,}", case.documents, " ".join(map(str, case.depths)))
        for family in built.families
        for case in family.cases
    )
    show_table(("Family", "Case", "Tokens", "Documents", "Depths of the questions, %"), rows, ["Tokens", "Documents"])
    show(f"\nTokens are by {built.measured_by}. Next: labbench run MODEL --family {out}")


def _read_lengths(written: str) -> list[int]:
    matches = [re.fullmatch(r"([0-9]{1,8})(k?)", part.strip().lower()) for part in written.split(",")]
    lengths = [int(match[1]) * (1000 if match[2] else 1) if match else 0 for match in matches]
    if not all(1000 <= length <= 10_000_000 for length in lengths):
        raise BadInputError(
            f"--lengths is {written!r}. Write numbers from 1000 to 10000000, with commas only between them: 2000,32k"
        )
    return sorted(set(lengths))
