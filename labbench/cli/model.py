"""Commands about models: model add, model list and fit."""

import shlex
from typing import Annotated

import typer

from db import models
from labbench.base.errors import BadInputError
from labbench.catalog.models import register
from labbench.cli import options
from labbench.cli.output import displayed, show, show_json, show_list, show_table
from labbench.lab import Lab
from labbench.models.settings import LocalSettings, settings_of
from labbench.reports.records import model_record
from labbench.runs.context_search import ContextSearch
from labbench.runs.expert_offload import fit_model
from labbench.runs.launch import hold_device, prepare_launch

app = typer.Typer()
model_app = typer.Typer(help="Register models under names.", no_args_is_help=True)
app.add_typer(model_app, name="model")


@model_app.command("add")
def add_model(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    model: options.ModelArgument,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    as_json: options.Json = False,
) -> None:
    """Give a model a name, for commands, the API and schedules. A settings file is copied as it is now."""
    lab = Lab()
    added = register(lab, name, options.read_model(lab, model, base_url, api_key_env))
    show_json(model_record(added)) if as_json else show(f"{name} is the model {added.hash[:12]}.")


@model_app.command("list")
def list_models(as_json: options.Json = False) -> None:
    """List the registered models."""
    with Lab().db.read() as connection:
        found = list(models.registered(connection).values())
    if as_json:
        show_list([model_record(model) for model in found])
    elif found:
        rows = [
            (each.name, each.hash[:12], ", ".join(f"{k}={v}" for k, v in each.source.model_dump().items()))
            for each in found
        ]
        show_table(("Name", "Hash", "Settings"), rows)
    else:
        show("No models are registered. Add one with: labbench model add NAME MODEL")


@app.command()
def fit(
    model: options.ModelArgument,
    memory_limit: options.MemoryLimit = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Measure again instead of using earlier loads.")] = False,
    as_json: options.Json = False,
) -> None:
    """Find the largest context that fits, and prove it by filling it."""
    lab = Lab()
    chosen = options.read_model(lab, model)
    settings = settings_of(chosen)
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
        show_json(found.model_dump() | {"confirmed": found.filled_tokens == found.context_tokens, "command": command})
        return
    columns = ("Context", "Filled to", "Peak MiB", "Fits", "")
    rows = [
        (
            f"{load.context_tokens:,}",
            f"{load.filled_tokens:,}",
            "out of memory" if load.peak_memory_mib is None else f"{load.peak_memory_mib:,.1f}",
            "yes" if load.fits else "no",
            "measured earlier" if load.remembered else "",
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
