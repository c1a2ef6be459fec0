"""Print the reference of commands, which `make docs` saves as docs/commands.md."""

from collections.abc import Iterator
from typing import Any

from labbench.cli.commands import GROUPS, commands_of

_INTRODUCTION = """# Commands

This page is generated from the command line by `make docs`. Every command also takes `--help`, and `--json` to print
its result as JSON. The [reference](reference.md) has the exit statuses, the settings and the REST API."""


def reference() -> str:
    blocks = [_INTRODUCTION]
    for title, group in GROUPS.items():
        blocks.append(f"## {title}")
        for listed in group:
            blocks += _blocks(commands_of(listed.module)[listed.name], f"labbench {listed.name}")
    return "\n\n".join(blocks) + "\n"


def _blocks(command: Any, name: str) -> Iterator[str]:
    if hasattr(command, "commands"):
        for word, child in command.commands.items():
            yield from _blocks(child, f"{name} {word}")
        return
    parameters = [parameter for parameter in command.params if parameter.name != "as_json"]
    arguments = [_spelled(parameter) for parameter in parameters if parameter.param_type_name == "argument"]
    yield f"### `{' '.join([name, *arguments])}`"
    for paragraph in command.help.split("\n\n"):
        # A paragraph that starts with this mark keeps its lines.
        yield f"```{paragraph[1:]}\n```" if paragraph.startswith("\b") else " ".join(paragraph.split())
    if parameters:
        rows = [f"| `{_cell(_spelled(parameter))}` | {_cell(_meaning(parameter))} |" for parameter in parameters]
        yield "\n".join(["| Argument or option | Meaning |", "|---|---|", *rows])


def _spelled(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return str(parameter.metavar)
    value = "" if parameter.is_flag else parameter.metavar or parameter.name.upper()
    return f"{', '.join(parameter.opts)} {value}".strip()


def _cell(text: str) -> str:
    return text.replace("|", "\\|")


def _meaning(parameter: Any) -> str:
    if parameter.param_type_name == "option" and parameter.required:
        return f"{parameter.help} Required."
    if parameter.param_type_name == "option" and not parameter.is_flag and parameter.default not in (None, ""):
        return f"{parameter.help} Default: {parameter.default}."
    return str(parameter.help)


if __name__ == "__main__":
    print(reference(), end="")
