"""Figures that take a pass over all of a family's cases are kept in files, so that each process need not repeat it.

A file is used only if its key, and the code that wrote it, are the same. The folder can be deleted at any time.
"""

from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import Connection

import labbench
from db.cache import cached
from labbench.base.files import write_whole
from labbench.base.hashes import digest

_Figures = TypeVar("_Figures")

_PACKAGES = ("labbench", "db", "editions", "families", "judges")


def kept(
    connection: Connection, subject: Hashable, key: Hashable, kind: type[_Figures], work_out: Callable[[], _Figures]
) -> _Figures:
    """Each subject has one file. With the subject, the key names all that the figures depend on."""

    def read_or_work_out() -> _Figures:
        folder: Path | None = connection.get_execution_options()["figures_folder"]
        if folder is None:
            return work_out()
        adapter: TypeAdapter[_Figures] = _adapter(kind)
        file, stamp = folder / digest(repr(subject)), digest([repr(key), _code_version()]).encode()
        with suppress(OSError, ValueError):
            its_stamp, _, text = file.read_bytes().partition(b"\n")
            if its_stamp == stamp:
                return adapter.validate_json(text)
        figures = work_out()
        # On a full disk the report is only slower.
        with suppress(OSError, ValueError):
            _replace(file, stamp + b"\n" + adapter.dump_json(figures))
        return figures

    return cached(connection, "figures", (subject, key), read_or_work_out)


_adapter: Callable[[Any], Any] = cache(TypeAdapter)


def _replace(file: Path, content: bytes) -> None:
    file.parent.mkdir(mode=0o700, exist_ok=True)
    with write_whole(file, replace=True, private=True) as draft:
        draft.write_bytes(content)


@cache
def _code_version() -> str:
    """The version number alone would miss a change between two releases."""
    root = Path(labbench.__file__).parents[1]
    files = sorted(file for package in _PACKAGES for file in (root / package).rglob("*.py"))
    return digest([labbench.__version__, *(file.stat().st_mtime_ns for file in files)])
