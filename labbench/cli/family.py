"""Commands that make and list families. None stores anything in the lab."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from families import (
    bundled_families,
    bundled_summary,
    copied_files,
    read_family,
    submission_template,
    template_files,
    write_folder,
)
from families.readers import humaneval
from labbench.base.errors import BadInputError
from labbench.base.settings import load_settings
from labbench.catalog.families import reading_for
from labbench.cli import family_build, family_check, options
from labbench.cli.output import displayed, show, show_json, show_list, show_table

app = typer.Typer()
family_app = typer.Typer(help="Start, import, check and list families.", no_args_is_help=True)
app.add_typer(family_app, name="family")


@family_app.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, which names the family.")],
    kind: Annotated[
        str | None, typer.Option(help="fields (the default), labels, text, sql, calls, code, quality or agentic.")
    ] = None,
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="FAMILY", help="Copy this bundled family, with its cases written out."),
    ] = None,
    seed: options.Seed = None,
    submissions: Annotated[
        str | None, typer.Option(metavar="FAMILY", help="Write this family's prompts and blank files instead.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write a small working family to start from, or a template for `judge --submissions`."""
    source = source or (folder.name if seed is not None else None)
    if sum(choice is not None for choice in (kind, source, submissions)) > 1:
        raise BadInputError("--kind, --from and --submissions each make another folder. Give one of them.")
    advice = f"Edit these, then: labbench family check {folder}"
    if source is not None:
        with displayed(source) as progress:
            files = write_folder(folder, copied_files(source, reading_for(load_settings(), progress, seed=seed)))
    elif submissions is not None:
        files = write_folder(folder, submission_template(options.read_one_family(submissions)))
        advice = (
            f"Hand out the prompts. For each model, copy {folder / '_template'} to {folder / 'MODEL'} and fill it in.\n"
            f"Then: labbench judge {submissions} --submissions {folder}"
        )
    else:
        files = write_folder(folder, template_files(kind or "fields"))
    if as_json:
        show_json({"folder": folder, "files": files})
    else:
        show("\n".join([*(str(folder / file) for file in files[:20]), *["..."] * (len(files) > 20), "", advice]))


@family_app.command("import")
def import_family(
    form: Annotated[Literal["humaneval"], typer.Argument(metavar="FORMAT", help="humaneval, for HumanEval+ too.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The problems, as .jsonl or .jsonl.gz.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, which names the family.")],
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
) -> None:
    """Turn a public exam into a family."""
    problems = humaneval.read_problems(file)
    with options.sandboxes(file.name, unconfined=unconfined) as (sandboxes, progress):
        progress.begin("importing", total=len(problems))
        write_folder(out, humaneval.family_files(problems, sandboxes, progress.advance))
    family = read_family(str(out.absolute()))
    if as_json:
        show_json({"family": family.name, "folder": out, "cases": len(family.cases), "stages": family.terms.stages})
    else:
        show(f"{out} is a family of {len(family.cases)} cases, with the stages {', '.join(family.terms.stages)}.")


@family_app.command("list")
def list_families(as_json: options.Json = False) -> None:
    """List the bundled families."""
    found = list(map(bundled_summary, bundled_families()))
    if as_json:
        show_list(found)
    else:
        rows = (list((each | {"generated": "yes" * each["generated"]}).values()) for each in found)
        show_table(("Family", "Kind", "Cases", "Generated", "Description"), rows, ["Cases"])


family_app.add_typer(family_check.app)
family_app.add_typer(family_build.app)
