"""The `labbench` program: the command line, in a process that is set up to start and end quickly."""

import gc


def main() -> None:
    # Imports make objects that all stay, and at the default of 700 the collector walks them again and again.
    gc.set_threshold(200_000)
    from labbench import cli

    try:
        cli.main()
    finally:
        gc.freeze()  # or Python takes every module apart before it exits
