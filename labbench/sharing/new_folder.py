"""Write a new folder whole or not at all."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from labbench.base.errors import BadInputError, ConflictError

_SCRATCH = ".sealing-"


def check_free(out: Path) -> None:
    if out.is_symlink() or (out.exists() and (not out.is_dir() or any(out.iterdir()))):
        raise ConflictError(f"{out} already exists, and nothing is ever overwritten. Name a new or empty folder.")
    if out.exists() and (out.samefile(Path.cwd()) or out.is_mount()):
        raise BadInputError(f"{out} is in use, so it cannot be replaced in one step. Name a new folder inside it.")
    if not (above := next(parent for parent in out.absolute().parents if parent.exists())).is_dir():
        raise BadInputError(f"{above} is a file, so it cannot hold {out}. Name another folder.")


def write_whole(files: Mapping[str, bytes], out: Path, *, is_private: bool = False) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    with _scratch_in(out.parent) as scratch:
        # One level down, since a temporary folder is private and a web server must be able to read this one.
        draft = Path(scratch, "draft")
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            with (draft / name).open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if content.startswith(b"#!"):
                (draft / name).chmod(0o755)
        if is_private:
            draft.chmod(0o700)
        try:
            draft.rename(out)  # which takes the place of an empty folder, and of nothing else
        except OSError:
            check_free(out)
            raise


@contextmanager
def _scratch_in(folder: Path) -> Iterator[str]:
    """Writers into one folder take turns, so a scratch folder that is found there is a killed one's."""
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for left in folder.glob(f"{_SCRATCH}*"):
            shutil.rmtree(left, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=folder) as scratch:
            yield scratch
    finally:
        os.close(lock)
