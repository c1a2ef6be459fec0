"""This command finds a model's largest context."""

import shlex
from typing import Annotated

import typer

from labbench.actions import fitting
from labbench.cli import inputs, options
from labbench.cli.output import displayed, show, show_json, show_table
from labbench.lab import Lab

app = typer.Typer()


@app.command()
def fit(
    model: options.ModelArgument,
    memory_limit: options.MemoryLimit = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Measure again instead of using earlier loads.")] = False,
    as_json: options.Json = False,
) -> None:
    """Find the largest context that fits, and prove it by filling it."""
    lab = Lab()
    chosen = inputs.read_model(lab, model)
    limit_mib = inputs.read_memory_limit(memory_limit, [chosen])
    with displayed(chosen.name) as progress:
        largest, words = fitting.fit(lab, chosen, limit_mib, progress, fresh=fresh)
    command = shlex.join(words)
    if as_json:
        show_json(
            largest.model_dump() | {"confirmed": largest.filled_tokens == largest.context_tokens, "command": command}
        )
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
        for load in largest.loads
    ]
    show_table(columns, rows, columns[:3])
    if largest.cpu_expert_layers:
        show(f"\nThe experts of {largest.cpu_expert_layers} layers stay in host memory (cpu_expert_layers).")
    show(
        f"\n{chosen.name} fits {largest.context_tokens:,} tokens on the {lab.device.name}: "
        f"{largest.peak_memory_mib:,.1f} MiB when full, of a budget of {largest.budget_mib:,}. "
        f"Limited by: {largest.limited_by}.\n\n{command}"
    )
