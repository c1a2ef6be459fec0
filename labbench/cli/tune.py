"""This command finds a model's best settings."""

from pathlib import Path
from typing import Annotated

import typer

from labbench.actions import tunings
from labbench.actions.follow_ups import read_changes
from labbench.base.errors import BadInputError, ConflictError
from labbench.base.files import write_whole
from labbench.cli import inputs, options
from labbench.cli.foreground import exit_status, watched
from labbench.cli.output import say, show_json, show_sections
from labbench.cli.table_options import ManyFamilies, TableOptions, with_table_options
from labbench.lab import Lab
from labbench.views.tuning import is_as_written, settings_file, tuning_section

app = typer.Typer()


@app.command(cls=ManyFamilies)
@with_table_options
def tune(
    model: options.ModelArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The settings file to write, such as best.toml.")],
    edition: options.EditionName = None,
    family: options.Families = None,
    tries: Annotated[
        list[str] | None,
        typer.Option(
            "--try", metavar="KEY=VALUE", help="A setting to try too, such as temperature=0.3. May be repeated."
        ),
    ] = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
    *,
    table: TableOptions,
) -> None:
    """Try settings on an edition's practice cases, and write the best as a settings file for `run`."""
    inputs.require_place(out, ".toml")
    if out.exists() and not is_as_written(out.read_text("utf-8", "replace")):
        raise ConflictError(f"{out} exists, and `labbench tune` did not write it as it is. Name another file.")
    lab, changes = Lab(unconfined=unconfined), read_changes(tries or ())
    cases = inputs.read_cases(lab, edition, family, None, table)
    chosen = inputs.read_model(lab, model, base_url, api_key_env)
    if isinstance(cases, list) and not any(read.terms.practice or read.practice for read in cases):
        raise BadInputError("Tuning needs practice cases, which count in no score. Add --practice 0.3.")
    frozen = inputs.freeze_cases(lab, cases)
    with watched() as watcher:
        tuning, endings = tunings.tune(lab, chosen, frozen, changes, watcher)
    if as_json:
        show_json(tuning)
    else:
        show_sections([tuning_section(tuning)])
    if any(trial.kept for trial in tuning.trials):
        with write_whole(out, replace=True, private=not out.exists()) as draft:
            draft.write_text(settings_file(tuning), encoding="utf-8")
        say(
            f"Wrote {out}. For its official score: labbench run {out} --edition {tuning.edition}"
            if tuning.finished
            else f"Wrote the best so far to {out}. The tuning is not finished, and the same command resumes it."
        )
    raise typer.Exit(0 if tuning.finished else exit_status(endings) or 1)
