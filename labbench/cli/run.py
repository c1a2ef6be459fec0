"""These commands make official passes: demo and run."""

from collections.abc import Sequence
from typing import Annotated

import typer

from labbench.actions import passes
from labbench.actions.foreground import Ending
from labbench.cli import inputs, options
from labbench.cli.foreground import exit_status, unfinished, watched
from labbench.cli.output import say, show_document, show_json
from labbench.cli.requirements import status_of
from labbench.cli.table_options import ManyFamilies, TableOptions, with_table_options
from labbench.lab import Lab
from labbench.reports.results import Report
from labbench.views.sheet import summary

app = typer.Typer()


@app.command()
def demo(as_json: options.Json = False) -> None:
    """Run a tiny real model through the bundled smoke edition: in two quantisations, and with constrained output."""
    lab = Lab()
    is_packaged = passes.demo_uses_packaged_engine(lab)
    with watched() as watcher:
        report, endings = passes.run_demo(lab, watcher)
    _show_passes(report, endings, as_json=as_json)
    status = exit_status(endings) or status_of(report, require=False)
    if status:
        raise typer.Exit(status)
    say(
        "\nThe starter model is tiny, and will mostly not meet a criterion. In the rows with +schema, the setting "
        "constrain_output holds it to the answer's JSON schema."
    )
    if is_packaged:
        say("Speeds come with `labbench run`, which first compiles the engine for this processor.")
    say("For a model worth choosing: labbench run hf:Qwen/Qwen3-8B-GGUF:Q4_K_M --edition quick-1")


@app.command(cls=ManyFamilies)
@with_table_options
def run(
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help=options.MODEL_HELP)],
    edition: options.EditionName = None,
    family: options.Families = None,
    seed: options.Seed = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    memory_limit: options.MemoryLimit = None,
    require: options.Require = False,
    require_advice: options.RequireAdvice = None,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
    *,
    table: TableOptions,
) -> None:
    """Run each model on an edition or on your own cases. If that run is stored already, show it."""
    lab = Lab(unconfined=unconfined)
    # Everything is read and checked before anything is stored.
    cases = inputs.read_cases(lab, edition, family, seed, table)
    chosen = [inputs.read_model(lab, model, base_url, api_key_env) for model in models]
    limit_mib = inputs.read_memory_limit(memory_limit, chosen)
    frozen = inputs.freeze_cases(lab, cases)
    del cases  # the pass asks the frozen copy, and two would double its memory
    with watched() as watcher:
        report, endings = passes.run_passes(lab, chosen, frozen, limit_mib, watcher)
    _show_passes(report, endings, as_json=as_json)
    raise typer.Exit(exit_status(endings) or status_of(report, require=require, advice=require_advice))


def _show_passes(report: Report, endings: Sequence[Ending], *, as_json: bool) -> None:
    if as_json:
        show_json({**dict(report), "unfinished": unfinished(endings)})
    elif report.results:
        show_document(summary(report))
