"""Call one delivered function on many inputs. This reports what came back, and never learns what should."""

import os
import random
import sys
import time

from . import wire
from .supervisor import REPORT_FD


def main(path: str, function: str, inputs: list[str], digested: set[int] | None) -> None:
    """Each line of the report is the seconds taken, a tab, and the value.

    `digested` are the calls whose due value is kept as a digest. With None, that is decided here, for the reference.
    """
    random.seed(0)
    sys.path.insert(0, os.getcwd())
    sys.set_int_max_str_digits(0)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # a stray print is no fault, even a thousand times over
    module = sys.modules["solution"] = type(sys)("solution")
    try:
        with open(path, "rb") as file:
            exec(compile(file.read(), path, "exec", dont_inherit=True), vars(module))
        called = getattr(module, function)
        with open(REPORT_FD, "wb") as report:
            for index, line in enumerate(inputs):
                started = time.process_time()
                value = called(*wire.loads(line))
                is_digested = wire.needs_digest(value) if digested is None else index in digested
                written = wire.digest(value) if is_digested else wire.dumps(value)
                report.write(f"{time.process_time() - started:.3f}\t{written}\n".encode())
                report.flush()  # or a time-out would be blamed on an earlier input
    except Exception as error:
        import traceback

        theirs = error.__traceback__ and error.__traceback__.tb_next
        traceback.print_exception(type(error), error, theirs, limit=-4)
        sys.exit(1)
