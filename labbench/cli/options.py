"""Arguments and options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from labbench.base.errors import BadInputError

if TYPE_CHECKING:
    from db.models import Model
    from families import Family
    from judges import Sandboxes
    from labbench.base.progress import Progress
    from labbench.lab import Lab

MODEL_HELP = "A .gguf file, hf:OWNER/REPO[:QUANT], starter[:QUANT], a .toml settings file or a registered name."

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
        "--machine", metavar="NAME|any|all", help="With PostgreSQL. Default: this one if it has a worker, else any."
    ),
]
Require = Annotated[bool, typer.Option("--require", help="Exit with 3 unless every criterion is met.")]
Unconfined = Annotated[
    bool,
    typer.Option("--unconfined", help="If the sandbox cannot start, run model-written code without it. Dangerous."),
]
FamilyArgument = Annotated[
    str, typer.Argument(metavar="FAMILY", help="A table file, a family folder or a bundled family.")
]
Seed = Annotated[
    int | None,
    typer.Option(min=0, help="Make generated families from this seed: a private set that no model has seen."),
]
Families = Annotated[
    list[str] | None, typer.Option(metavar="PATH...", help="Table files, family folders or bundled families.")
]


def _for_tables(name: str, metavar: str, meaning: str) -> Any:
    return typer.Option(name, metavar=metavar, help=meaning, rich_help_panel="Reading a table")


Column = Annotated[
    list[str] | None,
    _for_tables("--column", "ROLE=TITLE", "The column for prompt, expected, expected.FIELD, attachment, id or weight."),
]
DecimalMark = Annotated[str | None, _for_tables("--decimal", "point|comma", "The decimal mark, as in 1.234.")]
Dates = Annotated[str | None, _for_tables("--dates", "dmy|mdy|ymd", "The order of a date, as in 03/04/2026.")]
AsText = Annotated[
    list[str] | None, _for_tables("--as-text", "FIELD", "An answer that only looks like a number or a date.")
]
Sheet = Annotated[str | None, _for_tables("--sheet", "NAME", "The sheet that holds the cases.")]
Encoding = Annotated[str | None, _for_tables("--encoding", "NAME", "Of a text file, such as windows-1250.")]
Instructions = Annotated[str | None, _for_tables("--instructions", "TEXT", "What the model is told for every case.")]


def table_options(
    column: list[str] | None,
    decimal: str | None,
    dates: str | None,
    as_text: list[str] | None,
    sheet: str | None,
    encoding: str | None,
    instructions: str | None,
) -> dict[str, Any]:
    """Those that were given, under their keys in `family.toml`, for Reading.table."""
    titles: dict[str, list[str]] = {}
    for written in column or ():
        role, _, title = written.partition("=")
        if not (role.strip() and title.strip()):
            raise BadInputError(f"--column is {written!r}. Write ROLE=TITLE, as in --column prompt=Question.")
        titles.setdefault(role.strip(), []).append(title)
    given = {"column": titles, "decimal": decimal, "dates": dates, "as_text": as_text, "sheet": sheet}
    return {
        key: value for key, value in (given | {"encoding": encoding, "instructions": instructions}).items() if value
    }


class ManyFamilies(TyperCommand):
    """Lets `--family a b` stand for `--family a --family b`, as a shell pattern needs."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled: list[str] = []
        for word in args:
            is_further_family = spelled[-2:-1] == ["--family"] and not word.startswith("-")
            spelled += ["--family", word] if is_further_family and not word.endswith(".gguf") else [word]
        if self.name == "run" and len(spelled) > 2 and set(spelled[::2]) == {"--family"} and len(spelled) % 2 == 0:
            ctx.fail("Every word after --family is read as a family. Put the models first: run MODEL --family PATH")
        return super().parse_args(ctx, spelled)


def read_model(lab: "Lab", written: str, base_url: str | None = None, api_key_env: str | None = None) -> "Model":
    from pathlib import Path

    from labbench.catalog.models import resolve
    from labbench.cli.display import displayed
    from labbench.models.identity import identify, relative_to

    if api_key_env and base_url is None:
        raise BadInputError("--api-key-env goes with --base-url. In a settings file, write api_key_env.")
    with displayed(written) as progress:
        if base_url is None:
            return resolve(lab, written, progress)
        stated = {"base_url": base_url, "served_name": written} | ({"api_key_env": api_key_env} if api_key_env else {})
        return identify(lab, stated, "--base-url", progress, relative_to(Path()))


def read_memory_limit(written: str | None, models: "list[Model]") -> int | None:
    from labbench.base.settings import parse_size_mib

    if written is None:
        return None
    if not any("weights" in model.source for model in models):
        raise BadInputError("--memory-limit is for local weights. labbench cannot limit an endpoint's memory.")
    try:
        return parse_size_mib(written)
    except ValueError as error:
        raise BadInputError(f"--memory-limit is {written!r}. {error}.") from None


@contextmanager
def sandboxes(subject: str, *, unconfined: bool) -> "Iterator[tuple[Sandboxes, Progress]]":
    """For commands that judge without a lab."""
    from hardware import heavy_work
    from labbench.base.settings import load_settings
    from labbench.cli.display import displayed
    from labbench.downloads.toolchains import open_sandboxes

    settings = load_settings()
    with displayed(subject) as progress, heavy_work(settings.lock_dir):
        yield open_sandboxes(settings, progress, unconfined=unconfined), progress


def read_one_family(source: str, **chosen: Any) -> "Family":
    from labbench.base.settings import load_settings
    from labbench.catalog.families import families_from
    from labbench.cli.display import displayed

    with displayed(source) as progress:
        found = families_from([source], load_settings(), progress, **chosen)
    if len(found) > 1:
        raise BadInputError(f"{source} holds several families. Give one: {', '.join(each.name for each in found)}.")
    return found[0]
