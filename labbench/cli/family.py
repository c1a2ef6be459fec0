"""These commands make and list families. None stores anything in the lab."""

from pathlib import Path
from typing import Annotated

import typer

from labbench.actions import families
from labbench.base.errors import BadInputError
from labbench.base.settings import load_settings
from labbench.cli import family_build, family_check, family_import, options
from labbench.cli.output import displayed, show, show_json, show_list, show_table

_MOST_LISTED_FILES = 20

app = typer.Typer()
family_app = typer.Typer(help="Start, import, check and list families.", no_args_is_help=True)
app.add_typer(family_app, name="family")


@family_app.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, which names the family.")],
    kind: Annotated[
        str | None,
        typer.Option(
            help="The kind of family: fields (the default), labels, text, sql, calls, code, quality or agentic."
        ),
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
            files = families.copy_family(load_settings(), source, folder, seed, progress)
    elif submissions is not None:
        with displayed(submissions) as progress:
            family = families.read_family(load_settings(), submissions, progress)
        files = families.write_submission_template(family, folder)
        advice = (
            f"Hand out the prompts. For each model, copy {folder / '_template'} to {folder / 'MODEL'} and fill it in.\n"
            f"Then: labbench judge {submissions} --submissions {folder}"
        )
    else:
        files = families.write_template(folder, kind or "fields")
    if as_json:
        show_json({"folder": folder, "files": files})
        return
    for file in files[:_MOST_LISTED_FILES]:
        show(str(folder / file))
    if len(files) > _MOST_LISTED_FILES:
        show("...")
    show(f"\n{advice}")


@family_app.command("list")
def list_families(as_json: options.Json = False) -> None:
    """List the bundled families."""
    listed = families.list_bundled_families()
    if as_json:
        show_list(listed)
    else:
        rows = [list((family | {"generated": "yes" if family["generated"] else ""}).values()) for family in listed]
        show_table(("Family", "Kind", "Cases", "Generated", "Description"), rows, ["Cases"])


family_app.add_typer(family_import.app)
family_app.add_typer(family_check.app)
family_app.add_typer(family_build.app)
