"""Run a command line."""

import os
import signal


def main(line: str) -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)  # Python ignores them, and that would be inherited
    os.execv("/bin/sh", ["sh", "-c", line])
