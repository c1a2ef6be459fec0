"""Commands that load models: demo, run and fit."""

from typing import Annotated

import typer

from labbench.base.errors import BadInputError
from labbench.cli import options
from labbench.cli.display import displayed
from labbench.cli.output import say, show, show_json, show_table

app = typer.Typer()


@app.command()
def demo(as_json: options.Json = False) -> None:
    """Run a tiny real model through the bundled smoke edition: in two quantisations, and with constrained output."""
    from dataclasses import replace
    from pathlib import Path

    from labbench.catalog.editions import find_or_freeze_bundled
    from labbench.cli.foreground import run_and_report
    from labbench.downloads.engine_builds import SERVER, installed_server, packaged_program
    from labbench.lab import Lab
    from labbench.models.identity import relative_to, vary

    lab = Lab()
    plain, smaller = (options.read_model(lab, name) for name in ("starter:Q8_0", "starter:Q4_K_M"))
    with displayed("demo") as progress:
        held = vary(lab, plain, {"constrain_output": True}, progress, relative_to(Path()))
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
            + " Speeds come with `labbench run`, which first compiles the engine for this processor." * is_packaged
            + "\nFor a model worth choosing: labbench run hf:Qwen/Qwen3-8B-GGUF:Q4_K_M --edition quick-1"
        )
    raise typer.Exit(status)


@app.command(cls=options.ManyFamilies)
def run(
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help=options.MODEL_HELP)],
    edition: Annotated[str | None, typer.Option(metavar="NAME", help="A frozen or bundled edition.")] = None,
    family: options.Families = None,
    seed: options.Seed = None,
    column: options.Column = None,
    decimal: options.DecimalMark = None,
    dates: options.Dates = None,
    as_text: options.AsText = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    instructions: options.Instructions = None,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    memory_limit: options.MemoryLimit = None,
    require: options.Require = False,
    unconfined: options.Unconfined = False,
    as_json: options.Json = False,
) -> None:
    """Make each model's official pass through an edition, or show the stored one."""
    from labbench.catalog.editions import find_or_freeze_bundled, freeze_numbered, plan_of
    from labbench.catalog.families import families_from
    from labbench.cli.foreground import run_and_report
    from labbench.lab import Lab

    if (edition is None) == (not family):
        raise BadInputError("Give either --edition NAME or --family PATH. To try a model out: --edition smoke")
    if edition and seed is not None:
        raise BadInputError(
            f"An edition has its seed already. For a private one: edition freeze {edition} --seed {seed}"
        )
    table = options.table_options(column, decimal, dates, as_text, sheet, encoding, instructions)
    if edition and table:
        raise BadInputError(f"{edition} is frozen already. The options for reading a table go with --family PATH.")
    lab = Lab(unconfined=unconfined)
    # Everything is read and checked before anything is stored.
    with displayed("families") as progress:
        families = families_from(family or (), lab.settings, progress, seed=seed, table=table)
    chosen = [options.read_model(lab, model, base_url, api_key_env) for model in models]
    limit_mib = options.read_memory_limit(memory_limit, chosen)
    with displayed(edition or "freezing") as progress:
        if edition is None:
            frozen = freeze_numbered(lab, plan_of(families), progress)
        else:
            frozen = find_or_freeze_bundled(lab, edition, progress)
    del families  # the pass asks the frozen copy, and two would double its memory
    raise typer.Exit(run_and_report(lab, chosen, frozen, limit_mib, as_json=as_json, require=require))


@app.command()
def fit(
    model: options.ModelArgument,
    memory_limit: options.MemoryLimit = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Measure again instead of using earlier loads.")] = False,
    as_json: options.Json = False,
) -> None:
    """Find the largest context that fits, and prove it by filling it."""
    import shlex
    from dataclasses import asdict

    from labbench.lab import Lab
    from labbench.models.settings import LocalSettings, parse_settings
    from labbench.runs.context_search import ContextSearch
    from labbench.runs.expert_offload import fit_model
    from labbench.runs.launch import hold_device, prepare_launch

    lab = Lab()
    chosen = options.read_model(lab, model)
    settings = parse_settings(chosen.source, model)
    if not isinstance(settings, LocalSettings):
        raise BadInputError(
            f"{model} is an endpoint, whose context is its server's choice. `fit` is for local weights."
        )
    limit_mib = options.read_memory_limit(memory_limit, [chosen]) or lab.settings.memory_limit
    with displayed(chosen.name) as progress, hold_device(lab, lab.device.id, progress) as lock:
        launcher = prepare_launch(lab, chosen.name, settings, lab.device, limit_mib, lock, progress)
        found = fit_model(ContextSearch(lab, launcher, whole=True, fresh=fresh), None)
    command = shlex.join(launcher.program.command(launcher.model, found.context_tokens))
    if as_json:
        show_json(asdict(found) | {"confirmed": found.filled_tokens == found.context_tokens, "command": command})
        return
    columns = ("Context", "Filled to", "Peak MiB", "Fits", "")
    rows = [
        (
            f"{load['context_tokens']:,}",
            f"{load['filled_tokens']:,}",
            "out of memory" if load["peak_memory_mib"] is None else f"{load['peak_memory_mib']:,.1f}",
            "yes" if load["fits"] else "no",
            "measured earlier" if load["remembered"] else "",
        )
        for load in found.loads
    ]
    show_table(columns, rows, columns[:3])
    if found.cpu_expert_layers:
        show(f"\nThe experts of {found.cpu_expert_layers} layers stay in host memory (cpu_expert_layers).")
    show(
        f"\n{chosen.name} fits {found.context_tokens:,} tokens on the {lab.device.name}: {found.peak_memory_mib:,.1f} "
        f"MiB when full, of a budget of {found.budget_mib:,}. Limited by: {found.limited_by}.\n\n{command}"
    )
