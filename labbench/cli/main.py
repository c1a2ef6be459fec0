"""The `labbench` program."""

import io
import signal
import sys
from collections.abc import Sequence

import typer
from huggingface_hub.utils.tqdm import disable_progress_bars

from labbench import __version__
from labbench.base.errors import explain
from labbench.cli import (
    daemon,
    db,
    edition,
    experiment,
    family,
    job,
    judge,
    machine,
    model,
    report,
    run,
    schedule,
    share,
    show,
    study,
    tune,
)
from labbench.cli.output import say
from labbench.cli.remedies import worded

_EXAMPLES = """Examples:

\b
  labbench demo                                   see it work, with a tiny model
  labbench family check cases.xlsx                what a model will be asked
  labbench run MODEL.gguf --family cases.xlsx     measure a model on your cases
  labbench report cases-1 --format html > a.html  what to delegate, for a manager
  labbench tune MODEL --edition E --out a.toml    find its best settings
  labbench serve                                  a queue and a dashboard
"""


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"labbench {__version__}")
        raise typer.Exit


def _options(_: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version.")) -> None:
    pass


app = typer.Typer(
    help="Which of our tasks can a local model finish without help, and on what hardware?",
    epilog=_EXAMPLES,
    no_args_is_help=True,
    callback=_options,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 120, "help_option_names": ["-h", "--help"]},
)
for _noun in (
    run,
    report,
    show,
    tune,
    experiment,
    share,
    judge,
    family,
    edition,
    model,
    study,
    job,
    schedule,
    daemon,
    machine,
    db,
):
    app.add_typer(_noun.app)


def main(arguments: Sequence[str] | None = None) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    disable_progress_bars()  # we draw our own
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # a locale may lack a result's letters
    try:
        app(arguments, prog_name="labbench")
    except Exception as error:
        if (explained := explain(error)) is None:
            raise
        say(f"Error: {worded(explained[0], error)}")
        sys.exit(explained[1])
