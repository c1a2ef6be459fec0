"""Holds delivered Python code in a process of its own, and does with it what the tests ask."""

import builtins
import importlib
import operator
import os
import random
import socket
import sys
import traceback
from collections.abc import Callable, Coroutine
from typing import Any

from . import wire

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "import": importlib.import_module,
    "getattr": getattr,
    "setattr": setattr,
    "getitem": operator.getitem,
    "len": len,
    "list": list,
    "str": str,
    "call": lambda function, arguments, keywords: function(*arguments, **keywords),
}


class _Host:
    def __init__(self, descriptor: int) -> None:
        os.set_inheritable(descriptor, False)
        self._stream = socket.socket(fileno=descriptor).makefile("rw", encoding="utf-8")
        self._objects: dict[int, Any] = {}

    def serve(self) -> Any:
        """Until the answer to a call of ours arrives."""
        while True:
            operation, *operands = self._read(self._stream.readline() or os._exit(0))
            if operation == "returned":
                return operands[0]
            try:
                value = _OPERATIONS[operation](*operands)
                if isinstance(value, Coroutine):
                    value = importlib.import_module("asyncio").run(value)
                # The arguments go back too, so that a test can see whether they were changed.
                answer = self._spell(["returned", value, operands[1:] if operation == "call" else None])
            except Exception as error:
                answer = self._spell(["raised", type(error), error, str(error), *_trace(error)])
            self._send(answer)

    def _call_back(self, number: int, arguments: Any, keywords: Any) -> Any:
        self._send(self._spell(["callback", number, arguments, keywords]))
        return self.serve()

    def _send(self, line: str) -> None:
        self._stream.write(line + "\n")
        self._stream.flush()

    def _spell(self, message: list[Any]) -> str:
        return wire.dumps(message, self._hand_out)

    def _hand_out(self, value: Any) -> Any:
        self._objects[id(value)] = value
        if not (isinstance(value, type) and issubclass(value, Exception)):
            return {"$object": [id(value), type(value).__name__]}
        if vars(builtins).get(name := value.__name__) is value:
            return {"$builtin": name}
        bases = [self._hand_out(base) for base in value.__bases__ if issubclass(base, Exception)]
        return {"$error": [id(value), name, bases, value.__module__]}

    def _read(self, line: str) -> Any:
        def resolve(tag: str, number: int) -> Any:
            if tag == "$callback":
                return lambda *arguments, **keywords: self._call_back(number, arguments, keywords)
            return self._objects[number]

        return wire.loads(line, resolve)


def _trace(error: Exception) -> tuple[str, str | None, int | None]:
    """The traceback within the delivered code, and its last place."""
    folder = os.getcwd() + "/"
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.startswith(folder)][-4:]
    text = "".join(traceback.format_list(frames)).replace(folder, "")
    return (text, frames[-1].filename.removeprefix(folder), frames[-1].lineno) if frames else ("", None, None)


def main() -> None:
    descriptor = int(sys.argv.pop())
    random.seed(sys.argv.pop())
    sys.path[0] = os.getcwd()
    _Host(descriptor).serve()
