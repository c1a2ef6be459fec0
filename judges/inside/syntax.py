"""This program parses files without running them."""

import os
import sys


def main(paths: list[str]) -> None:
    sys.stderr = None  # a warning would come before the error
    for path in paths:
        try:
            _parse(path)
        except SyntaxError as error:
            _fail(f"{path}, line {error.lineno or 1}: {error.msg}\n{error.text or ''}")
        except (ValueError, RecursionError, MemoryError) as error:
            line = getattr(error, "lineno", 1)
            _fail(f"{path}, line {line}: {getattr(error, 'msg', error) or 'too deeply nested'}")


def _parse(path: str) -> None:
    with open(path, "rb") as file:
        source = file.read()
    if path.endswith(".py"):
        compile(source, path, "exec", dont_inherit=True)
    elif path.endswith(".json"):
        import json

        json.loads(source)
    elif path.endswith((".js", ".mjs", ".cjs")):
        _parse_javascript(path)


def _parse_javascript(path: str) -> None:
    import re
    import subprocess

    checked = subprocess.run(["node", "--check", path], capture_output=True, text=True, errors="replace")
    if checked.returncode:
        log = checked.stderr.replace(os.getcwd() + "/", "").partition("\n    at ")[0]
        line, message = re.search(rf"{re.escape(path)}:(\d+)", log), re.search(r"^\w*Error: (.*)", log, re.MULTILINE)
        _fail(f"{path}, line {line[1] if line else 1}: {message[1] if message else 'Node cannot parse it'}\n{log}")


def _fail(message: str) -> None:
    print(message.rstrip(), file=sys.__stderr__)
    sys.exit(1)
