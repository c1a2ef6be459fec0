"""Commands that make or void a run: demo, run and void."""

from dataclasses import replace
from typing import Annotated

import typer

from db.reopening import REOPENED
from labbench.catalog.editions import find_or_freeze_bundled
from labbench.catalog.void_runs import void_run
from labbench.cli import options
from labbench.cli.foreground import run_and_report
from labbench.cli.output import displayed, say, show, show_json
from labbench.downloads.engine_builds import SERVER, installed_server, packaged_program
from labbench.lab import Lab
from labbench.models.identity import with_settings

app = typer.Typer()


@app.command()
def demo(as_json: options.Json = False) -> None:
    """Run a tiny real model through the bundled smoke edition: in two quantisations, and with constrained output."""
    lab = Lab()
    plain, smaller = (options.read_model(lab, name) for name in ("starter:Q8_0", "starter:Q4_K_M"))
    with displayed("demo") as progress:
        held = with_settings(lab, plain, {"constrain_output": True}, "The demo", progress)
        # Compiling the engine would take longer than all the rest.
        is_packaged = not (lab.device.is_gpu or installed_server(lab.settings, lab.device))
        if is_packaged:
            lab.settings.llama_server = packaged_program(SERVER, lab.settings, progress)
    models = [plain, smaller, replace(held, name="starter:Q8_0+schema")]
    edition = find_or_freeze_bundled(lab, "smoke")
    status = run_and_report(lab, models, edition, None, as_json=as_json, only_true_speeds=True)
    if not status:
        say(
            "\nThe starter model is tiny, and will mostly not meet a criterion. In the rows with +schema, the setting "
            "constrain_output holds it to the answer's JSON schema."
            + (
                " Speeds come with `labbench run`, which first compiles the engine for this processor."
                if is_packaged
                else ""
            )
            + "\nFor a model worth choosing: labbench run hf:Qwen/Qwen3-8B-GGUF:Q4_K_M --edition quick-1"
        )
    raise typer.Exit(status)


@app.command(cls=options.ManyFamilies)
@options.with_table_options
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
    table: options.TableOptions,
) -> None:
    """Run each model on an edition or on your own cases. If that run is stored already, show it."""
    lab = Lab(unconfined=unconfined)
    # Everything is read and checked before anything is stored.
    cases = options.read_cases(lab, edition, family, seed, table)
    chosen = [options.read_model(lab, model, base_url, api_key_env) for model in models]
    limit_mib = options.read_memory_limit(memory_limit, chosen)
    frozen = options.freeze_cases(lab, cases)
    del cases  # the pass asks the frozen copy, and two would double its memory
    raise typer.Exit(
        run_and_report(lab, chosen, frozen, limit_mib, as_json=as_json, require=require, require_advice=require_advice)
    )


@app.command()
def void(
    run: Annotated[str, typer.Argument(metavar="RUN")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. It is shown wherever the run is listed.")],
    as_json: options.Json = False,
) -> None:
    """Void a run permanently. It stays listed, and the same pass can be made again."""
    record = void_run(Lab(), run, reason)
    if as_json:
        show_json(record)
        return
    show(f"{record.run} is void. Asking for the same pass now makes a new run.")
    for note in record.notes:
        if note.kind == REOPENED:
            show(note.text)
