"""An export's folder, which appears whole or not at all, and the pointer to the latest one."""

import fcntl
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from labbench.base.errors import BadInputError, NotFoundError, Step
from labbench.base.files import write_whole

POINTER = "latest_results.json"

_NAME = r"[0-9]{8}_[0-9]{6}_[0-9]{6}"
_LOCK = ".labbench-exporting.lock"

Files = Iterable[tuple[str, Iterable[str]]]
"""Each file's name, with its text in pieces."""


def write_export(out: Path, files: Files, pointer: Callable[[str], str]) -> Path:
    """`pointer` gives the pointer's text from the new folder's name."""
    if not (above := next(each for each in (out.absolute(), *out.absolute().parents) if each.exists())).is_dir():
        raise BadInputError(f"{above} is a file, so it cannot hold exports. Name a folder.")
    if (out / POINTER).is_dir():
        raise BadInputError(f"{out / POINTER} is a folder, where the pointer should go. Move it, or name another.")
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    with taking_turn(out):
        folder = _free_name(out)
        # A link in the pointer's place is replaced, and not followed.
        if (out / POINTER).is_symlink():
            (out / POINTER).unlink()
        # The pointer is written first and moved last, so that a full disk leaves neither.
        with write_whole(out / POINTER, replace=True, private=True) as new_pointer:
            _write(new_pointer, [pointer(folder.name)])
            with write_whole(folder, private=True) as draft:
                for name, pieces in files:
                    _write(draft / name, pieces)
                for inner in draft.rglob("*/"):
                    inner.chmod(0o700)
    return folder


@contextmanager
def taking_turn(out: Path) -> Iterator[None]:
    """Exports take turns, so the pointer never moves back."""
    with open(out / _LOCK, "w", opener=_private) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def listed(out: Path) -> list[Path]:
    return sorted(path for path in out.glob("*") if re.fullmatch(_NAME, path.name) and not path.is_symlink())


def find(out: Path, name: str) -> Path:
    if not (re.fullmatch(_NAME, name) and (out / name).is_dir() and not (out / name).is_symlink()):
        raise NotFoundError(f"There is no export {name!r}. Make one, which gives its id.", Step("export"))
    return out / name


def _free_name(out: Path) -> Path:
    while (folder := out / f"{datetime.now(UTC):%Y%m%d_%H%M%S_%f}").exists():
        pass
    return folder


def _private(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW, 0o600)


def _write(path: Path, pieces: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "x", encoding="utf-8", newline="", opener=_private) as file:
        file.writelines(pieces)
