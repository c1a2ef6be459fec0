"""The tests' side of a host: delivered objects look local, but only plain values ever arrive."""

import builtins
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from . import wire


class Ended(BaseException):
    """Not an Exception, so that no `assertRaises` can take it for the error that was due."""


class Host:
    def __init__(self, command: Sequence[str]) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self._process = subprocess.Popen([*command, str(theirs.fileno())], pass_fds=[theirs.fileno()])
            self._stream = ours.makefile("rw", encoding="utf-8")
        self._callbacks: list[Callable[..., Any]] = []
        self._known: dict[int, Any] = {}

    def ask(self, operation: str, *operands: Any) -> Any:
        kind, *rest = self._exchange([operation, *operands])
        while kind == "callback":
            number, arguments, keywords = rest
            kind, *rest = self._exchange(["returned", self._callbacks[number](*arguments, **keywords)])
        if kind == "raised":
            raise _mirrored(*rest)
        if operation == "call":
            (_, arguments, keywords), (arguments_after, keywords_after) = operands, rest[1]
            for before, after in zip(
                [*arguments, *keywords.values()], [*arguments_after, *keywords_after.values()], strict=True
            ):
                _update(before, after)
        return rest[0]

    def _exchange(self, message: list[Any]) -> Any:
        request, line = wire.dumps(message, self._hand_back), ""
        with suppress(OSError):
            self._stream.write(request + "\n")
            self._stream.flush()
            line = self._stream.readline()
        if not line:
            raise Ended(f"the delivered code ended its process, with status {self._process.wait()}")
        try:
            return wire.loads(line, self._stand_in)
        except Exception:
            raise Ended("the delivered code returned a value that cannot be read") from None

    def _hand_back(self, value: Any) -> Any:
        for number, known in self._known.items():
            if known is value:
                return {"$object": number}
        if not callable(value):
            raise Ended(f"a test can pass only plain values, functions and delivered objects, not {value!r}")
        self._callbacks.append(value)
        return {"$callback": len(self._callbacks) - 1}

    def _stand_in(self, tag: str, content: Any) -> Any:
        if tag == "$builtin":
            found = getattr(builtins, content)
            return found if issubclass(found, Exception) else None
        number, name, *ancestry = content
        if number not in self._known:
            self._known[number] = _error_class(name, *ancestry) if tag == "$error" else Remote(self, name)
        return self._known[number]


class Remote:
    """An object in a host. It equals only itself, whatever its own class claims."""

    _host: Host
    _name: str

    def __init__(self, host: Host, name: str) -> None:
        vars(self).update(_host=host, _name=name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self._host.ask("getattr", self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._host.ask("setattr", self, name, value)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._host.ask("call", self, list(arguments), keywords)

    def __getitem__(self, key: Any) -> Any:
        return self._host.ask("getitem", self, key)

    def __iter__(self) -> Iterator[Any]:
        return iter(list.copy(self._host.ask("list", self)))

    def __len__(self) -> Any:
        return self._host.ask("len", self)

    def __str__(self) -> Any:
        return self._host.ask("str", self)

    def __repr__(self) -> str:
        return f"<{self._name} object>"

    def __bool__(self) -> bool:
        raise AssertionError(f"{self!r} is neither true nor false: a plain value was expected")


def _error_class(name: str, bases: list[type], module: str) -> type:
    """The standard library's own, if the test can name it. Never unittest's, with which code could skip a test."""
    is_standard = module.partition(".")[0] in sys.stdlib_module_names - {"unittest"}
    standard = getattr(sys.modules.get(module), name, None) if is_standard else None
    if isinstance(standard, type) and issubclass(standard, Exception):
        return standard
    return type(name, tuple(base for base in bases if issubclass(base, Exception)) or (Exception,), {})


def _mirrored(kind: Any, original: Any, message: Any, trace: Any, file: Any, line: Any) -> BaseException:
    if not (isinstance(kind, type) and issubclass(kind, Exception)):
        return Ended("the delivered code raised something that is no error")
    members = {"__str__": lambda _: str(message), "__getattr__": lambda _, name: _attribute(original, name)}
    mirror: Any = type(kind.__name__, (kind,), members | {"__module__": "builtins"})
    error: Exception = mirror.__new__(mirror)
    error.args = (message,)
    vars(error)["raised_at"] = (trace, file, line)
    return error


def _attribute(original: Any, name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return getattr(original, name)


def _update(before: Any, after: Any) -> None:
    """Makes in the test's own list or dict the changes that the delivered code made in its copy."""
    if type(before) is not type(after) or before == after:
        return
    if type(before) is list:
        before[:] = after
    elif type(before) in (dict, set):
        before.clear()
        before.update(after)
