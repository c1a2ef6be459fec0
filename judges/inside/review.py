"""This program parses files and looks for smells in them, without running them."""

import ast
import io
import json
import sys
import tokenize
import warnings

from .smells import SMELLS
from .supervisor import REPORT_FD


def main(paths: list[str], smells: list[str], libraries: list[str]) -> None:
    sys.path += libraries
    warnings.simplefilter("ignore")
    unparsed: list[tuple[str, int, str]] = []
    smelled: dict[str, list[tuple[str, int, str]]] = {name: [] for name in smells}
    for path in paths:
        with open(path, "rb") as file:
            source = file.read()
        try:
            if path.endswith(".py"):
                tree, lines = _parse_python(path, source), [line.decode() for line in source.splitlines()]
                for name in smells:
                    smelled[name] += [(path, *spot) for spot in sorted(set(SMELLS[name][0](tree, lines)))]
            elif path.endswith(".json"):
                json.loads(source, parse_constant=_refuse)
            elif path.endswith((".yaml", ".yml")):
                _parse_yaml(source)
        except (SyntaxError, ValueError) as error:
            unparsed.append((path, getattr(error, "lineno", 1) or 1, str(getattr(error, "msg", error))))
        except (RecursionError, MemoryError):
            unparsed.append((path, 1, "it is too deeply nested"))
    with open(REPORT_FD, "w", closefd=False) as report:
        json.dump({"unparsed": unparsed, "smells": smelled}, report)


def _parse_python(path: str, source: bytes) -> ast.Module:
    compile(source, path, "exec", dont_inherit=True)
    # Under an encoding such as UTF-7, Python would run what ruff takes for a comment.
    encoding, _ = tokenize.detect_encoding(io.BytesIO(source).readline)
    if source.decode(encoding).encode("ascii", "ignore") != source.decode().encode("ascii", "ignore"):
        raise ValueError(f"it declares the encoding {encoding}, and must be UTF-8")
    return ast.parse(source)


def _parse_yaml(source: bytes) -> None:
    yaml = __import__("yaml")
    try:
        yaml.safe_load(source)
    except (yaml.YAMLError, LookupError, AttributeError, TypeError) as error:  # a wrong tag raises the last three
        mark = getattr(error, "problem_mark", None)
        message = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise SyntaxError(message, ("", mark.line + 1 if mark else 1, 0, "")) from None


def _refuse(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")
