"""This is the `labbench` program. It imports a command's module only when that command is called."""

import io
import signal
import sys
from collections.abc import Sequence

import typer

from labbench import __version__
from labbench.cli.commands import GroupedCommands

_EXAMPLES = """Examples:

\b
  labbench demo                                   see it work, with a tiny model
  labbench family check cases.xlsx                what a model will be asked
  labbench run MODEL.gguf --family cases.xlsx     measure a model on your cases
  labbench report cases-1 --format html > a.html  what to delegate, for a manager
  labbench tune MODEL --edition E --out a.toml    find its best settings
  labbench serve                                  a queue and a dashboard

`labbench COMMAND --help` explains a command and its options.
"""


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"labbench {__version__}")
        raise typer.Exit


def _options(_: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version.")) -> None:
    pass


app = typer.Typer(
    cls=GroupedCommands,
    help="Which of our tasks can a local model finish without help, and on what hardware?",
    epilog=_EXAMPLES,
    no_args_is_help=True,
    callback=_options,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 120, "help_option_names": ["-h", "--help"]},
)


def main(arguments: Sequence[str] | None = None) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # a locale may lack a result's letters
    try:
        app(arguments, prog_name="labbench")
    except Exception as error:
        # These know the errors of every package, which `--help` should not wait for.
        from labbench.base.errors import explain
        from labbench.cli.output import say
        from labbench.cli.remedies import worded

        explained = explain(error)
        if explained is None:
            raise
        message, status = explained
        say(f"Error: {worded(message, error)}")
        sys.exit(status)
