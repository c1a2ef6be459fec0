"""Call a family's own `check(case, answer)` once, and report what it returned."""

import json
import sys
import traceback
from importlib import import_module

from .supervisor import REPORT_FD

FILE = "check.py"

# The supervisor imports this module once and forks for each case, so no case pays for importing these.
for _name in ("collections", "datetime", "decimal", "difflib", "math", "re", "string", "typing", "unicodedata"):
    import_module(_name)


def main(source: str, arguments: str) -> None:
    module = sys.modules["check"] = type(sys)("check")
    try:
        exec(compile(source, FILE, "exec", dont_inherit=True), vars(module))
        returned = module.check(*json.loads(arguments))
        is_right, reason = returned if isinstance(returned, tuple) and len(returned) == 2 else (returned, "")
        if isinstance(is_right, bool):
            report = {"is_right": is_right, "reason": str(reason or "")[:1000]}
        else:
            report = {"problem": f"returned {returned!r:.80}, and must return True, False or (False, REASON)"}
    except BaseException as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == FILE]
        place = f" in line {lines[-1]}" if lines else ""
        report = {"problem": f"raised {type(error).__name__}{place}: {error!s:.300}"}
    with open(REPORT_FD, "w") as stream:
        json.dump(report, stream)
