"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

import typer

from labbench import __version__
from labbench.base.errors import explain

_EXAMPLES = """Examples:

\b
  labbench demo                                   see it work, with a tiny model
  labbench family check cases.xlsx                what a model will be asked
  labbench run MODEL.gguf --family cases.xlsx     measure a model on your cases
  labbench report cases-1 --format html > a.html  what to delegate, for a manager
  labbench diagnose official-1 --set retries=2    what one change would do
  labbench serve                                  a queue and a dashboard
"""
# In the order of the help. The two after `family` add their commands to its group.
_MODULES = (
    *("run", "report", "experiment", "share", "exporting", "judge", "family", "family_check", "family_build"),
    *("edition", "study", "job", "schedule", "machine"),
)


def application(first_word: str = "") -> typer.Typer:
    """Every command, or just those of the module that has this one, since each takes time to set up."""
    app = typer.Typer(
        help="Which of our tasks can a local model finish without help, and on what hardware?",
        epilog=_EXAMPLES,
        no_args_is_help=True,
        callback=_options,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"max_content_width": 120, "help_option_names": ["-h", "--help"]},
    )
    parts: list[typer.Typer] = []
    for name in _MODULES:
        if part := getattr(import_module(f"{__name__}.{name}"), "app", None):
            if first_word in (each.name or each.callback.__name__ for each in part.registered_commands):
                parts = [part]
                break
            parts.append(part)
    for part in parts:
        app.add_typer(part)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"labbench {__version__}")
        raise typer.Exit


def _options(_: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version.")) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")  # we draw our own
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # a locale may lack a result's letters
    try:
        words = sys.argv[1:] if arguments is None else arguments
        application(*words[:1])(arguments, prog_name="labbench")
    except Exception as error:
        explained = explain(error)
        if explained is None:
            raise
        from labbench.cli.output import say

        say(f"Error: {explained[0]}")
        sys.exit(explained[1])
