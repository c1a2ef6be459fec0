"""These commands register, list and suggest models."""

from enum import StrEnum
from typing import Annotated

import typer

from families import Capability
from labbench.actions import models, suggestions
from labbench.cli import inputs, options
from labbench.cli.output import show, show_json, show_list, show_sections, show_table
from labbench.lab import Lab
from labbench.views.suggestions import suggestion_sections

app = typer.Typer()
model_app = typer.Typer(help="Register models under names, and find some to try.", no_args_is_help=True)
app.add_typer(model_app, name="model")


@model_app.command("add")
def add_model(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Letters, digits, dots, colons and hyphens.")],
    model: options.ModelArgument,
    base_url: options.BaseUrl = None,
    api_key_env: options.ApiKeyEnv = None,
    as_json: options.Json = False,
) -> None:
    """Give a model a name, for commands, the API and schedules. A settings file is copied as it is now."""
    lab = Lab()
    added = models.add_model(lab, name, inputs.read_model(lab, model, base_url, api_key_env))
    if as_json:
        show_json(added)
    else:
        show(f"{name} is the model {added.model_hash[:12]}.")


@model_app.command("list")
def list_models(as_json: options.Json = False) -> None:
    """List the registered models."""
    listed = models.list_models(Lab()).values()
    if as_json:
        show_list(listed)
    elif listed:
        rows = [
            (model.name, model.model_hash[:12], ", ".join(f"{key}={value}" for key, value in model.settings.items()))
            for model in listed
        ]
        show_table(("Name", "Hash", "Settings"), rows)
    else:
        show("No models are registered. Add one with: labbench model add NAME MODEL")


class Need(StrEnum):
    TOOLS = "tools"
    VISION = "vision"


@model_app.command("suggest")
def suggest_models(
    memory_limit: options.MemoryLimit = None,
    needs: Annotated[list[Need] | None, typer.Option(help="List only models with this capability.")] = None,
    as_json: options.Json = False,
) -> None:
    """List the models on this machine, and good open ones that would fit the device. Nothing is downloaded."""
    capabilities: list[Capability] = [need.value for need in needs or ()]
    limit_mib = inputs.read_memory_size(memory_limit)
    suggested = suggestions.suggest_models(Lab(), memory_limit_mib=limit_mib, needs=capabilities)
    if as_json:
        show_json(suggested)
    else:
        show_sections(suggestion_sections(suggested))
