"""Commands that prepare a measurement: tune and draft."""

import os
from pathlib import Path
from typing import Annotated

import typer

from families import read_unanswered
from families.kinds.draft import source_of
from labbench.actions import tunings
from labbench.base.errors import BadInputError, ConflictError
from labbench.catalog.families import reading_for
from labbench.cli import options
from labbench.cli.foreground import exit_status, watched, work_jobs
from labbench.cli.output import displayed, say, show, show_json, show_sections
from labbench.experiments.diagnostics import read_changes
from labbench.experiments.drafts import proposals, submit_drafts
from labbench.lab import Lab
from labbench.sharing.workbook import Form, draft_rows, require_room, table_file
from labbench.views.phrases import count
from labbench.views.tuning import is_as_written, settings_file, tuning_section

app = typer.Typer()


@app.command(cls=options.ManyFamilies)
@options.with_table_options
def tune(
    model: options.ModelArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The settings file to write, such as best.toml.")],
    edition: options.EditionName = None,
    family: options.Families = None,
    tries: Annotated[
        list[str] | None, typer.Option("--try", metavar="KEY=VALUE", help="A setting to try too. May be repeated.")
    ] = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
    *,
    table: options.TableOptions,
) -> None:
    """Try settings on an edition's practice cases, and write the best as a settings file for `run`."""
    _require_place(out, ".toml")
    if out.exists() and not is_as_written(out.read_text("utf-8", "replace")):
        raise ConflictError(f"{out} exists, and `labbench tune` did not write it as it is. Name another file.")
    lab, changes = Lab(unconfined=unconfined), read_changes(tries or ())
    cases = options.read_cases(lab, edition, family, None, table)
    chosen = options.read_model(lab, model, base_url, api_key_env)
    if isinstance(cases, list) and not any(each.terms.practice for each in cases):
        raise BadInputError("Tuning needs practice cases, which count in no score. Add --practice 0.3.")
    frozen = options.freeze_cases(lab, cases)
    with watched() as watcher:
        found, endings = tunings.tune(lab, chosen, frozen, changes, watcher)
    show_json(found) if as_json else show_sections([tuning_section(found)])
    if any(each.kept for each in found.trials):
        out.touch(mode=0o600)
        out.write_text(settings_file(found), encoding="utf-8")
        say(
            f"Wrote {out}. For its official score: labbench run {out} --edition {found.edition}"
            if found.finished
            else f"Wrote the best so far to {out}. The tuning is not finished, and the same command resumes it."
        )
    raise typer.Exit(0 if found.finished else exit_status(endings) or 1)


@app.command(cls=options.TableCommand)
@options.with_table_options
def draft(
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help=options.MODEL_HELP)],
    family: Annotated[str, typer.Option(metavar="PATH", help="A table with few answers, or a folder of documents.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .xlsx or .csv file to write.")],
    fields: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="The fields to ask for, beside the table's own.")
    ] = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    as_json: options.Json = False,
    *,
    table: options.TableOptions,
) -> None:
    """Have models propose the answers, and write a table in which a person confirms them."""
    _require_place(out, ".xlsx", ".csv")
    if out.exists():
        raise ConflictError(f"{out} exists, and may hold confirmed answers. Name a new file.")
    form: Form = "csv" if out.suffix.lower() == ".csv" else "xlsx"
    lab, wanted = Lab(), [name.strip() for each in fields or () for name in each.split(",") if name.strip()]
    with displayed(family) as progress:
        cases = read_unanswered(family, wanted, reading_for(lab.settings, progress, table=table))
    for remark in cases.remarks:
        say(remark)
    require_room([{"id": case.id, "prompt": source_of(case).prompt} for case in cases.cases], form)
    edition, submitted = submit_drafts(
        lab, [options.read_model(lab, each, base_url, api_key_env) for each in models], cases
    )
    ended, status = work_jobs(lab, submitted)
    if status:
        raise typer.Exit(status)
    with lab.db.read() as connection:
        found = proposals(connection, edition, ended)
    with out.open("xb") as file:
        file.write(table_file(draft_rows(found, out.absolute().parent), form))
    drafted, disputed = sum(bool(each.by_model) for each in found), sum(bool(each.disagreement) for each in found)
    if as_json:
        show_json({"out": out, "cases": len(found), "drafted": drafted, "disagreements": disputed})
    else:
        show(
            f"Wrote {out}: {count(drafted, 'drafted answer')}, of which {disputed:,} are disputed and come first.\n"
            "Check each row, correct it if need be, and write yes under `confirmed`. Only those rows count in: "
            f"labbench run MODEL --family {out}"
        )


def _require_place(out: Path, *suffixes: str) -> None:
    """Before any device time is spent."""
    if out.suffix.lower() not in suffixes or out.is_dir():
        raise BadInputError(f"--out is {out}. Name a {' or '.join(suffixes)} file.")
    if not os.access(out.absolute().parent, os.W_OK):
        raise BadInputError(f"Cannot write in {out.absolute().parent}. Create that folder, or name another.")
