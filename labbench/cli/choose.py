"""This command finds the best model for a task."""

import sys
from typing import Annotated

import typer

from editions import Edition
from labbench.actions import choices, results
from labbench.base.errors import BadInputError
from labbench.cli import inputs, options
from labbench.cli.foreground import exit_status, watched
from labbench.cli.output import say, show_document, show_json, show_sections
from labbench.cli.table_options import ManyFamilies, TableOptions, with_table_options
from labbench.lab import Lab
from labbench.views.choice import choice_section
from labbench.views.sheet import sheet

app = typer.Typer()


@app.command(cls=ManyFamilies)
@with_table_options
def choose(
    models: Annotated[
        list[str] | None,
        typer.Argument(metavar="[MODEL]...", help=f"{options.MODEL_HELP} Default: the suggested ones that are here."),
    ] = None,
    edition: options.EditionName = None,
    family: options.Families = None,
    hours: Annotated[float | None, typer.Option(metavar="H", help="The time for it all. Default: no limit.")] = None,
    finalists: Annotated[int, typer.Option(metavar="N", help="How many get an official pass. Each is a look.")] = 1,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    memory_limit: options.MemoryLimit = None,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
    *,
    table: TableOptions,
) -> None:
    """Race models on practice cases, tune the best, and give the winner its official pass.

    Unless the family says otherwise, 30% of its cases are set apart for practice.
    """
    lab, terms = Lab(unconfined=unconfined), choices.checked_terms(hours, finalists)
    if base_url and not models:
        raise BadInputError("With --base-url, name the models that it serves.")
    cases = inputs.read_cases(lab, edition, family, None, table)
    limit_mib = inputs.read_memory_size(memory_limit)

    def gather(names: list[str]) -> choices.Candidates:
        return choices.gather(
            names,
            lambda place: inputs.read_model(lab, names[place], base_url, api_key_env),
            lambda warning: say(f"Warning: {warning}"),
        )

    named = gather(models) if models else None  # before anything is stored
    frozen = inputs.freeze_cases(lab, cases if isinstance(cases, str) else list(map(choices.with_practice, cases)))
    del cases
    candidates = named or gather(_suggested(lab, frozen, limit_mib, may_ask=sys.stdin.isatty() and not as_json))
    with watched() as watcher:
        choice, endings = choices.choose(lab, candidates, frozen, terms, limit_mib, watcher)
    if as_json:
        show_json(choice)
    else:
        show_sections([choice_section(choice)])
        if choice.results:
            show_document(sheet(results.get_results(lab, frozen.name, lab.tariff, only_runs=choice.run_ids)))
    raise typer.Exit(0 if choice.state == "done" else exit_status(endings) or 1)


def _suggested(lab: Lab, edition: Edition, limit_mib: int | None, *, may_ask: bool) -> list[str]:
    """Name the suggested models that are here, and those that the user agrees to download."""
    here, to_download = choices.suggested(lab, choices.needs_of(lab, edition), limit_mib)
    names = [model.model for model in here]
    if not to_download:
        return names
    listed = "".join(
        f"\n  {number}. {model.model} ({model.download_mib / 1024:.1f} GiB)"
        for number, model in enumerate(to_download, 1)
    )
    say(f"Language models on this machine: {len(here)}. These would fit too, after a download:{listed}")
    if not may_ask:
        say("None is downloaded. To race any of them, name them.")
        return names
    by_number = {str(number): model.model for number, model in enumerate(to_download, 1)}
    while True:
        numbers = typer.prompt("Which numbers to download", default="none", err=True).replace(",", " ").split()
        if numbers == ["none"] or set(numbers) <= by_number.keys():
            return names + [by_number[number] for number in numbers if number != "none"]
