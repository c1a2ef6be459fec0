"""Commands that make and try families. None needs a model or stores anything in the lab."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from labbench.cli import options
from labbench.cli.output import show, show_json, show_list, show_table
from labbench.errors import BadInputError

app = typer.Typer()
family_app = typer.Typer(help="Start, import, check and list families.", no_args_is_help=True)
app.add_typer(family_app, name="family")


@family_app.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, which names the family.")],
    kind: Annotated[str | None, typer.Option(help="fields (the default), code or quality.")] = None,
    submissions: Annotated[
        str | None, typer.Option(metavar="FAMILY", help="Write this family's prompts and blank files instead.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write a small working family to start from, or a template for `judge --submissions`."""
    from families import read_family, submission_template, template_files, write_folder

    if submissions is None:
        files = write_folder(folder, template_files(kind or "fields"))
        advice = f"Edit these, then: labbench family check {folder}"
    elif kind is None:
        files = write_folder(folder, submission_template(read_family(submissions)))
        advice = (
            f"Hand out the prompts. For each model, copy {folder / '_template'} to {folder / 'MODEL'} and fill it in.\n"
            f"Then: labbench judge {submissions} --submissions {folder}"
        )
    else:
        raise BadInputError("--kind starts a family, and --submissions a folder of work to judge. Give one of them.")
    if as_json:
        show_json({"folder": folder, "files": files})
    else:
        show("\n".join([*(str(folder / file) for file in files), "", advice]))


@family_app.command()
def check(
    family: options.FamilyArgument, unconfined: options.Unconfined = False, as_json: options.Json = False
) -> None:
    """Judge a family's reference answers, and the wrong ones that come with it. Exits with 2 if one goes amiss."""
    from families import read_family
    from labbench.reports.checkup import check_family

    found = read_family(family)
    with options.workshop(found.name, unconfined=unconfined) as (workshop, progress):
        checkup = check_family(found, workshop, progress)
    if as_json:
        show_json(checkup)
    else:
        has_wrong_ones = {trial.case for trial in checkup.trials if trial.answer != "reference"}
        shown = [trial for trial in checkup.trials if not trial.ok or trial.case in has_wrong_ones]
        if shown:
            rows = [(trial.case, trial.answer, "ok" if trial.ok else "FAILED", trial.text) for trial in shown]
            show_table(("Case", "Answer", "", "Finding"), rows)
        failed = sum(not trial.ok for trial in checkup.trials)
        tools = f" Toolchain: {', '.join(f'{k} ({v})' for k, v in checkup.toolchain.items())}." * bool(
            checkup.toolchain
        )
        show(f"{found.name}: {checkup.cases} cases, {len(checkup.trials)} checks, {failed} failed.{tools}")
    raise typer.Exit(0 if checkup.ok else 2)


@family_app.command("import")
def import_family(
    form: Annotated[Literal["humaneval"], typer.Argument(metavar="FORMAT", help="humaneval, for HumanEval+ too.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The problems, as .jsonl or .jsonl.gz.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, which names the family.")],
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
) -> None:
    """Turn a public exam into a family."""
    from families import humaneval, read_family, write_folder

    problems = humaneval.read_problems(file)
    with options.workshop(file.name, unconfined=unconfined) as (workshop, progress):
        progress.begin("importing", total=len(problems))
        write_folder(out, humaneval.family_files(problems, workshop, progress.advance))
    family = read_family(str(out.absolute()))
    if as_json:
        show_json({"family": family.name, "folder": out, "cases": len(family.cases), "stages": family.terms.stages})
    else:
        show(f"{out} is a family of {len(family.cases)} cases, with the stages {', '.join(family.terms.stages)}.")


@family_app.command("list")
def list_families(as_json: options.Json = False) -> None:
    """List the bundled families."""
    from families import bundled_families, read_family

    found = [
        {"name": each.name, "kind": each.terms.kind, "cases": len(each.cases), "description": each.terms.description}
        for each in map(read_family, bundled_families())
    ]
    if as_json:
        show_list(found)
    else:
        show_table(("Family", "Kind", "Cases", "Description"), (list(each.values()) for each in found), ["Cases"])
