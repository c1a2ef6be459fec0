"""Cache answers that took long to work out. Nothing is ever invalidated: a key names all that its answer depends on."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, TypeVar, cast

from sqlalchemy import Connection

_T = TypeVar("_T")

Subject = Literal[
    "editions", "assignments", "groupings", "figures", "overlaps", "proposals", "lessons", "learnt", "answer forms"
]
_MOST_ENTRIES: dict[Subject, int] = {
    "editions": 4,
    "assignments": 8,
    "groupings": 64,
    "figures": 8192,
    "overlaps": 65_536,
    "proposals": 4,
    "lessons": 4,
    "learnt": 2,
    "answer forms": 16,
}


@dataclass(slots=True)
class _Entry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    answer: list[Any] = field(default_factory=list)


def new_cache() -> dict[Subject, Callable[[Hashable], _Entry]]:
    """Make one database's cache in this process. What was used longest ago makes room."""
    return {subject: lru_cache(most)(lambda _: _Entry()) for subject, most in _MOST_ENTRIES.items()}


def cached(connection: Connection, subject: Subject, key: Hashable, work_out: Callable[[], _T]) -> _T:
    """The answer is shared, so it must not be changed. Threads that want the same one wait for the first."""
    entry = connection.get_execution_options()["cache"][subject](key)
    with entry.lock:
        if not entry.answer:
            entry.answer.append(work_out())
        return cast(_T, entry.answer[0])
