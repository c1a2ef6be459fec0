"""Offer an agent its tools, and carry out its calls in a sandbox."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from judges.sandbox import Invocation, Sandbox

_MOST_CHARACTERS = 8000
_FILE_SECONDS = 30


def _tool(name: str, purpose: str, required: list[str], **parameters: tuple[str, str]) -> dict[str, Any]:
    properties = {key: {"type": kind, "description": text} for key, (kind, text) in parameters.items()}
    schema = {"type": "object", "properties": properties, "required": required}
    return {"type": "function", "function": {"name": name, "description": purpose, "parameters": schema}}


_PATH = ("string", "Relative to the working folder.")
TOOLS = [
    _tool("list", "List a folder, with its subfolders.", [], path=_PATH),
    _tool("read", "Read a text file.", ["path"], path=_PATH, first_line=("integer", "Where to start; 1 by default.")),
    _tool("write", "Create or replace a text file.", ["path", "content"], path=_PATH, content=("string", "All of it.")),
    _tool(
        "run", "Run a command in the working folder. There is no network.", ["command"], command=("string", "For sh.")
    ),
]
"""The model sees this, so an edition holds its own copy."""

_PARAMETERS = {tool["function"]["name"]: tool["function"]["parameters"] for tool in TOOLS}
_TYPES = {"string": str, "integer": int}


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str
    """As the model wrote them, which should be JSON."""
    opaque: Mapping[str, Any] | None = None
    """What else the server sent with the call, and wants back with it."""


class MalformedCallError(Exception):
    """The message is for the model."""


def parse_arguments(call: ToolCall) -> dict[str, Any]:
    try:
        arguments = json.loads(call.arguments.strip() or "{}")
        json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        raise MalformedCallError(f"its arguments are not valid JSON: {call.arguments[:200]!a}") from None
    if not isinstance(arguments, dict):
        raise MalformedCallError("its arguments must be a JSON object")
    return arguments


def carry_out(call: ToolCall, sandbox: Sandbox, command_seconds: float) -> str:
    """Return what the model is told, or raise MalformedCallError, having done nothing."""
    arguments = _checked(call)
    if call.name == "run":
        ran = sandbox.run(Invocation("folder", {"tool": "run", "line": arguments["command"]}), command_seconds)
        ending = f"It was stopped at {ran.exceeded}." if ran.exceeded else f"Exit status {ran.status}."
        return f"{ran.log}\n{ending}".lstrip("\n")
    usual: dict[str, Mapping[str, Any]] = {
        "list": {"path": "."},
        "read": {"first_line": 1, "most_characters": _MOST_CHARACTERS},
    }
    ran = sandbox.run(Invocation("folder", {"tool": call.name, **usual.get(call.name, {}), **arguments}), _FILE_SECONDS)
    if ran.exceeded or ran.status:
        return f"Error: it {f'exceeds {ran.exceeded}' if ran.exceeded else 'failed'}."
    text = json.loads(ran.report).encode(errors="backslashreplace").decode()
    return str(text if len(text) <= 2 * _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}\n[It goes on.]")


def _checked(call: ToolCall) -> dict[str, Any]:
    if not call.name:
        raise MalformedCallError("it cannot be read as a call of a tool")
    if call.name not in _PARAMETERS:
        raise MalformedCallError(f"there is no tool {call.name[:60]!a}. The tools are {', '.join(_PARAMETERS)}")
    known, required = _PARAMETERS[call.name]["properties"], _PARAMETERS[call.name]["required"]
    arguments = {name: value for name, value in parse_arguments(call).items() if value is not None}
    for name, value in arguments.items():
        if name not in known:
            raise MalformedCallError(f"{call.name} has no argument {name[:60]!a}. It takes {', '.join(known)}")
        if type(value) is not _TYPES[known[name]["type"]]:
            raise MalformedCallError(f"{name} must be of the type {known[name]['type']}")
    if missing := [name for name in required if name not in arguments]:
        raise MalformedCallError(f"{call.name} needs {' and '.join(missing)}")
    return arguments | ({"path": "."} if arguments.get("path") == "" else {})
