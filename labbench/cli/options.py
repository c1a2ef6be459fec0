"""Several commands share these arguments and options."""

from pathlib import Path
from typing import Annotated, Literal

import typer

MODEL_HELP = (
    "A .gguf file, hf:OWNER/REPO[:QUANT], starter[:QUANT], classifier, a .toml settings file, a registered name, or "
    "a run, for its model."
)

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
ModelArgument = Annotated[str, typer.Argument(metavar="MODEL", help=MODEL_HELP)]
BaseUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="An OpenAI-compatible endpoint. MODEL is then a name that it serves.")
]
ApiKeyEnv = Annotated[str | None, typer.Option(metavar="NAME", help="The variable that holds the endpoint's key.")]
MemoryLimit = Annotated[
    str | None, typer.Option(metavar="SIZE", help="Use less memory than is free, such as 15.4GiB for a smaller card.")
]
Place = Annotated[
    str | None,
    typer.Option(
        "--machine",
        metavar="NAME|any|all",
        help="Where to work it, with PostgreSQL. Default: here if there is a worker, else any.",
    ),
]
Require = Annotated[
    bool, typer.Option("--require", help="Exit with 3 unless every family was tested, and its criterion is met.")
]
RequireAdvice = Annotated[
    Literal["delegate", "review"] | None,
    typer.Option(metavar="delegate|review", help="Exit with 3 unless every family gets this advice, or better."),
]
Unconfined = Annotated[
    bool,
    typer.Option("--unconfined", help="If the sandbox cannot start, run model-written code without it. Dangerous."),
]
FamilyArgument = Annotated[
    str, typer.Argument(metavar="FAMILY", help="A table file, a family folder or a bundled family.")
]
Seed = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=0, help="Make generated families from this seed: a private set that no model has seen."
    ),
]
Families = Annotated[
    list[str] | None, typer.Option(metavar="PATH...", help="Table files, family folders, zips or bundled families.")
]

EditionName = Annotated[str | None, typer.Option(metavar="NAME", help="A frozen or bundled edition.")]

EditionArgument = Annotated[str, typer.Argument(metavar="EDITION", help="An edition's name, such as invoices-1.")]
RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="An official run, such as official-12.")]
Enqueue = Annotated[bool, typer.Option("--enqueue", help="Leave the work to `labbench serve`.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before applying it.")]

Out = Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")]
Sign = Annotated[
    Path | None, typer.Option(metavar="KEY", help="Sign with this SSH private key. Default: the setting signing_key.")
]
NoMetadata = Annotated[bool, typer.Option("--no-metadata", help="Leave out versions, platform and time.")]


Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The encoding of text files that are not UTF-8, such as windows-1252."),
]
