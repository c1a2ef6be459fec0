"""Work on the working folder: an agent's tools, and a record of what it holds."""

import hashlib
import json
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress

from . import command
from .supervisor import REPORT_FD

_MOST_LISTED = 300
_LITTER = ("__pycache__", ".git")


def main(tool: str, **arguments: object) -> None:
    enter()
    try:
        result = _TOOLS[tool](**arguments)
    except (OSError, ValueError) as error:
        if tool in ("run", "changes"):
            sys.exit(f"It cannot be done: {getattr(error, 'strerror', None) or error}")
        result = f"Error: {getattr(error, 'strerror', None) or error}: {arguments.get('path', '.')}"
    with open(REPORT_FD, "wb", closefd=False) as report:
        report.write(result if isinstance(result, bytes) else json.dumps(result).encode())


def enter() -> None:
    """An earlier command may have removed the folder, or locked it."""
    work = f"{os.environ['TMPDIR']}/work"
    with suppress(OSError):
        if os.path.islink(work) or os.path.isfile(work):
            os.unlink(work)
        os.makedirs(work, exist_ok=True)
        os.chmod(work, 0o755)
    os.chdir(work)


def _list(path: str) -> str:
    if os.path.isfile(_inside(path)):
        return f"{path} ({os.path.getsize(path)} bytes)"
    os.listdir(path)  # for its error
    lines = [
        f"{name}/" if stat.S_ISDIR(status.st_mode) else f"{name} ({status.st_size} bytes)"
        for name, status in _walk(path)
    ]
    if len(lines) > _MOST_LISTED:
        depth = os.path.normpath(os.path.join(path, "x")).count("/")
        top = [line for line in lines if line.rstrip("/").count("/") == depth]
        return "\n".join([*top, f"[{len(lines)} entries in all, so subfolders are not opened. List one of them.]"])
    return "\n".join(lines) or "The folder is empty."


def _read(path: str, first_line: int, most_characters: int) -> str:
    if os.path.exists(_inside(path)) and not (os.path.isfile(path) or os.path.isdir(path)):
        raise ValueError("It is no ordinary file")
    shown, number = "", 0
    with open(path, encoding="utf-8", errors="replace", newline="") as file:
        for number, line in enumerate(file, 1):
            if number >= first_line:
                if shown and len(shown) + len(line) > most_characters:
                    return f"{shown}[The file goes on. Read it with first_line {number}.]"
                shown += line if len(line) <= most_characters else f"{line[:most_characters]}[The line goes on.]\n"
    return shown or (f"The file has only {number} lines." if number else "The file is empty.")


def _write(path: str, content: str) -> str:
    data = content.encode()
    os.makedirs(os.path.dirname(_inside(path)) or ".", exist_ok=True)
    with open(path, "wb") as file:
        file.write(data)
    return f"Wrote {len(data)} bytes to {path}."


def _changes(before: dict[str, str]) -> bytes:
    """Give a line with the size of each file whose hash differs, or null if it is gone, and then their bytes."""
    changes: dict[str, bytes | None] = dict.fromkeys(before)
    for name, status in _walk(".", unlock=True):
        if stat.S_ISREG(status.st_mode):
            with open(name, "rb") as file:
                changes[name] = content = file.read()
            if hashlib.sha256(content).hexdigest() == before.get(name):
                del changes[name]
    sizes = {name: None if content is None else len(content) for name, content in changes.items()}
    return b"".join([json.dumps(sizes).encode(), b"\n", *filter(None, changes.values())])


def _walk(folder: str, *, unlock: bool = False) -> Iterator[tuple[str, os.stat_result]]:
    for entry in sorted(set(os.listdir(folder)) - set(_LITTER)):
        name = os.path.normpath(os.path.join(folder, entry))
        status = os.lstat(name)
        if unlock and not stat.S_ISLNK(status.st_mode):
            os.chmod(name, 0o700)
        yield name, status
        if stat.S_ISDIR(status.st_mode):
            yield from _walk(name, unlock=unlock)


def _inside(path: str) -> str:
    if os.path.commonpath([os.getcwd(), os.path.realpath(path)]) != os.getcwd():
        raise ValueError("It is outside the working folder")
    return path


_TOOLS: dict[str, Callable[..., object]] = {
    "list": _list,
    "read": _read,
    "write": _write,
    "run": command.main,
    "changes": _changes,
}
