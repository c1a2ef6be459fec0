"""Print the reference of commands, which `make docs` saves as docs/commands.md."""

from collections.abc import Iterator
from typing import Any

import typer

from labbench.cli.main import app

_INTRODUCTION = """# Commands

This page is generated from the command line by `make docs`. Every command also takes `--help`, and `--json` to print
its result as JSON. The [reference](reference.md) has the exit statuses, the settings and the REST API."""


def reference() -> str:
    return "\n\n".join([_INTRODUCTION, *_blocks(typer.main.get_command(app), "labbench")]) + "\n"


def _blocks(command: Any, name: str) -> Iterator[str]:
    if hasattr(command, "commands"):
        for word, child in command.commands.items():
            yield from _blocks(child, f"{name} {word}")
        return
    parameters = [each for each in command.params if each.name != "as_json"]
    arguments = [_spelled(each) for each in parameters if each.param_type_name == "argument"]
    yield f"## `{' '.join([name, *arguments])}`"
    for paragraph in command.help.split("\n\n"):
        # A paragraph that starts with this mark keeps its lines.
        yield f"```{paragraph[1:]}\n```" if paragraph.startswith("\b") else " ".join(paragraph.split())
    if rows := [f"| `{_cell(_spelled(each))}` | {_cell(_meaning(each))} |" for each in parameters if _meaning(each)]:
        yield "\n".join(["| Argument or option | Meaning |", "|---|---|", *rows])


def _spelled(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return str(parameter.metavar)
    value = "" if parameter.is_flag else parameter.metavar or parameter.name.upper()
    return f"{', '.join(parameter.opts)} {value}".strip()


def _cell(text: str) -> str:
    return text.replace("|", "\\|")


def _meaning(parameter: Any) -> str:
    is_option = parameter.param_type_name == "option"
    has_default = is_option and not parameter.is_flag and parameter.default not in (None, "")
    said = [
        parameter.help,
        "Required." * (is_option and parameter.required),
        f"Default: {parameter.default}." * has_default,
    ]
    return " ".join(filter(None, said))


if __name__ == "__main__":
    print(reference(), end="")
