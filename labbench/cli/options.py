"""Arguments and options that several commands share."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from inspect import Signature, signature
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from db.models import Model
from editions import Edition
from families import Family
from hardware import heavy_work
from judges import Sandboxes
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.base.settings import load_settings, parse_size_mib
from labbench.catalog.editions import find_or_freeze_bundled, freeze_numbered, plan_of
from labbench.catalog.families import columns_from, families_from
from labbench.catalog.models import resolve
from labbench.cli.output import displayed
from labbench.downloads.toolchains import open_sandboxes
from labbench.lab import Lab
from labbench.models.identity import identify, relative_to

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
    list[str] | None, typer.Option(metavar="PATH...", help="Table files, family folders or bundled families.")
]

EditionName = Annotated[str | None, typer.Option(metavar="NAME", help="A frozen or bundled edition.")]

RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="An official run, such as official-12.")]
Enqueue = Annotated[bool, typer.Option("--enqueue", help="Leave the work to `labbench serve`.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show what would change.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before applying it.")]

Out = Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")]
Sign = Annotated[
    Path | None, typer.Option(metavar="KEY", help="An SSH private key. By default, the setting signing_key.")
]
NoMetadata = Annotated[bool, typer.Option("--no-metadata", help="Leave out versions, platform and time.")]


Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The encoding of text files that are not UTF-8, such as windows-1252."),
]
TableOptions = dict[str, Any]
"""Those that were given, under their keys in `family.toml`."""


def with_table_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the options for reading a table, and passes them to it together as `table`."""
    own = [each for each in signature(command).parameters.values() if each.name != "table"]
    shared = signature(_table_options).parameters

    @wraps(command)
    def with_them(**given: Any) -> None:
        table = _table_options(**{name: given.pop(name) for name in shared})
        command(**given, table=table)

    with_them.__signature__ = Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    return with_them


def _option(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=meaning)


def _table_options(
    column: Annotated[
        list[str] | None,
        _option(
            "ROLE=TITLE", "The column for prompt, expected[.FIELD], accept[.FIELD], attachment, id, weight or tags."
        ),
    ] = None,
    decimal: Annotated[str | None, _option("point|comma", "The decimal mark, as in 1.234.")] = None,
    dates: Annotated[str | None, _option("dmy|mdy|ymd", "The order of a date, as in 03/04/2026.")] = None,
    as_text: Annotated[list[str] | None, _option("FIELD", "An answer that only looks like a number or a date.")] = None,
    sheet: Annotated[str | None, _option("NAME", "The sheet that holds the cases.")] = None,
    encoding: Encoding = None,
    instructions: Annotated[str | None, _option("TEXT", "What the model is told for every case.")] = None,
    labels: Annotated[
        list[str] | None, _option("[FIELD]", "The answers in this column are a closed list, which the model is told.")
    ] = None,
    blank: Annotated[
        str | None, _option("null|unknown", "A row with no answer: null is the right one, or the row is left out.")
    ] = None,
    attachments: Annotated[str | None, _option("DIR", "The folder of the attached files, if not the table's.")] = None,
    practice: Annotated[
        str | None, _option("SHARE", "Set this share of the cases apart for `tune`, such as 0.3. They never count.")
    ] = None,
    threshold: Annotated[str | None, _option("SCORE", "The lowest acceptable score. Default: 80.")] = None,
    delegate_at: Annotated[
        str | None, _option("SCORE", "Of 100 items that nobody checks, how many must be right. Default: 95.")
    ] = None,
) -> TableOptions:
    given = {
        "column": columns_from(column or ()),
        "decimal": decimal,
        "dates": dates,
        "as_text": as_text,
        "sheet": sheet,
    }
    given |= {"encoding": encoding, "instructions": instructions, "blank": blank, "attachments": attachments}
    given |= {"labels_from": labels, "practice": practice, "threshold": threshold, "delegate_at": delegate_at}
    return {key: value for key, value in given.items() if value}


class TableCommand(TyperCommand):
    """Lets `--labels` go without a value. A word after it that names a file or a folder is no field."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled = [
            "--labels=" if word == "--labels" and (after.startswith("-") or os.path.lexists(after)) else word
            for word, after in pairwise([*args, "-"])
        ]
        return super().parse_args(ctx, spelled)


class ManyFamilies(TableCommand):
    """Lets `--family a b` stand for `--family a --family b`, as a shell pattern needs."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelled: list[str] = []
        for word in args:
            is_further_family = spelled[-2:-1] == ["--family"] and not word.startswith("-")
            spelled += ["--family", word] if is_further_family and not word.endswith(".gguf") else [word]
        if (
            self.name in ("run", "tune")
            and len(spelled) > 2
            and set(spelled[::2]) == {"--family"}
            and len(spelled) % 2 == 0
        ):
            ctx.fail("Every word after --family is read as a family. Put the models first: run MODEL --family PATH")
        return super().parse_args(ctx, spelled)


def read_model(lab: Lab, written: str, base_url: str | None = None, api_key_env: str | None = None) -> Model:
    if api_key_env and base_url is None:
        raise BadInputError("--api-key-env goes with --base-url. In a settings file, write api_key_env.")
    with displayed(written) as progress:
        if base_url is None:
            return resolve(lab, written, progress)
        stated = {"base_url": base_url, "served_name": written} | ({"api_key_env": api_key_env} if api_key_env else {})
        return identify(lab, stated, "--base-url", progress, relative_to(Path()))


def read_cases(
    lab: Lab, edition: str | None, family: list[str] | None, seed: int | None, table: TableOptions
) -> str | list[Family]:
    """The name of an edition, or families that are still to be frozen. Nothing is stored yet."""
    if (edition is None) == (not family):
        raise BadInputError("Give either --edition NAME or --family PATH. To try a model out: --edition smoke")
    if edition and seed is not None:
        raise BadInputError(
            f"An edition has its seed already. For a private one: edition freeze {edition} --seed {seed}"
        )
    if edition and table:
        raise BadInputError(f"{edition} is frozen already. The options for reading a table go with --family PATH.")
    with displayed("families") as progress:
        return (
            families_from(family or (), lab.settings, progress, seed=seed, table=table) if edition is None else edition
        )


def freeze_cases(lab: Lab, cases: str | list[Family]) -> Edition:
    with displayed(cases if isinstance(cases, str) else "freezing") as progress:
        if isinstance(cases, str):
            return find_or_freeze_bundled(lab, cases, progress)
        return freeze_numbered(lab, plan_of(cases), progress)


def read_memory_limit(written: str | None, models: list[Model]) -> int | None:
    if written is None:
        return None
    if not any(model.source.is_local for model in models):
        raise BadInputError("--memory-limit is for local weights. labbench cannot limit an endpoint's memory.")
    try:
        return parse_size_mib(written)
    except ValueError as error:
        raise BadInputError(f"--memory-limit is {written!r}. {error}.") from None


@contextmanager
def sandboxes(subject: str, *, unconfined: bool) -> Iterator[tuple[Sandboxes, Progress]]:
    """For commands that judge without a lab."""
    settings = load_settings()
    with displayed(subject) as progress, heavy_work(settings.lock_dir):
        yield open_sandboxes(settings, progress, unconfined=unconfined), progress


def read_one_family(source: str, **chosen: Any) -> Family:
    with displayed(source) as progress:
        found = families_from([source], load_settings(), progress, **chosen)
    if len(found) > 1:
        raise BadInputError(f"{source} holds several families. Give one: {', '.join(each.name for each in found)}.")
    return found[0]
