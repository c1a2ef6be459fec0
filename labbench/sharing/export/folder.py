"""An export's folder, which appears whole or not at all, and the pointer to the latest one."""

import fcntl
import os
import re
import shutil
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path

from labbench.base.errors import BadInputError, NotFoundError, Step

POINTER = "latest_results.json"

_NAME = r"[0-9]{8}_[0-9]{6}_[0-9]{6}"
_SCRATCH = ".labbench-exporting"

Files = Iterable[tuple[str, Iterable[str]]]
"""Each file's name, with its text in pieces."""


def write_whole(out: Path, files: Files, pointer: Callable[[str], str]) -> Path:
    """`pointer` gives the pointer's text from the new folder's name."""
    if not (above := next(each for each in (out.absolute(), *out.absolute().parents) if each.exists())).is_dir():
        raise BadInputError(f"{above} is a file, so it cannot hold exports. Name a folder.")
    if (out / POINTER).is_dir():
        raise BadInputError(f"{out / POINTER} is a folder, where the pointer should go. Move it, or name another.")
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    scratch = out / _SCRATCH
    # Exports take turns. So the pointer never moves back, and a scratch folder found here is a killed export's.
    with open(out / f"{_SCRATCH}.lock", "w", opener=_private) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(mode=0o700)
        try:
            for name, pieces in files:
                _write(scratch / "draft" / name, pieces)
            folder = _free_name(out)
            _write(scratch / POINTER, [pointer(folder.name)])
            for each in scratch.rglob("*/"):
                each.chmod(0o700)
                _sync(each)
            for draft, final in ((scratch / "draft", folder), (scratch / POINTER, out / POINTER)):
                draft.replace(final)
                _sync(out)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    return folder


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
        file.flush()
        os.fsync(file.fileno())


def _sync(folder: Path) -> None:
    """Or a power cut could keep the pointer and lose the folder."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
