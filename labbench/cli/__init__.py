"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import io
import os
import signal
import sys
from collections.abc import Sequence

import typer

from labbench import __version__
from labbench.cli import (
    catalog,
    exporting,
    family,
    following,
    inspecting,
    judging,
    operating,
    publishing,
    running,
    scheduling,
    studying,
)
from labbench.cli import checkup as checkup  # adds its command to the family group
from labbench.cli import documents as documents  # as does this one
from labbench.errors import explain

app = typer.Typer(
    help="Which of our tasks can a local model finish without help, and on what hardware?",
    epilog="Start with `labbench demo`, then `labbench run MODEL.gguf --family your-cases.csv`.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (
    running,
    inspecting,
    following,
    studying,
    publishing,
    exporting,
    judging,
    family,
    catalog,
    operating,
    scheduling,
):
    app.add_typer(module.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"labbench {__version__}")
        raise typer.Exit


@app.callback()
def _options(_: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version.")) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")  # we draw our own
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # a locale may lack a result's letters
    try:
        app(arguments, prog_name="labbench")
    except Exception as error:
        explained = explain(error)
        if explained is None:
            raise
        from labbench.cli.output import say

        say(f"Error: {explained[0]}")
        sys.exit(explained[1])
