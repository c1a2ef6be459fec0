"""Answers that took long to work out. Nothing here is ever invalidated: a key names all that its answer depends on."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar, cast

from sqlalchemy import Connection

_T = TypeVar("_T")

Shelf = Literal["editions", "tasks", "sums"]
_ROOM: dict[Shelf, int] = {"editions": 4, "tasks": 8, "sums": 8192}


@dataclass(slots=True)
class _Entry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    answer: list[Any] = field(default_factory=list)


class Memory:
    """One database's, in this process. What was used longest ago makes room."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._shelves: dict[Shelf, OrderedDict[Hashable, _Entry]] = {shelf: OrderedDict() for shelf in _ROOM}

    def entry(self, shelf: Shelf, key: Hashable) -> _Entry:
        with self._lock:
            entries = self._shelves[shelf]
            entries[key] = entry = entries.pop(key, None) or _Entry()
            if len(entries) > _ROOM[shelf]:
                entries.popitem(last=False)
            return entry


def remembered(connection: Connection, shelf: Shelf, key: Hashable, work_out: Callable[[], _T]) -> _T:
    """The answer is shared, so it must not be changed. Threads that want the same one wait for the first."""
    entry = connection.get_execution_options()["memory"].entry(shelf, key)
    with entry.lock:
        if not entry.answer:
            entry.answer.append(work_out())
        return cast(_T, entry.answer[0])
